"""A file that stores only joints does not say where a chin or a lid is, so those bones' tails point anywhere."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array, dot, norm, unit
from .hierarchy import nearest_kept
from .roles import FACE_ROLES, INNER_ROLES, eye_joints, lower_jaws, named

UPRIGHT = 0.8  # the cosine between the neck and the line from the feet to the head
BELOW_THE_EYES = 1.0  # radians to the chin, as seen from the hinge
USUAL_EYES = (0.06, 0.028)  # ahead of the hinge and above it, as shares of the head's height over the feet
PLAUSIBLE_COSINE, PLAUSIBLE_LENGTH = 0.7, 0.4  # of a tail, against the guess
# As shares of the distance between the eyes: how near to one a lid is hinged, and how far its rim is from there.
IN_THE_EYE, LID_LENGTH = 0.12, 0.25
ONE_JOINT = 0.1  # of the span of all the eyes' bones
LID_SLOPE = 0.45


class _Head(NamedTuple):
    """Of someone who stands upright."""

    up: Array
    forwards: Array
    height: float  # over the feet
    eyes: Array  # their joints


def aim_face(heads: Array, tails: Array, parents: Array, names: Sequence[str]) -> Array:
    """The tails, with those of a person's lone jaw and hinged lids pointed at their skin."""
    jaws = np.flatnonzero(lower_jaws(names) & ~named(names, "end", "control"))
    face_bones = np.append(jaws, np.flatnonzero(named(names, "lid")))
    if not len(face_bones) or not (head := _find_head(heads, parents, names, int(face_bones[0]))):
        return tails
    ways, aimed = tails - heads, tails.copy()
    if len(jaws) == 1 and (guess := _to_chin(head, heads[jaws[0]])) is not None and not _is_like(ways[jaws[0]], guess):
        aimed[jaws] = heads[jaws] + guess
    for _, lids in hinged_lids(heads, names, head.eyes):
        apart = paired_eyes(head.eyes)[1]
        for lid, across in zip(lids, np.where(named(names, "lower")[lids, None], -head.up, head.up), strict=True):
            guess = LID_LENGTH * apart * unit(head.forwards + LID_SLOPE * across)
            if not _is_like(ways[lid], guess) or dot(ways[lid], across) < 0 or norm(ways[lid]) > apart:
                aimed[lid] = heads[lid] + guess
    return aimed


def skulls_of(parents: Array, names: Sequence[str]) -> Array:
    """For each bone its nearest ancestor that is no part of a face, such as a face's own root, or -1."""
    return nearest_kept(parents, ~named(names, *FACE_ROLES, *INNER_ROLES))


def way_up(heads: Array, parents: Array, names: Sequence[str], face_bone: int) -> Array:
    """From the feet of someone who stands, or along a bust's neck. Nothing for an animal, whose neck may lie level."""
    if head := _find_head(heads, parents, names, face_bone):
        return head.up
    skull = skulls_of(parents, names)[face_bone]
    is_bust = skull >= 0 and parents[skull] >= 0 and not named(names, "foot").any()
    return unit(heads[skull] - heads[parents[skull]]) * is_bust


def paired_eyes(joints: Array) -> tuple[Array, float]:
    """The distinct joints of eyes that have another beside them, and how far that is. MMD's bone for both has none."""
    gaps = norm(joints[:, None] - joints)
    distinct = ~np.tril(gaps <= ONE_JOINT * gaps.max(initial=0), -1).any(1)
    gaps = gaps[distinct][:, distinct] + np.diag(np.full(distinct.sum(), np.inf))
    apart = float(gaps.min()) if len(gaps) > 1 else 0.0
    return joints[distinct][gaps.min(1, initial=np.inf) <= (1.5 * apart or np.inf)], apart


def hinged_lids(heads: Array, names: Sequence[str], eyes: Array) -> list[tuple[Array, Array]]:
    """Each of the joints `eyes` that has an upper and a lower lid's bone in it, or one for a blink, and those bones."""
    lids, is_lower = np.flatnonzero(named(names, "lid") & ~named(names, "end", "control")), named(names, "lower")
    if not len(lids):
        return []
    eyes, apart = paired_eyes(eyes)
    found = [(eye, lids[norm(heads[lids] - eye) < IN_THE_EYE * apart]) for eye in eyes]
    return [(eye, own) for eye, own in found if 0 < len(own) == len(np.unique(is_lower[own]))]


def _find_head(heads: Array, parents: Array, names: Sequence[str], face_bone: int) -> _Head | None:
    real, skull = ~named(names, "end", "control"), skulls_of(parents, names)[face_bone]
    feet, toes = (heads[named(names, role) & real] for role in ("foot", "toe"))
    eyes = paired_eyes(heads[eye_joints(names)])[0]
    if skull < 0 or parents[skull] < 0 or not (len(feet) and len(eyes) + len(toes)):
        return None
    height = heads[skull] - feet.mean(0)
    if dot(unit(heads[skull] - heads[parents[skull]]), unit(height)) <= UPRIGHT:
        return None
    ahead = eyes.mean(0) - heads[skull] if len(eyes) else toes.mean(0) - feet.mean(0)
    return _Head(unit(height), _level(ahead, unit(height)), float(norm(height)), eyes)


def _level(way: Array, up: Array) -> Array:
    return unit(way - up * dot(way, up))


def _to_chin(head: _Head, hinge: Array) -> Array | None:
    """It is about as far off as the eyes. None for a bone that is no hinge behind them."""
    usual = head.height * (USUAL_EYES @ np.stack([head.forwards, head.up]))
    to_eyes = head.eyes.mean(0) - hinge if len(head.eyes) else usual
    if (rise := dot(unit(to_eyes), head.up)) >= UPRIGHT or dot(to_eyes, head.forwards) <= 0:
        return None
    slope = np.arcsin(np.clip(rise, -1, 1)) - BELOW_THE_EYES
    return norm(to_eyes) * (np.cos(slope) * _level(to_eyes, head.up) + np.sin(slope) * head.up)


def _is_like(way: Array, guess: Array) -> bool:
    return bool(dot(unit(way), unit(guess)) > PLAUSIBLE_COSINE and norm(way) > PLAUSIBLE_LENGTH * norm(guess))
