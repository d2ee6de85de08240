"""Long hair with no bones of its own lies on the trunk. On the head alone it would swing through it like a plank."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mask_of, mean_by, reduce_by, smoothstep, unit
from ..geometry.figures import Figure
from ..geometry.meshes import all_in
from ..skeleton.rig import nearest_kept
from ..skeleton.roles import FACE_ROLES, named
from .influences import Influences
from .transfer import follow_at_any_gap, lay_over

# Lengths are in widths of the head, and depths are measured from its joint towards the trunk.
SHOULDERS, LONG = 0.5, (1.2, 1.5)  # the depth of a part's tip, for it to reach them, and to be long
LYING = (0.6, 0.9)  # the mean gap to the trunk over which it comes to stand clear, as horns do
MOSTLY_LONG = (0.05, 0.25)  # the share of long parts over which the shorter ones among them go along
OFF_THE_HEAD, BELOW_THE_EARS = (0.05, 0.6), (-0.3, 0.3)  # the gaps and depths over which the trunk takes over


def drape_hair(figure: Figure, weights: Influences, eligible: Array) -> Influences:
    """For the parts of a mask that ride on the head. Veils and long beards hang in the same way."""
    mesh, rig, owned = figure.mesh, figure.rig, figure.skin_shares(weights)
    if (skull := _find_skull(figure, owned)) < 0:
        return weights
    areas, head = mesh.full_surface.areas, rig.is_ancestor[:, skull]
    trunk = (rig.is_ancestor[skull] | named(rig.names, "clavicle", "shoulder")) & ~head
    on_head, on_trunk = (figure.on_body & (weights.only(bones).totals > 0.5) for bones in (head, trunk))
    if not (on_head.any() and on_trunk.any()):
        return weights
    width = np.sqrt(areas[on_head].sum() / np.pi)
    down = unit(np.average(mesh.points[on_trunk], 0, areas[on_trunk]) - rig.heads[skull])
    depths = dot(mesh.points - rig.heads[skull], down) / width
    head_shares = weights.only(mask_of(skull, len(rig)) | named(rig.names, *FACE_ROLES)).totals
    tips = reduce_by(np.maximum, mesh.parts, depths)
    hanging = eligible & (tips > SHOULDERS) & (mean_by(mesh.parts, head_shares, areas, mesh.part_count) > 0.9)
    if not (hanging & (tips > LONG[0])).any() or not (layer := lay_over(mesh, hanging[mesh.parts], on_trunk)):
        return weights

    parts, depths = mesh.parts[layer.rows], depths[layer.rows]
    gaps = mean_by(parts, layer.gaps / width, areas[layer.rows] * (depths > SHOULDERS), mesh.part_count)
    long = smoothstep(*LONG, tips) * (1 - smoothstep(*LYING, gaps))
    long = np.maximum(long, smoothstep(*MOSTLY_LONG, np.average(long[parts], weights=areas[layer.rows])))
    scalp = mesh.triangles[all_in(mesh.triangles, on_head)]
    to_head = kernels.closest_points(mesh.points, scalp, layer.surface.points)[1] / width
    amounts = (
        long[parts]
        * smoothstep(OFF_THE_HEAD[0], OFF_THE_HEAD[1] + layer.gaps / width, to_head)
        * smoothstep(*BELOW_THE_EARS, depths)
    )
    # The arms do not drag it.
    holders = np.where(trunk, np.arange(len(rig)), nearest_kept(rig.parents, trunk))
    beneath = weights.only(holders >= 0).renumbered(np.maximum(holders, 0)).normalised()
    own = weights[layer.rows]
    return weights.replaced(layer.rows, own.towards(follow_at_any_gap(layer, beneath, own), amounts))


def _find_skull(figure: Figure, owned: Array) -> int:
    """The largest of the bones named as a head or, failing those, of the middle ones that end a chain. Or -1."""
    rig, mirror = figure.rig, figure.mirror
    heads = named(rig.names, "head") & (owned > 0)
    if not heads.any() and mirror:
        heads = rig.ends_a_chain(owned) & (mirror.partners == np.arange(len(rig)))
    return int((owned * heads).argmax()) if heads.any() else -1
