"""Cut-cell geodesic distances: from each bone to the skin, through the character's inside."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, mean_by
from ..geometry.surface import Surface
from ..skeleton.rig import Rig

# Cells along the longest side. The network does as well on the coarse grid, which takes a third of the time.
FINE_GRID, COARSE_GRID = 64, 32
CELL_BUDGET = 40_000  # for the fine one: a bulky character has no narrow passages, so its cells may be larger
GRID_BIAS = 1.15  # how much longer than a straight line a path along the graph can be
UNREACHABLE = 0.4  # how much further a bone with no path is than the nearest one with a path, at the least
SOFTENING = 0.003  # keeps ratios of distances finite where a bone touches the surface


@dataclass(frozen=True)
class Distances:
    """All but `inside` are (nodes, bones)."""

    straight: Array
    geodesic: Array
    reachable: Array
    inside: Array  # how much of each bone lies inside the mesh

    @cached_property
    def nearest(self) -> Array:
        """From each node to its nearest bone."""
        return self.geodesic.min(1)


def compute_distances(surface: Surface, rig: Rig, grid: int = FINE_GRID) -> Distances:
    extents = np.ptp(surface.points, axis=0) + 1e-3
    resolution = int(grid * min(1, extents.max() * np.cbrt(CELL_BUDGET / extents.prod()) / FINE_GRID))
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
    return Distances(straight + SOFTENING, geodesic + SOFTENING, reachable, inside)
