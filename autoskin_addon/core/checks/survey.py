"""A character and its weights reduced to small clusters of points, which is all that most checks need.

Unlike the proxy's, the clusters are of one size, so that no amount of hair starves the body.
Lengths are in a space where the character is 2 across, and bones are numbered as in the rig.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, norm, sum_by
from ..geometry.surface import area_normals, edges_of
from ..geometry.welding import WeldedMesh
from ..skeleton.rig import Rig
from ..weights.influences import Influences

CLUSTER_RADIUS = 0.012
SAME_JOINT = 0.04
PRESENT = 0.05  # a smaller weight moves nothing that an animator would see


@dataclass(frozen=True)
class Finding:
    kind: str
    vertices: Array  # indices
    bones: tuple[int, ...] = ()  # in the rig; the first is the one to name
    figure: float = 0.0  # how bad it is, in the kind's own unit
    pose: int = -1


@dataclass(frozen=True)
class Survey:
    mesh: WeldedMesh
    rig: Rig
    weights: Influences  # of each vertex, summing to 1 or 0
    vertex_clusters: Array
    seeds: Array  # a vertex in each cluster
    triangles: Array  # over the clusters
    edges: Array

    @classmethod
    def of(cls, mesh: WeldedMesh, rig: Rig, weights: Influences) -> "Survey":
        radii = np.full(len(mesh.points), CLUSTER_RADIUS, np.float32)
        clusters, seeds, triangles = kernels.cluster(mesh.points, radii, mesh.triangles)
        corners = clusters[mesh.triangles]
        edges = edges_of(corners[(corners[:, 0] != corners[:, 1]) | (corners[:, 0] != corners[:, 2])])
        return cls(mesh, rig, weights, clusters[mesh.vertex_points], mesh.point_vertices[seeds], triangles, edges)

    @cached_property
    def points(self) -> Array:
        return self.mesh.points[self.mesh.vertex_points[self.seeds]]

    @cached_property
    def parts(self) -> Array:
        return kernels.components(len(self.seeds), self.edges)

    @cached_property
    def areas(self) -> Array:
        thirds = np.repeat(norm(area_normals(self.points, self.triangles)) / 3, 3)
        return np.maximum(sum_by(self.triangles.ravel(), thirds, len(self.seeds)), CLUSTER_RADIUS**2 / 2)

    @cached_property
    def distances(self) -> Array:
        """(clusters, bones), in a straight line."""
        return kernels.segment_distances(self.points, self.rig.spans, self.rig.span_bones)

    @cached_property
    def carries(self) -> Array:
        """(clusters, bones): whether the bone moves some vertex of the cluster."""
        carries = np.zeros((len(self.seeds), len(self.rig) + 1), bool)
        for bones, weights in zip(self.weights.bones.T, self.weights.weights.T, strict=True):
            carries[self.vertex_clusters, np.where(weights >= PRESENT, bones, -1)] = True
        return carries[:, :-1]

    @cached_property
    def nearest(self) -> Array:
        """Each cluster's distance from the nearest bone that carries anything."""
        return self.distances[:, self.carries.any(0)].min(1)

    def vertices_of(self, clusters: Array) -> Array:
        chosen = np.zeros(len(self.seeds), bool)
        chosen[clusters] = True
        return np.flatnonzero(chosen[self.vertex_clusters])
