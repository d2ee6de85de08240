"""Cleans up the network's answer on the proxy's nodes."""

import numpy as np

from ..geometry.arrays import Array, dot, normalise_rows, smoothstep, unit
from ..prior.heat import Heat
from ..skeleton.rig import Rig, nearest_kept
from ..skeleton.roles import FACE_ROLES, named
from .influences import Influences

SHARPNESS = 1.3  # the network spreads its doubt thinly over many bones, where an artist would commit
# The smoothing only takes out node-to-node noise. It reaches this share of the way to the nearest bone, and never
# less than a least length, since a lip's bones lie in its skin.
SMOOTHING, LEAST_SMOOTHING = 0.11, 0.004
THROAT_SMOOTHING = 0.016  # an opening jaw presses into the neck, and a narrow blend there folds
SOLE = (0.3, 1.0)  # of the foot's depth below the ankle
FAINT_LID = 0.1  # the share for the lids that becomes none
FULL_LID = (0.45, 0.8)  # their greatest share, kept within these, becomes all
FULL_JAW, CHIN = (0.3, 0.9), 0.7  # the same for the jaw, and the part of its greatest share that counts as the chin


def postprocess(heat: Heat, answer: Influences) -> Influences:
    table = normalise_rows(Influences(answer.bones, answer.weights**SHARPNESS).dense(len(heat.rig)))
    lengths = np.hypot(SMOOTHING * heat.distances.nearest, LEAST_SMOOTHING) + THROAT_SMOOTHING * _throat(heat, table)
    table = normalise_rows(np.maximum(heat.surface.smooth(table, 1 / lengths**2, 0.02), 0))
    return Influences.from_dense(
        _close_lids(_open_jaw(heat.rig, _plant_soles(heat, table)), named(heat.rig.names, "lid"))
    )


def _throat(heat: Heat, table: Array) -> Array | float:
    """From 0 to 1, around where the jaw's skin meets the neck's."""
    rig, jaws = heat.rig, named(heat.rig.names, "jaw")
    skulls = nearest_kept(rig.parents, ~named(rig.names, *FACE_ROLES))[jaws]
    if not len(skulls := skulls[skulls >= 0]):
        return 0
    below_skull = rig.is_ancestor[skulls].any(0) & ~np.isin(np.arange(len(rig)), skulls)
    meeting = np.minimum(table[:, jaws].sum(1), table[:, below_skull].sum(1))
    return smoothstep(0.01, 0.1, heat.surface.smooth(meeting[:, None], 1 / THROAT_SMOOTHING**2)[:, 0])


def _plant_soles(heat: Heat, table: Array) -> Array:
    """A sole is the foot's alone, or a heel sinks and rises with the shin."""
    rig, feet = heat.rig, named(heat.rig.names, "foot")
    for foot in np.flatnonzero(feet & (rig.parents >= 0) & ~feet[rig.parents]):
        own = rig.is_ancestor[:, foot]
        shares = table[:, own].sum(1)
        depths = dot(heat.surface.points - rig.heads[foot], unit(rig.heads[foot] - rig.heads[rig.parents[foot]]))
        if (deepest := depths[shares > 0.5].max(initial=0)) > 0:
            amounts = smoothstep(*SOLE, depths / deepest) * smoothstep(0.2, 0.6, shares)
            table = normalise_rows(table * (1 - np.outer(amounts, ~own)))
    return table


def _open_jaw(rig: Rig, table: Array) -> Array:
    """The chin must go all the way with the jaw, however little the jaw's tail says of where that is."""
    jaws = rig.is_ancestor[:, named(rig.names, "jaw")].sum(1) > 0
    if jaws.all() or not jaws.any() or (most := table[:, jaws].sum(1).max()) > FULL_JAW[1]:
        return table
    shares = table[:, jaws].sum(1, keepdims=True)
    amount = 1 - smoothstep(0.8 * FULL_JAW[1], FULL_JAW[1], most)
    return _with_shares(table, jaws, shares + amount * (smoothstep(0, CHIN * max(most, FULL_JAW[0]), shares) - shares))


def _close_lids(table: Array, lids: Array) -> Array:
    """A blink must take the lid's rim all the way, and leave the skin around it."""
    if lids.all() or not lids.any():
        return table
    shares = table[:, lids].sum(1, keepdims=True)
    return _with_shares(table, lids, smoothstep(FAINT_LID, np.clip(shares.max(), *FULL_LID), shares))


def _with_shares(table: Array, bones: Array, shares: Array) -> Array:
    return normalise_rows(shares * normalise_rows(table * bones) + (1 - shares) * normalise_rows(table * ~bones))
