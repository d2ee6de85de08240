"""The piece of a character that a repair works on, and what the repair must leave as it is.

Lengths are in a space where the character is 2 across, and bones are numbered as in the rig.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array, closest_on_segments, dot, mean_by, norm, smoothstep
from ..geometry.seams import find_stitches, sew
from ..geometry.welding import WeldedMesh, weld
from ..job import Settings
from ..skeleton.rig import Rig
from ..skeleton.symmetry import Mirror
from ..weights.comparison import difference
from ..weights.influences import Influences
from .mirror_images import mirrored_selection

LAYER_GAP = 0.04  # how far above the skin a garment still lies on it
THINNEST = 0.004  # keeps the radius positive where a bone touches the skin
FIXED = 1e4  # the screening that holds a point at its target in a solve
SHUT = 0.02  # the difference in weights across a seam
MASK_RINGS = 3  # over which a change fades in beside pins and unselected vertices
VISIBLE_CHANGE = 1e-3  # about one step of the written weights


class Change(NamedTuple):
    rows: Array  # of the region
    weights: Influences  # without those of held bones


@dataclass(frozen=True)
class Allowance:
    """What locks, rules and Max Influences leave to each vertex."""

    held: Array  # (cases, bones): masks of the bones whose weights stay as they are
    cases: Array  # each vertex's row in `held`
    room: Array  # the sum that the other bones share
    most: Array  # how many of them may do so

    def unheld(self, rows: Array, weights: Influences) -> Influences:
        return weights.scaled(~self.held[self.cases[rows, None], weights.bones])


@dataclass(frozen=True)
class Region:
    vertices: Array
    triangles: Array
    rig: Rig
    weights: Influences  # of the bones that are not held, summing to 1 or 0
    whole_weights: Influences  # the same with the held bones
    allowance: Allowance
    selected: Array  # mask
    pinned: Array  # mask
    cut: Array  # a mask of the vertices where the mesh goes on beyond the region
    mirror: Mirror | None  # with X symmetry

    @classmethod
    def unrestricted(cls, vertices: Array, triangles: Array, rig: Rig, weights: Influences) -> "Region":
        """With no locks, pins or mask, and the default limit on influences."""
        every = np.ones(len(vertices), bool)
        allowance = Allowance(np.zeros((1, len(rig)), bool), 0 * every, 1.0 * every, Settings.max_influences * every)
        return cls(vertices, triangles, rig, weights, weights, allowance, every, ~every, ~every, None)

    def with_held(self) -> "Region":
        """For a repair that copies weights from elsewhere: a bone that is locked there may be free here."""
        return replace(self, weights=self.whole_weights)

    def change(self, rows: Array, weights: Influences) -> Change:
        """Fits new weights to the allowance. It needs no kernel, so that a slider can call it inside Blender."""
        weights = self.allowance.unheld(rows, weights)
        usable = (weights.totals > 1e-6) & (self.allowance.most[rows] > 0) & (self.allowance.room[rows] > 0)
        rows, weights = rows[usable], weights[usable].normalised()
        order = np.argsort(-weights.weights, axis=1, kind="stable")
        weights = Influences(*(np.take_along_axis(array, order, 1) for array in (weights.bones, weights.weights)))
        return Change(rows, weights.limited(self.allowance.most[rows]).scaled(self.allowance.room[rows, None]))


@dataclass(frozen=True)
class Patch:
    """A region as one welded surface. This is the worker's view of it."""

    region: Region

    @cached_property
    def mesh(self) -> WeldedMesh:
        """A seam with a slight gap is sewn where its two sides move alike, so that they go on doing so."""
        region = self.region
        mesh = weld(region.vertices, region.triangles)
        stitches = find_stitches(mesh, mesh.points_of(np.flatnonzero(region.cut)))
        ones, others = (region.weights[mesh.point_vertices[ends]] for ends in stitches.T)
        return sew(mesh, stitches[difference(ones, others) < SHUT])

    @cached_property
    def bones(self) -> Array:
        """Those with weight here, which are the columns of `table`."""
        weights = self.region.weights
        return np.union1d(weights.bones[weights.weights > 0], weights.bones[:1, 0])

    @cached_property
    def table(self) -> Array:
        """(points, bones): the mean weights of each point's weighted vertices."""
        return self.table_of(self.region.weights.totals > 0)

    def table_of(self, vertices: Array) -> Array:
        columns = np.zeros(len(self.region.rig), int)
        columns[self.bones] = np.arange(len(self.bones))
        table = self.region.weights.renumbered(columns).dense(len(self.bones))
        return mean_by(self.mesh.vertex_points, table, vertices.astype(np.float32), len(self.mesh.points))

    @cached_property
    def radii(self) -> Array:
        """Each point's distance from the bones that move it, which is the scale of the blends around it."""
        weights, rig = self.region.weights[self.mesh.point_vertices], self.region.rig
        points = self.mesh.points[:, None]
        distances = norm(points - closest_on_segments(points, rig.heads[weights.bones], rig.tails[weights.bones]))
        return np.maximum(dot(distances, weights.weights), THINNEST)

    @cached_property
    def free(self) -> Array:
        """A mask of the vertices that may change. A seam's are free together or not at all, so it stays shut."""
        region, mesh = self.region, self.mesh
        selected = region.selected
        if region.mirror and not selected.all():
            selected = mirrored_selection(region.vertices, region.triangles, region.mirror, selected)
        chosen = selected & ~(region.pinned & (region.weights.totals > 0))
        fixed = mesh.points_of(np.flatnonzero(~chosen & ~mesh.doubling(region.triangles, chosen)))
        return chosen & ~fixed[mesh.vertex_points]

    @property
    def freedom(self) -> Array:
        """For each vertex, from 0 where it may not change to 1 some rings further on."""
        surface, fixed = self.mesh.full_surface, ~self.mesh.points_of(np.flatnonzero(self.free))
        rings = np.minimum(surface.distances_from(fixed, np.ones(len(surface.edges))), MASK_RINGS)
        return smoothstep(0, max(rings.max(), 1), rings)[self.mesh.vertex_points]

    def change_to(self, vertices: Array, table: Array) -> Change:
        """Gives the vertices of a mask their points' rows of `table`, where that makes a difference."""
        rows = np.flatnonzero(vertices)
        return visible_change(
            self.region, rows, Influences.from_dense(table).renumbered(self.bones)[self.mesh.vertex_points[rows]]
        )


def visible_change(region: Region, rows: Array, weights: Influences) -> Change:
    differs = difference(region.weights[rows], weights) > VISIBLE_CHANGE
    return region.change(rows[differs], weights[differs])
