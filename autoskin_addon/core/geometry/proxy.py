"""The clean, reduced mesh that the prior and the network work on.

Weights change over about the distance to the nearest bone, so that distance sets the proxy's spacing:
fingers stay fine, a torso gets coarse, and a dense mesh reduces to much the same proxy as a light one.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..character import Character
from ..limits import check_parts
from ..skeleton.rig import Rig, prepare_rig
from . import kernels
from .arrays import Array, closest_on_segments, dot, mean_by, norm, sum_by
from .kernels import Embedding
from .surface import Surface, area_normals, edges_of

# Lengths are in a space where the character is 2 across.
WELD_TOLERANCE = 1e-5
SPACING = 0.3  # of the distance to the nearest bone
SPACING_RANGE = (0.004, 0.04)
NODE_BUDGET = 2400
SLIVER = 1e-4  # a triangle's height over its length, below which it has no usable normal


@dataclass(frozen=True)
class Proxy:
    surface: Surface
    rig: Rig
    points: Array  # the character's distinct positions
    triangles: Array  # the character's triangles, over `points`
    vertex_points: Array  # each vertex's point
    node_points: Array  # the point that each node of the surface sits on
    embedding: Embedding  # of the points in the surface

    @cached_property
    def full_surface(self) -> Surface:
        return Surface.of(self.points, drop_slivers(self.points, self.triangles))

    @cached_property
    def point_vertices(self) -> Array:
        """The first vertex at each point."""
        vertices = np.empty(len(self.points), np.int32)
        vertices[self.vertex_points[::-1]] = np.arange(len(self.vertex_points))[::-1]
        return vertices

    def points_of(self, vertices: Array) -> Array:
        """A mask of the points that these vertices lie on."""
        mask = np.zeros(len(self.points), bool)
        mask[self.vertex_points[vertices]] = True
        return mask

    def doubling(self, triangles: Array, chosen: Array) -> Array:
        """Of the vertices that a mask leaves out, those of faces that lie exactly on the chosen ones.

        They are another layer, such as the skin that a plate was copied from, and not the far side of a seam.
        """
        covered = self.points_of(np.flatnonzero(chosen))[self.vertex_points[triangles]].all(1)
        mask = np.zeros_like(chosen)
        mask[triangles[covered & ~chosen[triangles].any(1)]] = True
        return mask


def build_proxy(character: Character, node_budget: int = NODE_BUDGET) -> Proxy:
    centre, scale = frame_of(character)
    rig = prepare_rig(character.skeleton, centre, scale)
    vertices = ((character.vertices - centre) * scale).astype(np.float32)
    vertex_points, firsts = kernels.weld(vertices, WELD_TOLERANCE)
    points, triangles = vertices[firsts], vertex_points[character.triangles]

    to_bones = kernels.segment_distances(points, rig.spans, np.zeros_like(rig.span_bones))[:, 0]
    radii = np.clip(SPACING * to_bones, *SPACING_RANGE)
    clusters, seeds, spanning = kernels.cluster(points, radii, triangles, node_budget)
    # Specks and stray vertices are too small to have a shape. They follow the surface beside them.
    parts = kernels.components(len(seeds), spanning)
    sizes = np.bincount(parts)
    check_parts(len(sizes))
    shaped = sizes[parts] >= min(3, sizes.max())
    node_of = np.cumsum(shaped) - 1
    nodes, spanning = points[seeds[shaped]], node_of[spanning[shaped[spanning[:, 0]]]]

    embedding = kernels.embed(points, np.maximum(node_of[clusters], 0), nodes, spanning)
    specks = np.flatnonzero(~shaped[clusters])
    if len(specks):
        beside, _ = kernels.closest_points(nodes, spanning, points[seeds[clusters[specks]]])
        embedding.corners[specks], embedding.shares[specks] = beside
    surface = outward_surface(nodes, spanning, rig)
    return Proxy(surface, rig, points, triangles, vertex_points, seeds[shaped], embedding)


def outward_surface(nodes: Array, spanning: Array, rig: Rig) -> Surface:
    return Surface(nodes, face_outwards(nodes, drop_slivers(nodes, spanning), rig.spans), edges_of(spanning))


def face_outwards(points: Array, triangles: Array, spans: Array) -> Array:
    """Turns each patch away from the bones. For a closed patch that is the sign of its volume."""
    if not len(triangles):
        return triangles
    triangles, patches = kernels.orient(len(points), triangles)
    count = int(patches.max()) + 1
    normals, centres = area_normals(points, triangles), points[triangles].mean(1)
    middles = mean_by(patches, centres, norm(normals), count)
    start, end = spans[kernels.segment_distances(middles, spans, np.arange(len(spans))).argmin(1)].transpose(1, 0, 2)
    apexes = closest_on_segments(middles, start, end)
    inwards = sum_by(patches, dot(normals, centres - apexes[patches]), count) < 0
    return np.where(inwards[patches, None], triangles[:, ::-1], triangles)


def frame_of(character: Character) -> tuple[Array, float]:
    """A centre and a scale that ignore the character's orientation and any vertices without faces."""
    used = np.zeros(len(character.vertices), bool)
    used[character.triangles] = True
    points = character.vertices if used.all() else character.vertices[used]
    centre = np.array([(axis.min() + axis.max()) / 2 for axis in points.T])
    outermost = points[norm(points - centre).argmax()]
    return centre, 2 / float(norm(points - outermost).max())


def drop_slivers(points: Array, triangles: Array) -> Array:
    sides = points[triangles] - points[np.roll(triangles, 1, axis=1)]
    return triangles[2 * norm(area_normals(points, triangles)) > SLIVER * dot(sides, sides).max(1)]
