"""What the network is told of each node with each of its candidate bones. Arrays are (nodes, candidates)."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mean_by, norm, squash, unit
from ..prior.distances import SOFTENING
from ..prior.heat import Heat
from ..skeleton.rig import Rig
from .falloff import Falloff, log_length
from .neighbourhoods import Neighbourhoods

PLACEMENT_WIDTH, HEAT_WIDTH, SIDES_WIDTH = 49, 20, 16
NARROW, LIKE_BLENDER = 40.0, 4.0  # screenings of two other kinds of heat
BIT_COUNTS = np.array([byte.bit_count() for byte in range(256)], np.uint8)


def placement(heat: Heat, falloff: Falloff, candidates: Array, hoods: Neighbourhoods) -> Array:
    """Where the node lies against the bone, its joints and its neighbours in the hierarchy."""
    surface, rig, distances = heat.surface, heat.rig, heat.distances

    def pick(table: Array, bones: Array = candidates) -> Array:
        return np.take_along_axis(table, bones, 1)

    geodesic, straight, smooth = pick(distances.geodesic), pick(distances.straight), pick(falloff.smooth)
    nearest, first = geodesic.min(1, keepdims=True), candidates[:, :1]
    parents, girth, normals = rig.parents[candidates], falloff.girths[candidates], surface.normals[:, None]
    rooted = parents >= 0

    bone_axes = unit(rig.tails - rig.heads)
    bone_inflow = np.where(rig.parents[:, None] >= 0, unit(rig.heads - rig.heads[rig.parents]), bone_axes)
    axes, lengths = bone_axes[candidates], norm(rig.tails - rig.heads)[candidates]
    from_head = surface.points[:, None] - rig.heads[candidates]
    to_head, along = norm(from_head) + SOFTENING, dot(from_head, axes)
    radial = np.sqrt(np.maximum(to_head**2 - along**2, 0)) + SOFTENING
    past_joint = dot(from_head, unit(bone_axes + bone_inflow)[candidates])
    facing = dot(from_head - axes * np.clip(along, 0, lengths)[..., None], normals) / straight

    below = _descent(rig, candidates)
    closeness = (nearest / geodesic)[:, None, :]
    inner, outer = (below * closeness).max(2), (~below * closeness).max(2)

    groups, areas = hoods.lists["part_groups"].ravel(), np.repeat(surface.areas, candidates.shape[1])
    part_areas = surface.part_areas[:, None]

    def over_part(values: Array) -> Array:
        return np.bincount(groups, values.ravel() * areas).astype(np.float32)[groups].reshape(candidates.shape)

    part_share, part_seen = over_part(smooth), over_part(np.ones_like(smooth))
    position = squash(2 * along / (lengths + SOFTENING) - 1)
    part_position = over_part(position) / part_seen
    # Where the edge loops on either side lie: an artist's blend runs from loop to loop.
    steps = np.matmul((surface.points[hoods.lists["ring"].T] - surface.points[:, None]), axes.transpose(0, 2, 1))
    back, forth = np.minimum(steps.min(1), 0), np.maximum(steps.max(1), 0)
    pitch = (forth - back) / 2 + SOFTENING
    columns = [
        log_length(geodesic),
        np.minimum(np.log(geodesic / nearest), 3),
        nearest / geodesic,
        straight.min(1, keepdims=True) / straight,
        np.minimum(np.log(geodesic / straight), 2),
        ~pick(distances.reachable),
        2 * pick(falloff.sharp),
        2 * smooth,
        np.log(smooth + 1e-3) / 3 + 1,
        2 * pick(rig.carried(falloff.smooth)) - 1,
        position,
        part_position,
        np.sqrt(over_part((position - part_position) ** 2) / part_seen),
        np.tanh(along / pitch),
        np.tanh((along - lengths) / pitch),
        squash(back / girth),
        squash(forth / girth),
        squash(pitch / (lengths + SOFTENING)),
        squash(along / radial),
        squash((along - lengths) / radial),
        np.tanh(3 * along / girth),
        np.tanh(3 * (along - lengths) / girth),
        np.tanh(along / 0.04),
        squash(past_joint / girth),
        np.tanh(4 * past_joint / to_head),
        dot(from_head, bone_inflow[candidates]) / to_head,
        log_length(radial),
        log_length(to_head),
        np.log(radial / girth).clip(-2, 2),
        np.log(geodesic / girth).clip(-2, 3),
        nearest / to_head.clip(nearest / 2),
        facing,
        dot(normals, axes),
        dot(normals, from_head) / to_head,
        rooted * np.log(pick(distances.geodesic, parents) / geodesic).clip(-2, 2),
        inner,
        outer,
        np.tanh(5 * (inner - outer)),
        candidates == first,
        candidates == rig.parents[first],
        parents == first,
        rig.is_ancestor[first, candidates],
        rig.is_ancestor[candidates, first],
        np.minimum(_hops(rig, first, candidates), 6) / 3,
        2 * part_share / part_areas,
        part_share / ((surface.areas @ falloff.smooth)[candidates] + 1e-9),
        # The solid angle that the part covers as the bone sees it: whether it wraps the bone.
        squash(over_part(facing / straight**2) / 12),
        part_seen / part_areas,
        2 * np.isfinite(hoods.gaps)[:, None] * falloff.smooth[hoods.beneath[:, None], candidates],
    ]
    return np.stack(columns, dtype=np.float32).transpose(1, 2, 0).copy()


def heating(heat: Heat, candidates: Array) -> Array:
    """How much of the node's heat comes from the bone, and where the node lies in the skin that it heats."""

    def pick(table: Array) -> Array:
        return np.take_along_axis(table, candidates, 1)

    surface, rig = heat.surface, heat.rig
    below = _descent(rig, candidates) & (np.arange(candidates.shape[1]) < len(rig))
    columns = []
    for table in (
        heat.soft,
        heat.spread(heat.medial_distance, NARROW),
        heat.spread(heat.facing_distance, LIKE_BLENDER),
    ):
        weights = pick(table)
        carried = np.einsum("nab,nb->na", below, weights)
        columns += [2 * weights, np.log(weights + 3e-3) / 3 + 1, 2 * carried - 1]
    for distances in (heat.medial_distance, heat.facing_distance):
        closeness = distances.min(1, keepdims=True) / pick(distances)
        inner, outer = (below * closeness[:, None]).max(2), (~below * closeness[:, None]).max(2)
        columns += [closeness, closeness**6, np.tanh(4 * (inner - outer))]

    # Where the node lies in the skin that the bone heats, and where that skin lies on the bone.
    owned, axes = surface.areas[:, None] * pick(heat.soft) + 1e-12, unit(rig.tails - rig.heads)[candidates]
    bones, from_head = candidates.ravel(), surface.points[:, None] - rig.heads[candidates]
    centres = mean_by(bones, from_head.reshape(-1, 3), owned.ravel(), len(rig))[candidates]
    offsets = from_head - centres
    spreads = np.sqrt(mean_by(bones, dot(offsets, offsets).ravel(), owned.ravel(), len(rig)))[candidates] + 5e-3
    middles = from_head - heat.radii[:, None, None] * surface.normals[:, None]
    groups = surface.parts[:, None] * len(rig) + candidates
    columns += [
        np.tanh(norm(offsets) / spreads / 2) * 2 - 1,
        np.tanh(dot(centres, axes) / spreads),
        np.tanh(norm(np.cross(centres, axes)) / spreads),
        np.tanh(dot(middles, axes) / (heat.radii[:, None] + 5e-3)),
        2 * np.bincount(groups.ravel(), owned.ravel())[groups] / surface.part_areas[:, None],
    ]
    return np.stack(columns, dtype=np.float32).transpose(1, 2, 0).copy()


def sides(heat: Heat, candidates: Array) -> Array:
    """Which side of the bone the node is on. This tells the upper lip from the lower."""
    surface, rig = heat.surface, heat.rig
    points, normals = surface.points, surface.normals[:, None]
    axes, bone_lengths = unit(rig.tails - rig.heads), norm(rig.tails - rig.heads) + SOFTENING
    parents = np.where(rig.parents >= 0, rig.parents, np.arange(len(rig)))
    from_head, lengths = points[:, None] - rig.heads[candidates], bone_lengths[candidates]
    to_head = norm(from_head) + SOFTENING
    columns = []
    # The way that the parent points, that the limb came from, and that leads out from the body's middle.
    middle = np.average(points, 0, surface.areas)
    for way in (axes[parents], rig.heads - rig.heads[parents[parents]], rig.heads - middle):
        way = way / np.maximum(norm(way), 3 * SOFTENING)[:, None]  # a very short one would point wherever rounding says
        across = way - axes * dot(way, axes)[:, None]
        across = (across / (norm(across)[:, None] + 0.15))[candidates]
        offsets = dot(from_head, across)
        columns += [offsets / to_head, squash(2 * offsets / lengths), dot(normals, across)]
    above = parents[candidates]
    columns += [
        dot(from_head, axes[above]) / to_head,
        squash(dot(points[:, None] - rig.heads[above], axes[above]) / bone_lengths[above]),
        np.log(lengths / bone_lengths[above]).clip(-3, 3) / 1.5,
    ]
    # Distances over the skin, from the nodes nearest to the tail and from those nearest to the whole bone.
    to_tails = kernels.point_distances(points, rig.tails)
    for straight, slack in ((to_tails, 1.05), (heat.distances.straight, 1.25)):
        nodes, bones = np.nonzero(straight <= slack * straight.min(0))
        seeds, costs = np.column_stack([bones, nodes]), straight[nodes, bones]
        paths = kernels.shortest_paths(len(points), surface.edges, surface.edge_lengths, seeds, costs, straight.shape)
        paths, straight = (np.take_along_axis(table, candidates, 1) + SOFTENING for table in (paths, straight))
        columns += [np.minimum(np.log(paths / straight), 1.5) * 2 - 1, 2 * np.exp(-paths / (lengths + 0.02))]
    return np.stack(columns, dtype=np.float32).transpose(1, 2, 0).copy()


def _hops(rig: Rig, first: Array, second: Array) -> Array:
    """The joints between two bones. Many nodes ask about the same two."""
    pairs, asked = np.unique((first * len(rig) + second).ravel(), return_inverse=True)
    ones, others = np.packbits(rig.is_ancestor, axis=1)[np.stack(np.divmod(pairs, len(rig)))]
    return BIT_COUNTS[ones ^ others].sum(1)[asked].reshape(second.shape)


def _descent(rig: Rig, candidates: Array) -> Array:
    """[node, a, b]: candidate b is candidate a or descends from it."""
    return rig.is_ancestor[candidates[:, None, :], candidates[:, :, None]]
