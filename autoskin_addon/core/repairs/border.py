"""Measures the border of some bones' territory, as the zero set of a level function.

Within a blend the level is the logit of the bones' share, and beyond the blend it goes on with the distance over the
skin.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, closest_on_segments, dot, mean_by, norm, normalise_rows, pick
from ..skeleton.rig import Rig
from ..skeleton.roles import INNER_ROLES, named
from ..weights.comparison import leading_bones, on_one_bone, overlap
from ..weights.influences import Influences
from .handover import mainstays, plan_handovers
from .region import LAYER_GAP, THINNEST, VISIBLE_CHANGE, Patch, Region
from .strands import hair_beside_arms, root_depths
from .teeth import parted_teeth

FAINT = 0.03  # a smaller share is outside the blend, so stray specks of weight do not grow
EDGE = float(np.log((1 - FAINT) / FAINT))  # the level at which a blend ends
SLOPE = 4.0  # levels for each limb radius beyond a blend
CARRY = 2.0  # levels by which a strong weight reaches further along its edges than a faint one
LONGEST_EDGE = 3.0  # levels, so that Reach comes to the next ring of the coarsest mesh
SHIFT = 6.0  # levels at full Reach
WIDENING = 2.5  # the factor on a blend's width at full Softness
DEEPEST = EDGE * WIDENING + SHIFT  # no setting changes a vertex whose level is further from 0
STEP_LENGTH = 0.2  # limb radii over which a hard step in the weights is evened out once it moves
CONTACT = 0.004  # parts that are closer than this touch
LARGEST_PROP = 0.3  # of the region's area; a larger part on one bone is skin that has yet to be painted
HEIRS = 6
CROWD, CROWDED_AREA = 2000, 0.0005  # loose parts in a region, and the share of its area of a small one


@dataclass(frozen=True)
class Border:
    """The arrays are for `rows`: the region's vertices that the border can come to."""

    patch: Patch
    bones: Array  # a mask of the chosen ones
    radius: float  # of their limb
    rows: Array
    shares: Array  # of the chosen bones together
    levels: Array
    even_levels: Array  # the same without steps
    rigid: Array  # a mask of the vertices that go over all at once, with their loose part
    rooted: Array  # a mask of those among them that go only with the skin that they grow from
    freedom: Array  # from 0 at a pin to 1
    chosen: Influences  # how the chosen bones divide their share
    even_chosen: Array  # weights for the same slots, with wider blends
    others: Influences  # how the other bones divide the rest; those that are only near have a trace
    claims: Array  # for the same slots, the levels over the skin from that bone's weights

    @property
    def points(self) -> Array:
        return self.patch.mesh.vertex_points[self.rows]

    @property
    def point_rows(self) -> Array:
        """A row at each point, or -1. So is the one more at the end, for a point of -1."""
        rows = np.full(len(self.patch.mesh.points) + 1, -1)
        rows[self.points] = np.arange(len(self.rows))
        return rows


def territory(vertices: Array, carried: Array, rig: Rig, bones: Array) -> tuple[Array, float]:
    """Points that outline the bones' territory, and their limb's radius. `carried` masks the bones' vertices."""
    heads, tails = rig.heads[bones], rig.tails[bones]
    points = vertices[carried] if carried.any() else vertices
    probes = points[:: len(points) // 2000 + 1, None]
    distances = norm(probes - closest_on_segments(probes, heads, tails)).min(1)
    radius = np.quantile(distances, 0.75 if carried.any() else 0.1)
    return np.vstack([vertices[carried], *np.linspace(heads, tails, 8)]), max(float(radius), THINNEST)


def margin_for(radius: float) -> float:
    """How far beyond their territory the bones can come to reach."""
    return radius * (DEEPEST - EDGE + CARRY) / SLOPE


@dataclass(frozen=True)
class _Skin:
    """The paths along which a territory spreads, measured in levels."""

    patch: Patch
    radii: Array
    edges: Array
    costs: Array

    @classmethod
    def of(cls, patch: Patch, radius: float) -> "_Skin":
        points, radii = patch.mesh.points, np.minimum(patch.radii, radius)
        first, second = (edges := np.vstack([patch.mesh.full_surface.edges, _contacts(patch)])).T
        costs = 2 * SLOPE * norm(points[first] - points[second]) / (radii[first] + radii[second])
        return cls(patch, radii, edges, np.minimum(costs, LONGEST_EDGE))

    def distances(self, sources: Array, vertices: Array, starts: Array, count: int) -> Array:
        """(points, sources), from seed vertices that each belong to a source and have a head start."""
        seeds, size = np.column_stack([sources, self.patch.mesh.vertex_points[vertices]]), len(self.radii)
        return kernels.shortest_paths(size, self.edges, self.costs, seeds, starts, (size, count))


class _Claims(NamedTuple):
    distances: Array  # (rows, bones), over the skin from each bone's weights
    bones: Array  # sorted

    def of(self, bones: Array) -> Array:
        """For each row's own bones."""
        columns = np.searchsorted(self.bones, bones)
        known = np.append(self.bones, -1)[columns] == bones
        return np.where(known, pick(np.pad(self.distances, ((0, 0), (0, 1))), columns), np.inf)


def measure_border(region: Region, bones: Array, radius: float) -> Border:
    """For the bones of a mask, whose limb has this radius."""
    patch, weights = Patch(region), region.weights
    skin, shares, homes = _Skin.of(patch, radius), weights.only(bones).totals, _homes(region, bones)
    levels, points = _levels(skin, shares, homes[:, 0]), patch.mesh.vertex_points

    surface, parts = patch.mesh.full_surface, patch.mesh.full_surface.parts[points]
    small = (surface.part_areas[points] < LARGEST_PROP * surface.areas.sum()) & (
        np.bincount(parts, region.cut)[parts] == 0
    )
    rigid = small & on_one_bone(parts, weights)
    levels = np.where(rigid, mean_by(parts, levels, surface.areas[points], surface.part_count)[parts], levels)
    (depths, hair), with_skin = root_depths(patch, rigid, levels), weights[~rigid].in_use(len(bones), FAINT)
    levels = np.where(depths, np.sign(levels) * depths, levels)
    levels, takers = _with_handovers(patch, bones, rigid & ~hair, levels, depths > 0, with_skin)
    free = patch.free & ~(rigid & (np.bincount(parts, ~patch.free)[parts] > 0))
    free &= ~hair_beside_arms(patch, bones)
    free &= ~parted_teeth(patch, bones) & ~mainstays(
        patch, rigid, ~bones & (~with_skin | named(region.rig.names, *INNER_ROLES))
    )

    point_levels = mean_by(points, levels, weights.totals + 1e-6, len(skin.radii))
    screening = surface.areas / (STEP_LENGTH * skin.radii) ** 2
    even = kernels.solve_screened_poisson(surface.edges, surface.cotan_weights, screening, point_levels[:, None])[:, 0]
    even = levels + (even - point_levels)[points]

    rows = np.flatnonzero((weights.totals > 0) & ((np.maximum(levels, even) > 0.01 - DEEPEST) | (shares > 0)))
    chosen, even_chosen, others, claims = _divisions(skin, bones, rows, levels > -EDGE - CARRY, homes)
    chosen, others = _handed_to(chosen, takers[rows], bones), _handed_to(others, takers[rows], ~bones)
    # With no other bone to hand over to, a share stays as it is.
    rigid = rigid[rows] & (chosen.totals > 0) & (others.totals > 0)
    freedom = np.where(rigid, 1, patch.freedom[rows]) * (free[rows] & (chosen.totals > 0))
    fields = shares[rows], levels[rows], even[rows], rigid, depths[rows] > 0, freedom.astype(np.float32)
    return Border(patch, bones, radius, rows, *fields, chosen, even_chosen, others, claims.of(others.bones))


def _with_handovers(
    patch: Patch, bones: Array, rigid: Array, levels: Array, rooted: Array, with_skin: Array
) -> tuple[Array, Array]:
    """Levels at which rigid parts go over sooner than the border comes to them, and the bone that takes each, or -1.

    A rooted part does so only for a bone that is not in the mask `with_skin`, such as its own socket.
    """
    rows, levels, takers = np.flatnonzero(rigid), levels.copy(), np.full(len(levels), -1)
    if len(rows):
        parts, owners = np.unique(patch.mesh.parts[patch.mesh.vertex_points[rows]], return_inverse=True)
        handovers = plan_handovers(patch, parts, bones, np.outer(np.bincount(owners, rooted[rows]) > 0, with_skin))
        sooner = SHIFT * handovers.amounts[owners] < np.minimum(np.abs(levels[rows]), SHIFT)
        rows, owners = rows[sooner], owners[sooner]
        levels[rows], takers[rows] = np.sign(levels[rows]) * SHIFT * handovers.amounts[owners], handovers.takers[owners]
    return levels, takers


def _handed_to(division: Influences, takers: Array, side: Array) -> Influences:
    rows = np.flatnonzero((takers >= 0) & side[takers])
    handed = division[rows].towards(Influences.rigid(takers[rows]), np.full(len(rows), 1 - VISIBLE_CHANGE))
    return division.replaced(rows, handed.sorted(division.bones.shape[1]))


def _levels(skin: _Skin, shares: Array, homes: Array) -> Array:
    logits = 2 * np.arctanh((1 - 2 * FAINT) * (2 * np.minimum(shares, 1) - 1))
    inside = np.flatnonzero(shares >= FAINT)
    outside = np.flatnonzero((shares <= 1 - FAINT) & (skin.patch.region.weights.totals > 0))
    seeds = np.concatenate([inside, homes, outside])
    strengths = np.concatenate([logits[inside], np.full(len(homes), -EDGE), -logits[outside]])
    sides = np.arange(len(seeds)) >= len(seeds) - len(outside)
    distances = skin.distances(sides, seeds, np.maximum(CARRY - EDGE - strengths, 0), 2)
    beyond, within = np.maximum(distances[skin.patch.mesh.vertex_points] - CARRY, 0).T
    levels = logits - np.where(shares < FAINT, beyond, 0) + np.where(shares > 1 - FAINT, within, 0)
    return np.clip(levels, -DEEPEST, DEEPEST)


def _divisions(
    skin: _Skin, bones: Array, rows: Array, border: Array, homes: Array
) -> tuple[Influences, Array, Influences, _Claims]:
    """How the chosen bones divide their share at `rows`, the same with wider blends, and how the others do.

    Where either side has no weight yet, it goes to those of its bones that are nearest over the skin.
    """
    weights, points, edges = skin.patch.region.weights, skin.patch.mesh.vertex_points, skin.edges
    near = skin.patch.mesh.points_of(np.flatnonzero(border))
    near[edges[near[edges[:, 0]] | near[edges[:, 1]]]] = True
    vertices, slots = np.nonzero((weights.weights >= FAINT) & near[points, None])
    owners = np.append(weights.bones[vertices, slots], homes[:, 1])
    starts = np.append(-np.log(weights.weights[vertices, slots]), np.full(len(homes), EDGE))
    local, sources = np.unique(owners, return_inverse=True)
    distances = skin.distances(sources, np.append(vertices, homes[:, 0]), starts, len(local))[points[rows]]
    chosen, others = (
        _division(weights[rows].only(mask), distances[:, mask[local]], local[mask[local]]) for mask in (bones, ~bones)
    )
    claims = _Claims(distances, local)
    wider = np.maximum(np.exp(-claims.of(chosen.bones)) * (chosen.weights > 0), chosen.weights) ** (1 / WIDENING)
    return chosen, normalise_rows(wider), others, claims


def _homes(region: Region, bones: Array) -> Array:
    """Rows of (vertex, bone): where chosen bones that carry nothing start, on the skin that they are nearest to."""
    weights, rig = region.weights, region.rig
    unused = np.flatnonzero(bones & (np.bincount(weights.bones[weights.weights >= FAINT], minlength=len(bones)) == 0))
    if not len(unused):
        return np.empty((0, 2), int)
    distances = kernels.segment_distances(region.vertices, rig.spans, rig.span_bones)
    ratios = distances[:, unused] / (distances.min(1, keepdims=True) + THINNEST)
    vertices, columns = np.nonzero(ratios <= np.maximum(ratios.min(0), 1))
    return np.column_stack([vertices, unused[columns]])


def _division(weights: Influences, claims: Array, bones: Array) -> Influences:
    """The weights' proportions. Where there are none, those of the bones that are nearest over the skin."""
    if not len(bones):
        return weights.normalised()
    nearness = np.exp(np.nan_to_num(claims.min(1, keepdims=True), posinf=0) - claims)
    heirs = Influences.from_dense(normalise_rows(nearness)).renumbered(bones)
    both = weights + heirs.scaled(np.array(VISIBLE_CHANGE))
    return both.sorted(
        min(int((both.weights > 0).sum(1).max(initial=1)), max(HEIRS, weights.bones.shape[1]))
    ).normalised()


def _contacts(patch: Patch) -> Array:
    """Edges between loose parts that belong together: layers that move alike, and parts that meet at a joint."""
    mesh, rig = patch.mesh, patch.region.rig
    surface = mesh.full_surface
    if surface.part_count == 1:
        return np.empty((0, 2), np.int32)
    # Thousands of hair cards all touch each other, which is slow to find and adds nothing to their roots.
    crowd = (surface.part_areas < CROWDED_AREA * surface.areas.sum()) & (surface.part_count > CROWD)
    faces = surface.triangles[~crowd[surface.triangles[:, 0]]]
    if not len(faces):
        return np.empty((0, 2), np.int32)
    hits, gaps = kernels.closest_points(mesh.points, faces, mesh.points, LAYER_GAP, (surface.parts,) * 2)
    near = np.flatnonzero(np.isfinite(gaps))
    hits = hits.of(near)
    edges = np.column_stack([near, hits.nearest_corners()])
    own, theirs = (patch.region.weights[mesh.point_vertices[ends]] for ends in edges.T)
    first, second = leading_bones(own), leading_bones(theirs)
    jointed = (rig.parents[first] == second) | (rig.parents[second] == first)
    heights = dot(mesh.points[near] - hits.interpolate(mesh.points), hits.interpolate(surface.normals))
    return edges[(overlap(own, theirs) > 0.5) | (jointed & ((gaps[near] < CONTACT) | (heights < -gaps[near] / 2)))]
