"""Cleans up the network's answer on the proxy's nodes."""

import numpy as np

from ..geometry.arrays import Array, mask_of, normalise_rows, smoothstep
from ..prior.heat import Heat
from ..skeleton.hierarchy import nearest_kept
from ..skeleton.roles import FACE_ROLES, lower_jaws, named
from .influences import Influences
from .touch_ups import touch_up

SHARPNESS = 1.3  # the network spreads its doubt thinly over many bones, where an artist would commit
# The smoothing only takes out node-to-node noise. It reaches this share of the way to the nearest bone, and never
# less than a least length, since a lip's bones lie in its skin.
SMOOTHING, LEAST_SMOOTHING = 0.11, (0.002, 0.004)  # on fingers and the like, and on a face
THROAT_SMOOTHING = 0.016  # an opening jaw presses into the neck, and a narrow blend there folds


def postprocess(heat: Heat, answer: Influences) -> Influences:
    table = normalise_rows(Influences(answer.bones, answer.weights**SHARPNESS).dense(len(heat.rig)))
    least = np.interp(table[:, named(heat.rig.names, *FACE_ROLES)].sum(1), (0, 0.3), LEAST_SMOOTHING)
    lengths = np.hypot(SMOOTHING * heat.distances.nearest, least) + THROAT_SMOOTHING * _throat(heat, table)
    table = normalise_rows(np.maximum(heat.surface.smooth(table, 1 / lengths**2, 0.02), 0))
    return Influences.from_dense(touch_up(heat, table))


def _throat(heat: Heat, table: Array) -> Array | float:
    """From 0 to 1, around where the jaw's skin meets the neck's."""
    rig, jaws = heat.rig, lower_jaws(heat.rig.names)
    skulls = nearest_kept(rig.parents, ~named(rig.names, *FACE_ROLES))[jaws]
    if not len(skulls := skulls[skulls >= 0]):
        return 0
    below_skull = rig.is_ancestor[skulls].any(0) & ~mask_of(skulls, len(rig))
    meeting = np.minimum(table[:, jaws].sum(1), table[:, below_skull].sum(1))
    return smoothstep(0.01, 0.1, heat.surface.smooth(meeting[:, None], 1 / THROAT_SMOOTHING**2)[:, 0])
