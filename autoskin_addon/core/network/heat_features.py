"""The network's inputs that describe the heat and the flesh. Models of format skinning-1 do not read them."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mean_by, norm, unit
from ..prior.distances import Prior, log_length
from ..prior.heat import Heat
from ..skeleton.rig import Rig

NODE_HEAT, BONE_HEAT, PAIR_HEAT = 8, 8, 20
NARROW, LIKE_BLENDER = 40.0, 4.0  # stiffnesses


def heat_features(heat: Heat, rig: Rig, prior: Prior, candidates: Array) -> dict[str, Array]:
    return {
        "node_heat": _node_heat(heat, prior),
        "bone_heat": _bone_heat(heat, rig),
        "pair_heat": _pair_heat(heat, rig, candidates),
        "heat_logits": np.log(np.take_along_axis(heat.soft, candidates, 1) + 0.01) * 1.2,
    }


def _node_heat(heat: Heat, prior: Prior) -> Array:
    surface, nearest = heat.surface, prior.geodesic.min(1)
    flesh = np.log(heat.depths / nearest + 0.05)
    columns = [log_length(heat.depths), flesh, heat.across >= 0, np.log(heat.facing.min(1) / nearest)]
    # Smoothing lifts a crease and lowers a bulge. Artists end a bone's reach in the creases.
    shape = np.column_stack([surface.points, flesh])
    for stiffness in (30, 3):
        smooth = kernels.solve_screened_poisson(
            surface.edges, surface.cotan_weights, stiffness * surface.areas / nearest**2, shape
        )
        lift = dot(smooth[:, :3] - surface.points, surface.normals) / nearest
        columns += [np.tanh(lift * stiffness**0.5), smooth[:, 3]]
    return np.stack(columns, axis=-1, dtype=np.float32)


def _bone_heat(heat: Heat, rig: Rig) -> Array:
    areas, parents = heat.surface.areas, rig.parents
    owned, firm = (areas @ weights / areas.sum() + 1e-6 for weights in (heat.soft, heat.soft**2))
    branch = owned @ rig.is_ancestor
    depths, sizes, lengths = rig.is_ancestor.sum(1), rig.is_ancestor.sum(0), norm(rig.tails - rig.heads) + 1e-3
    alike = (depths[:, None] == depths) & (sizes[:, None] == sizes) & (np.abs(lengths[:, None] / lengths - 1) < 0.35)
    girths = np.einsum("n,nb->b", areas * log_length(heat.depths), heat.soft) / areas.sum() / owned
    columns = [
        np.log(owned) / 3 + 1.5,
        2 * firm / owned - 1,
        heat.soft.max(0),
        owned / branch,
        np.where(parents >= 0, branch / branch[parents], 1),
        np.where(parents >= 0, np.tanh(girths - girths[parents]), 0),
        girths - log_length(lengths),
        alike.sum(1) > 1,
    ]
    return np.stack(columns, axis=-1, dtype=np.float32)


def _pair_heat(heat: Heat, rig: Rig, candidates: Array) -> Array:
    def pick(table: Array) -> Array:
        return np.take_along_axis(table, candidates, 1)

    surface = heat.surface
    # [node, a, b]: candidate b is candidate a or descends from it.
    below = rig.is_ancestor[candidates[:, None, :], candidates[:, :, None]] & (
        np.arange(candidates.shape[1]) < len(rig)
    )
    columns = []
    for table in (heat.soft, heat.spread(heat.central, NARROW), heat.spread(heat.facing, LIKE_BLENDER)):
        weights = pick(table)
        carried = np.einsum("nab,nb->na", below, weights)
        columns += [2 * weights, np.log(weights + 3e-3) / 3 + 1, 2 * carried - 1]
    for distances in (heat.central, heat.facing):
        closeness = distances.min(1, keepdims=True) / pick(distances)
        inner, outer = (below * closeness[:, None]).max(2), (~below * closeness[:, None]).max(2)
        columns += [closeness, closeness**6, np.tanh(4 * (inner - outer))]

    # Where the node lies in the skin that the bone heats, and where that skin lies on the bone.
    owned, axes = surface.areas[:, None] * pick(heat.soft) + 1e-12, unit(rig.tails - rig.heads)[candidates]
    bones, from_head = candidates.ravel(), surface.points[:, None] - rig.heads[candidates]
    centres = mean_by(bones, from_head.reshape(-1, 3), owned.ravel(), len(rig))[candidates]
    offsets = from_head - centres
    spreads = np.sqrt(mean_by(bones, dot(offsets, offsets).ravel(), owned.ravel(), len(rig)))[candidates] + 5e-3
    middles = from_head - heat.depths[:, None, None] * surface.normals[:, None]
    groups = surface.parts[:, None] * len(rig) + candidates
    columns += [
        np.tanh(norm(offsets) / spreads / 2) * 2 - 1,
        np.tanh(dot(centres, axes) / spreads),
        np.tanh(norm(np.cross(centres, axes)) / spreads),
        np.tanh(dot(middles, axes) / (heat.depths[:, None] + 5e-3)),
        2 * np.bincount(groups.ravel(), owned.ravel())[groups] / surface.part_areas[:, None],
    ]
    return np.stack(columns, dtype=np.float32).transpose(1, 2, 0).copy()
