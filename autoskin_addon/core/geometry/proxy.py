"""The clean, reduced mesh that the prior and the network work on.

Weights change over about the distance to the nearest bone, so that distance sets the proxy's spacing:
fingers stay fine, a torso gets coarse, and a dense mesh reduces to much the same proxy as a light one.
"""

from dataclasses import dataclass

import numpy as np

from ..character import Character
from ..limits import check_parts
from ..skeleton.rig import Rig, prepare_rig
from . import kernels
from .arrays import Array, closest_on_segments, dot, mean_by, norm, sum_by
from .kernels import Embedding
from .surface import Surface, area_normals, drop_slivers, edges_of
from .welding import WELD_TOLERANCE, WeldedMesh, weld

# Lengths are in a space where the character is 2 across.
SPACING = 0.3  # of the distance to the nearest bone
SPACING_RANGE = (0.004, 0.04)
NODE_BUDGET = 2400


@dataclass(frozen=True)
class Proxy(WeldedMesh):
    surface: Surface
    rig: Rig
    node_points: Array  # the point that each node of the surface sits on
    embedding: Embedding  # of the points in the surface


def build_proxy(character: Character, node_budget: int = NODE_BUDGET) -> Proxy:
    centre, scale = frame_of(character)
    rig = prepare_rig(character.skeleton, centre, scale)
    mesh = weld(((character.vertices - centre) * scale).astype(np.float32), character.triangles, WELD_TOLERANCE)
    points, triangles = mesh.points, mesh.triangles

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
    return Proxy(points, triangles, mesh.vertex_points, surface, rig, seeds[shaped], embedding)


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
