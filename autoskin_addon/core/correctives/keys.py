"""Chooses the keys that the budget allows, and the region that each may move."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, norm, smoothstep
from .cloth.outfit import Outfit
from .job import Ramp

ONE_SIDED = 0.3  # a joint that turns further than this (a quaternion component) gets a key for each direction
REGION = 0.45  # how far along the cloth a key reaches from where its joint bends it
FURTHER_WORTH = 0.6  # of a second key for the far end of a turn
NEGLIGIBLE = 0.01  # of the worthiest key


@dataclass(frozen=True)
class KeyPlan:
    ramps: list[Ramp]
    regions: Array  # (keys, nodes), from 0 to 1

    def values(self, turns: Array) -> Array:
        """(poses, keys)"""
        return np.column_stack([ramp.value(turns) for ramp in self.ramps]).astype(np.float32)


def plan_keys(outfit: Outfit, turns: Array, budget: int) -> KeyPlan:
    strains = _strain_by_joint(outfit)
    offers: list[tuple[float, Ramp]] = []
    for joint, axis in product(np.flatnonzero(strains.sum(0) > 1e-4).tolist(), range(3)):
        for share, ramp in _ramps_for(joint, axis, turns[:, joint, axis]):
            typical_turn = abs(ramp.end - ramp.start) * np.sqrt((ramp.value(turns) ** 2).mean())
            offers.append((float(share * strains[:, joint].sum() * typical_turn), ramp))
    offers.sort(key=lambda offer: -offer[0])
    ramps = [ramp for worth, ramp in offers[:budget] if worth > NEGLIGIBLE * offers[0][0]]
    ramps.sort(key=lambda ramp: (ramp.bone, ramp.axis, ramp.end, abs(ramp.start)))
    regions = {joint: _region(outfit, strains[:, joint]) for joint in {ramp.bone for ramp in ramps}}
    return KeyPlan(ramps, np.array([regions[ramp.bone] for ramp in ramps], np.float32))


def _ramps_for(joint: int, axis: int, turns: Array) -> list[tuple[float, Ramp]]:
    """Each with its worth, relative to a first key for that turn."""
    low, high = (round(float(end), 3) for end in np.quantile(turns, (0.002, 0.998)))
    if (reach := max(-low, high)) < ONE_SIDED:
        return [(1, Ramp(joint, axis, 0, reach, -1))] if reach > 0.01 else []
    ends = [end for end in (min(low, 0), max(high, 0)) if abs(end) > 0.05]
    further = [(FURTHER_WORTH, Ramp(joint, axis, round(0.4 * end, 3), end)) for end in ends]
    return [(1, Ramp(joint, axis, 0, end)) for end in ends] + further


def _strain_by_joint(outfit: Outfit) -> Array:
    """(nodes, joints): each node's share of the strain that a small turn causes, in the cloth or the skin beneath."""
    cloth, rig = outfit.cloth, outfit.rig
    first, second = cloth.edges.T
    carried = rig.carried(outfit.cloth_weights.dense(len(rig)))
    levers = norm(cloth.points[:, None] - rig.heads)
    strains = np.zeros_like(carried)
    np.add.at(strains, first, np.abs(carried[first] - carried[second]) / (cloth.edge_lengths[:, None] + 2e-3))
    # A limb that moves under cloth which does not follow it pushes through.
    slips = np.abs(rig.carried(outfit.body_weights.mixed(*outfit.beneath).dense(len(rig))) - carried)
    return (strains + slips / (np.abs(outfit.gaps[:, None]) + 0.05)) * levers / len(cloth.points)


def _region(outfit: Outfit, strains: Array) -> Array:
    cloth = outfit.cloth
    distances = cloth.distances_from(strains > 0.1 * np.quantile(strains[strains > 0], 0.95), cloth.edge_lengths)
    # Buttons and pockets are separate pieces, and go with the cloth that they lie on.
    reached = np.isfinite(distances)
    if not reached.all():
        faces = cloth.triangles[reached[cloth.triangles[:, 0]]]
        hits, gaps = kernels.closest_points(cloth.points, faces, cloth.points[~reached], 0.03)
        distances[~reached] = distances[hits.corners[:, 0]] + gaps
    return 1 - smoothstep(REGION / 2, REGION, distances)
