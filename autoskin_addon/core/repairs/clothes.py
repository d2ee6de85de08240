"""Carries a change of the body's weights over to its clothes."""

from dataclasses import replace

import numpy as np

from ..character import join_meshes, together
from ..geometry import kernels
from ..geometry.arrays import Array, mask_of, mean_by
from ..geometry.figures import find_figures, weld_character
from ..geometry.kernels import Embedding
from ..geometry.meshes import any_in
from ..geometry.welding import weld
from ..job import Edit, Job, Lock, Progress, Result, no_progress
from ..pipeline import skin
from ..skeleton.hierarchy import ancestry_of, nearest_kept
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


def update_clothes(job: Job, edited: Array, own: Array, progress: Progress = no_progress) -> Result:
    """Skins the clothes again, and keeps the result only around the places where they had lagged behind the body.

    `edited` masks the vertices of the painted meshes whose weights may have changed since the clothes got theirs,
    and `own` the clothes' own bones.
    """
    assert job.edit
    result, clothes = skin(job, progress), job.character
    vertices, hits, gaps, beneath = _skin_beneath(job)
    old, new = (weights.only(~own).normalised() for weights in (job.edit.current, result.weights))
    lagging = result.changed & np.isfinite(gaps) & (difference(old, beneath) - difference(new, beneath) > LAG)
    lagging &= any_in(hits.corners, edited)
    mesh = weld(vertices, clothes.triangles)
    distances = mesh.full_surface.distances_from(mesh.points_of(lagging), mesh.full_surface.edge_lengths)
    # Cloth that hangs free takes its weights from far along the garment, unless it stands in for deleted skin.
    free = np.isinf(gaps)
    if free.any() and lagging.any():
        free[free] = ~_past_the_skin(job, free)
    reaches = np.where(free, np.inf, SPREAD)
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
    shared, skeleton = weights.only(_used_by_body(job)), job.character.skeleton
    lying = np.isfinite(gaps) & (shared.totals > 0)
    unlike = mean_by(parts, difference(shared.normalised(), beneath), lying, parts.max() + 1) > UNLIKE
    rig = prepare_rig(skeleton, *bounding_frame(job.character.vertices))
    heads = mask_of(rig.bones[branches_named(rig, "head", "eye")], len(skeleton.deform))
    on_head, clear = (
        np.bincount(parts, values) > np.bincount(parts) / 2
        for values in (weights.normalised().only(heads).totals, gaps > CLOSE)
    )
    return on_one_bone(parts, weights) | (on_head & (unlike | clear))[parts]


def _framed(job: Job) -> tuple[Array, Array, Array]:
    """The body's points and triangles, and the clothes' vertices, in a space where the body is 2 across."""
    points, triangles = join_meshes([(mesh.vertices, mesh.triangles) for mesh in job.painted])
    centre, scale = bounding_frame(points)
    points, vertices = (((each - centre) * scale).astype(np.float32) for each in (points, job.character.vertices))
    return points, triangles, vertices


def _skin_beneath(job: Job) -> tuple[Array, Embedding, Array, Influences]:
    """The clothes' vertices in the body's frame, and the place, distance and weights of the closest skin."""
    points, triangles, vertices = _framed(job)
    hits, gaps = kernels.closest_points(points, triangles, vertices, LAYER_GAP)
    return vertices, hits, gaps, Influences.stack([mesh.weights for mesh in job.painted]).normalised().mixed(*hits)


def _past_the_skin(job: Job, chosen: Array) -> Array:
    """For the clothes' vertices in a mask, whether their closest skin is an open end."""
    points, triangles, vertices = _framed(job)
    body = weld(points, triangles).full_surface
    hits, _ = kernels.closest_points(body.points, body.triangles, vertices[chosen])
    return hits.interpolate(body.on_border) > 0.99


def own_bones(job: Job, weights: Influences, first: Array, edited: Array, progress: Progress = no_progress) -> Array:
    """A mask of the deform bones that the body has no use for, such as a skirt's.

    `first` masks the clothes' vertices whose `weights` are the first that Auto Skin gave them, and `edited` the skin
    that is known to have changed. If a bone in the flesh has only such cloth, over such skin, the skin has lost it.
    """
    skeleton, used = job.character.skeleton, _used_by_body(job)
    # Under trousers the skin may be deleted, but the shin still leads from the hips to a foot.
    links = (nearest_kept(skeleton.parents, used) >= 0) & ancestry_of(skeleton.parents)[used].any(0)
    own = skeleton.deform & ~used & ~links
    doubtful = own & weights.in_use(len(own), BODY_BONE) & ~weights[~first].in_use(len(own), BODY_BONE)
    if doubtful.any():
        _, hits, gaps, _ = _skin_beneath(job)
        doubtful &= ~weights[np.isfinite(gaps) & ~any_in(hits.corners, edited)].in_use(len(own), BODY_BONE)
        doubtful &= weights[np.isfinite(gaps)].in_use(len(own), BODY_BONE)
    if doubtful.any():
        figures = find_figures(*weld_character(together(job.character, job.painted)))
        own &= ~(doubtful & mask_of(np.concatenate([each.rig.bones[each.body_bones] for each in figures]), len(own)))
    return own


def _used_by_body(job: Job) -> Array:
    return np.any([mesh.weights.in_use(len(job.character.skeleton.deform), BODY_BONE) for mesh in job.painted], 0)


def with_locked(edit: Edit, bones: Array) -> Edit:
    """Also locks the bones of a mask, on every vertex."""
    unlocked = np.ones(len(edit.current), bool)
    for lock in edit.locks:
        unlocked[lock.vertices] = False
    locks = [*edit.locks, Lock(np.flatnonzero(unlocked), np.zeros_like(bones))]
    return replace(edit, locks=[Lock(lock.vertices, lock.bones | bones) for lock in locks if len(lock.vertices)])
