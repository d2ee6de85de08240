"""Walks up a table of parents, in which a root's is -1."""

import numpy as np

from ..geometry.arrays import Array


def nearest_kept(parents: Array, kept: Array) -> Array:
    """Each bone's nearest ancestor in the mask, or -1."""
    ancestors = parents.copy()
    while (skipping := (ancestors >= 0) & ~kept[ancestors]).any():
        ancestors[skipping] = parents[ancestors[skipping]]
    return ancestors


def folded_into_parents(parents: Array, folded: Array) -> Array:
    """Each bone itself or, for those of the mask, the nearest ancestor outside it if there is one."""
    ancestors = nearest_kept(parents, ~folded)
    return np.where(folded & (ancestors >= 0), ancestors, np.arange(len(parents)))


def ancestry_of(parents: Array) -> Array:
    """[a, b]: b is a, or an ancestor of a."""
    is_ancestor = np.zeros((len(parents), len(parents)), bool)
    bones = ancestors = np.arange(len(parents))
    while len(bones):
        is_ancestor[bones, ancestors] = True
        ancestors = parents[ancestors]
        bones, ancestors = bones[ancestors >= 0], ancestors[ancestors >= 0]
    return is_ancestor
