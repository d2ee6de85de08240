"""Spends a body's budget of keys on the rotations that lose the most volume.

Between two bones, linear skinning shrinks the plane across the rotation's axis. For a quaternion with vector part q
the loss is nearly the quadratic form |q|^2 I - q q^T, so the keys' values are squares of q along a few directions.
"""

from dataclasses import replace
from itertools import combinations

import numpy as np

from ...geometry.arrays import Array, dot, norm, normalise_rows, smoothstep, unit
from ...geometry.surface import Surface
from ...skeleton.rig import Rig
from ...weights.influences import Influences
from ..job import Ramp
from ..keys import KeyPlan, full_ramp, plan_regions, spend, values_of
from ..poses import Motion

REGION = 0.22  # how far along the skin a key reaches from where its joint blends it
INVOLVED = 0.03  # the share of the weight there that makes a bone part of the joint
FAR_START = 0.5  # of the whole rotation, for a key that only serves its far end
NEGLIGIBLE = 2e-4  # of the loss that the worthiest key takes back
AREA_POWER = 0.6  # a joint's worth grows more slowly than its area, since a pinched wrist is noticed too
MOST_FOR_A_JOINT = 8
DAMPING = 0.03  # of a ramp's own size
CREASING, WRINGING = 0.25, 0.5  # how much a swing's crease and a twist's shear count, beside the loss of volume


def plan_keys(rig: Rig, skin: Surface, weights: Influences, motion: Motion, budget: int) -> KeyPlan:
    table = weights.dense(len(rig))
    carried = rig.carried(table)
    blending = (carried * (1 - carried)).clip(0) * (carried > 0.01) * (carried < 0.99)
    offers = []
    for joint in np.flatnonzero(blending.max(0) > 0.02).tolist():
        offers += _offers(joint, motion, _losses(skin, rig, joint, blending[:, joint], motion))
    ramps = spend(offers, motion.partners, budget, NEGLIGIBLE)
    plan = plan_regions(skin, ramps, blending, REGION)
    # A key keeps to the bones that its joint blends, so that a shoulder's leaves the face alone.
    for ramp, region in zip(plan.ramps, plan.regions, strict=True):
        involved = normalise_rows((blending[:, ramp.bone] * skin.areas) @ table) > INVOLVED
        region *= smoothstep(0.02, 0.5, table[:, involved].sum(1))
    return plan


def _losses(skin: Surface, rig: Rig, joint: int, blending: Array, motion: Motion) -> Array:
    """(poses, 13): numbers that vary with the pose as the joint's correction does, and are as large."""
    turns, radial = (
        motion.poses.turns[:, joint].astype(float),
        unit(skin.points - rig.heads[joint]) @ motion.axes[joint],
    )
    sizes, directions = np.linalg.eigh((radial.T * (skin.areas * blending**2)) @ radial)
    sizes = sizes.clip(0) / sizes.sum() ** (1 - AREA_POWER)
    squares = dot(turns, turns)[:, None, None]
    cosines = np.sqrt(np.maximum(1 - squares, 0.1))
    shrinking = (squares * np.eye(3) - turns[:, :, None] * turns[:, None]) / (cosines * (1 + cosines))
    losses = shrinking @ (directions * np.sqrt(sizes))
    # Opposite swings crease opposite sides, and opposite twists shear opposite ways, so each needs its own key.
    along = unit(rig.tails[joint] - rig.heads[joint]) @ motion.axes[joint]
    swings, twists = np.cross(turns, along), (turns @ along)[:, None]
    one_sided = np.hstack([CREASING * swings * norm(swings)[:, None], WRINGING * twists * np.abs(twists)])
    return np.hstack([losses.reshape(-1, 9), one_sided * np.sqrt(sizes.sum())])


def _offers(joint: int, motion: Motion, losses: Array) -> list[tuple[float, Ramp]]:
    """Ramps in the order that orthogonal least squares picks them, each with the loss that it explains."""
    axes, turns, ramps = motion.directions[joint], motion.poses.turns, []
    diagonals = [unit(first + sign * second) for first, second in combinations(axes, 2) for sign in (1, -1)]
    for direction in [*axes, *diagonals]:
        for sign, two_sided in ((1, True), (1, False), (-1, False)):
            if ramp := full_ramp(joint, sign * direction, turns, two_sided):
                ramps += [replace(ramp, power=2), replace(ramp, start=round(FAR_START * ramp.end, 3))]
    if not ramps:
        return []
    values, offers, worth = values_of(ramps, turns).astype(float), [], np.inf
    sizes = (values**2).sum(0)
    for _ in range(min(MOST_FOR_A_JOINT, len(ramps))):
        # A ramp that nearly repeats those chosen would need large offsets that cancel theirs.
        gains = ((values.T @ losses) ** 2).sum(1) / ((values**2).sum(0) + DAMPING * sizes + 1e-12)
        best = int(gains.argmax())
        worth = min(worth, float(gains[best]))
        offers.append((worth, ramps[best]))
        chosen = unit(values[:, best])
        values -= np.outer(chosen, chosen @ values)
    return offers
