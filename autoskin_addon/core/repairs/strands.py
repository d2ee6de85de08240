"""Hair hangs beside the neck, but it grows from the scalp. Reach moves it, and a hat too, only with its roots."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, mean_by
from ..geometry.meshes import all_in
from ..skeleton.purposes import branches_named
from ..weights.comparison import leading_bones
from .region import LAYER_GAP, Patch

SLENDER = 6.0  # a strand's extent, squared, over its area
CROWD = 8  # strands on one bone
ON_HEAD, ON_ARM = 0.3, 0.01  # the greatest weights of a part that hangs from the head, and is no sleeve


def hair_beside_arms(patch: Patch, bones: Array) -> Array:
    """If the bones of the mask are an arm's, a mask of the hair's vertices, which no arm may drag."""
    rig, weights, parts = patch.region.rig, patch.region.weights, patch.mesh.parts[patch.mesh.vertex_points]
    arms = branches_named(rig, "upperarm")
    if (bones & ~arms).any():
        return np.zeros(len(parts), bool)
    on_head = np.bincount(parts, weights.only(branches_named(rig, "head")).totals > ON_HEAD) > 0
    on_arm = np.bincount(parts, weights.only(arms).totals > ON_ARM) > 0
    return (on_head & ~on_arm & on_arm.any())[parts]  # or it is a body whose arms have yet to be painted


def root_depths(patch: Patch, rigid: Array, levels: Array) -> tuple[Array, Array]:
    """For each vertex of a rooted part, how far within its own side of the border the deepest root lies. Otherwise 0.

    Such a part lies on the skin of its own bone, and that bone ends a chain, as the head does. A crowd of strands, with
    the other long parts on their bone, is one head of hair that shares its roots. The mask is of its vertices.
    """
    mesh, rig, leaders = patch.mesh, patch.region.rig, leading_bones(patch.region.weights[patch.mesh.point_vertices])
    on_skin, owners, extents = ~rigid[mesh.point_vertices], np.zeros(mesh.part_count, int), mesh.extents_by_part
    owners[mesh.parts] = leaders
    owned = np.bincount(leaders, mesh.full_surface.areas * on_skin, len(rig))
    loose = (np.bincount(mesh.parts, on_skin) == 0) & rig.ends_a_chain(owned)[owners]
    rows, skin = np.flatnonzero(loose[mesh.parts]), mesh.triangles[all_in(mesh.triangles, on_skin)]
    if not (len(rows) and len(skin)):
        return np.zeros(len(rigid), np.float32), np.zeros_like(rigid)
    hits, gaps = kernels.closest_points(mesh.points, skin, mesh.points[rows], LAYER_GAP)
    beneath, depths, shared = hits.nearest_corners(), np.zeros(len(loose), np.float32), np.zeros(len(rig), np.float32)
    roots = np.isfinite(gaps) & (leaders[beneath] == leaders[rows])
    np.maximum.at(depths, mesh.parts[rows[roots]], np.abs(levels[mesh.point_vertices[beneath[roots]]]))

    strands = loose & (extents**2 > SLENDER * mesh.areas_by_part)
    hair = loose & (np.bincount(owners, strands, len(rig)) >= CROWD)[owners]
    hair &= 2 * extents > mean_by(owners, extents, strands, len(rig))[owners]
    np.maximum.at(shared, owners[hair], depths[hair])
    # Where the region cuts a limb short, any bone of it seems to end the chain.
    cut_short = rig.is_ancestor[np.unique(leaders[patch.region.cut[mesh.point_vertices] & on_skin])].any(0)
    parts, skulls = mesh.parts[mesh.vertex_points], rig.skulls | ~cut_short
    return np.where(hair, shared[owners], depths * skulls[owners])[parts], (hair & (shared[owners] > 0))[parts]
