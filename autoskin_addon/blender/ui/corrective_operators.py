"""The operators that add and remove correctives."""

from bpy.props import StringProperty
from bpy.types import Context, Operator

from ...core.errors import AutoSkinError
from ..jobs.correctives import CorrectivesTask, describe_sculpted
from ..jobs.plan import body_task, find_garments
from ..jobs.tasks import Task
from ..scene.shape_keys import our_keys, remove_keys
from ..scene.targets import check_editable, find_targets, outside_edit_mode
from .corrective_properties import (
    FRESH,
    BodyProperties,
    GarmentProperties,
    SharedProperties,
    cloth_options_from,
    flesh_options_from,
)
from .operators import TaskOperator
from .preferences import preferred_settings
from .status import show


class OBJECT_OT_auto_skin_correctives(GarmentProperties, SharedProperties, TaskOperator):
    """Give the selected garments driven shape keys that keep them from stretching and from cutting into the body"""

    bl_idname = "object.auto_skin_correctives"
    bl_label = "Add Correctives"

    body: StringProperty(name="Body", description="The name of the skinned mesh beneath the garments", options=FRESH)

    def draw(self, _context: Context) -> None:
        """The redo panel. While Refine is on, each change would freeze Blender for a whole solve."""
        self.layout.use_property_split = True
        self.layout.prop(self, "refine")
        quick = self.layout.column()
        quick.enabled = not self.refine
        for name in ("fabric", "tightness", "max_keys", "use_actions"):
            quick.prop(self, name)

    def tasks(self, context: Context) -> list[Task]:
        garments = find_garments(context, find_targets(context), self.body)
        return [CorrectivesTask(garments, cloth_options_from(self, self.body, preferred_settings(context).device))]


class OBJECT_OT_auto_skin_body_correctives(BodyProperties, SharedProperties, TaskOperator):
    """Give the selected skinned meshes driven shape keys that keep their volume at bent and twisted joints"""

    bl_idname = "object.auto_skin_body_correctives"
    bl_label = "Add Body Correctives"

    def draw(self, _context: Context) -> None:
        """The redo panel is empty, since each change would freeze Blender for a whole solve."""

    def tasks(self, context: Context) -> list[Task]:
        return [body_task(context, find_targets(context), flesh_options_from(self))]


class OBJECT_OT_auto_skin_correctives_remove(Operator):
    """Remove the correctives of the selected meshes. Your own keys stay, and those you have edited are muted"""

    bl_idname = "object.auto_skin_correctives_remove"
    bl_label = "Remove Correctives"
    bl_options = {"REGISTER", "UNDO"}

    def execute(self, context: Context) -> set[str]:
        meshes = [obj for obj in context.selected_objects if obj.type == "MESH" and our_keys(obj)]
        try:
            check_editable(meshes)
            if not meshes:
                raise AutoSkinError("No selected mesh has correctives. Select those that do.")
        except AutoSkinError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        with outside_edit_mode(context):
            counts, kept = zip(*map(remove_keys, meshes), strict=True)
        sculpted = describe_sculpted([name for names in kept for name in names])
        message = " ".join([f"Removed {sum(counts)} shape keys.", *sculpted])
        show(context, None, message)
        self.report({"INFO"}, message)
        return {"FINISHED"}


CLASSES = (
    OBJECT_OT_auto_skin_correctives,
    OBJECT_OT_auto_skin_body_correctives,
    OBJECT_OT_auto_skin_correctives_remove,
)
