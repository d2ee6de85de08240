"""Long hair with no bones of its own lies on the trunk. On the head alone it would swing through it like a plank."""

from typing import NamedTuple

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mask_of, mean_by, reduce_by, smoothstep, unit
from ..geometry.assemblies import find_assemblies
from ..geometry.figures import Figure
from ..geometry.meshes import all_in
from ..skeleton.hierarchy import nearest_kept
from ..skeleton.roles import FACE_ROLES, named
from .influences import Influences
from .transfer import follow_at_any_gap, lay_over

RIDING, CAPPING = 0.9, 0.15  # the head's mean share of a part, and of one that only starts there
# Lengths are in widths of the head, and depths are measured from its joint towards the trunk.
SHOULDERS, LONG = 0.5, (1.2, 1.5)  # their depth, and that of the tips of long hair
FULL = (0.8, 1.4)  # its area below the shoulders; a single thin lock keeps its root's weights
LYING = (0.6, 0.9)  # the mean gap to the trunk over which a part comes to stand clear, as a horn does
RESTING, ROOM = 0.2, 5.0  # the mean gap of hair that lies on the trunk, and how the blend lengthens beyond it
OFF_THE_HEAD, BELOW_THE_EARS = (0.05, 0.6), (0.0, 0.45)  # the gaps and depths over which the trunk takes over


class Head(NamedTuple):
    skull: int
    bones: Array  # masks: of the skull's branch,
    trunk: Array  # of what that hangs from,
    skin: Array  # and of the points on each
    trunk_skin: Array
    width: float
    joint: Array
    down: Array

    def depths(self, points: Array) -> Array:
        return dot(points - self.joint, self.down) / self.width


def find_head(figure: Figure, weights: Influences) -> Head | None:
    mesh, rig, areas = figure.mesh, figure.rig, figure.mesh.full_surface.areas
    if (skull := _find_skull(figure, figure.skin_shares(weights))) < 0:
        return None
    head = rig.is_ancestor[:, skull]
    trunk = (rig.is_ancestor[skull] | named(rig.names, "clavicle", "shoulder")) & ~head
    on_head, on_trunk = (figure.on_body & (weights.only(bones).totals > 0.5) for bones in (head, trunk))
    if not (on_head.any() and on_trunk.any()):
        return None
    down = unit(np.average(mesh.points[on_trunk], 0, areas[on_trunk]) - rig.heads[skull])
    return Head(skull, head, trunk, on_head, on_trunk, np.sqrt(areas[on_head].sum() / np.pi), rig.heads[skull], down)


def drape_hair(figure: Figure, weights: Influences, eligible: Array) -> Influences:
    """For the parts of a mask that hang from the head. Veils and long beards hang in the same way."""
    mesh, rig, areas = figure.mesh, figure.rig, figure.mesh.full_surface.areas
    if not (head := find_head(figure, weights)):
        return weights
    depths, width, trunk = head.depths(mesh.points), head.width, head.trunk
    head_shares = weights.only(mask_of(head.skull, len(rig)) | named(rig.names, "head", *FACE_ROLES)).totals
    shares = np.column_stack([head_shares, weights.only(~figure.body_bones).totals])
    on_skull, on_chains = mean_by(mesh.parts, shares, areas, mesh.part_count).T
    # Hair in one piece may have been taken for cloth. A hooded jacket has the chest in it.
    below = figure.body_bones & (head.depths((rig.heads + rig.tails) / 2) > SHOULDERS)
    riding = eligible & ((on_skull > RIDING) | (on_skull > CAPPING) & (on_chains == 0) & ~figure.holding(below))
    if not (riding[mesh.parts] & (depths > LONG[0])).any():
        return weights

    # A braid's lobes, and the short cards among long ones, hang together. A helmet is no part of them.
    hairdos = find_assemblies(mesh, riding & ~figure.holding(figure.body_bones))[mesh.parts]
    long = smoothstep(*LONG, reduce_by(np.maximum, hairdos, depths))[hairdos] * riding[mesh.parts]
    long *= smoothstep(*FULL, areas @ (long * (depths > SHOULDERS)) / width**2)
    if not (layer := lay_over(mesh, long > 0, head.trunk_skin)):
        return weights
    rows, gaps, scalp = layer.rows, layer.gaps / width, mesh.triangles[all_in(mesh.triangles, head.skin)]
    clearances = mean_by(hairdos[rows], gaps, (areas * (depths > SHOULDERS))[rows], mesh.part_count)[hairdos[rows]]
    to_head = kernels.closest_points(mesh.points, scalp, mesh.points[rows])[1] / width
    # What hangs free has room for a longer blend.
    room = ROOM * np.maximum(clearances - RESTING, 0)
    amounts = smoothstep(OFF_THE_HEAD[0], OFF_THE_HEAD[1] + gaps, to_head)
    amounts *= smoothstep(BELOW_THE_EARS[0] - room / 4, BELOW_THE_EARS[1] + room, depths[rows])
    amounts *= long[rows] * (1 - smoothstep(*LYING, clearances))
    # The arms do not drag it.
    holders = np.where(trunk, np.arange(len(rig)), nearest_kept(rig.parents, trunk))
    beneath = weights.only(holders >= 0).renumbered(np.maximum(holders, 0)).normalised()
    return weights.replaced(rows, weights[rows].towards(follow_at_any_gap(layer, beneath, weights[rows]), amounts))


def _find_skull(figure: Figure, owned: Array) -> int:
    """The largest of the bones named as a head or, failing those, of the middle ones that end a chain. Or -1."""
    rig, mirror = figure.rig, figure.mirror
    heads = rig.skulls & (owned > 0)
    if not heads.any() and mirror:
        heads = rig.ends_a_chain(owned) & (mirror.partners == np.arange(len(rig)))
    return int((rig.carried(owned[None])[0] * heads).argmax()) if heads.any() else -1
