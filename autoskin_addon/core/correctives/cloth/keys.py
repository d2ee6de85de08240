"""Spends a garment's budget of keys on the rotations that strain it most."""

from dataclasses import replace

import numpy as np

from ...geometry.arrays import Array, norm, sum_by
from ..job import Ramp
from ..keys import KeyPlan, full_ramp, plan_regions, spend
from ..poses import Motion
from .outfit import Outfit

REGION = 0.45  # how far along the cloth a key reaches from where its joint bends it
WIDE = 0.3  # a rotation that goes further than this (a quaternion's component) may get a second key for its far end
FAR_START = 0.4  # of the whole rotation
FAR_WORTH = 0.6  # of a first key
NEGLIGIBLE = 0.025  # of the worthiest key


def plan_keys(outfit: Outfit, motion: Motion, budget: int) -> KeyPlan:
    bending, turns = _bending_by_joint(outfit), motion.poses.turns
    offers: list[tuple[float, Ramp]] = []
    for joint in np.flatnonzero(bending.sum(0) > 1e-3).tolist():
        levers = outfit.cloth.points - outfit.rig.heads[joint]
        for direction in motion.directions[joint]:
            strain = bending[:, joint] @ norm(np.cross(levers, motion.axes[joint] @ direction))
            for near in filter(None, (full_ramp(joint, sign * direction, turns) for sign in (1, -1))):
                far = [(FAR_WORTH, replace(near, start=round(FAR_START * near.end, 3)))] * (near.end > WIDE)
                for share, ramp in [(1, near), *far]:
                    typical_turn = (ramp.end - ramp.start) * np.sqrt((ramp.value(turns) ** 2).mean())
                    offers.append((float(share * strain * typical_turn), ramp))
    ramps = spend(offers, motion.partners, budget, NEGLIGIBLE)
    levers = norm(outfit.cloth.points[:, None] - outfit.rig.heads)
    return plan_regions(outfit.cloth, ramps, bending * levers, REGION)


def _bending_by_joint(outfit: Outfit) -> Array:
    """(nodes, joints): how fast each joint's hold changes at a node, along the cloth or down to the skin beneath."""
    cloth, rig = outfit.cloth, outfit.rig
    first, second = cloth.edges.T
    carried = rig.carried(outfit.cloth_weights.dense(len(rig)))
    changes = np.abs(carried[first] - carried[second]) / (cloth.edge_lengths[:, None] + 2e-3)
    # A limb that moves under cloth which does not follow it pushes through.
    slips = np.abs(rig.carried(outfit.body_weights.mixed(*outfit.beneath).dense(len(rig))) - carried)
    bending = sum_by(first, changes, len(carried)) + slips / (np.abs(outfit.gaps[:, None]) + 0.05)
    return bending / len(carried)
