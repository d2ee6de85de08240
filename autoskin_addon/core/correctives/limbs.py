"""Finds a biped's arms and legs: by their bones' names where those tell, and otherwise by their proportions."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..geometry.arrays import Array, norm, unit
from ..skeleton.rig import Rig
from ..skeleton.roles import named
from ..skeleton.symmetry import Mirror

# Of the skeleton's height.
SHORTEST, ON_THE_FLOOR = 0.2, 0.12
WRIST_PLACE = 0.78  # of the way from an arm's root to its fingertips
MOST_UNEVEN = 0.6  # the logarithm of the ratio of a limb's two long bones
KINK_COST = 6  # in the same unit, for each share by which a long bone's path exceeds a straight line


@dataclass(frozen=True)
class Limb:
    chain: list[int]  # the bones from its root to its furthest tip
    joints: Array  # their heads, and the tip
    places: tuple[int, int, int]  # in the chain: hip, knee and ankle, or shoulder, elbow and wrist


def find_biped(rig: Rig, mirror: Mirror | None, radii: Array) -> tuple[list[Limb], list[Limb]]:
    """Its two legs and its arms, or nothing unless the skeleton stands on two legs."""
    floor, height = rig.tails[:, 2].min(), np.ptp(np.vstack([rig.heads, rig.tails])[:, 2])

    def stands(chain: list[int]) -> bool:
        return bool(_joints_of(rig, chain)[:, 2].min() < floor + ON_THE_FLOOR * height < rig.heads[chain[0], 2])

    chains = _paired_chains(rig, mirror, radii, SHORTEST * height) if mirror else []
    standing, others = [chain for chain in chains if stands(chain)], [chain for chain in chains if not stands(chain)]
    legs = _by_names(rig, "thigh", ("shin", "leg"), "foot")
    legs = legs or [limb for chain in standing if (limb := _by_shape(rig, chain, _ankle(rig, chain)))]
    arms = _by_names(rig, "upperarm", ("forearm",), "hand")
    arms = arms or [limb for chain in others[:2] if (limb := _by_shape(rig, chain, _wrist(rig, chain)))]
    upright = [
        stands(leg.chain) and unit(leg.joints[leg.places[0]] - leg.joints[leg.places[2]])[2] > 0.5 for leg in legs
    ]
    if upright != [True, True] or len(standing) > 2:
        return [], []
    return legs, arms


def _by_names(rig: Rig, first: str, middles: tuple[str, ...], end: str) -> list[Limb]:
    plain = ~named(rig.names, "twist", "helper")
    is_root, is_middle, is_end = (named(rig.names, *roles) & plain for roles in ((first,), middles, (end,)))
    limbs = []
    for root in np.flatnonzero(is_root & ((rig.is_ancestor & is_root).sum(1) == 1)):
        chain = _chain_from(rig, root)
        middle = int((is_middle & ~is_root)[chain].argmax())
        last = int(np.append(is_end[chain], True).argmax())
        if 0 < middle < last:
            limbs.append(Limb(chain, _joints_of(rig, chain), (0, middle, last)))
    return limbs


def _by_shape(rig: Rig, chain: list[int], end: int) -> Limb | None:
    joints = _joints_of(rig, chain)
    to_end, paths = norm(joints - joints[end]) + 1e-9, np.append(0, np.cumsum(norm(np.diff(joints, axis=0))))

    def oddness(pair: tuple[int, int]) -> float:
        """A limb's two long bones are straight, and about equally long."""
        upper, lower = norm(joints[pair[1]] - joints[pair[0]]) + 1e-9, to_end[pair[1]]
        return float(abs(np.log(upper / lower)) + KINK_COST * ((paths[end] - paths[pair[0]]) / (upper + lower) - 1))

    pairs = [pair for pair in combinations(range(end), 2) if to_end[pair[0]] > 0.6 * to_end[0]]
    best = min(pairs, key=oddness, default=None)
    return Limb(chain, joints, (*best, end)) if best and oddness(best) < MOST_UNEVEN else None


def _paired_chains(rig: Rig, mirror: Mirror, radii: Array, shortest: float) -> list[list[int]]:
    """Those that have skin, the longest first."""
    sided = mirror.partners != np.arange(len(rig))
    chains = [_chain_from(rig, root) for root in np.flatnonzero(sided & ((rig.is_ancestor & sided).sum(1) == 1))]
    found = [(float(norm(rig.tails[chain[-1]] - rig.heads[chain[0]])), chain) for chain in chains]
    return [chain for reach, chain in sorted(found, reverse=True) if reach > shortest and (radii[chain] > 0).sum() > 1]


def _chain_from(rig: Rig, root: int | np.integer) -> list[int]:
    below = rig.is_ancestor[:, root]
    chain = np.flatnonzero(rig.is_ancestor[np.where(below, norm(rig.tails - rig.heads[root]), -1).argmax()] & below)
    return chain[np.argsort(rig.is_ancestor[chain].sum(1))].tolist()


def _joints_of(rig: Rig, chain: list[int]) -> Array:
    return np.vstack([rig.heads[chain], rig.tails[chain[-1]]])


def _ankle(rig: Rig, chain: list[int]) -> int:
    """The place in the chain of the first joint near the floor."""
    heights = _joints_of(rig, chain)[:, 2]
    return int((heights - heights.min() < 0.2 * np.ptp(heights)).argmax())


def _wrist(rig: Rig, chain: list[int]) -> int:
    """The place in the chain of the bone that the fingers hang from, or else of the likeliest joint."""
    has_children = rig.is_ancestor.sum(0) > 1
    forks = [place for place, bone in enumerate(chain) if place > 1 and has_children[rig.parents == bone].sum() > 1]
    reaches = norm(_joints_of(rig, chain)[2:] - rig.heads[chain[0]])
    return forks[0] if forks else 2 + int(np.abs(reaches / reaches[-1] - WRIST_PLACE).argmin())
