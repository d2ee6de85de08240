"""A live Mirror modifier: the half that exists is skinned as part of the whole."""

from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Modifier, Object
from mathutils import Matrix

from ..core.arrays import Array, transform
from ..core.errors import AutoSkinError
from ..core.influences import Influences
from .reading import bone_numbers, read_geometry


@dataclass(frozen=True)
class WholeMesh:
    """An object's mesh followed by its mirror images."""

    vertices: Array
    triangles: Array
    flips: list[bool]  # for each copy, whether the modifier swaps its left and right groups

    @property
    def own_count(self) -> int:
        return len(self.vertices) // len(self.flips)

    def repeat(self, values: Array) -> Array:
        return np.tile(values, len(self.flips))

    def repeat_weights(self, weights: Influences, armature: Object) -> Influences:
        swapped = weights.renumbered(flipped_bones(armature)) if any(self.flips) else weights
        return Influences.stack([swapped if flip else weights for flip in self.flips])


def live_mirrors(obj: Object) -> list[Modifier]:
    return [m for m in obj.modifiers if m.type == "MIRROR" and (m.show_viewport or m.show_render)]


def read_whole_mesh(obj: Object, world: Matrix) -> WholeMesh:
    (vertices, triangles), flips = read_geometry(obj, world), [False]
    for modifier in live_mirrors(obj):
        frame = np.array(modifier.mirror_object.matrix_world if modifier.mirror_object else world)
        for axis in np.flatnonzero(modifier.use_axis):
            reflection = frame @ np.diag(np.where(np.arange(4) == axis, -1, 1)) @ np.linalg.pinv(frame)
            triangles = np.vstack([triangles, triangles + len(vertices)])
            vertices = np.vstack([vertices, transform(reflection, vertices)])
            flips += [not flip for flip in flips]
    return WholeMesh(vertices, triangles, flips)


def flipped_bones(armature: Object) -> Array:
    numbers = bone_numbers(armature)
    return np.array([numbers.get(bpy.utils.flip_name(name), number) for name, number in numbers.items()])


def check_sides_are_named(name: str, mesh: WholeMesh, weights: Influences, armature: Object) -> None:
    """The modifier finds the other side's bone by name. Where it cannot, that side would follow the wrong limb."""
    if len(mesh.flips) != 2:
        return
    flipped, count = flipped_bones(armature), len(armature.data.bones)
    own, image = (weights[rows].dense(count).sum(0) for rows in np.split(np.arange(len(weights)), 2))
    unpaired = (flipped == np.arange(count)) & (own > 0.01 * mesh.own_count) & (image < 0.01 * own)
    if unpaired.any():
        bone = armature.data.bones[int((own * unpaired).argmax())].name
        raise AutoSkinError(
            f'Mesh "{name}" has a Mirror modifier, but bone "{bone}" has no twin by name. '
            "End the names of paired bones in .L and .R, or apply the modifier."
        )
