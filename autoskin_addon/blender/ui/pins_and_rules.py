"""Operators that mark vertices and parts for the next Auto Skin: pins and rules."""

import numpy as np
from bpy.props import EnumProperty, IntProperty
from bpy.types import Context, Event, Operator

from ...core.errors import AutoSkinError
from ...core.weights.parts import whole_parts
from ..jobs.tasks import worker
from ..scene.character import PIN_GROUP
from ..scene.read import read_attribute, read_selection, selected_bone_names
from ..scene.selection import shows_selection
from ..scene.targets import check_editable, find_targets, outside_edit_mode
from .properties import RULE_KINDS, PartRule


class MeshOperator(Operator):
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Make a mesh the active object")
        return bool(context.object) and context.object.type == "MESH"

    def change(self, context: Context) -> None:
        raise NotImplementedError

    def execute(self, context: Context) -> set[str]:
        self.edited = shows_selection(context.object)
        try:
            check_editable([context.object])
            with outside_edit_mode(context):
                self.change(context)
        except AutoSkinError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


def _rule_at(context: Context, index: int) -> PartRule:
    if index >= len(context.object.auto_skin.rules):
        raise AutoSkinError(f'Mesh "{context.object.name}" has no rule {index}. The first is 0.')
    return context.object.auto_skin.rules[index]


def _add_group(context: Context, name: str) -> str:
    """The group being painted stays the active one."""
    groups = context.object.vertex_groups
    active = groups.active_index
    name = groups.new(name=name).name
    groups.active_index = max(active, 0)
    return name


class OBJECT_OT_auto_skin_pin(MeshOperator):
    """Pinned vertices keep their weights, and Auto Skin blends the others towards them"""

    bl_idname = "object.auto_skin_pin"
    bl_label = "Pin Weights"

    action: EnumProperty(
        name="Action",
        items=(
            ("PIN", "Pin", "Pin the selected vertices"),
            ("UNPIN", "Unpin", "Unpin the selected vertices"),
            ("CLEAR", "Clear", "Unpin all vertices"),
        ),
        options={"SKIP_SAVE"},
    )

    clicked = False

    def invoke(self, context: Context, _event: Event) -> set[str]:
        self.clicked = True
        return self.execute(context)

    def change(self, context: Context) -> None:
        if self.action != "CLEAR" and not self.edited and (self.clicked or context.object.mode != "OBJECT"):
            raise AutoSkinError("No selection is in sight. Turn on the vertex or face mask, or use Edit Mode.")
        groups, selected = context.object.vertex_groups, np.flatnonzero(read_selection(context.object)).tolist()
        if self.action != "CLEAR" and not selected:
            raise AutoSkinError(f'No vertices of "{context.object.name}" are selected. Select some first.')
        pins = groups.get(PIN_GROUP) or groups[_add_group(context, PIN_GROUP)]
        if self.action == "PIN":
            pins.add(selected, 1, "REPLACE")
        elif self.action == "UNPIN":
            pins.remove(selected)
        else:
            groups.remove(pins)


class OBJECT_OT_auto_skin_rule_add(MeshOperator):
    """Override the guess for this mesh or, in Edit and Weight Paint mode, for the loose parts with selected vertices"""

    bl_idname = "object.auto_skin_rule_add"
    bl_label = "Add Rule"

    kind: EnumProperty(name="Rule", items=RULE_KINDS)

    def change(self, context: Context) -> None:
        obj, group = context.object, ""
        if self.edited and (selected := read_selection(obj)).any():
            positions = read_attribute(obj.data.vertices, "co", np.float32, 3)
            edges = read_attribute(obj.data.edges, "vertices", np.int32, 2)
            members = worker.call(whole_parts, positions, edges, selected)
            if not members.all():
                group = _add_group(context, "Auto Skin Part")
                obj.vertex_groups[group].add(np.flatnonzero(members).tolist(), 1, "REPLACE")
        rule = obj.auto_skin.rules.add()
        rule.kind, rule.group = self.kind, group


class OBJECT_OT_auto_skin_rule_remove(MeshOperator):
    """Remove this rule. Its vertex group stays"""

    bl_idname = "object.auto_skin_rule_remove"
    bl_label = "Remove Rule"

    index: IntProperty(min=0, options={"HIDDEN"})

    def change(self, context: Context) -> None:
        _rule_at(context, self.index)
        context.object.auto_skin.rules.remove(self.index)


class OBJECT_OT_auto_skin_rule_bones(MeshOperator):
    """Limit this rule to the deform bones that are selected in the armature"""

    bl_idname = "object.auto_skin_rule_bones"
    bl_label = "Use Selected Bones"

    index: IntProperty(min=0, options={"HIDDEN"})

    def change(self, context: Context) -> None:
        armature, rule = find_targets(context).armature, _rule_at(context, self.index)
        names = [name for name in sorted(selected_bone_names(armature)) if armature.data.bones[name].use_deform]
        if not names and rule.kind == "BONES":
            raise AutoSkinError(f'No deform bone of "{armature.name}" is selected. Select some in Pose Mode.')
        rule.bones.clear()
        for name in names:
            rule.bones.add().name = name
