"""Adjust: one measurement in the worker, and then any number of slider positions."""

from bpy.types import Context

from ...core.errors import AutoSkinError
from ...core.repairs.border import margin_for, territory
from ...core.repairs.cropping import surroundings
from ...core.repairs.reach import prepare_adjustment
from ...worker import worker
from .scope import Scope, describe_change
from .surroundings import keep_to_companions, open_region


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
        near = surroundings(placed.vertices, placed.gathered.character.triangles, seeds, margin_for(radius))
        if others:
            keep_to_companions(placed, scope, near, selected)
        self.names = [name for name, chosen in zip(placed.rig.names, bones, strict=True) if chosen]
        self._scene = open_region(context, scope, placed, near, selected, scope.symmetry)
        self._adjustment = worker.call(prepare_adjustment, self._scene.region, bones, radius) if near.any() else None

    def show(self, reach: float, softness: float, end: str = "BOTH") -> None:
        if self._adjustment:
            self._scene.write(self._adjustment.at(self._scene.region, reach, softness, end))

    def cancel(self) -> None:
        self._scene.restore()

    def finish(self) -> str:
        return describe_change("Adjusted", self._scene.finish())
