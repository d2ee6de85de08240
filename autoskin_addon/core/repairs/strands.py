"""Hair cards hang beside the neck, but they grow from the scalp. Reach moves them only with their roots."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, mean_by
from ..geometry.meshes import all_in
from ..weights.comparison import leading_bones
from .region import LAYER_GAP, Patch

SLENDER = 6.0  # a strand's extent, squared, over its area
CROWD = 8  # strands on one bone


def root_depths(patch: Patch, rigid: Array, levels: Array) -> Array:
    """For each vertex of rooted hair, how far within its own side of the border the deepest root lies. Otherwise 0.

    Hair is a crowd of strands on a bone that ends a chain, as the head does, and the other long parts on that bone.
    """
    mesh, rig, leaders = patch.mesh, patch.region.rig, leading_bones(patch.region.weights[patch.mesh.point_vertices])
    on_skin, owners, extents = ~rigid[mesh.point_vertices], np.zeros(mesh.part_count, int), mesh.extents_by_part
    owners[mesh.parts] = leaders
    strands = (np.bincount(mesh.parts, on_skin) == 0) & (extents**2 > SLENDER * mesh.areas_by_part)
    owned = np.bincount(leaders, mesh.full_surface.areas * on_skin, len(rig))
    hairy = (np.bincount(owners, strands, len(rig)) >= CROWD) & rig.ends_a_chain(owned)
    hair = ~on_skin & (hairy[owners] & (2 * extents > mean_by(owners, extents, strands, len(rig))[owners]))[mesh.parts]
    skin = mesh.triangles[all_in(mesh.triangles, on_skin)]
    if not (hair.any() and len(skin)):
        return np.zeros(len(rigid), np.float32)
    hits, gaps = kernels.closest_points(mesh.points, skin, mesh.points[hair], LAYER_GAP)
    beneath, depths = hits.nearest_corners(), np.zeros(len(rig), np.float32)
    roots = beneath[np.isfinite(gaps) & (leaders[beneath] == leaders[hair])]
    np.maximum.at(depths, leaders[roots], np.abs(levels[mesh.point_vertices[roots]]))
    return (hair * depths[leaders])[mesh.vertex_points]
