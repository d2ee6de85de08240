"""The clean, reduced mesh that the prior and the network work on.

Weights change over about the distance to the nearest bone, so that distance sets the proxy's spacing:
fingers stay fine, a torso gets coarse, and a dense mesh reduces to much the same proxy as a light one.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..character import Character
from ..skeleton.rig import Rig, closest_on_bones
from . import kernels
from .arrays import Array, dot, mean_by, norm, sum_by, unit
from .kernels import Embedding
from .meshes import cells_within
from .surface import Surface, area_normals, drop_slivers, edges_of
from .welding import WeldedMesh

# Lengths are in a space where the character is 2 across.
SPACING = 0.3  # of the distance to the nearest bone
SPACING_RANGE = (0.004, 0.04)
THICKEST_WALL, LEAST_SHELL = 0.012, 0.15  # of a solidified part, and its extent
WALL_SMOOTHING, MOST_INNER = 0.1, 0.65  # the length over which a wall keeps its side, and the inner one's share


class Clusters(NamedTuple):
    """Points gathered into clusters that grow along edges."""

    members: Array  # the points that take part
    labels: Array  # the cluster of each
    seeds: Array  # the point that each cluster grew from
    spanning: Array  # triples of clusters


@dataclass(frozen=True)
class Proxy:
    surface: Surface
    rig: Rig
    node_points: Array  # the point that each node of the surface sits on
    embedding: Embedding  # of the points in the surface


def spacings(points: Array, rig: Rig) -> Array:
    return np.clip(SPACING * rig.distances_to(points), *SPACING_RANGE)


def gather(mesh: WeldedMesh, chosen: Array, radii: Array, budget: int) -> Clusters:
    """Clusters the points of a mask. The radii grow until the clusters fit the budget."""
    members = np.flatnonzero(chosen)
    labels, seeds, spanning = kernels.cluster(
        mesh.points[members], radii[members], cells_within(mesh.triangles, chosen), budget
    )
    return Clusters(members, labels, members[seeds], spanning)


def proxy_of(mesh: WeldedMesh, rig: Rig, groups: list[Clusters]) -> Proxy:
    """Points that are in no group follow the last group's surface."""
    starts = np.cumsum([0] + [len(group.seeds) for group in groups]).tolist()
    seeds = np.concatenate([group.seeds for group in groups])
    spanning = np.vstack([group.spanning + start for group, start in zip(groups, starts, strict=False)])
    labels = np.full(len(mesh.points), -1)
    for group, start in zip(groups, starts, strict=False):
        labels[group.members] = group.labels + start

    # Specks and stray vertices are too small to have a shape. They follow the surface beside them.
    parts = kernels.components(len(seeds), spanning)
    sizes = np.bincount(parts)
    shaped = sizes[parts] >= min(3, sizes.max())
    node_of = np.maximum(np.cumsum(shaped) - 1, 0)
    nodes, of_last = mesh.points[seeds[shaped]], (spanning >= starts[-2])[shaped[spanning[:, 0]], 0]
    spanning = cells_within(spanning, shaped)

    embedding = kernels.embed(mesh.points, node_of[labels], nodes, spanning)
    specks, left_out = np.flatnonzero((labels >= 0) & ~shaped[labels]), np.flatnonzero(labels < 0)
    for rows, places, faces in (
        (specks, seeds[labels[specks]], spanning),
        (left_out, left_out, spanning[of_last] if of_last.any() else spanning),
    ):
        if len(rows):
            embedding.corners[rows], embedding.shares[rows] = kernels.closest_points(nodes, faces, mesh.points[places])[
                0
            ]
    surface = outward_surface(nodes, spanning, rig)
    return Proxy(surface, rig, seeds[shaped], embedding)


def inner_walls(mesh: WeldedMesh, rig: Rig, chosen: Array) -> Array:
    """A mask of the points on the inside of the chosen parts that are solidified, and so have no bone within."""
    faces = mesh.full_surface.triangles
    parts, normals = mesh.parts[faces[:, 0]], mesh.full_surface.face_normals
    volumes = np.abs(sum_by(parts, dot(normals, mesh.points[faces[:, 0]]), mesh.part_count)) / 3
    shells = (2 * volumes < THICKEST_WALL * mesh.areas_by_part) & (mesh.extents_by_part > LEAST_SHELL)
    if not (shells := shells & chosen & (mesh.borders_by_part == 0)).any():
        return np.zeros(len(mesh.points), bool)
    surface = Surface.of(mesh.points, face_outwards(mesh.points, faces, rig.spans))
    facings = dot(surface.normals, unit(mesh.points - closest_on_bones(mesh.points, rig.spans)))
    inner = surface.smooth(facings[:, None], 1 / WALL_SMOOTHING**2, 1e-4, 300)[:, 0] < 0
    shells &= mean_by(mesh.parts, inner, surface.areas, mesh.part_count) < MOST_INNER
    return shells[mesh.parts] & inner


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
    apexes = closest_on_bones(middles, spans)
    inwards = sum_by(patches, dot(normals, centres - apexes[patches]), count) < 0
    return np.where(inwards[patches, None], triangles[:, ::-1], triangles)


def frame_of(character: Character) -> tuple[Array, float]:
    """A centre and a scale that ignore the character's orientation and any vertices without faces."""
    used = np.zeros(len(character.vertices), bool)
    used[character.triangles] = True
    return frame_around(character.vertices if used.all() else character.vertices[used])


def frame_around(points: Array) -> tuple[Array, float]:
    """The centre, and the scale that makes the points about 2 across whichever way they are rotated."""
    centre = np.array([(axis.min() + axis.max()) / 2 for axis in points.T])
    outermost = points[norm(points - centre).argmax()]
    return centre, 2 / (float(norm(points - outermost).max()) or 2)
