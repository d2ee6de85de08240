"""Finds the slit of a head's mouth, and on which side of it each point of the skin lies."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, dot, norm, smoothstep, unit
from ..geometry.figures import Figure
from ..geometry.meshes import cells_within
from ..geometry.profiles import Profile, profile_of
from ..geometry.surface import Surface
from ..skeleton.faces import paired_eyes
from ..skeleton.roles import INNER_ROLES, eye_joints, lower_jaws, named
from .influences import Influences

ON_HEAD = 0.2
TURNED = 0.15  # the sine of the chin's angle to the skeleton's mirror
BIAS = 0.15  # towards the lower lip, of where the jaw has half: artists leave the corners more to the skull
# In reaches: past the slit's plane, and over the skin from the lower lip.
WRONG_SIDE, CHIN = (0.0, 0.04), (0.6, 1.0)
ON_A_LIP = (0.15, 0.35)  # so clearly to one side that the plane has no say, as where the lips overlap
CHEEK = 0.5  # of the way from the mouth's corner to the hinge


@dataclass(frozen=True)
class Head:
    rows: Array  # its points
    surface: Surface  # with the jaw's hinge at the origin
    lower: Array  # a mask of the jaw's branch
    upper: Array  # and of the rest of the skull's, without the bones of the lips and the cheeks
    below: Array  # the weights of those two
    above: Array


@dataclass(frozen=True)
class Slit:
    """The arrays are for the head's points."""

    head: Head
    sides: Array  # from -1 on the upper lip and the nose to 1 on the lower lip and the chin
    forwards: Array  # from 0 behind the cheeks to 1 in front of the mouth's corners
    heights: Array  # over its plane, in reaches
    reach: float  # from the hinge to the lips


def find_slit(figure: Figure, weights: Influences, jaw: int, skull: int) -> Slit | None:
    head = _head_of(figure, weights, jaw, skull)
    if not (len(head.surface.triangles) and head.below.any()):
        return None
    chin = np.average(head.surface.points, 0, head.below * head.surface.areas + 1e-20)
    side = _side_of(figure, skull, chin, head.surface.centre)
    around, points = unit(np.cross(side, chin)), figure.mesh.points - figure.rig.heads[jaw]
    profile = profile_of(head.surface, points, figure.skin_faces, np.cross(around, side), around)
    if not profile or not (lips := profile.slit(head.below[profile.samples], head.above[profile.samples])):
        return None
    return _measure(head, profile, *lips, side)


def _head_of(figure: Figure, weights: Influences, jaw: int, skull: int) -> Head:
    mesh, rig = figure.mesh, figure.rig
    on_head = figure.on_body & (weights.only(rig.is_ancestor[:, skull]).totals > ON_HEAD)
    rows, lower = np.flatnonzero(on_head), rig.is_ancestor[:, jaw]
    upper = rig.is_ancestor[:, skull] & ~lower & ~lower_jaws(rig.names) & ~named(rig.names, "lip", "face", *INNER_ROLES)
    surface = Surface.of(mesh.points[rows] - rig.heads[jaw], cells_within(mesh.triangles, on_head))
    return Head(rows, surface, lower, upper, weights[rows].only(lower).totals, weights[rows].only(upper).totals)


def _side_of(figure: Figure, skull: int, chin: Array, centre: Array) -> Array:
    """Across the head: from eye to eye, as the skeleton is mirrored, or square to the ways to its chin and centre."""
    rig, mirror = figure.rig, figure.mirror
    eyes, _ = paired_eyes(rig.heads[eye_joints(rig.names) & rig.is_ancestor[:, skull]])
    if len(eyes) == 2:
        return unit(eyes[0] - eyes[1])
    return mirror.normal if mirror and abs(dot(mirror.normal, unit(chin))) < TURNED else unit(np.cross(chin, centre))


def _measure(head: Head, profile: Profile, lower: int, upper: int, side: Array) -> Slit:
    """From the profile's samples on the two lips."""
    points, middle, turn = head.surface.points, profile.places[[lower, upper]].mean(0), np.sign(upper - lower)
    order, reach = turn * np.arange(len(profile.samples)), float(norm(middle))
    to_lower, to_upper = (profile.paths[:, chosen].min(1) for chosen in (order <= order[lower], order >= order[upper]))
    reached = np.isfinite(to_lower + to_upper)
    to_lower, to_upper = np.where(reached, to_lower, 1), np.where(reached, to_upper, 1)
    sides = (to_upper - to_lower) / (to_upper + to_lower + 1e-9) - BIAS
    sides /= 1 - BIAS * np.sign(sides)
    # A tongue may hang from the back of the mouth, as near to one lip as to the other. Past the chin may be a scarf.
    depths, heights = dot(points, unit(middle)), turn * dot(points, np.cross(side, unit(middle))) / reach
    sides *= 1 - smoothstep(*WRONG_SIDE, heights * np.sign(sides)) * (1 - smoothstep(*ON_A_LIP, np.abs(sides)))
    sides *= 1 - (sides > 0) * smoothstep(*CHIN, profile.paths[:, lower] / reach)
    corner = depths[np.maximum(profile.paths[:, lower], profile.paths[:, upper]).argmin()]
    forwards = reached * smoothstep(corner - max(CHEEK * corner, 0.05 * reach), corner, depths)
    return Slit(head, sides, forwards, heights, reach)
