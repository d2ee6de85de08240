"""Adjust: one measurement in the worker, and then any number of slider positions."""

import numpy as np
from bpy.types import Context

from ...core.character import Character
from ...core.errors import AutoSkinError
from ...core.geometry.arrays import Array
from ...core.geometry.meshes import cells_within
from ...core.repairs.border import margin_for, territory
from ...core.repairs.clothes import find_clothes_of, over_selection
from ...core.repairs.cropping import surroundings, with_neighbours
from ...core.repairs.reach import prepare_adjustment
from ...worker import worker
from ..scene.regions import Placed, SceneRegion
from .scope import Scope, describe_change


class AdjustSession:
    def __init__(self, context: Context, scope: Scope, names: list[str], clothes: bool) -> None:
        groups = [obj.vertex_groups.get(name) for obj in scope.targets.meshes for name in names]
        if all(group and group.lock_weight for group in groups):
            raise AutoSkinError(f'Vertex group "{names[0]}" is locked. Unlock it, or adjust the bone beside it.')
        worker.start()  # it loads while the scene is read
        others = scope.other_meshes(context) if clothes and not scope.editing else []
        placed = scope.place(context, others)
        selected, bones = scope.selection(placed.gathered), placed.bone_mask(names)
        if scope.symmetry:
            bones = bones | bones[placed.mirror.partners]
        carried = placed.carried_by(bones, scope.targets.meshes)
        seeds, radius = territory(placed.vertices, carried, placed.rig, bones)
        near = surroundings(placed.vertices, seeds, margin_for(radius))
        near = with_neighbours(near, placed.gathered.character.triangles)
        if others:
            _keep_to_clothes(placed, len(scope.targets.meshes), near, selected, scope.masked)
        self.names = [name for name, chosen in zip(placed.rig.names, bones, strict=True) if chosen]
        self._scene = SceneRegion(placed, near, selected, scope.max_influences, scope.symmetry)
        self._adjustment = worker.call(prepare_adjustment, self._scene.region, bones, radius) if near.any() else None

    def show(self, reach: float, softness: float, end: str = "BOTH") -> None:
        if self._adjustment:
            self._scene.write(self._adjustment.at(self._scene.region, reach, softness, end))

    def cancel(self) -> None:
        self._scene.restore()

    def finish(self) -> str:
        return describe_change("Adjusted", self._scene.finish())


def _keep_to_clothes(placed: Placed, body_count: int, near: Array, selected: Array, masked: bool) -> None:
    """Of the meshes after the first `body_count`, leaves in `near` those worn over the first, and selects them."""
    each = placed.gathered.each()
    pieces = [
        Character(placed.vertices[rows][near[rows]], cells_within(mesh.triangles, near[rows]), placed.rig.skeleton)
        for _, mesh, rows in each
    ]
    worn = worker.call(find_clothes_of, pieces[:body_count], pieces[body_count:])
    for (_, _, rows), is_worn in zip(each[body_count:], worn, strict=True):
        near[rows] &= is_worn
    body = near & (np.arange(len(near)) < each[body_count][2][0])
    clothes = near & ~body
    selected[clothes] = True
    if masked and clothes.any():
        skin = placed.vertices[body], cells_within(placed.gathered.character.triangles, body)
        selected[clothes] = worker.call(over_selection, placed.vertices[clothes], *skin, selected[body])
