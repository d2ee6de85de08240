"""How far each joint rotates, and which way, told from the skeleton's proportions. Names play no part."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..geometry.arrays import Array, dot, norm, unit
from ..skeleton.rig import Rig
from ..skeleton.symmetry import Mirror

UP = np.array([0.0, 0, 1])
# Degrees of swing and of twist, for a joint that is known only by its shape.
LIMB, TRUNK, TWIST_BONE = (105, 60), (28, 20), (0, 45)
SLENDER = 2.8  # a limb's length over its radius, at the least
SHORTEST_LIMB = 0.12  # in a space where the character is 2 across
# A biped's joints: the least and the most degrees of flexion, of sideways swing (outwards is positive) and of twist.
# Elbows get more sideways swing than they have in life, since animators give it to them.
HIP, KNEE, ANKLE = ((-35, 110), (-15, 50), (-40, 40)), ((0, 135), (-6, 6), (-10, 10)), ((-40, 30), (-15, 15), (-15, 15))
SHOULDER, ELBOW = ((-40, 90), (-80, 60), (-90, 90)), ((-15, 125), (-40, 40), (-100, 100))
WRIST = ((-45, 45), (-45, 45), (-60, 60))
PLAIN_BEND = np.radians(20)  # a limb that is modelled with this much bend shows which way it folds


@dataclass(frozen=True)
class Ranges:
    axes: Array  # (bones, 3, 3): the columns are the axes of flexion, sideways swing and twist, in the rest pose
    angles: Array  # (bones, 3, 2): the least and the most about each, in radians
    known: Array  # whether it is a biped's joint; the others swing alike in every direction


def joint_ranges(rig: Rig, mirror: Mirror | None, radii: Array, constrained: Array) -> Ranges:
    along = unit(rig.tails - rig.heads)
    across = unit(np.cross(along, np.eye(3)[np.abs(along).argmin(1)]))
    degrees = _by_shape(rig, mirror, radii, constrained)[:, [0, 0, 1], None] * np.array([-1.0, 1])
    ranges = Ranges(
        np.stack([across, np.cross(along, across), along], -1), np.radians(degrees), np.zeros(len(rig), bool)
    )
    if mirror:
        _set_biped(ranges, rig, mirror, radii)
    return ranges


def _by_shape(rig: Rig, mirror: Mirror | None, radii: Array, constrained: Array) -> Array:
    axes, lengths, parents = unit(rig.tails - rig.heads), norm(rig.tails - rig.heads), rig.parents
    # A bone that continues its parent dead straight, under constraints or beside it, only spreads its twist.
    in_line = (parents >= 0) & (dot(axes, axes[parents]) > 0.9999)
    along_parent = norm(rig.heads - rig.heads[parents]) < 0.9 * lengths[parents]
    twisting = in_line & (constrained | along_parent)
    lengths = lengths + np.bincount(parents[twisting & ~along_parent], lengths[twisting & ~along_parent], len(rig))
    central = mirror.matched & (mirror.partners == np.arange(len(rig))) if mirror else np.zeros(len(rig), bool)
    limb = (lengths > SLENDER * radii) & (lengths > SHORTEST_LIMB) & (radii > 0) & ~central
    ranges = np.where(twisting[:, None], TWIST_BONE, np.where(limb[:, None], LIMB, TRUNK))
    # A root carries everything with it, and so changes nothing.
    return ranges * ((parents >= 0) | (rig.is_ancestor.sum(0) < len(rig) / 2))[:, None]


def _set_biped(ranges: Ranges, rig: Rig, mirror: Mirror, radii: Array) -> None:
    """Does nothing unless the skeleton stands on two legs."""
    floor, height = rig.tails[:, 2].min(), np.ptp(np.vstack([rig.heads, rig.tails])[:, 2])
    limbs = _limb_chains(rig, mirror, radii, 0.2 * height)
    legs = [chain for chain in limbs if rig.tails[chain[-1], 2] < floor + 0.12 * height]
    if len(legs) != 2 or abs(mirror.normal @ UP) > 0.1:
        return
    ankles = [_ankle(rig, chain) for chain in legs]
    forwards = np.cross(mirror.normal, UP)
    toes = sum(
        (rig.tails[chain[-1]] - _joints_of(rig, chain)[end]) @ forwards for chain, end in zip(legs, ankles, strict=True)
    )
    # Without feet to tell, it faces -Y, as Blender's characters do.
    forwards *= np.copysign(1, toes if abs(toes) > 0.02 * height else -forwards[1])
    for chain, ankle in zip(legs, ankles, strict=True):
        _set_limb(ranges, rig, mirror, chain, ankle, forwards, is_leg=True)
    for chain in [chain for chain in limbs if chain not in legs][:2]:
        _set_limb(ranges, rig, mirror, chain, _wrist(rig, chain), forwards, is_leg=False)


def _limb_chains(rig: Rig, mirror: Mirror, radii: Array, shortest: float) -> list[list[int]]:
    """The bones from the root of each paired limb to its furthest tip, the longest limb first."""
    sided, depths, found = mirror.partners != np.arange(len(rig)), rig.is_ancestor.sum(1), []
    for root in np.flatnonzero(sided & ((rig.is_ancestor & sided).sum(1) == 1)):
        reaches = norm(rig.tails - rig.heads[root]) * rig.is_ancestor[:, root]
        chain = np.flatnonzero(rig.is_ancestor[reaches.argmax()] & rig.is_ancestor[:, root])
        if reaches.max() > shortest and (radii[chain] > 0).sum() >= 2:
            found.append((reaches.max(), chain[np.argsort(depths[chain])].tolist()))
    return [chain for _, chain in sorted(found, reverse=True)]


def _joints_of(rig: Rig, chain: list[int]) -> Array:
    return np.vstack([rig.heads[chain], rig.tails[chain[-1]]])


def _ankle(rig: Rig, chain: list[int]) -> int:
    """The place in the chain of the first joint near the floor."""
    heights = _joints_of(rig, chain)[:, 2]
    return int((heights - heights.min() < 0.2 * np.ptp(heights)).argmax())


def _wrist(rig: Rig, chain: list[int]) -> int:
    """The place in the chain of the bone that the fingers hang from, or else of the last."""
    has_children = rig.is_ancestor.sum(0) > 1
    forks = [place for place, bone in enumerate(chain) if place > 1 and has_children[rig.parents == bone].sum() > 1]
    if forks:
        return forks[0]
    joints = _joints_of(rig, chain)
    # A hand is about a quarter of the arm, however many bones it has.
    return 2 + int(np.abs(norm(joints[2:] - joints[0]) / norm(joints[-1] - joints[0]) - 0.78).argmin())


def _set_limb(
    ranges: Ranges, rig: Rig, mirror: Mirror, chain: list[int], end: int, forwards: Array, is_leg: bool
) -> None:
    joints = _joints_of(rig, chain)
    to_end = norm(joints - joints[end]) + 1e-9

    def unevenness(pair: tuple[int, int]) -> float:
        """A limb's two long bones are about equally long."""
        return float(abs(np.log((norm(joints[pair[1]] - joints[pair[0]]) + 1e-9) / to_end[pair[1]])))

    pairs = [pair for pair in combinations(range(end), 2) if to_end[pair[0]] > 0.6 * to_end[0]]
    if not pairs or unevenness(pair := min(pairs, key=unevenness)) > 0.6:
        return
    root, middle = pair
    upper, lower = unit(joints[middle] - joints[root]), unit(joints[end] - joints[middle])
    outwards = mirror.normal * np.sign(joints[middle] @ mirror.normal - mirror.offset)
    flexion, bend = unit(np.cross(upper, forwards)), float(np.arccos(np.clip(upper @ lower, -1, 1)))
    hinge = unit(np.cross(upper, lower)) if bend > PLAIN_BEND else -flexion if is_leg else flexion

    def assign(place: int, flexion: Array, along: Array, degrees: tuple[tuple[int, int], ...]) -> None:
        flexion = unit(flexion - along * (flexion @ along))
        sideways = np.cross(along, flexion)
        sideways *= np.copysign(1, np.cross(sideways, along) @ (outwards + UP))
        ranges.axes[chain[place]] = np.column_stack([flexion, sideways, along])
        ranges.angles[chain[place]], ranges.known[chain[place]] = np.radians(degrees), True

    for place in range(root + 1, end):  # the segments between the joints
        assign(place, flexion, upper if place < middle else lower, ((0, 0), (0, 0), (-TWIST_BONE[1], TWIST_BONE[1])))
    assign(root, flexion, upper, HIP if is_leg else SHOULDER)
    assign(middle, hinge, lower, KNEE if is_leg else ELBOW)
    if end < len(chain):
        assign(end, flexion, lower, ANKLE if is_leg else WRIST)
    # The ranges count from a straight limb, and a shoulder's from an arm held out level.
    ranges.angles[chain[middle], 0] = (
        min(ranges.angles[chain[middle], 0, 0], -bend),
        ranges.angles[chain[middle], 0, 1] - bend / 2,
    )
    if not is_leg:
        ranges.angles[chain[root], 1] += np.clip(np.arcsin(-upper @ UP), 0, np.radians(70))
