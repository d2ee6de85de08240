"""A mesh whose coincident vertices are joined, so that split seams and vertex order do not matter."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from . import kernels
from .arrays import Array, dot, mask_of, mean_by, norm, reduce_by, sum_by
from .meshes import all_in, any_in, cells_within
from .solids import LEAST_COPY, find_solids
from .surface import Surface, area_normals, drop_slivers

WELD_TOLERANCE = 1e-5  # in a space where the character is 2 across
ROD = 0.2  # its second spread over its first
THIN, WIDE = 0.015, 0.04  # the thickness and the second spread of cloth that has two sides
COARSEST_COPY = 0.002  # of all the vertices


@dataclass(frozen=True)
class WeldedMesh:
    points: Array  # the distinct positions, but for where solids touch
    triangles: Array  # over `points`
    vertex_points: Array  # each vertex's point

    @cached_property
    def full_surface(self) -> Surface:
        """Its faces agree with their neighbours, whichever way they were modelled."""
        return Surface.of(self.points, kernels.orient(len(self.points), drop_slivers(self.points, self.triangles))[0])

    @cached_property
    def parts(self) -> Array:
        """Each point's loose part."""
        return kernels.components(len(self.points), self.triangles)

    @cached_property
    def part_count(self) -> int:
        return int(self.parts.max()) + 1

    @cached_property
    def areas_by_part(self) -> Array:
        return sum_by(self.parts, self.full_surface.areas, self.part_count)

    @cached_property
    def centres_by_part(self) -> Array:
        return mean_by(self.parts, self.points, self.full_surface.areas, self.part_count)

    @cached_property
    def borders_by_part(self) -> Array:
        """How many of each part's points lie on an open edge."""
        return sum_by(self.parts, self.full_surface.on_border, self.part_count)

    @cached_property
    def boxes_by_part(self) -> tuple[Array, Array]:
        """The low and the high corners."""
        return reduce_by(np.minimum, self.parts, self.points), reduce_by(np.maximum, self.parts, self.points)

    @cached_property
    def extents_by_part(self) -> Array:
        """The diagonal of each part's bounding box."""
        lows, highs = self.boxes_by_part
        return norm(highs - lows)

    @cached_property
    def spreads_by_part(self) -> tuple[Array, Array]:
        """Each part's three spreads, the greatest first, and the axis of that one."""
        offsets = self.points - self.centres_by_part[self.parts]
        moments = mean_by(self.parts, offsets[:, :, None] * offsets[:, None], self.full_surface.areas, self.part_count)
        variances, axes = np.linalg.eigh(moments)
        return variances[:, ::-1].clip(0) ** 0.5, axes[..., -1]

    @property
    def rods(self) -> Array:
        """A mask of the long, straight parts."""
        first, second, _ = self.spreads_by_part[0].T
        return second < ROD * first

    @cached_property
    def thicknesses_by_part(self) -> Array:
        """If it is a closed slab."""
        normals, corners = area_normals(self.points, self.triangles), self.triangles[:, 0]
        cones = dot(self.points[corners] - self.centres_by_part[self.parts[corners]], normals) / 3
        volumes, areas = (sum_by(self.parts[corners], each, self.part_count) for each in (cones, norm(normals)))
        return 2 * np.abs(volumes) / (areas + 1e-12)

    @cached_property
    def thick_sheets(self) -> Array:
        """A mask of the parts that are wide and hold little, as solidified cloth does."""
        return (self.thicknesses_by_part < THIN) & (self.spreads_by_part[0][:, 1] > WIDE)

    def faces_of(self, parts: Array) -> Array:
        """The triangles of the parts of a mask."""
        return self.triangles.compress(parts[self.parts[self.triangles[:, 0]]], 0)

    def gaps_to(self, faces: Array, parts: Array, reach: float) -> Array:
        """For each point. Infinite past `reach`, and outside the parts of the mask."""
        rows, gaps = np.flatnonzero(parts[self.parts]), np.full(len(self.points), np.inf, np.float32)
        if len(faces):
            gaps[rows] = kernels.closest_points(self.points, faces, self.points[rows], reach)[1]
        return gaps

    @cached_property
    def point_vertices(self) -> Array:
        """The first vertex at each point."""
        vertices = np.empty(len(self.points), np.int32)
        vertices[self.vertex_points[::-1]] = np.arange(len(self.vertex_points))[::-1]
        return vertices

    @classmethod
    def of(cls, points: Array, triangles: Array) -> "WeldedMesh":
        """For points that are distinct already."""
        return cls(points, triangles, np.arange(len(points)))

    def with_parts(self, parts: Array) -> "WeldedMesh":
        """The same surface, with these in place of its loose parts."""
        mesh = replace(self)
        vars(mesh).update(parts=parts, full_surface=self.full_surface)
        return mesh

    def within(self, chosen: Array) -> "WeldedMesh":
        return WeldedMesh.of(self.points[chosen], cells_within(self.triangles, chosen))

    def points_of(self, vertices: Array) -> Array:
        """A mask of the points that these vertices lie on."""
        mask = np.zeros(len(self.points), bool)
        mask[self.vertex_points[vertices]] = True
        return mask

    def doubling(self, triangles: Array, chosen: Array) -> Array:
        """Of the vertices that a mask leaves out, those of faces that lie exactly on the chosen ones.

        They are another layer, such as the skin that a plate was copied from, and not the far side of a seam.
        """
        covered = all_in(triangles, self.points_of(np.flatnonzero(chosen))[self.vertex_points])
        mask = np.zeros_like(chosen)
        mask[triangles[covered & ~any_in(triangles, chosen)]] = True
        return mask


def without_coarser_copies(mesh: WeldedMesh, triangles: Array) -> WeldedMesh:
    """Leaves out the faces of a level of detail that lies on a finer one's vertices. `triangles` are over those."""
    points = mesh.vertex_points
    if len(points) - len(mesh.points) < max(LEAST_COPY, COARSEST_COPY * len(points)):
        return mesh
    shells = kernels.components(len(points), triangles)
    sizes, largest = np.bincount(shells), np.zeros(len(mesh.points), np.int64)
    ranks = sizes[shells] * len(sizes) + shells
    np.maximum.at(largest, points, ranks)
    lowest, highest = (reduce_by(extreme, shells, largest[points]) for extreme in (np.minimum, np.maximum))
    if not (copies := (lowest == highest) & (highest // len(sizes) > sizes) & (sizes >= LEAST_COPY)).any():
        return mesh
    faces = shells[triangles[:, 0]]
    areas = sum_by(faces, norm(area_normals(mesh.points, mesh.triangles)), len(sizes))
    copies &= areas > areas[highest % len(sizes)] / 2  # and not a cap that a seam has split off
    return WeldedMesh(mesh.points, mesh.triangles[~copies[faces]], points)


def without_doubled_faces(mesh: WeldedMesh) -> WeldedMesh:
    """Games double a sheet's faces to show both sides. Welded, it would pass for a closed solid."""
    (repeated,) = kernels.call("repeated_faces", (kernels.INT,), len(mesh.points), mesh.triangles, len(mesh.triangles))
    if not len(repeated):
        return mesh
    single = replace(mesh, triangles=mesh.triangles.compress(~mask_of(repeated, len(mesh.triangles)), 0))
    vars(single).update(parts=mesh.parts)
    return single


def weld(vertices: Array, triangles: Array, tolerance: float = WELD_TOLERANCE) -> WeldedMesh:
    vertex_points, firsts = kernels.weld(vertices, tolerance)
    mesh = WeldedMesh(vertices.take(firsts, 0), vertex_points.take(triangles), vertex_points)
    if (
        len(firsts) == len(vertices)
        or (solids := find_solids(mesh.points, mesh.parts, vertex_points, triangles)) is None
    ):
        return mesh
    _, kept, numbers = np.unique(vertex_points.astype(np.int64) << 32 | solids, return_index=True, return_inverse=True)
    return WeldedMesh(mesh.points[vertex_points[kept]], numbers.astype(np.int32)[triangles], numbers.astype(np.int32))
