"""Carries a change of the body's weights over to its clothes."""

from dataclasses import replace

import numpy as np

from ..character import join_meshes
from ..geometry import kernels
from ..geometry.arrays import Array, mask_of, mean_by
from ..geometry.kernels import Embedding
from ..geometry.meshes import any_in
from ..geometry.welding import weld
from ..job import Edit, Job, Lock, Progress, Result, no_progress
from ..pipeline import skin
from ..skeleton.purposes import branches_named
from ..skeleton.rig import prepare_rig
from ..weights.comparison import difference, on_one_bone
from ..weights.influences import Influences
from ..weights.transfer import CLOSE
from .cropping import bounding_frame
from .loose_parts import loose_parts
from .region import LAYER_GAP

BODY_BONE = 0.1  # a bone with more weight than this on some vertex of the body is the body's
LAG = 0.03  # the weight by which a vertex must come closer to the skin beneath it
UNLIKE = 0.3  # the mean weight by which a part on the head differs from the skin, if it was not made to follow it
SPREAD = 0.1  # how far around it the clothes change, in a space where the body is 2 across


def update_clothes(job: Job, edited: Array, progress: Progress = no_progress) -> Result:
    """Skins the clothes again, and keeps the result only around the places where they had lagged behind the body.

    `edited` masks the vertices of the painted meshes whose weights may have changed since the clothes got theirs.
    """
    assert job.edit
    result, clothes = skin(job, progress), job.character
    vertices, hits, gaps, beneath = _skin_beneath(job)
    old, new = (weights.only(~own_bones(job)).normalised() for weights in (job.edit.current, result.weights))
    lagging = result.changed & np.isfinite(gaps) & (difference(old, beneath) - difference(new, beneath) > LAG)
    lagging &= any_in(hits.corners, edited)
    mesh = weld(vertices, clothes.triangles)
    distances = mesh.full_surface.distances_from(mesh.points_of(lagging), mesh.full_surface.edge_lengths)
    # Cloth that hangs free takes its weights from far along the garment.
    reaches = np.where(np.isfinite(gaps), SPREAD, np.inf)
    return replace(result, changed=result.changed & (distances[mesh.vertex_points] < reaches))


def over_selection(
    vertices: Array, skin: Array, skin_triangles: Array, selected: Array, progress: Progress = no_progress
) -> Array:
    """A mask of the vertices whose closest skin is selected."""
    hits, _ = kernels.closest_points(skin, skin_triangles, vertices)
    return selected[hits.nearest_corners()]


def find_independent(job: Job, weights: Influences, progress: Progress = no_progress) -> Array:
    """A mask of the loose parts that were never meant to follow the skin: props, eyes and hair."""
    parts, (_, _, gaps, beneath) = loose_parts(job.character.vertices, job.character.triangles), _skin_beneath(job)
    shared, skeleton = weights.only(~own_bones(job)), job.character.skeleton
    lying = np.isfinite(gaps) & (shared.totals > 0)
    unlike = mean_by(parts, difference(shared.normalised(), beneath), lying, parts.max() + 1) > UNLIKE
    rig = prepare_rig(skeleton, *bounding_frame(job.character.vertices))
    heads = mask_of(rig.bones[branches_named(rig, "head", "eye")], len(skeleton.deform))
    on_head, clear = (
        np.bincount(parts, values) > np.bincount(parts) / 2
        for values in (weights.normalised().only(heads).totals, gaps > CLOSE)
    )
    return on_one_bone(parts, weights) | (on_head & (unlike | clear))[parts]


def _skin_beneath(job: Job) -> tuple[Array, Embedding, Array, Influences]:
    """The clothes' vertices in the body's frame, and the place, distance and weights of the closest skin."""
    points, triangles = join_meshes([(mesh.vertices, mesh.triangles) for mesh in job.painted])
    centre, scale = bounding_frame(points)
    vertices = ((job.character.vertices - centre) * scale).astype(np.float32)
    hits, gaps = kernels.closest_points((points - centre) * scale, triangles, vertices, LAYER_GAP)
    return vertices, hits, gaps, Influences.stack([mesh.weights for mesh in job.painted]).normalised().mixed(*hits)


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
