"""Reach and Softness: moves and reshapes the border of some bones' territory.

The border is the zero set of a level function. Within a blend the level is the logit of the bones' share, and beyond
the blend it goes on with the distance over the skin. Reach adds to the level and Softness divides it, which is a few
array operations. So the worker measures the levels once, and a slider then needs numpy alone.
"""

from dataclasses import dataclass

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, closest_on_segments, dot, mean_by, norm, normalise_rows, smoothstep
from ..job import Progress, no_progress
from ..skeleton.rig import Rig
from .influences import Influences
from .region import LAYER_GAP, THINNEST, VISIBLE_CHANGE, Change, Patch, Region, on_one_bone, overlap

FAINT = 0.03  # a smaller share is outside the blend, so stray specks of weight do not grow
EDGE = float(np.log((1 - FAINT) / FAINT))  # the level at which a blend ends
SLOPE = 4.0  # levels for each limb radius beyond a blend
CARRY = 2.0  # levels by which a strong weight reaches further along its edges than a faint one
SHIFT = 6.0  # levels at full Reach
WIDENING = 2.5  # the factor on a blend's width at full Softness
DEEPEST = EDGE * WIDENING + SHIFT  # no setting changes a vertex whose level is further from 0
STEP_LENGTH = 0.2  # limb radii over which a hard step in the weights is evened out once it moves
STEP_RATE = 3.0  # the sliders do that within this inverse share of their range
CONTACT = 0.004  # parts that are closer than this touch
LARGEST_PROP = 0.3  # of the region's area; a larger part on one bone is skin that has yet to be painted
MASK_RINGS = 3  # over which the change fades in beside pins and unselected vertices
HEIRS = 4


@dataclass(frozen=True)
class Adjustment:
    """All that the sliders need, for each vertex that they can change."""

    rows: Array
    shares: Array  # of the chosen bones together
    levels: Array
    even_levels: Array  # the same without steps
    rigid: Array  # a mask of the vertices that go over all at once, with their loose part
    freedom: Array  # from 0 beside a pin to 1
    chosen: Influences  # how the chosen bones divide their share
    even_chosen: Array  # weights for the same slots, with wider blends
    others: Influences  # how the other bones divide the rest

    def at(self, region: Region, reach: float, softness: float) -> Change:
        moved = self._moved(reach, softness)
        # Faint weights far from the blend are no part of the profile. They fade as the border moves away.
        specks = self.shares - _profile(self.levels)
        specks *= np.exp(np.minimum((moved - self.levels) * np.sign(specks), 0))
        shares = np.clip(self.shares + self.freedom * (_profile(moved) + specks - self.shares), 0, 1)
        shares = np.where(self.rigid, self.levels + SHIFT * reach > 0, shares)
        chosen = self.chosen.weights
        if softness and chosen.shape[1] > 1:
            softer = self.even_chosen if softness > 0 else normalise_rows(chosen**WIDENING)
            chosen = chosen + abs(softness) * (self.freedom * ~self.rigid)[:, None] * (softer - chosen)
        amounts = np.abs(shares - self.shares) + shares * np.abs(chosen - self.chosen.weights).max(1)
        changed = np.flatnonzero(amounts > VISIBLE_CHANGE)
        shares, others = shares[changed, None], self.others[changed]
        bones = np.hstack([self.chosen.bones[changed], others.bones])
        weights = np.hstack([shares * chosen[changed], (1 - shares) * others.weights])
        return region.change(self.rows[changed], Influences(bones, weights))

    def _moved(self, reach: float, softness: float) -> Array:
        steps = self.even_levels - self.levels
        start = self.levels + min(STEP_RATE * max(softness, 0), 1) * steps
        moved = self.levels + min(STEP_RATE * max(softness, abs(reach)), 1) * steps + SHIFT * reach
        # Growing never takes weight from the bones, nor shrinking gives them any.
        return (np.maximum if reach > 0 else np.minimum)(moved, start) / WIDENING**softness


def _profile(levels: Array) -> Array:
    """A logistic curve that ends at the blend's edges."""
    return np.clip(0.5 + 0.5 * np.tanh(levels / 2) / (1 - 2 * FAINT), 0, 1)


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


def prepare_adjustment(region: Region, bones: Array, radius: float, progress: Progress = no_progress) -> Adjustment:
    """For the bones of a mask, whose limb has this radius."""
    patch, weights = Patch(region), region.weights
    mesh, points, radii = patch.mesh, patch.mesh.vertex_points, np.minimum(patch.radii, radius)
    surface, weighted = mesh.full_surface, weights.totals > 0
    edges = np.vstack([surface.edges, _contacts(patch)])
    costs = SLOPE * norm(mesh.points[edges[:, 0]] - mesh.points[edges[:, 1]]) / radii[edges].mean(1)

    def distances(sources: Array, vertices: Array, starts: Array, count: int) -> Array:
        seeds = np.column_stack([sources, points[vertices]])
        return kernels.shortest_paths(len(radii), edges, costs, seeds, starts, (len(radii), count))

    # Each bone's distance from every point, by which it takes over where it has no weight yet.
    vertices, slots = np.nonzero(weights.weights >= FAINT)
    owners, starts = weights.bones[vertices, slots], -np.log(weights.weights[vertices, slots])
    local = np.union1d(patch.bones, np.flatnonzero(bones))
    straight = kernels.segment_distances(mesh.points, region.rig.spans, region.rig.span_bones)
    unused = [bone for bone in np.flatnonzero(bones).tolist() if bone not in owners]
    homes = _homes(straight[points], unused)
    claims = distances(
        np.searchsorted(local, np.append(owners, homes[:, 1])),
        np.append(vertices, homes[:, 0]),
        np.append(starts, np.full(len(homes), EDGE)),
        len(local),
    )

    shares = weights.only(bones).totals
    inner = 2 * np.arctanh((1 - 2 * FAINT) * (2 * shares - 1))
    inside, outside = np.flatnonzero(shares >= FAINT), np.flatnonzero((shares <= 1 - FAINT) & weighted)
    seeds = np.concatenate([inside, homes[:, 0], outside])
    strengths = np.concatenate([inner[inside], np.full(len(homes), -EDGE), -inner[outside]])
    sides = np.arange(len(seeds)) >= len(seeds) - len(outside)
    beyond = distances(sides, seeds, np.maximum(CARRY - EDGE - strengths, 0), 2)[points]
    beyond = np.maximum(beyond - CARRY, 0)
    levels = np.clip(
        inner - np.where(shares < FAINT, beyond[:, 0], 0) + np.where(shares > 1 - FAINT, beyond[:, 1], 0),
        -DEEPEST,
        DEEPEST,
    )

    parts, areas = surface.parts[points], surface.areas[points]
    whole = np.bincount(parts, region.cut | ~patch.free)[parts] == 0
    rigid = on_one_bone(parts, weights) & (surface.part_areas[points] < LARGEST_PROP * surface.areas.sum())
    rigid &= np.bincount(parts, region.cut)[parts] == 0
    levels = np.where(rigid, mean_by(parts, levels, areas, surface.part_count)[parts], levels)

    point_levels = mean_by(points, levels, weighted + 1e-6, len(radii))
    screening = surface.areas / (STEP_LENGTH * radii) ** 2
    even = kernels.solve_screened_poisson(surface.edges, surface.cotan_weights, screening, point_levels[:, None])[:, 0]

    reachable = np.minimum(np.abs(levels), np.abs(even[points])) < DEEPEST - 0.01
    rows = np.flatnonzero(patch.free & weighted & (whole | ~rigid) & (reachable | (shares > 0)))
    claims = claims[points[rows]]
    chosen, others = (
        _division(weights[rows].only(mask), claims[:, mask[local]], local[mask[local]]) for mask in (bones, ~bones)
    )
    # With no other bone to hand over to, the share stays.
    divisible = (chosen.totals > 0) & (others.totals > 0)
    nearness = np.exp(-np.take_along_axis(claims, np.searchsorted(local, chosen.bones).clip(max=len(local) - 1), 1))
    wider = normalise_rows(
        np.maximum(nearness * bones[chosen.bones] * (chosen.weights > 0), chosen.weights) ** (1 / WIDENING)
    )
    return Adjustment(
        rows,
        shares[rows],
        levels[rows],
        (levels + (even - point_levels)[points])[rows],
        rigid[rows] & divisible,
        _freedom(patch)[rows] * (chosen.totals > 0),
        chosen,
        wider,
        others,
    )


def _homes(distances: Array, bones: list[int]) -> Array:
    """Rows of (vertex, bone): where bones that carry nothing start from, which is the skin that they are nearest to."""
    ratios = distances[:, bones] / (distances.min(1, keepdims=True) + THINNEST)
    vertices, columns = np.nonzero(ratios <= np.maximum(ratios.min(0), 1))
    return np.column_stack([vertices, np.array(bones, int)[columns]])


def _division(weights: Influences, claims: Array, bones: Array) -> Influences:
    """The weights' proportions. Where there are none, those of the bones that are nearest over the skin."""
    if not len(bones):
        return Influences.empty(len(weights))
    nearness = np.exp(np.nan_to_num(claims.min(1, keepdims=True), posinf=0) - claims)
    heirs = Influences.from_dense(normalise_rows(nearness)).renumbered(bones)
    both = weights + heirs.scaled(np.array(VISIBLE_CHANGE))
    return both.sorted(min(len(bones), max(HEIRS, weights.bones.shape[1]))).normalised()


def _contacts(patch: Patch) -> Array:
    """Edges between loose parts that belong together: layers that move alike, and parts that meet at a joint."""
    mesh, rig = patch.mesh, patch.region.rig
    surface = mesh.full_surface
    if surface.part_count == 1 or not len(surface.triangles):
        return np.empty((0, 2), np.int32)
    hits, gaps = kernels.closest_points(mesh.points, surface.triangles, mesh.points, LAYER_GAP, (surface.parts,) * 2)
    near = np.flatnonzero(np.isfinite(gaps))
    hits = hits.of(near)
    edges = np.column_stack([near, hits.nearest_corners()])
    own, theirs = (patch.region.weights[mesh.point_vertices[ends]] for ends in edges.T)
    first, second = patch.bones[patch.table.argmax(1)][edges.T]
    jointed = (rig.parents[first] == second) | (rig.parents[second] == first)
    heights = dot(mesh.points[near] - hits.interpolate(mesh.points), hits.interpolate(surface.normals))
    return edges[(overlap(own, theirs) > 0.5) | (jointed & ((gaps[near] < CONTACT) | (heights < -gaps[near] / 2)))]


def _freedom(patch: Patch) -> Array:
    surface, fixed = patch.mesh.full_surface, ~patch.mesh.points_of(np.flatnonzero(patch.free))
    rings = np.minimum(surface.distances_from(fixed, np.ones(len(surface.edges))), MASK_RINGS)
    return smoothstep(0, max(rings.max(), 1), rings)[patch.mesh.vertex_points]
