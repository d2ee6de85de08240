"""Finds faults in weights, whoever made them."""

from dataclasses import dataclass, replace

import numpy as np

from ..character import Character
from ..geometry.arrays import Array
from ..geometry.surface import Surface
from ..geometry.welding import WeldedMesh, weld
from ..job import Progress, no_progress
from ..network.role_guesses import named_as_in_a_click
from ..repairs.cropping import bounding_frame
from ..skeleton.rig import prepare_rig
from ..weights.comparison import difference
from ..weights.influences import Influences
from .pose_faults import distinct_poses, find_showing_skin, find_stretch
from .rest_faults import find_bent_parts, find_idle_bones
from .strays import find_strays
from .survey import Finding, Survey

OPEN_SEAM = 0.005  # the weight by which two vertices at one place differ


@dataclass(frozen=True)
class CheckJob:
    character: Character
    weights: Influences
    max_influences: int
    poses: Array  # (poses, bones, 3, 4) skinning matrices
    meshes: Array  # each vertex's mesh
    own_count: int  # the first so many meshes are to be checked; the others are their surroundings
    hard: Array  # a mask of the vertices that are known to be on solid parts
    skinned_only: Array  # a mask of the vertices that nothing but the weights moves or hides


def find_faults(job: CheckJob, progress: Progress = no_progress) -> list[Finding]:
    """The findings' bones are numbered as in the skeleton, and their lengths are in the character's own units."""
    progress(0.2, "Checking weights")
    character = job.character
    centre, scale = bounding_frame(character.vertices)
    mesh = weld(((character.vertices - centre) * scale).astype(np.float32), character.triangles)
    rig = named_as_in_a_click(mesh, prepare_rig(character.skeleton, centre, scale))
    weights = rig.own_weights(job.weights)
    survey = Survey.of(mesh, rig, weights.normalised())
    masks = {
        "UNWEIGHTED": weights.totals < 1e-4,
        "TOO_MANY": (weights.weights > 0).sum(1) > job.max_influences,
        "SEAMS": _open_seams(mesh, character.triangles, survey.weights, job.meshes < job.own_count),
    }
    findings = [Finding(kind, np.flatnonzero(mask)) for kind, mask in masks.items() if mask.any()]
    findings += find_strays(survey, job.meshes) + find_idle_bones(survey) + find_bent_parts(survey, job.hard)
    if len(job.poses):
        progress(0.7, "Checking poses")
        matrices = job.poses[:, rig.bones].astype(np.float32)
        matrices[..., 3] = (matrices[..., 3] + matrices[..., :3] @ centre - centre) * scale
        chosen = distinct_poses(matrices, survey)
        for found in find_stretch(survey, matrices[chosen], job.skinned_only):
            findings.append(replace(found, pose=int(chosen[found.pose])))
        for found in find_showing_skin(survey, matrices[chosen], job.skinned_only):
            findings.append(replace(found, pose=int(chosen[found.pose]), figure=found.figure / scale))
    return [replace(found, bones=tuple(rig.bones[list(found.bones)].tolist())) for found in findings]


def _open_seams(mesh: WeldedMesh, triangles: Array, weights: Influences, own: Array) -> Array:
    """Another mesh counts where it is joined to an open edge of these. Elsewhere it is a layer that lies on them."""
    points = mesh.vertex_points
    within, with_others = (_differing(mesh, weights, counted) for counted in (own, weights.totals > 0))
    if (with_others & ~within)[points[own]].any():
        rim = Surface.of(mesh.points, mesh.triangles[own[triangles[:, 0]]]).on_border
        within |= with_others & rim & ~mesh.full_surface.on_border
    return within[points] & own


def _differing(mesh: WeldedMesh, weights: Influences, counted: Array) -> Array:
    """A mask of the points where the vertices of a mask disagree."""
    points = mesh.vertex_points
    shared = np.flatnonzero(counted & (np.bincount(points, counted)[points] > 1))
    _, firsts, places = np.unique(points[shared], return_index=True, return_inverse=True)
    return mesh.points_of(shared[difference(weights[shared], weights[shared[firsts[places]]]) > OPEN_SEAM])
