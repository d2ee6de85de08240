"""A jaw's skin ends at the slit of the mouth, wherever its bone points."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, dot, norm, smoothstep, unit
from ..geometry.figures import Figure
from ..geometry.meshes import cells_within
from ..geometry.profiles import Profile, profile_of
from ..geometry.surface import Surface
from ..skeleton.faces import skulls_of
from ..skeleton.hierarchy import nearest_kept
from ..skeleton.roles import INNER_ROLES, eye_joints, lower_jaws, named
from .influences import Influences

LEADING = 0.7  # of the skin of a head's jaw bones
CORNERS = 2  # bones of the mouth; with more, the lips have their own
ON_HEAD = 0.2
LEAST_SLIT = 0.2  # its detour, over the way from the hinge to the lips
FOREMOST = 0.6  # of the way to the jaw's furthest skin; a slit that is further back is a fold
ARC = 0.7  # radians to either side of the slit, over which the jaw's share tells the chin from the nose
UPRIGHT = 0.5  # how much it counts beside that share that the neck is on the chin's side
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
    reach: float  # of the lips


def part_lips(figure: Figure, weights: Influences) -> Influences:
    """On each head that has a jaw and a slit."""
    rig = figure.rig
    if not (jaws := lower_jaws(rig.names) & figure.body_bones).any():
        return weights
    skulls = skulls_of(rig.parents, rig.names)
    jaws &= (nearest_kept(rig.parents, jaws) < 0) & (skulls >= 0)
    loads = rig.carried(figure.skin_shares(weights)[None])[0] * jaws
    for jaw in np.flatnonzero(loads > LEADING * np.bincount(skulls + 1, loads)[skulls + 1]).tolist():
        if (named(rig.names, "lip") & figure.body_bones & (skulls == skulls[jaw])).sum() <= CORNERS:
            weights = _part(figure, weights, jaw, int(skulls[jaw]))
    return weights


def _part(figure: Figure, weights: Influences, jaw: int, skull: int) -> Influences:
    """Bones of the lips and the cheeks keep what they have."""
    mesh, rig = figure.mesh, figure.rig
    on_head = figure.on_body & (weights.only(rig.is_ancestor[:, skull]).totals > ON_HEAD)
    rows, lower = np.flatnonzero(on_head), rig.is_ancestor[:, jaw]
    upper = rig.is_ancestor[:, skull] & ~lower & ~lower_jaws(rig.names) & ~named(rig.names, "lip", "face", *INNER_ROLES)
    head, own = Surface.of(mesh.points[rows] - rig.heads[jaw], cells_within(mesh.triangles, on_head)), weights[rows]
    below, above = own.only(lower).totals, own.only(upper).totals
    if not (len(head.triangles) and below.any() and (mouth := _find_mouth(figure, head, below, jaw, skull))):
        return weights
    changes = np.clip(_corrections(head, mouth, below, above), -below, above)
    gains, losses = np.maximum(changes, 0), np.maximum(-changes, 0)
    given = upper[own.bones] * (gains / (above + 1e-9))[:, None] + lower[own.bones] * (losses / (below + 1e-9))[:, None]
    taken = Influences(np.tile([jaw, figure.stand_ins[skull]], (len(rows), 1)), np.column_stack([gains, losses]))
    return weights.replaced(rows, own.scaled(1 - given) + taken)


def _corrections(head: Surface, mouth: _Mouth, below: Array, above: Array) -> Array:
    """What the lips lack of the jaw, spread over the corners and the cheeks. Where they lack nothing, it is nothing."""
    both, sides = below + above, (mouth.sides - BIAS) / (1 - BIAS * np.sign(mouth.sides - BIAS))
    wanted = smoothstep(*OPENING, np.abs(sides))
    shares = below / (both + 1e-9)
    lacks = np.where(sides > 0, np.maximum(wanted - shares, 0), np.minimum(1 - wanted - shares, 0))
    sure = mouth.forwards * smoothstep(*SURE, np.abs(sides)) * both
    holds = sure + (1 - mouth.forwards) ** 4 + 1e-4
    return both * head.smooth((lacks * sure / holds)[:, None], holds / (HOLD * mouth.reach) ** 2, 1e-3, 200)[:, 0]


def _find_mouth(figure: Figure, head: Surface, shares: Array, jaw: int, skull: int) -> _Mouth | None:
    mesh, rig = figure.mesh, figure.rig
    if (side := _side_of(figure, skull)) is None:
        return None
    around = unit(np.cross(side, np.average(head.points, 0, shares * head.areas + 1e-20)))
    skin = mesh.triangles.compress(figure.on_body[mesh.triangles[:, 0]], 0)
    profile = profile_of(head, Surface(mesh.points - rig.heads[jaw], skin, head.edges), np.cross(around, side), around)
    if not profile:
        return None
    detours = profile.detours
    first, second = sorted(divmod(int(detours.argmax()), len(detours)))
    middle = profile.places[[first, second]].mean(0)
    reach, chin = (
        norm(profile.places[chosen]).max(initial=0) for chosen in ([first, second], shares[profile.samples] > 0.5)
    )
    if detours.max() < LEAST_SLIT * reach or reach < FOREMOST * chin:
        return None

    to_first, to_second = profile.paths[:, : first + 1].min(1), profile.paths[:, second:].min(1)
    reached = np.isfinite(to_first + to_second)
    to_first, to_second = np.where(reached, to_first, 1), np.where(reached, to_second, 1)
    neck = rig.heads[rig.parents[skull] if rig.parents[skull] >= 0 else skull] - rig.heads[jaw]
    upright = dot(unit(head.centre - neck), np.cross(side, unit(middle)))
    chin_first = _jaw_before(profile, shares, first, second) + UPRIGHT * upright
    depths = dot(head.points, unit(middle))
    corner = depths[np.maximum(profile.paths[:, first], profile.paths[:, second]).argmin()]
    forwards = reached * smoothstep(corner - max(CHEEK * corner, 0.05 * norm(middle)), corner, depths)
    sides = np.sign(chin_first) * (to_second - to_first) / (to_second + to_first + 1e-9)
    return _Mouth(sides, forwards, float(norm(middle)))


def _jaw_before(profile: Profile, shares: Array, first: int, second: int) -> float:
    """How much more the jaw has on the profile just before the slit than just after it."""
    angles, shares = profile.angles, shares[profile.samples]
    before, after = (angles <= angles[first]) & (angles > angles[first] - ARC), angles >= angles[second]
    return float(shares[before].mean() - shares[after & (angles < angles[second] + ARC)].mean())


def _side_of(figure: Figure, skull: int) -> Array | None:
    """Across the head: from eye to eye, or else as the skeleton is mirrored."""
    rig = figure.rig
    eyes = rig.heads[eye_joints(rig.names) & rig.is_ancestor[:, skull]]
    if len(eyes) == 2 and norm(eyes[0] - eyes[1]) > 0:
        return unit(eyes[0] - eyes[1])
    return figure.mirror.normal if figure.mirror else None
