"""Variations that add a robot's ball joints and pistons, and plates on hinges."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from autoskin_addon.core.geometry import kernels
from autoskin_addon.core.geometry.arrays import Array, norm, unit
from autoskin_addon.core.weights.comparison import on_one_bone
from autoskin_addon.core.weights.influences import Influences

from ..records import Record
from .solids import random_solid, rod

HINGE_NAMES = ("", "", "", "armor", "plate", "prop")


def add_joints(record: Record, rng: Generator) -> Record:
    """At some joints a ball, a cap, plates that overlap, or a piston: a sleeve and a rod, each with a bone."""
    source, lengths = record, norm(record.tails - record.heads)
    joints = np.flatnonzero(((source.weights > 0.6).sum(0) > 6) & (source.parents >= 0) & source.used[source.parents])
    joints = joints[(lengths[joints] > 0.07) & (norm(source.heads - source.heads[source.parents])[joints] > 0.02)]
    for bone in rng.permutation(joints)[: rng.integers(2, 9)]:
        joint, parent, axis = source.heads[bone], source.parents[bone], unit(source.tails[bone] - source.heads[bone])
        girth = float(np.median(norm(np.cross(source.vertices[source.weights[:, bone] > 0.6] - joint, axis))))
        side, kind = unit(np.cross(rng.normal(size=3), axis)), rng.integers(4)
        ends = np.stack([source.heads[parent], source.tails[bone]])
        if kind == 0:
            record = record.with_part(*random_solid(joint, np.full(3, girth * rng.uniform(0.7, 1.3)), rng), bone)
        elif kind == 1:
            place, height = joint + 1.1 * girth * side, girth * rng.uniform(0.2, 0.5) * side
            record = record.with_part(*rod(place - height, place + height, girth * rng.uniform(0.6, 1.1), rng), bone)
        elif kind == 2:
            lift = rng.uniform(1, 1.6) * girth * side
            for owner, end in zip((parent, bone), ends, strict=True):
                span = joint + lift + np.outer([-rng.uniform(0, 0.1), rng.uniform(0.3, 0.9)], end - joint)
                record = record.with_part(*rod(span[0], span[1], girth * rng.uniform(0.3, 0.8), rng), owner)
        else:
            ends = joint + rng.uniform(0.3, 0.6) * (ends - joint) + rng.uniform(1.4, 2.2) * girth * side
            record = _with_piston(record, ends, [int(parent), int(bone)], 0.3 * girth, rng)
    return record


def _with_piston(record: Record, ends: Array, parents: list[int], radius: float, rng: Generator) -> Record:
    if norm(ends[1] - ends[0]) < 0.05:
        return record
    first, name = len(record.heads), rng.choice(["", "piston", "hydraulic"])
    record = record.with_bones(ends, ends + rng.uniform(0.2, 0.6) * (ends[::-1] - ends), parents, [name] * 2)
    for number, thickness in enumerate(rng.permutation([1, 0.5])):
        reach = rng.uniform(0.5, 0.65 if thickness == 1 else 0.9) * (ends[1 - number] - ends[number])
        record = record.with_part(*rod(ends[number], ends[number] + reach, thickness * radius, rng), first + number)
    return record


def add_hinges(record: Record, rng: Generator) -> Record:
    """Some rigid parts get a bone each, as a visor, a pauldron or a flap has. It starts where they hang, or within."""
    parts, owners = kernels.components(len(record.vertices), record.triangles), record.weights.argmax(1)
    rigid = np.unique(parts[on_one_bone(parts, Influences.from_dense(record.weights))])
    for part in rng.permutation(rigid)[: rng.integers(1, 4)]:
        points, owner = record.vertices[parts == part], owners[parts == part][0]
        size, middle, skin = norm(np.ptp(points, axis=0)), points.mean(0), record.weights[parts != part, owner]
        if size < 0.08 or not (skin > 0.5).any():
            continue
        root = points[norm(points - record.heads[owner]).argmin()]
        head = root + rng.choice([0, rng.random()]) * (middle - root) + rng.normal(0, 0.04 * size, 3)
        way = unit(middle - head + 0.05 * size * rng.normal(size=3) if rng.random() < 0.75 else rng.normal(size=3))
        tail, name = head + size * rng.uniform(0.25, 0.8) * way, rng.choice(HINGE_NAMES)
        record = record.with_bones(head[None], tail[None], owner, [name])
        weights = np.where((parts == part)[:, None], np.eye(len(record.heads), dtype=np.float32)[-1], record.weights)
        record = replace(record, weights=weights, deform=record.deform | weights.any(0))
    return record
