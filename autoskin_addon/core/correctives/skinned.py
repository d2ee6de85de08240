"""A weighted mesh as the solvers see it: welded, reduced, and in a space where the character is 2 across."""

from dataclasses import dataclass

import numpy as np

from ..character import Character
from ..geometry import kernels
from ..geometry.arrays import Array
from ..geometry.kernels import Embedding
from ..geometry.proxy import frame_of, outward_surface
from ..geometry.surface import Surface
from ..geometry.welding import weld
from ..skeleton.rig import Rig, prepare_rig
from ..weights.influences import Influences

NODE_BUDGET = 9000


@dataclass(frozen=True)
class Space:
    rig: Rig
    centre: Array
    scale: float

    @classmethod
    def of(cls, character: Character) -> "Space":
        centre, scale = frame_of(character)
        return cls(prepare_rig(character.skeleton, centre, scale), centre, scale)

    def place(self, points: Array) -> Array:
        return ((points - self.centre) * self.scale).astype(np.float32)


@dataclass(frozen=True)
class SkinnedSurface:
    surface: Surface  # facing outwards
    weights: Influences  # of the rig's bones
    node_vertices: Array  # the vertex that each node sits on
    vertices: Embedding  # of all the vertices in the surface


def reduce_mesh(
    rig: Rig, vertices: Array, triangles: Array, weights: Influences, spacing: float, budget: int = NODE_BUDGET
) -> SkinnedSurface:
    mesh = weld(vertices, triangles)
    seeds, spanning, embedding = coarsen(mesh.points, mesh.triangles, spacing, budget)
    node_vertices = mesh.point_vertices[seeds]
    return SkinnedSurface(
        outward_surface(mesh.points[seeds], spanning, rig),
        rig.own_weights(weights[node_vertices]).normalised(),
        node_vertices,
        embedding.of(mesh.vertex_points),
    )


def coarsen(
    points: Array, triangles: Array, spacing: float, budget: int = NODE_BUDGET
) -> tuple[Array, Array, Embedding]:
    """At one spacing throughout."""
    return kernels.coarsen(points, np.full(len(points), spacing), triangles, budget)


def bone_radii(rig: Rig, skin: Surface, weights: Influences) -> Array:
    """How thick the body is around each bone; 0 where the bone has no skin."""
    shares = weights.dense(len(rig)) ** 4 * skin.areas[:, None]
    return (shares * kernels.segment_distances(skin.points, rig.spans, rig.span_bones)).sum(0) / (shares.sum(0) + 1e-9)
