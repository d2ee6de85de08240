"""Variations that add things of several pieces: weapons, shields and packs, braids, headgear, and a robot's joints."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from autoskin_addon.core.geometry import kernels
from autoskin_addon.core.geometry.arrays import Array, dot, norm, unit
from autoskin_addon.core.weights.comparison import on_one_bone
from autoskin_addon.core.weights.influences import Influences

from ..records import Record
from .hair import comb
from .landmarks import find_head_skin, find_skull, find_trunk
from .sheets import grid_triangles

Mesh = tuple[Array, Array]
X, Y, Z = np.eye(3)  # along the gear, across it, and away from its wearer
CLEAR_OF_THE_HEAD = 0.025
LARGEST_COLLARED_HEAD = 0.18  # its radius; around a larger one a collar would look like hair
GEAR_NAMES = ("", "", "weapon", "shield", "prop", "socket", "backpack", "bag", "quiver")
HINGE_NAMES = ("", "", "", "armor", "plate", "prop")


def _between(low: float | Array, high: float | Array, rng: Generator) -> Array:
    return np.exp(rng.uniform(np.log(low), np.log(high)))


def _solid(centre: Array, radii: Array, rng: Generator) -> Mesh:
    """A box, a capped tube or an ellipsoid."""
    kind, rings, sides = rng.integers(3), rng.integers(2, 9), rng.integers(4, 15)
    if kind == 0:
        points = np.mgrid[-1:2:2, -1:2:2, -1:2:2].reshape(3, -1).T.astype(float)
    elif kind == 1:
        along, angles = np.meshgrid(np.linspace(-1, 1, rings), np.arange(sides) * 2 * np.pi / sides)
        points = np.dstack([along, *((1 - 0.02 * along**2) * wave(angles) for wave in (np.cos, np.sin))]).reshape(-1, 3)
    else:
        points = unit(rng.normal(size=(rng.integers(20, 160), 3)))
    return centre + points * radii, ConvexHull(points, qhull_options="QJ").simplices


def _rod(start: Array, end: Array, radius: float, rng: Generator) -> Mesh:
    points, faces = _solid(np.zeros(3), np.array([norm(end - start) / 2, radius, radius]), rng)
    return (start + end) / 2 + Rotation.align_vectors(end - start, X)[0].apply(points), faces


def _rim(radii: Array, wire: float, rng: Generator) -> Mesh:
    around, section = np.meshgrid(*(np.linspace(0, 2 * np.pi, count) for count in (rng.integers(10, 30), 6)))
    flat = [(radii[axis] + wire * np.cos(section)) * wave(around) for axis, wave in enumerate((np.cos, np.sin))]
    return np.dstack([*flat, wire * np.sin(section)]).reshape(-1, 3), grid_triangles(*around.shape)


def _weapon(rng: Generator) -> Iterator[Mesh]:
    half, width = rng.uniform(0.15, 0.55), _between(0.012, 0.06, rng)
    yield _solid(0 * X, np.array([half, width, width * rng.uniform(0.2, 1)]), rng)
    end = half
    for _ in range(rng.integers(1, 5)):
        radii = _between(np.array([0.01, 0.012, 0.01]), np.array([0.12, 0.12, 0.03]), rng)
        yield _solid((end + 0.8 * radii[0]) * X, radii, rng)
        end += 1.7 * radii[0]


def _quiver(rng: Generator) -> Iterator[Mesh]:
    half, radius, showing = rng.uniform(0.15, 0.35), rng.uniform(0.03, 0.07), rng.uniform(0.05, 0.3)
    yield _solid(0 * X, np.array([half, radius, radius]), rng)
    for offset in rng.uniform(-0.6, 0.6, (rng.integers(1, 8), 3)) * radius:
        tip = (half + showing) * X + 1.5 * offset
        yield _rod(offset + rng.uniform(-half, 0.8 * half) * X, tip, float(_between(0.003, 0.008, rng)), rng)
        yield _solid(tip, _between(np.array([0.02, 0.008, 0.001]), np.array([0.05, 0.02, 0.02]), rng), rng)


def _shield(rng: Generator) -> Iterator[Mesh]:
    radii = np.array([*rng.uniform(0.12, 0.4) * rng.uniform(0.75, 1.25, 2), _between(0.005, 0.03, rng)])
    bulge, pieces = rng.uniform(0, 0.6), [_solid(0 * X, radii[::-1], rng)]
    pieces[0] = pieces[0][0][:, ::-1], pieces[0][1]
    if rng.random() < 0.3:  # a dish with one side
        reach, angles = np.meshgrid(np.linspace(0.02, 1, rng.integers(2, 8)), np.linspace(0, 2 * np.pi, 17))
        dish = np.dstack([reach * np.cos(angles), reach * np.sin(angles), 1 + 0 * reach]) * radii
        pieces[0] = dish.reshape(-1, 3), grid_triangles(*reach.shape)
    if rng.random() < 0.7:
        pieces.append(_solid(radii[2] * Z, _between(0.02 * np.ones(3), np.array([0.09, 0.09, 0.05]), rng), rng))
    if rng.random() < 0.6:
        pieces.append(_rim(radii[:2], float(_between(0.008, 0.025, rng)), rng))
    return ((points - bulge * np.outer(norm(points[:, :2]) ** 2, Z), faces) for points, faces in pieces)


def _pack(rng: Generator) -> Iterator[Mesh]:
    radii = rng.uniform((0.1, 0.08, 0.04), (0.28, 0.2, 0.12))
    yield _solid(0 * X, radii, rng)
    for way in rng.permutation(np.array([X, X, -X, Y, -Y, Z]))[: rng.integers(1, 5)]:
        own = _between(np.full(3, 0.02), np.where(way, 0.07, 1.4 * radii), rng)
        yield _solid(way * (0.85 * radii + 0.6 * own), own, rng)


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


def add_collar(record: Record, rng: Generator) -> Record:
    """It stands on the shoulders, and the head turns inside it."""
    necks = np.flatnonzero(record.named("neck") & record.used & (record.parents >= 0))
    if not len(necks) or not (trunk := find_trunk(record)) or not record.used[chest := record.parents[necks[0]]]:
        return record
    root, head = record.heads[necks[0]], record.vertices[find_head_skin(record, trunk.skull)]
    if len(head) < 20:
        return record
    middle, tops = head.mean(0), dot(root - head, trunk.down)
    if (radius := np.quantile(norm(np.cross(head - middle, trunk.down)), 0.9)) > LARGEST_COLLARED_HEAD:
        return record
    heights = np.linspace(rng.uniform(-0.2, 0) * radius, rng.uniform(0.25, 0.65) * tops.max(), rng.integers(2, 8))
    radii = radius * np.linspace(rng.uniform(0.7, 1.1), rng.uniform(1.1, 1.8), len(heights))
    angles = np.linspace(-1, 1, rng.integers(7, 24))[:, None] * min(rng.uniform(1.3, 5), np.pi)
    ways = np.cos(angles) * trunk.back + np.sin(angles) * trunk.side
    points = root + radii[:, None, None] * ways - heights[:, None, None] * trunk.down
    return record.with_part(points.reshape(-1, 3), grid_triangles(*points.shape[:2]), int(chest))


def add_braids(record: Record, rng: Generator) -> Record:
    """Strings of lobes, or tails with ties and beads, which are all the skull's."""
    if (skull := find_skull(record)) < 0 or (on_head := find_head_skin(record, skull)).sum() < 20:
        return record
    body, middle = record.outward_surface, record.vertices[on_head].mean(0)
    size, down = min(np.ptp(record.vertices[on_head], axis=0).max(), 0.4), unit(body.centre - middle)
    for _ in range(rng.integers(1, 4)):
        outwards, steps = unit(np.cross(rng.normal(size=3), down)), int(rng.integers(6, 22))
        radius, root = size * rng.uniform(0.05, 0.16), middle + 0.6 * size * unit(outwards - rng.random() * down)
        heights = np.full((1, steps), radius * rng.uniform(0.8, 2.5))
        heights[0, 0], lobed = rng.uniform(-0.2, 0.5) * radius, rng.random() < 0.4
        fall = unit(down + rng.uniform(-0.1, 0.3) * outwards) * radius * rng.uniform(1.2, 1.9 if lobed else 2.5)
        path = comb(body, root[None], fall[None], heights, 4 * radius)[0]
        if lobed:
            pieces = [_rod(place - 0.7 * fall, place + 0.7 * fall, radius, rng) for place in path]
        else:
            radii = radius * np.sin(np.linspace(rng.uniform(0.4, 1.5), rng.uniform(2, 3), steps))
            pieces = [_hose(path, radii, np.stack([outwards, np.cross(down, outwards)]), rng)]
        ties = path[[1, -2]][rng.integers(3) :]
        for points, faces in pieces + [_solid(place, radius * rng.uniform(0.5, 1.3, 3), rng) for place in ties]:
            record = record.with_part(points, faces, skull)
    return record


def _hose(path: Array, radii: Array, across: Array, rng: Generator) -> Mesh:
    """Closed at both ends, or open."""
    if rng.random() < 0.6:
        path, radii = np.vstack([path[0], path, path[-1]]), np.pad(radii, 1)
    angles = np.linspace(0, 2 * np.pi, rng.integers(5, 12))
    rings = radii[:, None, None] * (np.column_stack([np.cos(angles), np.sin(angles)]) @ across)
    return (path[:, None] + rings).reshape(-1, 3), grid_triangles(len(path), len(angles))


def add_headgear(record: Record, rng: Generator) -> Record:
    """Glasses, or a helmet that may come down to the shoulders, with a visor that may have a bone of its own."""
    if not (trunk := find_trunk(record)):
        return record
    frame, skull = np.stack([trunk.side, -trunk.back, -trunk.down]), trunk.skull
    head = record.vertices[find_head_skin(record, skull)] @ frame.T
    if len(head) < 20 or np.ptp(head, axis=0).max() > 2 * np.ptp(head, axis=0).min():
        return record
    middle, radii = (head.min(0) + head.max(0)) / 2, np.ptp(head, axis=0) / 2

    def wearing(record: Record, mesh: Mesh, bone: int) -> Record:
        return record.with_part((middle + mesh[0] * radii) @ frame, mesh[1], bone)

    def shell(scale: float, angles: Array, levels: Array) -> Mesh:
        """Round above the head's middle, and straight below."""
        widths = np.sqrt(1 - levels.clip(0) ** 2)[:, None]
        axes = np.broadcast_arrays(widths * np.sin(angles), widths * np.cos(angles), levels[:, None])
        return scale * np.dstack(axes).reshape(-1, 3), grid_triangles(len(levels), len(angles))

    if rng.random() < 0.45:
        for mesh in _glasses(rng):
            record = wearing(record, mesh, skull)
        return record
    scale, gap = rng.uniform(1.08, 1.35), rng.choice([0, 0, 0.7])
    levels = np.linspace(0.995, -rng.uniform(0.2, 1.15), rng.integers(6, 16))
    record = wearing(record, shell(scale, np.linspace(gap, 2 * np.pi - gap, rng.integers(10, 26)), levels), skull)
    if rng.random() < 0.3:
        return record
    if rng.random() < 0.5:
        ends = (middle + radii * np.array([rng.normal(0, 0.1, 3), (0, rng.uniform(0.4, 1.3), 0)])) @ frame
        record, skull = record.with_bones(ends[:1], ends[1:], skull, ["visor"]), len(record.heads)
    arc, levels = rng.uniform(0.9, 1.7), np.linspace(rng.uniform(0.1, 0.4), -rng.uniform(0.2, 0.8), rng.integers(3, 8))
    return wearing(record, shell(scale + rng.uniform(0.03, 0.15), np.linspace(-arc, arc, 13), levels), skull)


def _glasses(rng: Generator) -> Iterator[Mesh]:
    """For a head that fills the box from -1 to 1, and faces +Y."""
    front, height, wire = rng.uniform(0.8, 1.05), rng.uniform(-0.1, 0.2), float(_between(0.015, 0.05, rng))
    lens, rimmed = np.array([rng.uniform(0.24, 0.33), 0.015, rng.uniform(0.12, 0.25)]), rng.random() < 0.6
    yield _rod(np.array([-0.15, front, height]), np.array([0.15, front, height]), wire, rng)
    for side in (-1, 1):
        centre, hinge = np.array([0.42 * side, front, height]), np.array([0.95 * side, front, height])
        yield _solid(centre, lens, rng)
        yield _rod(centre + side * lens * X, hinge, wire, rng)
        yield _rod(hinge, hinge - (front + 0.2) * Y, wire, rng)
        if rimmed:
            points, faces = _rim(lens[[0, 2]], wire, rng)
            yield centre + points[:, [0, 2, 1]], faces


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
            record = record.with_part(*_solid(joint, np.full(3, girth * rng.uniform(0.7, 1.3)), rng), bone)
        elif kind == 1:
            place, height = joint + 1.1 * girth * side, girth * rng.uniform(0.2, 0.5) * side
            record = record.with_part(*_rod(place - height, place + height, girth * rng.uniform(0.6, 1.1), rng), bone)
        elif kind == 2:
            lift = rng.uniform(1, 1.6) * girth * side
            for owner, end in zip((parent, bone), ends, strict=True):
                span = joint + lift + np.outer([-rng.uniform(0, 0.1), rng.uniform(0.3, 0.9)], end - joint)
                record = record.with_part(*_rod(span[0], span[1], girth * rng.uniform(0.3, 0.8), rng), owner)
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
        record = record.with_part(*_rod(ends[number], ends[number] + reach, thickness * radius, rng), first + number)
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
