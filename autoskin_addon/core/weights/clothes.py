"""Carries a change of the body's weights over to its clothes."""

from dataclasses import replace

import numpy as np

from ..character import Character
from ..geometry import kernels
from ..geometry.arrays import Array
from ..geometry.layering import is_worn_over
from ..job import Edit, Job, Lock, Progress, no_progress
from .influences import Influences
from .parts import loose_parts
from .region import on_one_bone

BODY_BONE = 0.1  # a bone with more weight than this on some vertex of the body is the body's


def find_clothes_of(
    bodies: list[Character] | None, meshes: list[Character], progress: Progress = no_progress
) -> list[bool]:
    """Whether each of the meshes is worn over one of the bodies or, with None, over another of the meshes."""
    lower = [mesh for mesh in bodies or meshes if len(mesh.triangles)]
    return [
        bool(len(mesh.triangles)) and any(body is not mesh and is_worn_over(mesh, body) for body in lower)
        for mesh in meshes
    ]


def over_selection(
    vertices: Array, skin: Array, skin_triangles: Array, selected: Array, progress: Progress = no_progress
) -> Array:
    """A mask of the vertices whose closest skin is selected."""
    hits, _ = kernels.closest_points(skin, skin_triangles, vertices)
    return selected[hits.nearest_corners()]


def find_props(character: Character, weights: Influences, progress: Progress = no_progress) -> Array:
    """A mask of the loose parts that follow one bone."""
    return on_one_bone(loose_parts(character.vertices, character.triangles), weights)


def own_bones(job: Job) -> Array:
    """A mask of the deform bones that the body has no use for, such as a skirt's."""
    used = np.zeros_like(job.character.skeleton.deform)
    for mesh in job.painted:
        used[mesh.weights.bones[mesh.weights.weights > BODY_BONE]] = True
    return job.character.skeleton.deform & ~used


def with_locked(edit: Edit, bones: Array) -> Edit:
    """Also locks the bones of a mask, on every vertex."""
    unlocked = np.ones(len(edit.current), bool)
    for lock in edit.locks:
        unlocked[lock.vertices] = False
    locks = [*edit.locks, Lock(np.flatnonzero(unlocked), np.zeros_like(bones))]
    return replace(edit, locks=[Lock(lock.vertices, lock.bones | bones) for lock in locks if len(lock.vertices)])
