"""Where a region meets other meshes at a seam, as a head meets its body. A repair of one side would tear it open."""

import numpy as np

from ..character import Character, join_meshes
from ..geometry.arrays import Array, mask_of
from ..geometry.seams import find_stitches
from ..geometry.welding import WeldedMesh, weld
from ..job import Progress, no_progress


def find_joins(own: Character, cut: Array, others: list[Character], progress: Progress = no_progress) -> list[Array]:
    """For each of the other meshes, rows of an own vertex and the one that it is joined to. `cut` is as in `Region`."""
    mesh, *theirs = meshes = [weld(each.vertices, each.triangles) for each in (own, *others)]
    whole = WeldedMesh.of(*join_meshes([(each.points, each.triangles) for each in meshes]))
    stitches = find_stitches(whole, mask_of(mesh.vertex_points[cut], len(whole.points)))
    partners, joins, start = np.full(len(whole.points), -1), [], len(mesh.points)
    partners[stitches.min(1)] = stitches.max(1)
    for other in theirs:
        points = partners[mesh.vertex_points] - start
        vertices = np.flatnonzero((points >= 0) & (points < len(other.points)))
        joins.append(np.column_stack([vertices, other.point_vertices[points[vertices]]]))
        start += len(other.points)
    return joins
