"""Variations of a character's skeleton that keep its weights right."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from autoskin_addon.core.geometry.arrays import dot, norm, normalise_rows, smoothstep, unit
from autoskin_addon.core.skeleton.hierarchy import ancestry_of

from ..records import Record
from .landmarks import find_skull

# The chance that a simpler face rig still has each kind of bone.
FACE_KEPT = {"jaw": 0.7, "eye": 0.65, "lid": 0.45, "brow": 0.25, "tongue": 0.3, "teeth": 0.3, "ear": 0.4}
FACE_KEPT |= {"lip": 0.12, "face": 0.08}


def merge_bones(record: Record, rng: Generator) -> Record:
    """A simpler rig: small branches (fingers, a face) fold into their parents, and straight chains shorten."""
    parents, lengths = record.parents, norm(record.tails - record.heads)
    is_ancestor = ancestry_of(parents)
    has_used_parent = (parents >= 0) & record.used[parents]
    branch_reach = (is_ancestor * norm(record.tails[:, None] - record.heads)).max(0)
    folded = has_used_parent & (branch_reach < rng.uniform(0, 0.25)) & (rng.random(len(parents)) < 0.8)[parents]
    axes = unit(record.tails - record.heads)
    continues = (norm(record.heads - record.tails[parents]) < 0.1 * lengths) & (dot(axes, axes[parents]) > 0.9)
    shortened = has_used_parent & continues & (lengths < 0.25) & (rng.random(len(parents)) < 0.25)
    removed = (is_ancestor & folded).any(1) | shortened
    tails = record.tails.copy()
    for bone in np.flatnonzero(shortened)[::-1]:
        tails[parents[bone]] = tails[bone]
    return replace(record, tails=tails).with_bones_folded(removed)


def split_bones(record: Record, rng: Generator) -> Record:
    """Long bones become two: a chain, or a twist bone that hangs beside the next joint."""
    lengths = norm(record.tails - record.heads)
    as_chain, softness = rng.random() < 0.6, rng.uniform(0.15, 0.45)
    for bone in np.flatnonzero(record.used & (lengths > 0.2) & (rng.random(len(lengths)) < 0.4)):
        head, tail, new = record.heads[bone], record.tails[bone], len(record.heads)
        along = (record.vertices - head) @ (tail - head) / lengths[bone] ** 2
        beyond = record.weights[:, bone] * smoothstep(0.5 - softness, 0.5 + softness, along)
        if beyond.sum() < 0.2 * record.weights[:, bone].sum():
            continue
        name = record.names[bone] + ("" if as_chain and rng.random() < 0.6 else " twist")
        record = record.with_bones((head + tail)[None] / 2, tail[None], bone, [name])
        record.weights[:, new], record.deform[new] = beyond, True
        record.weights[:, bone] = np.maximum(record.weights[:, bone] - beyond, 0)
        if as_chain:
            record.parents[:new][(record.parents[:new] == bone) & (norm(record.heads[:new] - tail) < 0.05)] = new
            record.tails[bone] = record.heads[new]
    return _parents_first(record)


def shift_joints(record: Record, rng: Generator) -> Record:
    """Joints a little off, mostly to the side: no two riggers put a spine in the same place."""
    ends = np.vstack([record.heads, record.tails])
    girths = np.tile(np.median(np.sort(norm(record.vertices[::3, None] - record.heads), axis=0)[:8], axis=0), 2)
    # A smooth field, so that bones which meet stay together.
    waves = np.sin(ends @ rng.normal(0, 6, (3, 6)) + rng.uniform(0, 7, 6)) @ rng.normal(0, 0.6, (6, 3))
    first = (norm(ends[:, None] - ends) < 1e-3).argmax(1)
    axes = np.tile(unit(record.tails - record.heads), (2, 1))
    shifts = (waves - 0.7 * axes * dot(waves, axes)[:, None]) * np.minimum(girths, 0.15)[:, None]
    heads, tails = np.split((ends + rng.uniform(0.05, 0.3) * shifts[first]).astype(np.float32), 2)
    return replace(record, heads=heads, tails=tails)


def resize_leaves(record: Record, rng: Generator) -> Record:
    """The last bone of a chain may have any length: most formats do not store it."""
    leaves = ~np.isin(np.arange(len(record.heads)), record.parents)
    factors = np.exp(leaves * (rng.normal(-0.2, 0.4) + rng.normal(0, 0.2, len(leaves)))).astype(np.float32)
    return replace(record, tails=record.heads + factors[:, None] * (record.tails - record.heads))


def add_end_bones(record: Record, rng: Generator) -> Record:
    """The unweighted leaf that exporters put at the end of each chain."""
    leaves = np.flatnonzero(record.used & ~np.isin(np.arange(len(record.heads)), record.parents))
    tails = record.tails[leaves]
    suffix = rng.choice([" end", " end", " nub", ""])
    ends = tails + rng.choice([0.7, 1]) * (tails - record.heads[leaves])
    return record.with_bones(tails, ends, leaves, [record.names[leaf] + suffix for leaf in leaves])


def add_controls(record: Record, rng: Generator) -> Record:
    """A root on the floor, IK targets at joints, and pole targets out in space."""
    used = np.flatnonzero(record.used)
    descendants = ancestry_of(record.parents).sum(0)
    hips, root = record.heads[descendants.argmax()], len(record.heads)
    floor = np.where(np.arange(3) == rng.choice([1, 2]), record.vertices.min(0), hips)
    tops = np.flatnonzero(record.parents < 0)
    aim = hips if rng.random() < 0.6 else floor + 0.4 * np.eye(3)[rng.integers(3)]
    record = record.with_bones(floor[None], aim[None], -1, [rng.choice(["root", "root", "master", "bone"])])
    record.parents[tops] = root
    if rng.random() < 0.5:
        joints = rng.choice(used, rng.integers(2, 7))
        offsets = unit(rng.normal(size=(len(joints), 3)))
        heads = record.heads[joints] + offsets * rng.choice([0, 0.4], len(joints))[:, None]
        names = [record.names[joint] + rng.choice([" ik", " ik", " pole", " ctrl", " socket", ""]) for joint in joints]
        record = record.with_bones(heads, heads + 0.15 * offsets, np.full(len(joints), rng.choice([-1, root])), names)
    return _parents_first(record)


def add_sockets(record: Record, rng: Generator) -> Record:
    """Attachment points in the palm, on the back or on the hip, which are marked Deform and carry nothing."""
    hosts = np.flatnonzero(record.named("hand", "hips", "chest", "head", "forearm", "thigh") & record.used)
    for host in rng.permutation(hosts)[: rng.integers(1, 5)]:
        skin = record.vertices[record.weights[:, host] > 0.5 * record.weights[:, host].max()]
        head = skin.mean(0) + rng.uniform(0, 1.3) * (rng.choice(skin) - skin.mean(0))
        tail = head + unit(rng.normal(size=3)) * rng.uniform(0.03, 0.15)
        name = rng.choice(["socket", "prop", "weapon", "attach", "tag", "ik hand", "helper socket"])
        record = record.with_bones(head[None], tail[None], host, [name])
        record.deform[-1] = True
    return record


def keep_upper_lids(record: Record, rng: Generator) -> Record:
    """A game's blink: one bone for each upper lid, mostly hinged in the eye. The lower lids are the skull's."""
    skull, lids = find_skull(record), record.named("lid") & record.used
    eyes = record.heads[record.named("eye") & record.used]
    if skull < 0 or not lids.any() or len(eyes) < 2 or record.parents[skull] < 0:
        return record
    middles = normalise_rows(record.weights[:, lids].T ** 2) @ record.vertices
    sides, upwards = norm(middles[:, None] - eyes).argmin(1), record.tails[skull] - record.heads[record.parents[skull]]
    # An imported skull's tail leans towards the face, so the lids are compared with each other and not with the eye.
    heights, shares = dot(unit(middles - eyes[sides]), unit(upwards)), record.weights[:, lids]
    upper = (heights > (heights.min() + heights.max()) / 2 - 0.05) & ~record.named("lower")[lids]
    weights = record.weights * ~lids
    weights[:, skull] += shares[:, ~upper].sum(1)
    record, name = replace(record, weights=weights), rng.choice(["lid upper", "lid upper", "eyelid", "blink"])
    for side in np.unique(sides[upper]):
        share = shares[:, upper & (sides == side)].sum(1)
        rim = np.average(record.vertices, 0, share**2)
        record = record.with_bones(
            (eyes[side] + rng.choice([0, 0, 0.6]) * (rim - eyes[side]))[None], rim[None], skull, [name]
        )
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


def forget_names(record: Record, rng: Generator) -> Record:
    """All of the names, or a few."""
    chance = rng.choice([1, 0.1])
    return replace(record, names=tuple("" if rng.random() < chance else name for name in record.names))


def scramble_tails(record: Record, rng: Generator) -> Record:
    directions = unit(rng.normal(size=record.heads.shape)).astype(np.float32)
    return replace(record, tails=record.heads + directions * norm(record.tails - record.heads)[:, None])


def mark_all_deform(record: Record, rng: Generator) -> Record:
    return replace(record, deform=np.ones_like(record.deform))


def _parents_first(record: Record) -> Record:
    return record.with_bone_order(np.argsort(ancestry_of(record.parents).sum(1), kind="stable"))
