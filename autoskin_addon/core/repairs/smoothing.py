"""Smooth: blurs weights over the skin, and gives each bone back the territory that the blur took."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, mean_by, normalise_rows
from ..geometry.meshes import all_in
from ..job import Progress, no_progress
from .region import FIXED, Change, Patch, Region

BLUR_RADII = 0.35  # the blur's length at full strength, in limb radii, so that dense and light meshes agree
BLUR_EDGES = 0.8  # the least that it is, in edges
LEAD = 10  # the power of the weights by which a point counts towards its leading bone's territory
ROUNDS = 12
MOST_GAIN = 16.0
WITHIN = 0.2  # the weight from which a small bone shortens the blur


def smooth(region: Region, bones: Array, strength: float, progress: Progress = no_progress) -> Change:
    """Smooths the selected vertices on and beside the territory of the bones of a mask."""
    patch = Patch(region)
    mesh, surface, table = patch.mesh, patch.mesh.full_surface, patch.table
    at_the_cut = mesh.points_of(np.flatnonzero(region.cut))[mesh.vertex_points]
    vertices = patch.free & (region.weights.totals > 0) & ~at_the_cut
    free, weighted = mesh.points_of(np.flatnonzero(vertices)), table.sum(1) > 0
    ends, lengths = surface.edges.ravel(), np.repeat(surface.edge_lengths, 2)
    spacing = mean_by(ends, lengths, np.ones(len(ends)), len(free))
    radii = np.minimum(patch.radii, _least_widths(table, surface.areas))
    blur = strength * np.maximum(BLUR_RADII * radii, BLUR_EDGES * spacing) + 1e-6
    linked = all_in(surface.edges, weighted)
    screening = np.where(free, np.minimum(surface.areas / blur**2, FIXED), FIXED)
    blurred = kernels.solve_screened_poisson(
        surface.edges[linked], surface.cotan_weights[linked], screening, table, 1e-3, 300
    )
    blurred = normalise_rows(np.maximum(blurred[free], 0))
    blurred = _restore_territories(table[free], blurred, surface.areas[free])
    # The change fades out where the bones' weights do.
    shares = np.maximum(table[free], blurred)[:, bones[patch.bones]].sum(1, keepdims=True)
    table = table.copy()
    table[free] += np.clip(10 * shares - 0.1, 0, 1) * (blurred - table[free])
    return patch.change_to(vertices, table)


def weld_weights(region: Region, progress: Progress = no_progress) -> Change:
    """Gives all the vertices at each selected place their mean weights, or those of the pinned ones among them."""
    patch = Patch(region.with_held())
    mesh, weighted = patch.mesh, region.whole_weights.totals > 0
    pinned = region.pinned & weighted
    table = patch.table_of(pinned | (weighted & ~mesh.points_of(np.flatnonzero(pinned))[mesh.vertex_points]))
    return patch.change_to(mesh.points_of(np.flatnonzero(region.selected))[mesh.vertex_points] & ~pinned, table)


def _least_widths(table: Array, areas: Array) -> Array:
    """For each point, the radius of the smallest territory that it lies in. A lid's is far less than the head's."""
    radii = np.sqrt(np.einsum("n,nb->b", areas, table) / np.pi)
    return np.where(table > WITHIN, radii, np.inf).min(1)


def _restore_territories(before: Array, after: Array, areas: Array) -> Array:
    """Scales each bone's weights until it leads over as much skin as it did. A blur alone wears small bones away."""

    def territories(table: Array) -> Array:
        return np.einsum("n,nb->b", areas, normalise_rows(table**LEAD)) + 1e-12

    wanted, gains = territories(before), np.ones(before.shape[1], np.float32)
    for _ in range(ROUNDS):
        gains = np.clip(gains * (wanted / territories(after * gains)) ** (1 / LEAD), 1 / MOST_GAIN, MOST_GAIN)
    return normalise_rows(after * gains)
