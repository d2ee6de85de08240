"""Measure garments in motion, as Blender evaluates them (modifiers, shape keys and drivers).

    blender -b --python cloth.py -- METHOD OUTFIT.npz...

The body keeps its artist's weights. METHOD says what the garment gets: `artist` (the weights
in the record), `heat` (Automatic Weights), or the add-on, with the unweighted garment as the only
selected mesh: `weights` (Auto Skin alone), `instant` (then the garment network's keys) or `default`
(then the correctives with default settings).

inside   percent of garment vertices over 1 mm inside the body, of those outside it at rest
strain   mean relative change of edge length, percent
rough    mean growth of the angle between neighbouring faces, degrees
drift    mean distance from the artist-weighted garment, mm (a guard against inflating it)
rest     largest movement in the rest pose, mm
keys     corrective shape keys

The garment may carry one Armature modifier and nothing else, and only simple-expression drivers.
"""

import sys
import time
import zlib
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix
from mathutils.bvhtree import BVHTree

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from benchmarks import scene
from benchmarks.timing import script_arguments

POSES = 24
# Everyday ranges in degrees about the rest pose's world axes, for the centre and the left side.
RANGES = {
    "spine_01": {"X": (-10, 25), "Z": (-15, 15)},
    "spine_02": {"X": (-10, 20), "Y": (-12, 12)},
    "thigh": {"X": (-70, 20), "Y": (-20, 0)},
    "calf": {"X": (0, 90)},
    "upperarm": {"X": (-50, 20), "Y": (-50, 15)},
    "lowerarm": {"X": (-70, 0)},
}


def pose(rig: Object, roles: dict[str, str], rng: np.random.Generator) -> None:
    for bone in rig.pose.bones:
        role = roles[bone.name]
        turn = Matrix.Identity(3)
        for axis, limits in RANGES.get(role.removesuffix("_l").removesuffix("_r"), {}).items():
            side = -1 if role.endswith("_r") and axis != "X" else 1
            turn = Matrix.Rotation(np.radians(side * rng.uniform(*limits)), 3, axis) @ turn
        rest = bone.bone.matrix_local.to_3x3()
        bone.rotation_quaternion = (rest.inverted() @ turn @ rest).to_quaternion()


def paint(obj: Object, rig: Object, weights: np.ndarray, names: np.ndarray) -> None:
    for name, column in zip(names, weights.T, strict=False):
        group = obj.vertex_groups.new(name=str(name))
        for vertex in np.flatnonzero(column):
            group.add([int(vertex)], float(column[vertex]), "REPLACE")
    obj.parent = rig
    obj.modifiers.new("Armature", "ARMATURE").object = rig


def evaluated(obj: Object) -> np.ndarray:
    vertices = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
    points = np.empty((len(vertices), 3), np.float32)
    vertices.foreach_get("co", points.ravel())
    return points


def inside(points: np.ndarray, body: np.ndarray, faces: list) -> np.ndarray:
    tree = BVHTree.FromPolygons(body.tolist(), faces)
    hits = [tree.find_nearest(point) for point in points]
    return np.array([np.dot(point - hit[0], hit[1]) < -1e-3 for point, hit in zip(points, hits, strict=False)])


def count_keys(garment: Object) -> int:
    assert [m.type for m in garment.modifiers] == ["ARMATURE"], "one Armature modifier, nothing else"
    keys = garment.data.shape_keys
    for curve in keys.animation_data.drivers if keys and keys.animation_data else ():
        assert curve.driver.type != "SCRIPTED" or curve.driver.is_simple_expression, curve.data_path
    return len(keys.key_blocks) - 1 if keys else 0


def measure(record: dict, method: str, seed: int) -> dict[str, float]:
    rig, (body, garment) = scene.build(record)
    worn, names = record["vertex_object"] == 1, record["bone_names"]
    reference = scene.link("Reference", garment.data.copy())
    paint(body, rig, record["weights"][~worn], names)
    body.select_set(False)
    reference.select_set(False)
    start = time.perf_counter()
    if method == "artist":
        paint(garment, rig, record["weights"][worn], names)
    else:
        scene.bind("heat" if method == "heat" else "default")
    if method in ("default", "instant"):
        bpy.ops.object.auto_skin_correctives(refine=method == "default")
    seconds = time.perf_counter() - start
    paint(reference, rig, record["weights"][worn], names)

    on_body = ~worn[record["triangles"][:, 0]]
    body_faces, faces = record["triangles"][on_body].tolist(), record["triangles"][~on_body] - (~worn).sum()
    sides = np.sort(np.stack([faces, np.roll(faces, 1, axis=1)], 2).reshape(-1, 2), axis=1)
    order = np.lexsort(sides.T)
    shared = (sides[order[1:]] == sides[order[:-1]]).all(1)
    left, right = order[1:][shared] // 3, order[:-1][shared] // 3

    def shape(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        normals = np.cross(points[faces[:, 1]] - points[faces[:, 0]], points[faces[:, 2]] - points[faces[:, 0]])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-20
        angles = np.degrees(np.arccos(np.clip((normals[left] * normals[right]).sum(1), -1, 1)))
        return np.linalg.norm(points[sides[:, 0]] - points[sides[:, 1]], axis=1) + 1e-6, angles

    rest = record["vertices"][worn]
    clear = ~inside(rest, record["vertices"][~worn], body_faces)
    rest_lengths, rest_angles = shape(rest)
    moved = np.linalg.norm(evaluated(garment) - rest, axis=1).max()
    rng, rows = np.random.default_rng(seed), []
    roles = dict(zip(names, record.get("bone_roles", names), strict=False))
    for _ in range(POSES):
        pose(rig, roles, rng)
        points = evaluated(garment)
        lengths, angles = shape(points)
        rows.append(
            (
                100 * inside(points[clear], evaluated(body), body_faces).mean(),
                100 * np.abs(lengths / rest_lengths - 1).mean(),
                np.maximum(angles - rest_angles, 0).mean(),
                1000 * np.linalg.norm(points - evaluated(reference), axis=1).mean(),
            )
        )
    figures = dict(zip(("inside", "strain", "rough", "drift"), np.mean(rows, axis=0).tolist(), strict=False))
    return figures | {"rest": 1000 * float(moved), "keys": count_keys(garment), "seconds": seconds}


def main() -> None:
    method, *paths = script_arguments()
    rows = {p.stem: measure(dict(np.load(p)), method, zlib.crc32(p.stem.encode())) for p in map(Path, paths)}
    columns = {key: [row[key] for row in rows.values()] for key in next(iter(rows.values()))}
    for name, reduce in (("mean", np.mean), ("worst", np.max)):
        rows[name] = {key: float(reduce(column)) for key, column in columns.items()}
    for name, row in rows.items():
        print(f"{name:34}", "  ".join(f"{key} {value:.2f}" for key, value in row.items()))


if __name__ == "__main__":
    main()
