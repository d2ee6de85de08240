"""Limbs that a rig has twice: one chain to pose, and a copy that follows it and carries the skin."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, mask_of, norm
from .rig import SAME_PLACE, Rig
from .roles import words_of

MARKS = {"d", "def", "deform", "bind", "bnd", "skin", "skn", "sk", "stretch"}
LEAST_LINK = 0.02  # in a space where the character is 2 across


def doubled_bones(rig: Rig) -> Array:
    """A mask of the bones with a copy at their joint, whose name adds a mark: "Shin" beside "Stretch_Shin".

    A word marks copies only if some of them form a chain of their own.
    """
    together = kernels.point_distances(rig.heads, rig.heads) < SAME_PLACE
    pairs: dict[str, set[tuple[int, int]]] = {}
    for bone, copy in np.argwhere(together).tolist():
        own, theirs = set(words_of(rig.names[bone])), set(words_of(rig.names[copy]))
        if own and own < theirs and len(extra := theirs - own) == 1 and (word := extra.pop()) in MARKS:
            pairs.setdefault(word, set()).add((bone, copy))
    leads_on = (rig.parents >= 0) & (norm(rig.heads - rig.heads[rig.parents]) > LEAST_LINK)
    doubled = [
        bone
        for alike in pairs.values()
        if any(leads_on[bone] and (rig.parents[bone], rig.parents[copy]) in alike for bone, copy in alike)
        for bone, _ in alike
    ]
    return mask_of(doubled, len(rig))
