"""A cartoon's eyelid is a loose shell over the ball. It turns about the eye as one piece, and moves no skin."""

import numpy as np

from ..skeleton.faces import hinged_lids, paired_eyes, way_up
from ..skeleton.rig import Rig
from ..skeleton.roles import eye_joints, named
from . import kernels
from .arrays import Array, dot, mean_by, norm, reduce_by, unit
from .welding import WeldedMesh

EVEN = 0.16  # the spread of its distances from the hinge, over their mean
LEAST_COVER = 0.12  # of a sphere
OFF_CENTRE, ASKEW = 0.4, 0.3  # its middle, in its radii, and the cosine of that with the way up; a cornea's is level
TOUCHING, LASH_TIP = 0.08, (1.2, 1.8)  # in its radii: from it, and from the hinge


def find_lid_shells(mesh: WeldedMesh, rig: Rig, body: Array) -> Array:
    """For each part the lid's bone that it rides on, or -1. `body` is a mask of the parts."""
    bones, eyes, is_lower = np.full(mesh.part_count, -1), rig.heads[eye_joints(rig.names)], named(rig.names, "lower")
    for eye, own in hinged_lids(rig.heads, rig.names, eyes):
        distances = norm(mesh.points - eye)
        radii, squares = mean_by(mesh.parts, distances[:, None] ** [1, 2], mesh.full_surface.areas, len(bones)).T
        small = ~body & (reduce_by(np.maximum, mesh.parts, distances) < paired_eyes(eyes)[1])
        shells = small & (squares < (1 + EVEN**2) * radii**2)
        shells &= mesh.areas_by_part > LEAST_COVER * 4 * np.pi * squares
        offsets = mesh.centres_by_part - eye
        shells &= (radii > radii[shells].min(initial=np.inf)) & (norm(offsets) > OFF_CENTRE * radii)
        up = way_up(rig.heads, rig.parents, rig.names, own[0])
        for lid in own.tolist():
            rises = dot(unit(offsets), -up if is_lower[lid] else up)
            if (shell := shells & (rises > ASKEW)).any():
                # A lash is on the side of the opening, and a brow that rests on the shell is not.
                eligible = small & ~shells & (rises < rises[shell].max() - 0.05) & (rises > -ASKEW)
                bones[shell | _lashes(mesh, shell, eligible, distances / radii[shell].max())] = lid
    return bones


def _lashes(mesh: WeldedMesh, shell: Array, eligible: Array, distances: Array) -> Array:
    """Of the eligible parts, those that stand out from the shell. `distances` are from the hinge, in its radii."""
    tips = reduce_by(np.maximum, mesh.parts, distances)
    eligible = eligible & (tips > LASH_TIP[0]) & (tips < LASH_TIP[1])
    rows, faces = np.flatnonzero(eligible[mesh.parts]), mesh.faces_of(shell)
    reach = TOUCHING * mesh.extents_by_part[shell].max() / 2
    gaps = kernels.closest_points(mesh.points, faces, mesh.points[rows], reach)[1]
    return np.bincount(mesh.parts[rows], np.isfinite(gaps), mesh.part_count) > 0
