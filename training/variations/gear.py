"""Variations that add what is carried on the back, the belt or a limb: weapons, shields, packs and pouches."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from autoskin_addon.core.geometry import kernels
from autoskin_addon.core.geometry.arrays import Array, dot, norm, unit

from ..records import Record
from .landmarks import find_head_skin, find_trunk
from .sheets import grid_triangles
from .solids import Mesh, X, Y, Z, between, random_solid, rim, rod

CLEAR_OF_THE_HEAD = 0.025
GEAR_NAMES = ("", "", "weapon", "shield", "prop", "socket", "backpack", "bag", "quiver")


def _weapon(rng: Generator) -> Iterator[Mesh]:
    half, width = rng.uniform(0.15, 0.55), between(0.012, 0.06, rng)
    yield random_solid(0 * X, np.array([half, width, width * rng.uniform(0.2, 1)]), rng)
    end = half
    for _ in range(rng.integers(1, 5)):
        radii = between(np.array([0.01, 0.012, 0.01]), np.array([0.12, 0.12, 0.03]), rng)
        yield random_solid((end + 0.8 * radii[0]) * X, radii, rng)
        end += 1.7 * radii[0]


def _quiver(rng: Generator) -> Iterator[Mesh]:
    half, radius, showing = rng.uniform(0.15, 0.35), rng.uniform(0.03, 0.07), rng.uniform(0.05, 0.3)
    yield random_solid(0 * X, np.array([half, radius, radius]), rng)
    for offset in rng.uniform(-0.6, 0.6, (rng.integers(1, 8), 3)) * radius:
        tip = (half + showing) * X + 1.5 * offset
        yield rod(offset + rng.uniform(-half, 0.8 * half) * X, tip, float(between(0.003, 0.008, rng)), rng)
        yield random_solid(tip, between(np.array([0.02, 0.008, 0.001]), np.array([0.05, 0.02, 0.02]), rng), rng)


def _shield(rng: Generator) -> Iterator[Mesh]:
    radii = np.array([*rng.uniform(0.12, 0.4) * rng.uniform(0.75, 1.25, 2), between(0.005, 0.03, rng)])
    bulge, pieces = rng.uniform(0, 0.6), [random_solid(0 * X, radii[::-1], rng)]
    pieces[0] = pieces[0][0][:, ::-1], pieces[0][1]
    if rng.random() < 0.3:  # a dish with one side
        reach, angles = np.meshgrid(np.linspace(0.02, 1, rng.integers(2, 8)), np.linspace(0, 2 * np.pi, 17))
        dish = np.dstack([reach * np.cos(angles), reach * np.sin(angles), 1 + 0 * reach]) * radii
        pieces[0] = dish.reshape(-1, 3), grid_triangles(*reach.shape)
    if rng.random() < 0.7:
        pieces.append(random_solid(radii[2] * Z, between(0.02 * np.ones(3), np.array([0.09, 0.09, 0.05]), rng), rng))
    if rng.random() < 0.6:
        pieces.append(rim(radii[:2], float(between(0.008, 0.025, rng)), rng))
    return ((points - bulge * np.outer(norm(points[:, :2]) ** 2, Z), faces) for points, faces in pieces)


def _pack(rng: Generator) -> Iterator[Mesh]:
    radii = rng.uniform((0.1, 0.08, 0.04), (0.28, 0.2, 0.12))
    yield random_solid(0 * X, radii, rng)
    for way in rng.permutation(np.array([X, X, -X, Y, -Y, Z]))[: rng.integers(1, 5)]:
        own = between(np.full(3, 0.02), np.where(way, 0.07, 1.4 * radii), rng)
        yield random_solid(way * (0.85 * radii + 0.6 * own), own, rng)


def _mount(record: Record, pieces: list[Mesh], anchor: Array, frame: Array, bone: int, rng: Generator) -> Record:
    """`frame` has the gear's axes as rows. It rides on the bone, or on a new one that hangs from it."""
    origin = anchor + (rng.uniform(-0.01, 0.04) - np.median(pieces[0][0][:, 2].clip(max=0)) * 2) * frame[2]
    if rng.random() < 0.35:
        head = origin + rng.choice([0, 1]) * pieces[rng.integers(len(pieces))][0].mean(0) @ frame
        head = head + rng.normal(0, 0.015, 3)
        tail = head + rng.uniform(0.04, 0.25) * frame[rng.integers(3)] * rng.choice([-1, 1, 1])
        record, bone = record.with_bones(head[None], tail[None], bone, [rng.choice(GEAR_NAMES)]), len(record.heads)
    for points, faces in pieces:
        record = record.with_part(origin + points @ frame, faces, bone)
    return record


def _frame(along: Array, away: Array) -> Array:
    along = unit(along - away * dot(along, away))
    return np.stack([along, np.cross(away, along), away])


def add_back_gear(record: Record, rng: Generator) -> Record:
    """It is the chest's, however near it comes to the head, the arms or the legs."""
    if not (trunk := find_trunk(record)):
        return record
    offsets = record.vertices - (trunk.hip - rng.uniform(0.5, 0.75) * trunk.length * trunk.down)
    behind = np.flatnonzero(norm(np.cross(offsets, trunk.back)) < 0.2 * trunk.length)
    if not len(behind):
        return record
    anchor = behind[dot(offsets[behind], trunk.back).argmax()]
    if (bone := int(record.weights[anchor].argmax())) == trunk.skull:
        return record
    kind = (_weapon, _weapon, _quiver, _shield, _pack)[rng.integers(5)]
    frame = _frame(trunk.side * rng.normal(0, 0.1 if kind is _pack else 0.5) - trunk.down, trunk.back)
    place = record.vertices[anchor] - dot(offsets[anchor], trunk.side) * trunk.side
    geared, head = _mount(record, list(kind(rng)), place, frame, bone, rng), find_head_skin(record, trunk.skull)
    # What touches the head is hair.
    faces = geared.triangles[len(record.triangles) :]
    gaps = kernels.closest_points(geared.vertices, faces, record.vertices[head], CLEAR_OF_THE_HEAD)[1]
    return record if np.isfinite(gaps).any() else geared


def add_belt_gear(record: Record, rng: Generator) -> Record:
    """A sword or a pouch that hangs from the waist is the hips', however far down the leg it reaches."""
    if not (trunk := find_trunk(record)):
        return record
    hips, is_sword = record.parents[trunk.thighs[0]], rng.random() < 0.6
    if hips < 0 or not record.used[hips]:
        return record
    turn = rng.normal(0, 0.25) if is_sword else rng.uniform(-1.3, 1.5)
    away = np.cos(turn) * rng.choice([-1, 1]) * trunk.side + np.sin(turn) * trunk.back
    waist = trunk.hip - rng.uniform(0.05, 0.25) * trunk.length * trunk.down
    skin = record.vertices[record.weights[:, [hips, *trunk.thighs]].sum(1) > 0.5] - waist
    if not len(skin := skin[np.abs(dot(skin, trunk.down)) < 0.35 * trunk.length]):
        return record
    place = waist + min(dot(skin, away).max(), 0.6 * trunk.length) * away
    if is_sword:
        frame = _frame(-trunk.down - rng.uniform(0, 1.1) * trunk.back, unit(away + rng.uniform(-0.3, 0) * trunk.down))
        pieces = list(_weapon(rng))[: rng.choice([1, 5, 5])]
        throat = rng.uniform(0.8, 1) * pieces[0][0][:, 0].max() * X
        pieces = [(points - throat, faces) for points, faces in pieces]
    else:
        frame, size = _frame(-trunk.down, away), rng.uniform(0.25, 0.45)
        pieces = [((points - 0.1 * X) * size, faces) for points, faces in list(_pack(rng))[: rng.integers(1, 4)]]
    return _mount(record, pieces, place - 0.01 * away, frame, int(hips), rng)


def add_holster(record: Record, rng: Generator) -> Record:
    """Strapped to a thigh, below the hip."""
    if not (trunk := find_trunk(record)):
        return record
    bone, other = rng.permutation(trunk.thighs)
    span, skin = record.tails[bone] - record.heads[bone], record.vertices[record.weights[:, bone] > 0.7]
    if not len(skin):
        return record
    middle, along = record.heads[bone] + rng.uniform(0.4, 0.65) * span, unit(span)
    away = unit(record.heads[bone] - record.heads[other]) + rng.normal(0, 0.3) * trunk.back
    away, size = unit(away - along * dot(away, along)), norm(span) * rng.uniform(0.6, 1.2)
    pieces = [(points * size * (1.2, 0.6, 0.6), faces) for points, faces in list(_pack(rng))[: rng.integers(1, 4)]]
    place = middle + (np.quantile(dot(skin - middle, away), 0.9) - 0.01) * away
    return _mount(record, pieces, place, _frame(-along, away), int(bone), rng)


def add_shield(record: Record, rng: Generator) -> Record:
    """Strapped to a forearm, and reaching past its joints."""
    forearms = record.named("forearm") & ~record.named("twist", "helper") & ((record.weights > 0.5).sum(0) > 8)
    if not forearms.any():
        return record
    bone = int(rng.choice(np.flatnonzero(forearms)))
    skin, along = record.vertices[record.weights[:, bone] > 0.5], unit(record.tails[bone] - record.heads[bone])
    middle = record.heads[bone] + rng.uniform(0.4, 0.9) * (record.tails[bone] - record.heads[bone])
    away = unit(middle - record.vertices.mean(0)) + 0.6 * rng.normal(size=3)
    away = unit(away - along * dot(away, along))
    frame = _frame(along + rng.choice([0, 0, 5]) * np.cross(along, away), away)
    return _mount(record, list(_shield(rng)), middle + dot(skin - middle, away).max() * away, frame, bone, rng)
