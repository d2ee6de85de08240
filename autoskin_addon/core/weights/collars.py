"""A standing collar is nearer to the head than to anything else, but the head turns inside it."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mean_by, norm, reduce_by, unit
from ..geometry.figures import Figure
from ..geometry.meshes import all_in
from ..skeleton.roles import named
from .influences import Influences
from .long_hair import Head, find_head

ON_HEAD = 0.4  # its mean share before this step
HIGHEST = 0.62  # of the way from the head's joint to its crown
# Lengths are in widths of the head.
FOOT = (0.2, 1.1)  # the depth of its lower edge below that joint
RESTING, ROOM = 0.06, 0.125  # its least gap to the trunk, and its mean gap to the head
ONE_SIDED = 0.7  # the length of its mean direction from the neck, which is 0 for a ring
HUNG, RIM = 0.7, 0.07  # the share of its upper rim that a helmet or a face holds, and the gap between them


def stand_collars(figure: Figure, weights: Influences, eligible: Array) -> tuple[Influences, Array]:
    """Those among the parts of a mask go on the chest. Also gives a mask of their points."""
    mesh, none = figure.mesh, np.zeros(len(figure.mesh.points), bool)
    if not (eligible := eligible & (mesh.borders_by_part > 0)).any() or not (head := find_head(figure, weights)):
        return weights, none
    on_head = figure.part_shares(weights, head.bones) > ON_HEAD
    collars = _round_the_neck(figure, head, eligible & on_head)
    if not len(rows := np.flatnonzero(collars[mesh.parts])):
        return weights, none

    def gaps_to(points: Array) -> Array:
        faces, gaps = mesh.triangles[all_in(mesh.triangles, points)], np.full(len(none), np.inf)
        if len(faces):
            gaps[rows] = kernels.closest_points(mesh.points, faces, mesh.points[rows])[1] / head.width
        return gaps

    def means(values: Array, counts: Array) -> Array:
        return mean_by(mesh.parts[rows], values[rows], counts[rows], mesh.part_count)

    depths = head.depths(mesh.points)
    helmets = on_head & ~figure.body & ~collars & (mesh.areas_by_part > head.width**2)
    rims = depths < reduce_by(np.minimum, mesh.parts, depths)[mesh.parts] + RIM
    collars &= means(gaps_to(helmets[mesh.parts] | head.skin) < RIM, rims) < HUNG
    collars &= reduce_by(np.minimum, mesh.parts, gaps_to(head.trunk_skin)) < RESTING
    collars &= means(np.minimum(gaps_to(head.skin), 1), np.ones(len(none))) > ROOM
    if (chest := _find_chest(figure, head)) < 0:
        return weights, none
    return weights.riding(np.where(collars, chest, -1)[mesh.parts]), collars[mesh.parts]


def _find_chest(figure: Figure, head: Head) -> int:
    """The bone under the neck or, where none is named so, the one that the arms hang from. Or -1."""
    rig = figure.rig
    spine, necks = rig.is_ancestor[head.skull] & ~head.bones & figure.body_bones, named(rig.names, "neck")
    forks = np.bincount(rig.parents + 1, figure.body_bones, len(rig) + 1)[1:] > 1
    chests = spine & (~necks if (spine & necks).any() else forks)
    return int((rig.is_ancestor.sum(1) * chests).argmax()) if chests.any() else -1


def _round_the_neck(figure: Figure, head: Head, chosen: Array) -> Array:
    mesh, depths = figure.mesh, head.depths(figure.mesh.points)
    tops, feet = (reduce_by(extreme, mesh.parts, depths) for extreme in (np.minimum, np.maximum))
    chosen = chosen & (tops > HIGHEST * depths[head.skin].min()) & (feet > FOOT[0]) & (feet < FOOT[1])
    chosen &= ~figure.barred_from(head.trunk)
    if not len(rows := np.flatnonzero(chosen[mesh.parts])):
        return chosen
    offsets = mesh.points[rows] - head.joint
    ways = unit(offsets - np.outer(dot(offsets, head.down), head.down))
    return chosen & (norm(mean_by(mesh.parts[rows], ways, mesh.full_surface.areas[rows], len(chosen))) < ONE_SIDED)
