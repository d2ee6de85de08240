"""Bones that an exporter has left at the origin.

A glTF or FBX file may hold no bind pose for the joints that carried no skin. They then lie in a heap, far from their
parents, whose tails point there. Left so, a fingertip's bone takes the feet. The root may be one of them, at many times
the character's size from it, and then everything that is measured against the skeleton looks tiny.
"""

from dataclasses import replace

import numpy as np

from ..character import Skeleton
from ..geometry.arrays import Array, dot, mask_of, mean_by, norm, unit
from .hierarchy import nearest_kept
from .rig import AIMED, LEAF_LENGTH
from .roles import named

# Lengths are shares of the skeleton's size.
HEAP, ROUGH_HEAP = 1e-5, 1e-4
FAR, FAR_ALONE = 0.05, 0.2  # from its parent: a bone in a heap, and a leaf that is there by itself
FAR_ROOT, FAR_STALK = 2, 10  # from the others: a root by name, and one that may be a flower's stalk
LEAST_BONES = 8  # for a lone one to stand out
LEAST_HEAP, HEAPED_LEAVES = 3, 1 / 3  # of the chains' ends, in a heap that is not on the root


def gather_lost_bones(skeleton: Skeleton) -> Skeleton:
    """Lays each on its parent, or a root on the first of the others, and marks it as lost."""
    heads, tails, parents = skeleton.heads, skeleton.tails.copy(), skeleton.parents
    if not (lost := _find_lost(skeleton)).any():
        return skeleton
    above = nearest_kept(parents, ~lost)
    reach = np.where(above[:, None] >= 0, heads - heads[above], 0)
    misled = lost & (dot(unit(tails - heads)[above], unit(reach)) > AIMED)
    misled = np.unique(above[misled & (norm(tails - heads)[above] > norm(reach) / 2) & (above[above] >= 0)])
    children = np.flatnonzero(~lost & (above >= 0))
    onward = mean_by(above[children], reach[children], np.ones(len(children)), len(heads))
    tails[misled] = (heads + np.where(onward.any(1, keepdims=True), onward, LEAF_LENGTH * reach))[misled]
    places = np.where(lost, np.where(above >= 0, above, lost.argmin()), np.arange(len(heads)))
    curves = {bone: line for bone, line in skeleton.curves.items() if not lost[bone] and bone not in misled}
    return replace(
        skeleton, heads=heads[places], tails=tails[places], curves=curves, lost=tuple(np.flatnonzero(lost).tolist())
    )


def _find_lost(skeleton: Skeleton) -> Array:
    heads, parents = skeleton.heads, skeleton.parents
    roots = nearest_kept(parents, parents < 0)
    root = np.bincount(roots[roots >= 0], minlength=1).argmax()
    distances = norm(heads - heads[root]) * (roots == root)
    at_root = (distances <= HEAP * distances.max()) & (roots == root)
    if not (placed := (roots == root) & ~at_root).any():
        return placed
    size, leaves = float(norm(np.ptp(heads[placed], axis=0))), ~mask_of(parents, len(heads))
    many = placed.sum() >= LEAST_BONES
    if not (lost := _heaped(skeleton, at_root, size)).any():
        lost = (_steps_into(skeleton, at_root)[0] > FAR_ALONE * size) & leaves & many
    if many and distances[placed].min() > size * (FAR_ROOT if named(skeleton.bone_names, "root")[root] else FAR_STALK):
        lost |= at_root | (np.arange(len(heads)) == root)
    return lost | _heap_elsewhere(skeleton, placed, leaves, size)


def _heap_elsewhere(skeleton: Skeleton, placed: Array, leaves: Array, size: float) -> Array:
    """Where the root has a bind pose. A limb meets its controls too, but few chains end there."""
    ends, least = skeleton.heads[placed & leaves], max(LEAST_HEAP, HEAPED_LEAVES * leaves.sum())
    cells = np.round(ends / (ROUGH_HEAP * size + 1e-30)) @ np.array([1, 1e5, 1e10])
    _, firsts, counts = np.unique(cells, return_index=True, return_counts=True)
    if counts.max(initial=0) < least / 2:  # rounding may part a heap
        return np.zeros_like(placed)
    heap = _heaped(skeleton, placed & (norm(skeleton.heads - ends[firsts[counts.argmax()]]) <= ROUGH_HEAP * size), size)
    return heap & (len(np.unique(skeleton.parents[heap & leaves])) >= least)


def _steps_into(skeleton: Skeleton, together: Array) -> tuple[Array, Array]:
    """For bones at one place, the distance from the nearest ancestor that is not there, and its head."""
    above = nearest_kept(skeleton.parents, ~together)
    return norm(skeleton.heads - skeleton.heads[above]) * (together & (above >= 0)), skeleton.heads[above]


def _heaped(skeleton: Skeleton, together: Array, size: float) -> Array:
    """Limbs that start from the root can lead back to it too, but they come from one place."""
    steps, origins = _steps_into(skeleton, together)
    heap = steps > FAR * size
    return heap & (heap.any() and np.ptp(origins[heap], axis=0).max() > FAR * size)
