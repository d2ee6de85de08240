"""The cut-cell geodesic prior: distances from the bones through the character's inside, turned into weights."""

from dataclasses import dataclass

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, mean_by, normalise_rows
from ..geometry.surface import Surface
from ..skeleton.rig import Rig

RESOLUTION = 64  # cells along the longest side
CELL_BUDGET = 40_000  # a bulky character has no fine passages, so its grid may be coarser
GRID_BIAS = 1.15  # how much longer than a straight line a path along the graph can be
UNREACHABLE = 0.4  # how much further a bone with no path is than the nearest one with a path, at the least
SOFTENING = 0.003  # keeps ratios of distances finite where a bone touches the surface
FALLOFF = 8
STIFFNESS = 2.0  # the higher, the narrower the blend at a joint


@dataclass(frozen=True)
class Prior:
    """All but `inside` are (nodes, bones)."""

    straight: Array
    geodesic: Array
    reachable: Array
    sharp: Array  # the falloff kernel alone
    weights: Array  # the same, smoothed over the surface
    inside: Array  # how much of each bone lies inside the mesh


def compute_prior(surface: Surface, rig: Rig) -> Prior:
    extents = np.ptp(surface.points, axis=0) + 1e-3
    resolution = int(min(RESOLUTION, extents.max() * np.cbrt(CELL_BUDGET / extents.prod())))
    graph = kernels.cut_cell_graph(
        surface.points, surface.triangles, surface.edges, rig.spans, rig.span_bones, resolution
    )
    paths = kernels.shortest_paths(
        len(graph.nodes), graph.edges, graph.costs, graph.seeds, graph.seed_costs, (len(surface.points), len(rig))
    )
    straight = kernels.segment_distances(surface.points, rig.spans, rig.span_bones)
    reachable = np.isfinite(paths)
    # A path within the graph's own error of a straight line is one. This takes out the grid's noise.
    detours = np.maximum(paths - GRID_BIAS * straight - 1 / resolution, 0)
    nearest = np.nan_to_num((straight + detours).min(1, keepdims=True), posinf=0)
    geodesic = np.where(reachable, straight + detours, nearest + 3 * straight + UNREACHABLE)
    inside = mean_by(rig.span_bones, graph.inside_shares, np.ones(len(rig.spans)), len(rig))
    return prior_from_distances(surface, straight + SOFTENING, geodesic + SOFTENING, reachable, inside)


def prior_from_distances(surface: Surface, straight: Array, geodesic: Array, reachable: Array, inside: Array) -> Prior:
    nearest = geodesic.min(1)
    sharp = normalise_rows(np.maximum(nearest[:, None] / geodesic, 0.05) ** FALLOFF)
    smooth = kernels.solve_screened_poisson(
        surface.edges, surface.cotan_weights, STIFFNESS * surface.areas / nearest**2, sharp
    )
    return Prior(straight, geodesic, reachable, sharp, normalise_rows(np.maximum(smooth, 0)), inside)


def log_length(lengths: Array) -> Array:
    """About -2 to 2 for the lengths in a character."""
    return np.log(lengths + SOFTENING) / 1.5 + 1.7
