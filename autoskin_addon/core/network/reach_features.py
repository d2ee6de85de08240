"""What the reach network is told of a border. Nothing depends on the character's orientation or side.

A neighbour is another bone that could give or take weight, and a pair is a vertex with one of them. Counts are of
welded vertices, and the constants bring each column to about 0, give or take 1.
"""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, dot, in_32_bits, mean_by, norm, normalise_rows, squash, sum_by, unit
from ..repairs.border import DEEPEST, EDGE, FAINT, Border
from ..repairs.region import THINNEST, VISIBLE_CHANGE
from ..skeleton.rig import SAME_PLACE, Rig
from ..skeleton.roles import role_table, telling_names

PAIR_FEATURES, NEIGHBOUR_FEATURES = 36, 36
BANDS = 3  # inside the territory, in its blend and outside
PAIR_INPUTS = ("pair_features", "groups", "bands", "levels", "proportions")
FADING = 6.0  # levels outside the border over which a vertex comes to count for less
FURTHEST_CLAIM = 12.0


@dataclass(frozen=True)
class ReachFeatures:
    rows: Array  # each pair's, in the border
    slots: Array  # and its slot in `others`
    counts: Array  # how much each of the border's rows counts
    inputs: dict[str, Array]


def reach_features(border: Border, bone: int) -> ReachFeatures | None:
    """For the rows where this bone leads the chosen ones. None if it has no neighbour there."""
    own = (border.chosen.bones[:, 0] == bone) & (border.chosen.totals > 0) & (border.others.totals > 0)
    own &= ~border.rooted  # hair goes with its roots, whatever its own pace
    if not own.any():
        return None
    rig, points = border.patch.region.rig, border.points
    counts = own * np.exp(np.minimum(border.levels, 0) / FADING) / np.bincount(points)[points]
    # A bone that is only near matters where there is weight to inherit.
    least = np.where(border.shares < FAINT, VISIBLE_CHANGE, 0)
    rows, slots = np.nonzero((border.others.weights > least[:, None]) & own[:, None])
    neighbours, groups = np.unique(border.others.bones[rows, slots], return_inverse=True)
    shares, proportions = border.shares[rows], border.others.weights[rows, slots]
    weights, blended = (1 - shares) * proportions, np.clip(4 * shares * (1 - shares), 0, 1)

    vertex_columns, gaps = _vertex_columns(border, bone, counts)
    pair_columns = _pair_columns(border, bone, rows, slots, counts[rows], gaps[rows])
    mass = counts @ border.shares
    blends, held, inherited = (
        sum_by(groups, values * counts[rows], len(neighbours)) / (mass + 1)
        for values in (weights * shares, weights, proportions * shares)
    )
    stakes = [np.log(blends + 2e-3) / 2 + 2, np.log(held + 1e-2) / 2 + 1, np.log(inherited + 2e-3) / 2 + 1.5]
    stakes += [3 * normalise_rows(blends), 3 * normalise_rows(held), 3 * inherited]
    sizes = np.log(border.radius) + 2.5, np.log(mass / counts.sum() + 0.01) + 1.5
    stakes += [np.full(len(neighbours), size) for size in sizes]
    roles = role_table(telling_names(rig.skeleton.bone_names, rig.skeleton.parents))[rig.bones]
    bands = np.column_stack([shares * (1 - blended), blended, (1 - shares) * (1 - blended)])
    inputs = {
        "pair_features": np.hstack([_table(vertex_columns).take(rows, 0), _table(pair_columns)]),
        "groups": groups,
        "bands": bands * (counts[rows] * (0.2 + proportions))[:, None],
        "levels": border.levels[rows],
        "proportions": proportions,
        "neighbour_features": _table(stakes + _kinship(rig, bone, neighbours, border.radius)),
        "roles": np.hstack([roles[np.full(len(neighbours), bone)], roles[neighbours]]),
        "standing": normalise_rows(blends + inherited + 0.1 * held + 1e-6),
    }
    return ReachFeatures(rows, slots, counts, in_32_bits(inputs))


def _table(columns: list[Array]) -> Array:
    return np.array(columns, np.float32).T


def _vertex_columns(border: Border, bone: int, counts: Array) -> tuple[list[Array], Array]:
    """And each row's distance from the bone."""
    rig, surface, points = border.patch.region.rig, border.patch.mesh.full_surface, border.points
    places, radii, parts = surface.points[points], border.patch.radii[points], surface.parts[points]
    placement, gaps = _placement(places, rig, np.array([bone]), radii)
    shares, levels, part_areas, part_sizes = (
        border.shares,
        border.levels,
        surface.part_areas[points],
        np.bincount(parts, counts),
    )
    return [
        2 * shares - 1,
        2 * levels / DEEPEST,
        np.clip(levels / EDGE, -1.5, 1.5),
        np.clip((border.even_levels - levels) / 2, -2, 2),
        border.rigid,
        (1 - shares) * border.others.weights[:, 0],
        np.log(radii / border.radius),
        np.log(gaps / radii).clip(-2, 3),
        np.log(rig.distances_to(places) / gaps + 0.05),
        np.log(part_areas / (surface.areas.sum() + 1e-12) + 1e-4) / 3,
        np.log(part_areas / border.radius**2 + 1e-2) / 3,
        np.log(part_sizes[parts] / counts.sum() + 1e-3) / 2,
        2 * mean_by(parts, shares, counts, len(part_sizes))[parts] - 1,
        2 * mean_by(parts, levels, counts, len(part_sizes))[parts] / DEEPEST,
        *placement,
    ], gaps


def _pair_columns(border: Border, bone: int, rows: Array, slots: Array, counts: Array, gaps: Array) -> list[Array]:
    rig, surface, points = border.patch.region.rig, border.patch.mesh.full_surface, border.points[rows]
    others, proportions = border.others.bones[rows, slots], border.others.weights[rows, slots]
    places, radii, weights = (
        surface.points.take(points, 0),
        border.patch.radii[points],
        (1 - border.shares[rows]) * proportions,
    )
    placement, other_gaps = _placement(places, rig, others, radii)
    joints, normals = (values.take(others, 0) for values in _joint_planes(rig, bone))
    nearer, past_joint = np.log(other_gaps / gaps), dot(places - joints, normals) / radii
    claims = np.minimum(np.where(border.others.weights > 0, border.claims, np.inf), FURTHEST_CLAIM)
    found, in_part = np.unique(surface.parts[points].astype(np.int64) * len(rig) + others, return_inverse=True)
    return [
        2 * weights,
        2 * proportions - 1,
        np.log(np.maximum(weights, 0) + 0.01) / 2 + 1,
        claims[rows, slots] / 4 - 1,
        (claims[rows, slots] - claims.min(1)[rows]) / 3,
        nearer.clip(-3, 3),
        np.tanh(4 * nearer),
        squash(past_joint),
        np.tanh(3 * past_joint),
        squash(norm(places - joints) / radii / 2),
        2 * mean_by(in_part, weights, counts, len(found))[in_part],
        mean_by(in_part, nearer, counts, len(found))[in_part].clip(-3, 3),
        *placement,
    ]


def _placement(places: Array, rig: Rig, bones: Array, radii: Array) -> tuple[list[Array], Array]:
    """Columns for where points lie around their bones, and their distances from them."""
    lengths, axes = norm(rig.tails - rig.heads)[bones] + THINNEST, unit(rig.tails - rig.heads).take(bones, 0)
    offsets = places - rig.heads.take(bones, 0)
    along = dot(offsets, axes)
    across = norm(offsets - along[:, None] * axes)
    gaps = np.hypot(across, along - np.clip(along, 0, lengths)) + THINNEST
    ratios = 2 * along / lengths - 1, along / radii, (along - lengths) / radii, across / radii
    return [*map(squash, ratios), along / (norm(offsets) + THINNEST)], gaps


def _joint_planes(rig: Rig, bone: int) -> tuple[Array, Array]:
    """For each other bone, the plane that would part it from this one, facing this one."""
    middles, axes = (rig.heads + rig.tails) / 2, unit(rig.tails - rig.heads)
    above, below = rig.is_ancestor[bone, :, None], rig.is_ancestor[:, bone, None]
    between = (middles[bone] + middles) / 2
    joints = np.where(above, rig.heads[bone], np.where(below, rig.heads, between))
    return joints, np.where(above, axes[bone], np.where(below, -axes, unit(middles[bone] - between)))


def _kinship(rig: Rig, bone: int, neighbours: Array, radius: float) -> list[Array]:
    lengths, axes = norm(rig.tails - rig.heads) + SAME_PLACE, unit(rig.tails - rig.heads)
    children = np.bincount(rig.parents + 1, minlength=len(rig) + 1)[1:]
    each = [
        np.log(lengths / radius).clip(-3, 3),
        rig.parents < 0,
        children == 0,
        np.log1p(children),
        np.log(rig.is_ancestor.sum(0)) / 2,
        np.log(rig.is_ancestor.sum(1)) - 1.5,
        (rig.parents >= 0) * dot(axes, axes[rig.parents]),
        (rig.parents >= 0) * np.log1p(children[rig.parents]),
    ]
    ends = rig.heads, rig.tails
    return [
        *(values[neighbours] for values in each),
        *(np.full(len(neighbours), values[bone]) for values in each),
        *(2 * np.exp(-norm(theirs[neighbours] - own[bone]) / radius) for own in ends for theirs in ends),
        rig.parents[bone] == neighbours,
        rig.parents[neighbours] == bone,
        rig.parents[neighbours] == rig.parents[bone],
        rig.is_ancestor[bone, neighbours],
        rig.is_ancestor[neighbours, bone],
        np.log((rig.is_ancestor[neighbours] != rig.is_ancestor[bone]).sum(1)),
        dot(axes[neighbours], axes[bone]),
        np.abs(np.log(lengths[neighbours] / lengths[bone])) < 0.01,  # as a twin is
    ]
