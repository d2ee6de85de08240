"""Operators that add and change the rules of meshes."""

from bpy.props import EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Object, Operator

from ...core.errors import AutoSkinError
from ..jobs.marks import add_rule, selected_parts
from ..scene.read import selected_bone_names
from ..scene.rules import release_part, rename_part, set_bones
from ..scene.selection import shows_selection
from ..scene.targets import bound_meshes, check_editable, find_targets, outside_edit_mode, quoted
from .properties import FRESH, RULE_KINDS, PartRule

NEED_BONES = ("BONES", "EXCLUDE")


def meshes_in_view(context: Context) -> list[Object]:
    """Those whose rules the panel shows. Bones are picked in Pose Mode, so there the rig's meshes are shown."""
    obj = context.object
    if obj and obj.type == "MESH" and obj.mode != "OBJECT":
        return list(context.objects_in_mode_unique_data) if obj.mode == "EDIT" else [obj]
    selected = [other for other in context.selected_objects if other.type == "MESH"]
    if selected or not obj:
        return sorted(selected, key=lambda other: other.name)
    return bound_meshes(context, obj) if obj.type == "ARMATURE" else [obj] * (obj.type == "MESH")


def _selected_deform_bones(armature: Object) -> list[str]:
    return [name for name in sorted(selected_bone_names(armature)) if armature.data.bones[name].use_deform]


class RuleOperator(Operator):
    bl_options = {"REGISTER", "UNDO"}

    def change(self, context: Context) -> None:
        raise NotImplementedError

    def execute(self, context: Context) -> set[str]:
        try:
            self.change(context)
        except AutoSkinError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class RuleChoice:
    index: IntProperty(min=0, options={"HIDDEN"})
    mesh: StringProperty(
        description="The name of the rule's object. If empty, the active one", options={"HIDDEN", *FRESH}
    )

    def find_rule(self, context: Context) -> tuple[Object, PartRule]:
        obj = context.scene.objects.get(self.mesh) if self.mesh else context.object
        if not obj or obj.type != "MESH":
            raise AutoSkinError("The rule's mesh is not the active object. Make it so, or give its name as `mesh`.")
        check_editable([obj])
        if self.index >= len(obj.auto_skin.rules):
            raise AutoSkinError(f'Mesh "{obj.name}" has no rule {self.index}. The first is 0.')
        return obj, obj.auto_skin.rules[self.index]


class OBJECT_OT_auto_skin_rule_add(RuleOperator):
    """Override the guess for the selected meshes or, in Edit Mode and under a paint mask, for the loose parts with \
selected vertices"""

    bl_idname = "object.auto_skin_rule_add"
    bl_label = "Add Rule"

    kind: EnumProperty(name="Rule", items=RULE_KINDS)

    def change(self, context: Context) -> None:
        meshes = [obj for obj in meshes_in_view(context) if obj.select_get() or obj == context.object]
        if not meshes:
            raise AutoSkinError("No mesh is selected. Select the meshes that the rule is for.")
        check_editable(meshes)
        masked, posed = any(map(shows_selection, meshes)), context.pose_object or meshes[0].find_armature()
        bones = _selected_deform_bones(posed) if posed and posed.mode == "POSE" and self.kind in NEED_BONES else []
        with outside_edit_mode(context):
            parts = {obj: mask for obj in meshes if masked and (mask := selected_parts(obj)).any()}
            if masked and not parts:
                raise AutoSkinError(f"No vertices of {quoted(meshes)} are selected. Select the parts for the rule.")
            for obj in parts or meshes:
                add_rule(obj, self.kind, parts.get(obj), posed, bones)


class OBJECT_OT_auto_skin_rule_remove(RuleChoice, RuleOperator):
    """Remove this rule. Its vertex group stays, under another name if Auto Skin made it"""

    bl_idname = "object.auto_skin_rule_remove"
    bl_label = "Remove Rule"

    def change(self, context: Context) -> None:
        obj, rule = self.find_rule(context)
        release_part(obj, rule)
        obj.auto_skin.rules.remove(self.index)


class OBJECT_OT_auto_skin_rule_bones(RuleChoice, RuleOperator):
    """Give this rule the deform bones that are selected in the armature"""

    bl_idname = "object.auto_skin_rule_bones"
    bl_label = "Use Selected Bones"

    def change(self, context: Context) -> None:
        (obj, rule), active = self.find_rule(context), context.object
        armature = active if active and active.type == "ARMATURE" else find_targets(context).armature
        with outside_edit_mode(context):
            names = _selected_deform_bones(armature)
            if not names and rule.kind in NEED_BONES:
                raise AutoSkinError(f'No deform bone of "{armature.name}" is selected. Select some in Pose Mode.')
            set_bones(rule, armature, names)
            rename_part(obj, rule)


CLASSES = (OBJECT_OT_auto_skin_rule_add, OBJECT_OT_auto_skin_rule_remove, OBJECT_OT_auto_skin_rule_bones)
