"""How far each joint rotates, and which way, told from the skeleton's limbs and proportions."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, dot, norm, unit
from ..skeleton.rig import Rig
from ..skeleton.symmetry import Mirror
from .limbs import Limb, find_biped

UP = np.array([0.0, 0, 1])
# Degrees of swing and of twist, for a joint that is known only by its shape.
LIMB, TRUNK, TWIST_BONE = (105, 60), (28, 20), (0, 45)
SLENDER = 2.8  # a limb's length over its radius, at the least
SHORTEST_LIMB, SHORTEST_FOOT = 0.12, 0.02  # in a space where the character is 2 across
# A biped's joints: the least and the most degrees of flexion, of sideways swing (outwards is positive) and of twist.
# Elbows get more sideways swing than they have in life, since animators give it to them.
HIP, KNEE, ANKLE = ((-55, 115), (-20, 55), (-40, 40)), ((0, 135), (-6, 6), (-10, 10)), ((-40, 30), (-15, 15), (-15, 15))
SHOULDER, ELBOW = ((-50, 90), (-80, 60), (-90, 90)), ((-15, 125), (-40, 40), (-100, 100))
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
    legs, arms = find_biped(rig, mirror, radii)
    if legs:
        # Collar bones, and the lone bones of a pelvis or a breast, are long but are no limbs.
        above = rig.is_ancestor[[limb.chain[limb.places[0]] for limb in legs + arms]].any(0)
        stiff, most = above | (rig.is_ancestor.sum(0) == 1), np.radians(TRUNK)[[0, 0, 1], None]
        ranges.angles[stiff] = np.where(
            ranges.angles[stiff, :1, 1:] > 0, ranges.angles[stiff].clip(-most, most), ranges.angles[stiff]
        )
        _set_biped(ranges, legs, arms)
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


def _set_biped(ranges: Ranges, legs: list[Limb], arms: list[Limb]) -> None:
    first, second = (leg.joints[leg.places[0]] for leg in legs)
    forwards = unit(np.cross(first - second, UP))
    toes, across = (
        np.mean([leg.joints[-1] - leg.joints[leg.places[2]] for leg in legs], 0) @ forwards,
        unit(first - second),
    )
    # Without feet to tell, it faces -Y, as Blender's characters do.
    forwards *= np.copysign(1, toes if abs(toes) > SHORTEST_FOOT else -forwards[1])
    for is_leg, limbs in ((True, legs), (False, arms)):
        for limb in limbs if forwards.any() else ():
            outwards = across * np.sign((limb.joints[limb.places[1]] - (first + second) / 2) @ across)
            _set_limb(ranges, limb, forwards, outwards, is_leg)


def _set_limb(ranges: Ranges, limb: Limb, forwards: Array, outwards: Array, is_leg: bool) -> None:
    chain, joints, (root, middle, end) = limb.chain, limb.joints, limb.places
    upper, lower = unit(joints[middle] - joints[root]), unit(joints[end] - joints[middle])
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
