"""A jaw's skin ends at the slit of the mouth, wherever its bone points."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, dot, norm, smoothstep, unit
from ..geometry.figures import Figure
from ..geometry.meshes import cells_within
from ..geometry.profiles import profile_of
from ..geometry.surface import Surface
from ..skeleton.faces import paired_eyes, skulls_of
from ..skeleton.hierarchy import nearest_kept
from ..skeleton.roles import INNER_ROLES, eye_joints, lower_jaws, named
from .influences import Influences

LEADING = 0.7  # of the skin of a head's jaw bones
CORNERS = 2  # bones of the mouth; with more, the lips have their own
ON_HEAD = 0.2
TURNED = 0.15  # the sine of the chin's angle to the skeleton's mirror
WRONG_SIDE = (0.0, 0.04)  # of the slit's plane, in ways from the hinge to the lips
CHIN, FLOOR = (0.6, 1.0), (0.0, 0.12)  # the same: over the skin from the lower lip, and under the slit
# Of how clearly a point lies to one side: the share for that side's bone, and how far it is held to that.
OPENING, SURE = (-0.4, 0.5), (0.1, 0.35)
BIAS = 0.15  # towards the lower lip, of where the jaw has half: artists leave the corners more to the skull
CHEEK = 0.5  # of the way from the mouth's corner to the hinge, over which the estimate takes over again
HOLD = 0.03  # of the way from the hinge to the lips: the width over which a correction fades where it is held


@dataclass(frozen=True)
class _Mouth:
    """For the points of a head whose jaw's hinge is the origin."""

    sides: Array  # from -1 on the upper lip and the nose to 1 on the lower lip and the chin
    forwards: Array  # from 0 behind the cheeks to 1 in front of the mouth's corners
    heights: Array  # over the slit's plane, in reaches
    reach: float  # from the hinge to the lips


def part_lips(figure: Figure, weights: Influences) -> Influences:
    """On each head that has a jaw and a slit."""
    rig = figure.rig
    if not (jaws := lower_jaws(rig.names) & figure.body_bones).any():
        return weights
    skulls = skulls_of(rig.parents, rig.names)
    lips = np.bincount(skulls + 1, named(rig.names, "lip") & figure.body_bones)[skulls + 1]
    jaws &= (nearest_kept(rig.parents, jaws) < 0) & (skulls >= 0) & (lips <= CORNERS)
    loads = jaw_loads(figure, weights, jaws)
    for jaw in np.flatnonzero(loads > LEADING * np.bincount(skulls + 1, loads)[skulls + 1]).tolist():
        weights = _part(figure, weights, jaw, int(skulls[jaw]))
    return weights


def jaw_loads(figure: Figure, weights: Influences, jaws: Array) -> Array:
    """Over 0 for the bones of the mask. Where there are several, it is the share of the skin on each one's branch."""
    return jaws * (figure.rig.carried(figure.skin_shares(weights)[None])[0] + 1e-9 if jaws.sum() > 1 else 1.0)


def _part(figure: Figure, weights: Influences, jaw: int, skull: int) -> Influences:
    """Bones of the lips and the cheeks keep what they have."""
    mesh, rig = figure.mesh, figure.rig
    on_head = figure.on_body & (weights.only(rig.is_ancestor[:, skull]).totals > ON_HEAD)
    rows, lower = np.flatnonzero(on_head), rig.is_ancestor[:, jaw]
    upper = rig.is_ancestor[:, skull] & ~lower & ~lower_jaws(rig.names) & ~named(rig.names, "lip", "face", *INNER_ROLES)
    head, own = Surface.of(mesh.points[rows] - rig.heads[jaw], cells_within(mesh.triangles, on_head)), weights[rows]
    below, above = own.only(lower).totals, own.only(upper).totals
    if not (len(head.triangles) and below.any() and (mouth := _find_mouth(figure, head, below, above, jaw, skull))):
        return weights
    changes = np.clip(_corrections(head, mouth, below, above), -below, above)
    gains, losses = np.maximum(changes, 0), np.maximum(-changes, 0)
    given = upper[own.bones] * (gains / (above + 1e-9))[:, None] + lower[own.bones] * (losses / (below + 1e-9))[:, None]
    taken = Influences(np.tile([jaw, figure.stand_ins[skull]], (len(rows), 1)), np.column_stack([gains, losses]))
    return weights.replaced(rows, own.scaled(1 - given) + taken)


def _corrections(head: Surface, mouth: _Mouth, below: Array, above: Array) -> Array:
    """What the lips lack of the jaw, spread over the corners and the cheeks. Where they lack nothing, it is nothing."""
    both, sides = below + above, mouth.sides
    wanted = smoothstep(*OPENING, np.abs(sides))
    shares = below / (both + 1e-9)
    lacks = np.where(sides > 0, np.maximum(wanted - shares, 0), np.minimum(1 - wanted - shares, 0))
    sure = mouth.forwards * smoothstep(*SURE, np.abs(sides)) * both
    holds = sure + (1 - mouth.forwards) ** 4 + 1e-4
    changes = head.smooth((lacks * sure / holds)[:, None], holds / (HOLD * mouth.reach) ** 2, 1e-3, 200)[:, 0]
    return both * changes * (1 - (changes < 0) * smoothstep(*FLOOR, -mouth.heights))


def _find_mouth(figure: Figure, head: Surface, below: Array, above: Array, jaw: int, skull: int) -> _Mouth | None:
    mesh, hinge = figure.mesh, figure.rig.heads[jaw]
    chin = np.average(head.points, 0, below * head.areas + 1e-20)
    side = _side_of(figure, skull, chin, head.centre)
    around = unit(np.cross(side, chin))
    profile = profile_of(head, mesh.points - hinge, figure.skin_faces, np.cross(around, side), around)
    if not profile or not (slit := profile.slit(below[profile.samples], above[profile.samples])):
        return None
    lower, upper = slit
    order, middle = np.sign(upper - lower) * np.arange(len(profile.samples)), profile.places[[lower, upper]].mean(0)
    to_lower, to_upper = (profile.paths[:, chosen].min(1) for chosen in (order <= order[lower], order >= order[upper]))
    reached = np.isfinite(to_lower + to_upper)
    to_lower, to_upper = np.where(reached, to_lower, 1), np.where(reached, to_upper, 1)
    sides = (to_upper - to_lower) / (to_upper + to_lower + 1e-9)
    sides = (sides - BIAS) / (1 - BIAS * np.sign(sides - BIAS))
    # A tongue may hang from the back of the mouth, as near to one lip as to the other.
    heights = np.sign(upper - lower) * dot(head.points, np.cross(side, unit(middle))) / norm(middle)
    sides *= 1 - smoothstep(*WRONG_SIDE, heights * np.sign(sides))
    sides *= 1 - (sides > 0) * smoothstep(*CHIN, profile.paths[:, lower] / norm(middle))  # past it there may be a scarf
    depths = dot(head.points, unit(middle))
    corner = depths[np.maximum(profile.paths[:, lower], profile.paths[:, upper]).argmin()]
    forwards = reached * smoothstep(corner - max(CHEEK * corner, 0.05 * norm(middle)), corner, depths)
    return _Mouth(sides, forwards, heights, float(norm(middle)))


def _side_of(figure: Figure, skull: int, chin: Array, centre: Array) -> Array:
    """Across the head: from eye to eye, as the skeleton is mirrored, or square to the ways to its chin and centre."""
    rig, mirror = figure.rig, figure.mirror
    eyes, _ = paired_eyes(rig.heads[eye_joints(rig.names) & rig.is_ancestor[:, skull]])
    if len(eyes) == 2:
        return unit(eyes[0] - eyes[1])
    return mirror.normal if mirror and abs(dot(mirror.normal, unit(chin))) < TURNED else unit(np.cross(chin, centre))
