"""Rigify calls every bone from the hips to the skull "spine", which would hide the head from all that looks for it."""

from collections.abc import Sequence

import numpy as np

from ..geometry.arrays import Array, mask_of
from .roles import named

LONG = 5  # bones, for a spine that may run on into the head


def heads_of_spines(names: Sequence[str], parents: Array, is_ancestor: Array) -> Array:
    """A mask of the bones that end a long spine, two or more past its shoulders, where no head hangs from those."""
    spine, heads = named(names, "spine"), np.zeros(len(names), bool)
    girdles = mask_of(parents[named(names, "shoulder", "clavicle", "upperarm")], len(names)) & spine
    others = named(names, "head", "neck") & ~named(names, "end", "control")
    for top in np.flatnonzero(spine & ~mask_of(parents[spine], len(names))).tolist():
        chain = is_ancestor[top] & spine
        own = chain & girdles & (is_ancestor[:, chain].sum(1) > 2)  # a spine that starts at them runs to the tail
        if chain.sum() >= LONG and own.any() and not is_ancestor[others][:, own].any():
            heads[top] = (chain & ~is_ancestor[own].any(0)).sum() >= 2
    return heads
