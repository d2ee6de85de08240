"""Where a region meets other meshes at a seam, as a head meets its body. A repair of one side would tear it open."""

import numpy as np

from ..character import Character, join_meshes
from ..geometry.arrays import Array, mask_of
from ..geometry.seams import find_stitches
from ..geometry.welding import WeldedMesh, weld
from ..job import Progress, no_progress


def find_joins(own: Character, cut: Array, others: list[Character], progress: Progress = no_progress) -> Array:
    """For each vertex the number of the other mesh that it is joined to, or -1. `cut` is as in `Region`."""
    meshes = [weld(mesh.vertices, mesh.triangles) for mesh in (own, *others)]
    whole = WeldedMesh.of(*join_meshes([(mesh.points, mesh.triangles) for mesh in meshes]))
    numbers = np.repeat(np.arange(-1, len(others)), [len(mesh.points) for mesh in meshes])
    ours, theirs = np.sort(find_stitches(whole, mask_of(meshes[0].vertex_points[cut], len(numbers))), axis=1).T
    joins, across = np.full(len(numbers), -1), numbers[theirs] >= 0
    joins[ours[across]] = numbers[theirs[across]]
    return joins[meshes[0].vertex_points]
