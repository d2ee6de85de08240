"""Pins: setting them, counting them, and showing them in the viewport."""

from typing import Any

import bmesh
import bpy
import gpu
import numpy as np
from bpy.props import EnumProperty
from bpy.types import Context, Depsgraph, Event, Object, Operator, Scene
from gpu_extras.batch import batch_for_shader

from ...core.errors import AutoSkinError
from ...core.geometry.arrays import Array, transform
from ..jobs.marks import with_images
from ..scene.character import PIN_GROUP, gather_character
from ..scene.read import read_group_mask
from ..scene.regions import Placed, add_group
from ..scene.selection import reveal_selection, select_vertices, selected_vertices, shown_positions, shows_selection
from ..scene.targets import Targets, check_editable, outside_edit_mode
from .properties import FRESH
from .status import redraw

PIN_COLOUR, RIM_COLOUR = (1, 0.3, 0.85, 1), (0, 0, 0, 1)  # no weight is drawn in either
PIN_PIXELS, RIM_PIXELS = 4, 6
LIFT = 0.003  # of the distance to the eye, so that the skin does not hide its own pins
COUNT_DELAY = 0.1  # seconds

_pins: dict[int, Array] = {}  # each mesh's pinned vertices, by its session_uid
_stale: set[int] = set()
_draw_handlers: list[Any] = []


class OBJECT_OT_auto_skin_pin(Operator):
    """Pinned vertices keep their weights through every repair, and Auto Skin blends the others towards them"""

    bl_idname = "object.auto_skin_pin"
    bl_label = "Pin Weights"
    bl_options = {"REGISTER", "UNDO"}

    action: EnumProperty(
        name="Action",
        items=(
            ("PIN", "Pin", "Pin the selected vertices"),
            ("UNPIN", "Unpin", "Unpin the selected vertices"),
            ("CLEAR", "Clear", "Unpin all vertices"),
            ("SELECT", "Select", "Select the pinned vertices"),
        ),
        options=FRESH,
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Make a mesh the active object")
        return bool(context.object) and context.object.type == "MESH"

    def invoke(self, context: Context, _event: Event) -> set[str]:
        return self._run(context, blind=False)

    def execute(self, context: Context) -> set[str]:
        return self._run(context, blind=context.object.mode == "OBJECT")

    def _run(self, context: Context, blind: bool) -> set[str]:
        """A script may pin a selection that nobody can see (`blind`)."""
        meshes = context.objects_in_mode_unique_data if context.mode == "EDIT_MESH" else [context.object]
        try:
            check_editable(meshes)
            marks = self.action in ("PIN", "UNPIN")
            if marks and not (blind or shows_selection(context.object)):
                raise AutoSkinError("No selection is in sight. Turn on the vertex or face mask, or use Edit Mode.")
            with outside_edit_mode(context):
                if marks:
                    self._mark(context, meshes)
                for obj in meshes:
                    if self.action == "SELECT":
                        select_vertices(obj, read_group_mask(obj, PIN_GROUP))
                        reveal_selection(context, obj)
                    elif self.action == "CLEAR" and PIN_GROUP in obj.vertex_groups:
                        obj.vertex_groups.remove(obj.vertex_groups[PIN_GROUP])
                    _count(obj)
        except AutoSkinError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.report({"INFO"}, f"{sum(len(_pins[obj.data.session_uid]) for obj in meshes):,} vertices are pinned.")
        return {"FINISHED"}

    def _mark(self, context: Context, meshes: list[Object]) -> None:
        selections = {obj: _with_symmetry(context, obj, selected_vertices(obj)) for obj in meshes}
        if not any(selected.any() for selected in selections.values()):
            raise AutoSkinError(f'No vertices of "{context.object.name}" are selected. Select some first.')
        for obj, selected in selections.items():
            groups, vertices = obj.vertex_groups, np.flatnonzero(selected).tolist()
            if self.action == "PIN" and vertices:
                (groups.get(PIN_GROUP) or groups[add_group(obj, PIN_GROUP)]).add(vertices, 1, "REPLACE")
            elif PIN_GROUP in groups:
                groups[PIN_GROUP].remove(vertices)


def _with_symmetry(context: Context, obj: Object, selected: Array) -> Array:
    if not (obj.use_mesh_mirror_x and selected.any() and (armature := obj.find_armature())):
        return selected
    placed = Placed(gather_character(context, Targets(armature, [obj])))
    return with_images(placed, placed.gathered.meshes[0].repeat(selected))[: len(selected)]


def pinned_vertices(obj: Object) -> Array:
    """For drawing, which must not wait for a mesh to be read: the answer may be a moment old."""
    if PIN_GROUP not in obj.vertex_groups:
        return np.empty(0, int)
    mesh = obj.data.session_uid
    if (mesh not in _pins or mesh in _stale) and not bpy.app.timers.is_registered(_count_active):
        bpy.app.timers.register(_count_active, first_interval=COUNT_DELAY)
    return _pins.get(mesh, np.empty(0, int))


def _count(obj: Object) -> None:
    _stale.discard(obj.data.session_uid)
    if obj.mode == "EDIT":
        mesh, group = bmesh.from_edit_mesh(obj.data), obj.vertex_groups.find(PIN_GROUP)
        layer = mesh.verts.layers.deform.active
        pinned = [bool(layer and vertex[layer].get(group, 0)) for vertex in mesh.verts] if group >= 0 else []
        _pins[obj.data.session_uid] = np.flatnonzero(pinned)
    else:
        _pins[obj.data.session_uid] = np.flatnonzero(read_group_mask(obj, PIN_GROUP))


def _count_active() -> None:
    obj = bpy.context.view_layer.objects.active
    if obj and obj.type == "MESH":
        _count(obj)
        redraw(bpy.context, "UI", "WINDOW")


@bpy.app.handlers.persistent
def _note_edits(_scene: Scene, depsgraph: Depsgraph) -> None:
    """Pins change when their own group is painted, and their numbers when the mesh is edited."""
    obj = depsgraph.view_layer.objects.active
    if _pins and obj and obj.type == "MESH" and depsgraph.id_type_updated("MESH"):
        group = obj.vertex_groups.active
        if obj.mode == "EDIT" or (group and group.name == PIN_GROUP):
            _stale.add(obj.data.session_uid)


@bpy.app.handlers.persistent
def _forget(*_arguments: object) -> None:
    _stale.update(_pins)


def _draw() -> None:
    context = bpy.context
    obj = context.object
    if context.mode not in ("PAINT_WEIGHT", "EDIT_MESH") or not context.space_data.overlay.show_overlays:
        return
    if not (context.scene.auto_skin.show_pins and len(pins := pinned_vertices(obj))):
        return
    points = transform(np.array(obj.matrix_world), shown_positions(context, obj, pins))
    view = context.region_data
    eye = np.array(view.view_matrix.inverted())
    points += LIFT * (eye[:3, 3] - points if view.is_perspective else eye[:3, 2] * view.view_distance)
    shader = gpu.shader.from_builtin("POINT_UNIFORM_COLOR" if bpy.app.version >= (4, 5) else "UNIFORM_COLOR")
    batch = batch_for_shader(shader, "POINTS", {"pos": points.astype(np.float32)})
    gpu.state.depth_test_set("LESS_EQUAL")
    for colour, pixels in ((RIM_COLOUR, RIM_PIXELS), (PIN_COLOUR, PIN_PIXELS)):
        gpu.state.point_size_set(pixels * context.preferences.system.ui_scale)
        shader.uniform_float("color", colour)
        batch.draw(shader)
    gpu.state.depth_test_set("NONE")


def _handlers() -> list[tuple[list[Any], Any]]:
    lists = bpy.app.handlers
    return [(lists.depsgraph_update_post, _note_edits), (lists.undo_post, _forget), (lists.redo_post, _forget)]


def register() -> None:
    for handlers, function in _handlers():
        handlers.append(function)
    _draw_handlers.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    for handlers, function in _handlers():
        handlers.remove(function)
    bpy.types.SpaceView3D.draw_handler_remove(_draw_handlers.pop(), "WINDOW")
    if bpy.app.timers.is_registered(_count_active):
        bpy.app.timers.unregister(_count_active)
