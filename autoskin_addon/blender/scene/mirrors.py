"""A live Mirror modifier: the half that exists is skinned as part of the whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

import bpy
import numpy as np
from bpy.types import Modifier, Object
from mathutils import Matrix

from ...core.errors import AutoSkinError
from ...core.geometry.arrays import Array, transform
from ...core.weights.influences import Influences
from .evaluation import evaluated_mesh, stand_in
from .read import bone_mask, bone_numbers, read_attribute, read_geometry
from .targets import deformed_by_parent


@dataclass(frozen=True)
class WholeMesh:
    """An object's mesh followed by its mirror images."""

    vertices: Array
    triangles: Array
    reflections: Array  # (copies, modifiers): how often each modifier reflected each copy
    swaps: tuple[bool, ...]  # whether each modifier swaps left and right vertex groups
    groups: frozenset[str]  # the names of those, under a modifier: it swaps a group only if the twin is there

    @property
    def own_count(self) -> int:
        return len(self.vertices) // len(self.reflections)

    def flips(self, swaps: tuple[bool, ...] | None = None) -> list[bool]:
        """For each copy, whether its groups end up swapped."""
        return (self.reflections @ np.array(self.swaps if swaps is None else swaps, int) % 2 == 1).tolist()

    def repeat(self, values: Array) -> Array:
        return np.tile(values, len(self.reflections)) if self.swaps else values

    def repeat_weights(self, weights: Influences, armature: Object) -> Influences:
        if not self.swaps:
            return weights
        twins, present = flipped_bones(armature), bone_mask(armature, set(self.groups))
        return _repeat_weights(weights, np.where(present[twins], twins, np.arange(len(twins))), self.flips())


def _repeat_weights(weights: Influences, twins: Array, flips: Sequence[bool]) -> Influences:
    swapped = weights.renumbered(twins) if any(flips) else weights
    return Influences.stack([swapped if flip else weights for flip in flips]) if len(flips) > 1 else weights


def live_mirrors(obj: Object) -> list[Modifier]:
    return [m for m in obj.modifiers if m.type == "MIRROR" and (m.show_viewport or m.show_render)]


def read_whole_mesh(obj: Object, world: Matrix) -> WholeMesh:
    (vertices, triangles), mirrors = read_geometry(obj, world), live_mirrors(obj)
    if deformed_by_parent(obj) and obj.parent.type != "ARMATURE":
        vertices = transform(np.array(world), _shaped_by_parent(obj, world))
    reflections = np.zeros((1, len(mirrors)), int)
    for number, modifier in enumerate(mirrors):
        frame = np.array(modifier.mirror_object.matrix_world if modifier.mirror_object else world)
        for axis in np.flatnonzero(modifier.use_axis):
            reflection = frame @ np.diag(np.where(np.arange(4) == axis, -1, 1)) @ np.linalg.pinv(frame)
            triangles = np.vstack([triangles, triangles + len(vertices)])
            vertices = np.vstack([vertices, transform(reflection, vertices)])
            reflections = np.vstack([reflections, reflections + (np.arange(len(mirrors)) == number)])
    groups = frozenset(obj.vertex_groups.keys() if mirrors else ())
    return WholeMesh(vertices, triangles, reflections, tuple(m.use_mirror_vertex_groups for m in mirrors), groups)


def _shaped_by_parent(obj: Object, world: Matrix) -> Array:
    """A lattice or curve parent acts before every modifier, so the bones meet the shape that it gives."""
    with stand_in(obj.data, bpy.context.view_layer) as bare:
        bare.parent, bare.parent_type, bare.track_axis = obj.parent, obj.parent_type, obj.track_axis
        bare.matrix_parent_inverse = obj.parent.matrix_world.inverted_safe() @ world
        return read_attribute(evaluated_mesh(bare, bpy.context.view_layer).vertices, "co", np.float32, 3)


def flipped_bones(armature: Object) -> Array:
    numbers = bone_numbers(armature)
    return np.array([numbers.get(bpy.utils.flip_name(name), number) for name, number in numbers.items()])


def set_swaps(obj: Object, swaps: tuple[bool, ...]) -> None:
    for mirror, swap in zip(live_mirrors(obj), swaps, strict=True):
        mirror.use_mirror_vertex_groups = swap


def choose_swaps(name: str, mesh: WholeMesh, weights: Influences, armature: Object) -> tuple[bool, ...]:
    """Which modifiers must swap groups for the images to get the weights found for them.

    One across the body must, and one within a limb must not. A swap finds the other side's bone by name.
    """
    count, own = len(armature.data.bones), weights[: mesh.own_count]
    found = np.where(weights.weights > 0, weights.bones, -1)

    @cache
    def misplaced(flips: tuple[bool, ...]) -> Array:
        """For each bone, the weight that the images would get where none was found for it."""
        given = _repeat_weights(own, flipped_bones(armature), flips)
        stray = ~(given.bones[:, :, None] == found[:, None]).any(2)
        return np.bincount(given.bones[stray], given.weights[stray], count)

    choices = [mesh.swaps, *product((True, False), repeat=len(mesh.swaps))]
    best = min(choices, key=lambda swaps: round(misplaced(tuple(mesh.flips(swaps))).sum() / len(weights), 3))
    # Sides that are not quite alike misplace a little of many bones, and a missing twin all of one.
    wrong, totals = misplaced(tuple(mesh.flips(best))), np.bincount(own.bones.ravel(), own.weights.ravel(), count)
    wrong = wrong * ((wrong > 0.01 * mesh.own_count) & (wrong > 0.8 * totals))
    if wrong.any():
        bone = armature.data.bones[int(wrong.argmax())].name
        raise AutoSkinError(
            f'The Mirror modifier of mesh "{name}" would make the other side follow bone "{bone}". '
            "End the names of paired bones in .L and .R, or apply the modifier."
        )
    return best
