"""Bones that an exporter has left at the origin.

A glTF or FBX file may hold no bind pose for the joints that carried no skin. They then lie in a heap on the root, far
from their parents, whose tails point there. Left so, a fingertip's bone takes the feet.
"""

from dataclasses import replace

import numpy as np

from ..character import Skeleton
from ..geometry.arrays import Array, dot, mask_of, mean_by, norm, unit
from .rig import AIMED, LEAF_LENGTH, nearest_kept

# Lengths are shares of the skeleton's size.
HEAP = 1e-5
FAR, FAR_ALONE = 0.05, 0.2  # from its parent: a bone in a heap, and a leaf that is there by itself
LEAST_BONES = 8  # for a lone one to stand out


def gather_lost_bones(skeleton: Skeleton) -> Skeleton:
    """Lays each on its parent, and marks it as lost."""
    heads, tails, parents = skeleton.heads, skeleton.tails.copy(), skeleton.parents
    if not (lost := _find_lost(heads, parents)).any():
        return skeleton
    above = nearest_kept(parents, ~lost)
    reach = np.where(above[:, None] >= 0, heads - heads[above], 0)
    misled = lost & (dot(unit(tails - heads)[above], unit(reach)) > AIMED)
    misled = np.unique(above[misled & (norm(tails - heads)[above] > norm(reach) / 2) & (above[above] >= 0)])
    children = np.flatnonzero(~lost & (above >= 0))
    onward = mean_by(above[children], reach[children], np.ones(len(children)), len(heads))
    tails[misled] = (heads + np.where(onward.any(1, keepdims=True), onward, LEAF_LENGTH * reach))[misled]
    places = np.where(lost, above, np.arange(len(heads)))
    curves = {bone: line for bone, line in skeleton.curves.items() if not lost[bone] and bone not in misled}
    return replace(
        skeleton, heads=heads[places], tails=tails[places], curves=curves, lost=tuple(np.flatnonzero(lost).tolist())
    )


def _find_lost(heads: Array, parents: Array) -> Array:
    roots = nearest_kept(parents, parents < 0)
    root = np.bincount(roots[roots >= 0], minlength=1).argmax()
    distances = norm(heads - heads[root]) * (roots == root)
    at_root = (distances <= HEAP * distances.max()) & (roots == root)
    if not (placed := (roots == root) & ~at_root).any():
        return placed
    above, size = nearest_kept(parents, ~at_root), norm(np.ptp(heads[placed], axis=0))
    steps = distances[above] * at_root
    heap = steps > FAR * size
    # Limbs that start from the root can lead back to it too, but they come from one place.
    if heap.any() and np.ptp(heads[above[heap]], axis=0).max() > FAR * size:
        return heap
    return (steps > FAR_ALONE * size) & ~mask_of(parents, len(heads)) & (placed.sum() >= LEAST_BONES)
