"""Measure garments in motion, as Blender evaluates them (modifiers, shape keys and drivers).

    blender -b --python cloth.py -- METHOD OUTFIT.npz...

The body keeps its artist's weights. METHOD says what the garment gets: `artist` (the weights
in the record), `heat` (Automatic Weights), or the add-on, with the unweighted garment as the only
selected mesh: `weights` (Auto Skin alone), or with correctives: `default`, `instant` (Refine off), `fitted`
(Fit Weights on) or `few` (32 keys).

inside   percent of garment vertices over 1 mm inside the body, of those outside it at rest
showing  percent of the skin that the garment covers at rest which comes out through it, in plain view
slide    how far the keys move the garment's top edge, mm, at the 95th percentile of the poses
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
from collections.abc import Callable
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix, Quaternion
from mathutils.bvhtree import BVHTree

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from autoskin_addon.core.geometry.arrays import dot, norm, unit
from autoskin_addon.core.geometry.surface import area_normals
from benchmarks import scene
from benchmarks.timing import script_arguments

POSES = 24
CORRECTIVES: dict[str, dict] = {
    "default": {},
    "instant": {"refine": False},
    "fitted": {"fit_weights": True},
    "few": {"max_keys": 32},
}
# Everyday ranges in degrees about the rest pose's world axes, for the centre and the left side.
RANGES = {
    "spine_01": {"X": (-10, 25), "Z": (-15, 15)},
    "spine_02": {"X": (-10, 20), "Y": (-12, 12)},
    "thigh": {"X": (-70, 20), "Y": (-20, 0)},
    "calf": {"X": (0, 90)},
    "upperarm": {"X": (-50, 20), "Y": (-50, 15)},
    "lowerarm": {"X": (-70, 0)},
}


def pose(rig: Object, roles: dict[str, str], rng: np.random.Generator, bends: dict, twists: dict[str, int]) -> None:
    for bone in rig.pose.bones:
        role, turn = roles[bone.name].removesuffix("_l").removesuffix("_r"), Matrix.Identity(3)
        for axis, limits in bends.get(role, {}).items():
            side = -1 if roles[bone.name].endswith("_r") and axis != "X" else 1
            turn = Matrix.Rotation(np.radians(side * rng.uniform(*limits)), 3, axis) @ turn
        rest = bone.bone.matrix_local.to_3x3()
        twist = Quaternion((0, 1, 0), np.radians(twists.get(role, 0) * rng.uniform(-1, 1)) if twists else 0)
        bone.rotation_quaternion = (rest.inverted() @ turn @ rest).to_quaternion() @ twist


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


def without_keys(obj: Object) -> np.ndarray:
    obj.show_only_shape_key, obj.active_shape_key_index = True, 0
    points = evaluated(obj)
    obj.show_only_shape_key = False
    return points


def tree_of(points: np.ndarray, faces: np.ndarray) -> BVHTree:
    return BVHTree.FromPolygons(points.tolist(), faces.tolist())


def face_samples(points: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each face's centre, normal and area."""
    normals = area_normals(points, faces)
    return points[faces].mean(1), unit(normals), norm(normals)


def hinges_of(faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The faces' sides, and the pairs of faces that share one."""
    sides = np.sort(np.stack([faces, np.roll(faces, 1, axis=1)], 2).reshape(-1, 2), axis=1)
    order = np.lexsort(sides.T)
    shared = (sides[order[1:]] == sides[order[:-1]]).all(1)
    return sides, np.stack([order[1:][shared], order[:-1][shared]]) // 3


def fold_angles(points: np.ndarray, faces: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    normals = area_normals(points.astype(float), faces)
    return np.degrees(np.arctan2(norm(np.cross(*normals[pairs])), dot(*normals[pairs])))


def inside(points: np.ndarray, body: BVHTree) -> np.ndarray:
    hits = map(body.find_nearest, points)
    return np.array([np.dot(point - hit[0], hit[1]) < -1e-3 for point, hit in zip(points, hits, strict=True)])


def meets(tree: BVHTree, origins: np.ndarray, rays: np.ndarray, reach: float) -> np.ndarray:
    return np.array([tree.ray_cast(*ray, reach)[0] is not None for ray in zip(origins, rays, strict=True)], bool)


def showing(centres: np.ndarray, normals: np.ndarray, body: BVHTree, cloth: BVHTree) -> np.ndarray:
    """The skin that has cloth just beneath it, and nothing over it."""
    poking = meets(cloth, centres, -normals, 0.03)
    origins, rays = centres[poking] + 1e-4 * normals[poking], normals[poking]
    poking[poking] = ~(meets(cloth, origins, rays, 0.1) | meets(body, origins, rays, 0.03))
    return poking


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
    if method in CORRECTIVES:
        bpy.ops.object.auto_skin_correctives(**CORRECTIVES[method])
    seconds = time.perf_counter() - start
    paint(reference, rig, record["weights"][worn], names)

    on_body = ~worn[record["triangles"][:, 0]]
    body_faces, faces = record["triangles"][on_body], record["triangles"][~on_body] - (~worn).sum()
    (sides, pairs), rest, skin = hinges_of(faces), record["vertices"][worn], record["vertices"][~worn]

    def shape(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return norm(points[sides[:, 0]] - points[sides[:, 1]]) + 1e-6, fold_angles(points, faces, pairs)

    clear, top = ~inside(rest, tree_of(skin, body_faces)), rest[:, 2] > rest[:, 2].max() - 0.03
    (centres, normals, areas), at_rest = face_samples(skin, body_faces), tree_of(rest, faces)
    covered = meets(at_rest, centres, normals, 0.1) & ~meets(at_rest, centres, -normals, 0.03)
    (rest_lengths, rest_angles), moved = shape(rest), norm(evaluated(garment) - rest).max()
    rng, rows = np.random.default_rng(seed), []
    for _ in range(POSES):
        pose(rig, roles_in(record), rng, RANGES, {})
        points, skin = evaluated(garment), evaluated(body)
        (lengths, angles), body_tree = shape(points), tree_of(skin, body_faces)
        shown = showing(*face_samples(skin, body_faces[covered])[:2], body_tree, tree_of(points, faces))
        rows.append(
            (
                100 * inside(points[clear], body_tree).mean(),
                100 * np.average(shown, weights=areas[covered]),
                1000 * norm(points - without_keys(garment))[top].max(),
                100 * np.abs(lengths / rest_lengths - 1).mean(),
                np.maximum(angles - rest_angles, 0).mean(),
                1000 * norm(points - evaluated(reference)).mean(),
            )
        )
    titles = ("inside", "showing", "slide", "strain", "rough", "drift")
    figures = dict(zip(titles, np.mean(rows, axis=0).tolist(), strict=True))
    figures["slide"] = float(np.percentile(np.array(rows)[:, 2], 95))
    return figures | {"rest": 1000 * float(moved), "keys": count_keys(garment), "seconds": seconds}


def roles_in(record: dict) -> dict[str, str]:
    return dict(zip(record["bone_names"], record.get("bone_roles", record["bone_names"]), strict=True))


def main(measure: Callable[[dict, str, int], dict[str, float]]) -> None:
    method, *paths = script_arguments()
    rows = {p.stem: measure(dict(np.load(p)), method, zlib.crc32(p.stem.encode())) for p in map(Path, paths)}
    columns = {key: [row[key] for row in rows.values()] for key in next(iter(rows.values()))}
    for name, reduce in (("mean", np.mean), ("worst", np.max)):
        rows[name] = {key: float(reduce(column)) for key, column in columns.items()}
    for name, row in rows.items():
        print(f"{name:34}", "  ".join(f"{key} {value:.2f}" for key, value in row.items()))


if __name__ == "__main__":
    main(measure)
