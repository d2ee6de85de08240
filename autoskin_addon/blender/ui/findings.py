"""Check Weights, and what can be done with each of its findings: look at it, and fix it."""

from dataclasses import replace

import bpy
import numpy as np
from bpy.props import EnumProperty, IntProperty
from bpy.types import Context, Object, Operator, OperatorProperties

from ...core.errors import AutoSkinError
from ...core.geometry.arrays import transform
from ...core.job import Settings
from ..jobs.check import KINDS, CheckTask, Listed, findings
from ..jobs.marks import assign_parts
from ..jobs.repairs import close_seams, fill_weights, follow_body, limit_weights, smooth_weights
from ..jobs.runner import run_tasks
from ..jobs.scope import Scope
from ..jobs.tasks import SkinTask, Task
from ..scene.selection import reveal_selection, select_vertices, shown_positions
from ..scene.targets import Targets, check_editable, find_targets
from .operators import TaskOperator
from .properties import FRESH, panel_options
from .repair_operators import RepairOperator, RepairOptions

FIX_STRENGTH = 1.0  # of Smooth
FRAME_MARGIN = 2.5  # the view's distance over the finding's size
LEAST_FRAME = 0.15  # of the mesh's size, so that a single vertex is seen in its surroundings


class OBJECT_OT_auto_skin_check(TaskOperator):
    """List what an animator would find wrong with the selected meshes' weights, at rest and in the rig's actions"""

    bl_idname = "object.auto_skin_check"
    bl_label = "Check Weights"

    select: EnumProperty(
        name="Select",
        description="The kinds of finding whose vertices become the selection",
        items=[(name, name.replace("_", " ").title(), "") for name in KINDS],
        default={"UNWEIGHTED", "STRAY", "TOO_MANY", "SEAMS"},
        options={"ENUM_FLAG", *FRESH},
    )
    max_influences: IntProperty(name="Max Influences", default=Settings.max_influences, min=1, options=FRESH)

    def tasks(self, context: Context) -> list[Task]:
        return [CheckTask(context, find_targets(context), self.max_influences, set(self.select))]


class FindingChoice:
    index: IntProperty(min=0, options={"HIDDEN"})

    def find(self, context: Context) -> tuple[Listed, Object, Object]:
        if self.index >= len(findings):
            raise AutoSkinError(f"There is no finding {self.index}. Run Check Weights first. The first is 0.")
        found, objects = findings[self.index], {obj.name_full: obj for obj in context.view_layer.objects if obj}
        armature, obj = objects.get(found.armature), objects.get(found.mesh)
        if obj and obj.mode == "EDIT":
            obj.update_from_editmode()
        if not (armature and obj and obj.type == "MESH" and len(obj.data.vertices) == found.vertex_count):
            raise AutoSkinError(f'"{found.mesh}" or its armature has changed since the check. Run Check Weights again.')
        check_editable([obj])
        return found, armature, obj


class OBJECT_OT_auto_skin_finding_show(FindingChoice, Operator):
    bl_idname = "object.auto_skin_finding_show"
    bl_label = "Show Finding"
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def description(cls, _context: Context, properties: OperatorProperties) -> str:
        return "".join(found.sentence for found in findings[properties.index :][:1]) + "\nClick to select and frame it"

    def execute(self, context: Context) -> set[str]:
        try:
            found, armature, obj = self.find(context)
            if not obj.visible_get():
                raise AutoSkinError(f'Mesh "{obj.name}" is hidden. Show it first.')
        except AutoSkinError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        editing = context.mode == "EDIT_MESH"
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        # With the armature selected too, Weight Paint mode lets its bones be posed.
        for other in [*context.selected_objects, obj, armature]:
            other.select_set(other in (obj, armature))
        context.view_layer.objects.active = obj
        select_vertices(obj, found.mask)
        if found.bones and found.bones[0] in obj.vertex_groups:
            obj.vertex_groups.active = obj.vertex_groups[found.bones[0]]
        bpy.ops.object.mode_set(mode="WEIGHT_PAINT")
        reveal_selection(context, obj)
        if editing:
            bpy.ops.object.mode_set(mode="EDIT")
        if context.space_data and context.space_data.type == "VIEW_3D":
            points = transform(np.array(obj.matrix_world), shown_positions(context, obj, found.vertices))
            view, size = context.space_data.region_3d, float(np.ptp(points, axis=0).max())
            view.view_location = (points.min(0) + points.max(0)) / 2
            view.view_distance = FRAME_MARGIN * max(size, LEAST_FRAME * max(obj.dimensions))
        self.report({"INFO"}, found.sentence)
        return {"FINISHED"}


class OBJECT_OT_auto_skin_finding_fix(FindingChoice, RepairOptions, RepairOperator):
    bl_idname = "object.auto_skin_finding_fix"
    bl_label = "Fix Finding"

    @classmethod
    def description(cls, _context: Context, properties: OperatorProperties) -> str:
        return "".join(KINDS[found.kind].remedy for found in findings[properties.index :][:1])

    def scope(self, context: Context) -> Scope:
        found, armature, obj = self.find(context)
        editing = context.mode.startswith("EDIT")
        if editing and obj.mode != "EDIT":
            raise AutoSkinError(f'Edit Mode could not undo a change to "{obj.name}". Click the finding first.')
        return Scope(
            Targets(armature, [obj]), True, self.influence_limit(context), editing=editing, vertices=found.mask
        )

    def repair(self, context: Context, scope: Scope) -> str:
        found, options = findings[self.index], panel_options(context, scope.max_influences)
        if found.kind in ("UNWEIGHTED", "STRAY"):
            message = fill_weights(context, scope, list(found.bones))
        elif found.kind == "TOO_MANY":
            message = limit_weights(context, scope)
        elif found.kind == "SEAMS":
            message = close_seams(context, scope)
        elif found.kind == "BENT":
            message = assign_parts(context, scope, found.bones[0])
        elif found.kind == "STRETCH":
            message = smooth_weights(context, scope, None, FIX_STRENGTH)
        elif found.kind == "SHOWING":
            message = follow_body(context, scope)
        else:
            select_vertices(scope.targets.meshes[0], found.mask)
            message = run_tasks(context, [SkinTask(scope.targets, replace(options, only_selected_vertices=True))])
        findings[self.index] = replace(found, fixed=True)
        return message


@bpy.app.handlers.persistent
def forget_findings(*_arguments: object) -> None:
    findings.clear()


CLASSES = (OBJECT_OT_auto_skin_check, OBJECT_OT_auto_skin_finding_show, OBJECT_OT_auto_skin_finding_fix)
