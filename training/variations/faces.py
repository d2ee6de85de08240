"""Variations of a face's rig: the simpler ones that games have, with the joints where other riggers put them."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from autoskin_addon.core.geometry.arrays import dot, norm, normalise_rows, unit
from autoskin_addon.core.skeleton.hierarchy import ancestry_of

from ..records import Record
from .landmarks import find_head_skin, find_skull

# The chance that a simpler face rig still has each kind of bone.
FACE_KEPT = {"jaw": 0.7, "eye": 0.65, "lid": 0.45, "brow": 0.25, "tongue": 0.3, "teeth": 0.3, "ear": 0.4}
FACE_KEPT |= {"lip": 0.12, "face": 0.08}
LOWER_LIDS_CHANCE = 0.4


def hinge_lids(record: Record, rng: Generator) -> Record:
    """A game's blink: one bone for each lid, mostly hinged in the eye. The lower lids are often the skull's."""
    skull, lids = find_skull(record), record.named("lid") & record.used
    eyes = record.heads[record.named("eye") & record.used]
    if skull < 0 or not lids.any() or len(eyes) < 2 or record.parents[skull] < 0:
        return record
    middles = normalise_rows(record.weights[:, lids].T ** 2) @ record.vertices
    sides, upwards = norm(middles[:, None] - eyes).argmin(1), record.tails[skull] - record.heads[record.parents[skull]]
    # An imported skull's tail leans towards the face, so the lids are compared with each other and not with the eye.
    heights, shares = dot(unit(middles - eyes[sides]), unit(upwards)), record.weights[:, lids]
    upper = (heights > (heights.min() + heights.max()) / 2 - 0.05) & ~record.named("lower")[lids]
    kept, weights = upper | (rng.random() < LOWER_LIDS_CHANCE), record.weights * ~lids
    weights[:, skull] += shares[:, ~kept].sum(1)
    names = "lid lower", "lid upper" if kept.all() else rng.choice(["lid upper", "lid upper", "eyelid", "blink"])
    record, outwards = replace(record, weights=weights), rng.choice([0, 0, 0.6])
    for side, is_upper in np.unique(np.column_stack([sides, upper])[kept], axis=0):
        share = shares[:, (upper == is_upper) & (sides == side)].sum(1)
        rim = np.average(record.vertices, 0, share**2)
        head = eyes[side] + outwards * (rim - eyes[side])
        record = record.with_bones(head[None], rim[None], skull, [names[is_upper]])
        record.weights[:, -1] = share
    return record.with_bones_folded(np.pad(lids, (0, len(record.heads) - len(lids))))


def simplify_face(record: Record, rng: Generator) -> Record:
    """Keeps some kinds of face bone, such as the jaw and the eyes, and folds the others into their parents."""
    if (skull := find_skull(record)) < 0 or not record.used[skull]:
        return record
    below = ancestry_of(record.parents)[:, skull] & (np.arange(len(record.heads)) != skull)
    kept = record.named(*(role for role, chance in FACE_KEPT.items() if rng.random() < chance))
    removed = below & record.named(*FACE_KEPT) & ~kept
    return record.with_bones_folded(removed) if removed.any() else record


def aim_face_bones(record: Record, rng: Generator) -> Record:
    """Tails point into the skin that the bone carries, as riggers place them by hand."""
    tails, reach = record.tails.copy(), rng.uniform(0.9, 1.4)
    for bone in np.flatnonzero(record.named("jaw", "lid", "brow", "jiggle") & record.used):
        middle = np.average(record.vertices, 0, record.weights[:, bone] ** 2 + 1e-20) - record.heads[bone]
        if norm(middle) > 0.004:
            tails[bone] = record.heads[bone] + reach * middle
    return replace(record, tails=tails)


def move_jaw(record: Record, rng: Generator) -> Record:
    """Its skin is the same whether it is hinged at the ear or in the mouth, and points at the lips or the chin."""
    jaws, skull = np.flatnonzero(record.named("jaw") & ~record.named("upper") & record.used), find_skull(record)
    if len(jaws) != 1 or skull < 0 or not (head := find_head_skin(record, skull)).any():
        return record
    jaw, areas = jaws[0], record.outward_surface.areas * head
    shares = record.weights[:, ancestry_of(record.parents)[:, jaw]].sum(1)
    chin, crown = (np.average(record.vertices, 0, areas * part + 1e-20) for part in (shares**2, 1 - shares + 1e-6))
    along, length = unit(chin - record.heads[jaw]), norm(chin - record.heads[jaw])
    plane = np.stack([along, unit(crown - chin - along * dot(crown - chin, along))])
    heads, tails, turn = record.heads.copy(), record.tails.copy(), rng.uniform(-0.3, 0.9)
    heads[jaw] += length * rng.uniform((-0.4, -0.15), (0.15, 0.3)) @ plane
    tails[jaw] = record.heads[jaw] + length * rng.uniform(0.5, 1.6) * np.array([np.cos(turn), np.sin(turn)]) @ plane
    return replace(record, heads=heads, tails=tails)
