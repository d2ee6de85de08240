"""Tells hand work from the weights that Auto Skin wrote, by a short checksum for each vertex.

A checksum is a colour: each bone has one, and a vertex mixes them by its weights. So rounding hardly changes it,
and a brush stroke does. A fourth byte says whether the vertex is known to have had other weights than its first.
"""

import functools
import hashlib

import numpy as np
from bpy.types import Object

from ...core.geometry.arrays import Array
from ...core.weights.influences import Influences
from .first_names import first_names, keep_first_names
from .lost_bones import SLACK, read_lost_weights
from .read import bone_mask
from .vertex_numbers import keep_numbers, read_numbers

CHANNELS = 3
UNKNOWN, DARKEST, BRIGHTEST = 1, 2, 255  # no byte is 0, which would end the string that holds them
REWRITTEN = 2
TOLERANCE = 3  # of a channel; about 0.03 of weight
TELLING = 0.1  # with more weight than this, a bone's colour shows in a checksum


def record_weights(obj: Object, armature: Object, rows: Array, weights: Influences) -> None:
    """Notes that Auto Skin gave these vertices these weights."""
    keep_first_names(armature)
    stored = _stored(obj).copy()
    stored[rows] = _updated(stored[rows], _checksums(armature, weights))
    _store(obj, stored)


def record_weights_of(
    objects: list[Object], starts: Array, armature: Object, weights: Influences, changed: Array
) -> None:
    """The same for the vertices in a mask, of many meshes. Each one's vertices are the rows from its start on."""
    keep_first_names(armature)
    stored, places = np.full((len(weights), CHANNELS + 1), UNKNOWN, np.uint8), []
    for obj, start in zip(objects, starts.tolist(), strict=True):
        places.append(slice(start, start + len(own := _stored(obj))))
        stored[places[-1]] = own
    stored = np.where(changed[:, None], _updated(stored, _checksums(armature, weights)), stored)
    for obj, rows in zip(objects, places, strict=True):
        _store(obj, stored[rows])


def is_recorded(obj: Object, rows: Array) -> Array:
    return _stored(obj)[rows, 0] != UNKNOWN


def is_hand_work(obj: Object, armature: Object, rows: Array, weights: Influences) -> Array:
    """A mask of the vertices whose weights have been changed since they were recorded."""
    stored = _stored(obj)[rows]
    # A locked group is part of the record only if it was locked afterwards.
    locked = {group.name for group in obj.vertex_groups if group.lock_weight}
    unlocked = weights.only(~bone_mask(armature, locked))
    differences = [_difference(stored, _checksums(armature, some)) for some in (weights, unlocked)]
    changed = (stored[:, 0] != UNKNOWN) & (np.minimum(*differences) > TOLERANCE) & (weights.totals > 0)
    if changed.any():
        changed[_only_lost_bones(obj, armature, rows, weights)] = False
    return changed


def mark_as_changed(obj: Object, changed: Array) -> None:
    """The vertices of a mask never count as untouched again, even if they get their first weights back."""
    stored = _stored(obj).copy()
    stored[changed, CHANNELS] = REWRITTEN
    _store(obj, stored)


def is_untouched(obj: Object, by_hand: Array) -> Array:
    """A mask of the vertices that still have the first weights that Auto Skin gave them, given that of hand work."""
    return is_recorded(obj, np.arange(len(by_hand))) & (_stored(obj)[:, CHANNELS] != REWRITTEN) & ~by_hand


def _only_lost_bones(obj: Object, armature: Object, rows: Array, weights: Influences) -> Array:
    """The places in `rows` that lack weight, but are as recorded once deleted bones count."""
    short, names, shares = read_lost_weights(obj, armature, rows, weights.totals)
    firsts, left = tuple(first_names(armature).values()), weights[short]
    bones = np.broadcast_to(len(firsts) + np.arange(len(names)), shares.shape)
    whole = Influences(np.hstack([left.bones, bones]), np.hstack([left.weights, shares]))
    same = _difference(_stored(obj)[rows[short]], _mixed((*firsts, *names), whole)) <= TOLERANCE
    # A bone that was renamed took the name of its colour with it, which leaves only the sum to go by.
    nameless = ~(shares[same] > TELLING).any(0)
    return short[same | (shares[:, nameless].any(1) & (np.abs(whole.totals - 1) < SLACK))]


def _updated(stored: Array, checksums: Array) -> Array:
    differs = (stored[:, 0] != UNKNOWN) & (_difference(stored, checksums) > TOLERANCE)
    return np.column_stack([checksums, np.where(differs, np.uint8(REWRITTEN), stored[:, CHANNELS])])


def _difference(stored: Array, checksums: Array) -> Array:
    """The largest in any channel."""
    return np.abs(stored.T[:CHANNELS].astype(np.int16, order="C") - checksums.T).max(0)


def _stored(obj: Object) -> Array:
    """The record is of no use once vertices have been added or deleted."""
    stored, shape = np.frombuffer(obj.data.auto_skin_checksums, np.uint8), (len(obj.data.vertices), CHANNELS + 1)
    if stored.size != shape[0] * shape[1]:
        return np.full(shape, UNKNOWN, np.uint8)
    numbers = read_numbers(obj.data)
    return stored.reshape(shape) if numbers is None else stored.reshape(shape).take(numbers, 0)


def _store(obj: Object, stored: Array) -> None:
    obj.data.auto_skin_checksums = stored.take(np.argsort(keep_numbers(obj.data), kind="stable"), 0).tobytes()


def _checksums(armature: Object, weights: Influences) -> Array:
    return _mixed(tuple(first_names(armature).values()), weights)


def _mixed(names: tuple[str, ...], weights: Influences) -> Array:
    colours, shares = _colours(names), weights.normalised().weights
    mixed = np.column_stack([np.einsum("nk,nk->n", channel.take(weights.bones), shares) for channel in colours])
    return np.clip(np.rint(mixed), DARKEST, BRIGHTEST).astype(np.uint8)


@functools.lru_cache(maxsize=1)
def _colours(names: tuple[str, ...]) -> Array:
    """(channels, bones)"""
    digests = b"".join(hashlib.blake2s(name.encode(), digest_size=CHANNELS).digest() for name in names)
    return np.frombuffer(digests, np.uint8).reshape(-1, CHANNELS).T.astype(np.float32)
