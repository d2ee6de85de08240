"""A triangle mesh and the quantities derived from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from . import kernels
from .arrays import Array, norm, sum_by

SLIVER = 1e-4  # a triangle's height over its length, below which it has no usable normal


@dataclass(frozen=True)
class Surface:
    points: Array
    triangles: Array
    edges: Array  # each once, lower index first, sorted; a strand too thin for triangles has only these

    @classmethod
    def of(cls, points: Array, triangles: Array) -> "Surface":
        return cls(points, triangles, edges_of(triangles))

    @cached_property
    def parts(self) -> Array:
        return kernels.components(len(self.points), self.edges)

    @cached_property
    def part_count(self) -> int:
        return int(self.parts.max()) + 1

    @cached_property
    def part_areas(self) -> Array:
        """For each point, the area of its whole loose part."""
        return sum_by(self.parts, self.areas, self.part_count)[self.parts]

    @cached_property
    def centre(self) -> Array:
        return np.einsum("n,ni->i", self.areas, self.points) / self.areas.sum()

    @cached_property
    def edge_lengths(self) -> Array:
        return norm(np.subtract(*self.points.take(self.edges.T, 0)))

    @cached_property
    def face_normals(self) -> Array:
        """As long as each face's area."""
        return area_normals(self.points, self.triangles)

    @property
    def normals(self) -> Array:
        return self._normals_and_areas[0].reshape(-1, 3)

    @property
    def areas(self) -> Array:
        return self._normals_and_areas[1]

    @cached_property
    def side_edges(self) -> Array:
        """(triangles, 3): the edge opposite each corner."""
        return kernels.call("side_edges", (kernels.INT,), len(self.points), *self._cells)[0].reshape(-1, 3)

    @cached_property
    def cotan_weights(self) -> Array:
        """Cotangent weights, kept positive and bounded so that diffusion never overshoots on bad triangles."""
        cells = self.triangles, self.side_edges, len(self.triangles), len(self.edges)
        return kernels.call("cotangents", (kernels.FLOAT,), self.points, *cells)[0].clip(0.02, 10)

    @cached_property
    def on_border(self) -> Array:
        border = np.zeros(len(self.points), bool)
        border[self.edges[np.bincount(self.side_edges.ravel(), minlength=len(self.edges)) < 2]] = True
        return border

    def smooth(self, fields: Array, screening: Array | float, tolerance: float = 3e-3, iterations: int = 60) -> Array:
        """Smooths (points, columns) fields over a length of 1 / sqrt(screening)."""
        return kernels.solve_screened_poisson(
            self.edges, self.cotan_weights, screening * self.areas, fields, tolerance, iterations
        )

    def distances_from(self, sources: Array, costs: Array) -> Array:
        """Along the edges, from the nearest point of the mask."""
        count, nodes = len(self.points), np.flatnonzero(sources)
        seeds = np.column_stack([np.zeros_like(nodes), nodes])
        return kernels.shortest_paths(count, self.edges, costs, seeds, np.zeros(len(nodes)), (count, 1))[:, 0]

    @property
    def _cells(self) -> tuple[Array, int, Array, int]:
        return self.triangles, len(self.triangles), self.edges, len(self.edges)

    @cached_property
    def _normals_and_areas(self) -> list[Array]:
        return kernels.call("normals_and_areas", (kernels.FLOAT,) * 2, self.points, len(self.points), *self._cells)


def area_normals(points: Array, triangles: Array) -> Array:
    return kernels.call("area_normals", (kernels.FLOAT,), points, triangles, len(triangles))[0].reshape(-1, 3)


def edges_of(triangles: Array) -> Array:
    count = int(triangles.max(initial=0)) + 1
    return kernels.call("edges", (kernels.INT,), count, triangles, len(triangles))[0].reshape(-1, 2)


def drop_slivers(points: Array, triangles: Array) -> Array:
    return kernels.call("drop_slivers", (kernels.INT,), points, triangles, len(triangles), SLIVER)[0].reshape(-1, 3)
