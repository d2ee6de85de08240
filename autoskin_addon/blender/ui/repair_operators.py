"""The one-click repairs. Each blocks for the moment that it takes, is one undo step, and has a redo panel."""

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Operator

from ...core.errors import NO_MEMORY, AutoSkinError
from ...core.limits import MAX_INFLUENCES
from ..jobs.clothes import plan_update
from ..jobs.marks import assign_parts
from ..jobs.repairs import fill_weights, limit_weights, mirror_side, smooth_weights
from ..jobs.runner import run_tasks
from ..jobs.scope import Scope
from ..scene.targets import outside_edit_mode
from .properties import FRESH, panel_options
from .status import show


def deform_bone_names(_operator: Operator, context: Context, _text: str) -> list[str]:
    obj = context.object
    armature = obj if obj and obj.type == "ARMATURE" else obj and obj.find_armature()
    return [bone.name for bone in armature.data.bones if bone.use_deform] if armature else []


class RepairOptions:
    max_influences: IntProperty(
        name="Max Influences",
        description="The most bones that move a changed vertex. It starts from the panel's setting",
        default=4,
        min=1,
        max=MAX_INFLUENCES,
        options=FRESH,
    )
    only_selected_vertices: BoolProperty(
        name="Selected Vertices",
        description="Keep to the selected vertices in Object Mode too, as in Edit Mode or under a paint mask",
        options={"HIDDEN", *FRESH},
    )


class BoneOption:
    bone: StringProperty(
        name="Bone",
        description="If empty, the selected bones or the active vertex group",
        search=deform_bone_names,
        options=FRESH,
    )


class RepairOperator(Operator):
    bl_options = {"REGISTER", "UNDO"}

    def repair(self, context: Context, scope: Scope) -> str:
        """Changes the weights, and says what was done."""
        raise NotImplementedError

    def influence_limit(self, context: Context) -> int:
        if not self.properties.is_property_set("max_influences"):
            self.max_influences = context.scene.auto_skin.max_influences
        return self.max_influences

    def scope(self, context: Context) -> Scope:
        return Scope.of(context, self.influence_limit(context), self.only_selected_vertices)

    def execute(self, context: Context) -> set[str]:
        try:
            scope = self.scope(context)
            with outside_edit_mode(context):
                return self.succeed(context, self.repair(context, scope))
        except (AutoSkinError, MemoryError) as error:
            return self.fail(context, error)

    def succeed(self, context: Context, message: str) -> set[str]:
        show(context, None, message)
        self.report({"INFO"}, message)
        return {"FINISHED"}

    def fail(self, context: Context, error: Exception) -> set[str]:
        self.report({"ERROR"}, NO_MEMORY if isinstance(error, MemoryError) else str(error))
        return {"CANCELLED"}


class OBJECT_OT_auto_skin_fill(RepairOptions, RepairOperator):
    """Replace the weights of the selected vertices by a blend of those around them. With none selected, fill the \
unweighted vertices"""

    bl_idname = "object.auto_skin_fill"
    bl_label = "Fill Weights"

    def repair(self, context: Context, scope: Scope) -> str:
        return fill_weights(context, scope, [])


class OBJECT_OT_auto_skin_smooth(RepairOptions, BoneOption, RepairOperator):
    """Smooth the selected vertices, or else the active bone's territory, without shrinking any bone's reach"""

    bl_idname = "object.auto_skin_smooth"
    bl_label = "Smooth Weights"

    strength: FloatProperty(name="Strength", default=0.5, min=0, max=4, soft_max=1, subtype="FACTOR")
    all_bones: BoolProperty(
        name="All Bones", description="Smooth the whole mesh if no vertices are masked", options=FRESH
    )

    def repair(self, context: Context, scope: Scope) -> str:
        everywhere = self.all_bones or (scope.masked and not self.bone)
        names = None if everywhere else scope.bones(self.bone)
        return smooth_weights(context, scope, names, self.strength)


class OBJECT_OT_auto_skin_mirror(RepairOptions, RepairOperator):
    """Give one side the weights of the other, even if the sides are meshed differently"""

    bl_idname = "object.auto_skin_mirror"
    bl_label = "Mirror Weights"

    direction: EnumProperty(
        name="Direction",
        items=(
            ("AUTO", "From Selection", "From the side of the selected vertices or the active bone, or else from +X"),
            ("POSITIVE_X", "+X to -X", "From the character's left to its right, if it faces -Y"),
            ("NEGATIVE_X", "-X to +X", "From the character's right to its left, if it faces -Y"),
        ),
        options=FRESH,
    )

    def repair(self, context: Context, scope: Scope) -> str:
        names = scope.bones(required=False)
        return mirror_side(context, scope, {"AUTO": 0, "POSITIVE_X": 1, "NEGATIVE_X": -1}[self.direction], names)


class OBJECT_OT_auto_skin_limit(RepairOptions, RepairOperator):
    """Fade out the weakest bones of vertices that have more than Max Influences, leaving no step"""

    bl_idname = "object.auto_skin_limit"
    bl_label = "Limit Influences"

    def repair(self, context: Context, scope: Scope) -> str:
        return limit_weights(context, scope)


class OBJECT_OT_auto_skin_update_clothes(RepairOptions, RepairOperator):
    """Make the clothes follow the body's present weights. They keep their own bones, and what you painted on them"""

    bl_idname = "object.auto_skin_update_clothes"
    bl_label = "Update Clothes"

    keep_hand_work: BoolProperty(
        name="Keep Hand Work",
        description="Leave what you painted on the clothes, and the places where the body is as Auto Skin made it",
        default=True,
        options=FRESH,
    )

    def repair(self, context: Context, scope: Scope) -> str:
        options = panel_options(context, scope.max_influences)
        return run_tasks(context, [plan_update(context, scope, options, self.keep_hand_work)])


class OBJECT_OT_auto_skin_assign(RepairOptions, BoneOption, RepairOperator):
    """Put the loose parts with selected vertices, or the selected meshes, wholly on the active bone, and keep them \
there with a Rigid rule"""

    bl_idname = "object.auto_skin_assign"
    bl_label = "Assign to Bone"

    def repair(self, context: Context, scope: Scope) -> str:
        armature = scope.targets.armature
        # Without a selection these modes would mean the whole body, or every mesh of the rig.
        if not scope.masked and any(obj.mode != "OBJECT" or not obj.select_get() for obj in scope.targets.meshes):
            raise AutoSkinError("Select the meshes to assign, or some vertices of their parts under a paint mask.")
        names, active = scope.bones(self.bone), armature.data.bones.active
        if len(names) > 1 and not (active and active.name in names):
            raise AutoSkinError(f'{len(names)} bones of "{armature.name}" are selected. Make one of them active.')
        return assign_parts(context, scope, active.name if len(names) > 1 else names[0])


CLASSES = (
    OBJECT_OT_auto_skin_fill,
    OBJECT_OT_auto_skin_smooth,
    OBJECT_OT_auto_skin_mirror,
    OBJECT_OT_auto_skin_limit,
    OBJECT_OT_auto_skin_update_clothes,
    OBJECT_OT_auto_skin_assign,
)
