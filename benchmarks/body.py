"""Measure how a bare body keeps its shape in strong poses, as Blender evaluates it.

    blender -b --python body.py -- METHOD RECORD.npz...

The record's first object keeps its artist's weights, on MakeHuman's game rig. METHOD adds: `linear` (nothing), `dual`
(Preserve Volume), `smooth` (a Corrective Smooth modifier), `default` (the body correctives) or `few` (32 of them).

collapse  loss of the flesh's thickness, percent, as the mean over the worst twentieth of the skin
bulge     the same for its gain
creases   edges that fold by over 30 degrees more than at rest
drift     mean distance from plain linear skinning, mm
"""

import sys
import time
from pathlib import Path

import bpy
import numpy as np
from mathutils.interpolate import poly_3d_calc

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from autoskin_addon.core.geometry.arrays import norm
from benchmarks import cloth, scene

CORRECTIVES: dict[str, dict] = {"default": {}, "few": {"max_body_keys": 32}}
# Degrees about the rest pose's world axes, for the left side, and about the bone itself.
BENDS = {
    "thigh": {"X": (-100, 25), "Y": (-35, 0)},
    "calf": {"X": (0, 125)},
    "upperarm": {"X": (-70, 30), "Y": (-90, 20)},
    "lowerarm": {"X": (-95, 0)},
}
TWISTS = {"thigh": 30, "upperarm": 60, "lowerarm": 70}


def chords(points: np.ndarray, faces: np.ndarray) -> tuple:
    """Faces, the faces across the flesh from their centres with the place on each, and the first ones' areas."""
    (centres, normals, areas), tree = cloth.face_samples(points, faces), cloth.tree_of(points, faces)
    hits = {i: tree.ray_cast(centre - 1e-4 * normals[i], -normals[i], 0.22) for i, centre in enumerate(centres)}
    hits = {i: hit for i, hit in hits.items() if hit[0] is not None and hit[3] > 0.01}
    far = faces[[hit[2] for hit in hits.values()]]
    shares = [poly_3d_calc(points[corners].tolist(), hit[0]) for corners, hit in zip(far, hits.values(), strict=True)]
    return faces[list(hits)], far, np.array(shares), areas[list(hits)]


def worst_twentieth(values: np.ndarray, areas: np.ndarray) -> float:
    order = np.argsort(-values)
    chosen = order[np.cumsum(areas[order]) < 0.05 * areas.sum()]
    return 100 * float(np.average(np.maximum(values[chosen], 0), weights=areas[chosen]))


def measure(record: dict, method: str, seed: int) -> dict[str, float]:
    rig, (body, *others) = scene.build(record)
    bpy.data.batch_remove(others)
    own, names = record["vertex_object"] == 0, record["bone_names"]
    plain = scene.link("Plain", body.data.copy())
    plain.select_set(False)
    cloth.paint(body, rig, record["weights"][own], names)
    start = time.perf_counter()
    body.modifiers[0].use_deform_preserve_volume = method == "dual"
    if method == "smooth":
        body.modifiers.new("Smooth", "CORRECTIVE_SMOOTH").iterations = 10
    elif method in CORRECTIVES:
        bpy.ops.object.auto_skin_body_correctives(**CORRECTIVES[method])
    seconds = time.perf_counter() - start
    cloth.paint(plain, rig, record["weights"][own], names)

    rest, faces = record["vertices"][own], record["triangles"][own[record["triangles"][:, 0]]]
    (near, far, shares, areas), (_, pairs) = chords(rest, faces), cloth.hinges_of(faces)

    def thickness(points: np.ndarray) -> np.ndarray:
        return norm(points[near].mean(1) - (points[far] * shares[..., None]).sum(1))

    rng, rows, rest_angles = np.random.default_rng(seed), [], cloth.fold_angles(rest, faces, pairs)
    for _ in range(cloth.POSES):
        cloth.pose(rig, cloth.roles_in(record), rng, BENDS, TWISTS)
        points = cloth.evaluated(body)
        change = thickness(points) / thickness(rest) - 1
        creases = (cloth.fold_angles(points, faces, pairs) - rest_angles > 30).sum()
        drift = 1000 * norm(points - cloth.evaluated(plain)).mean()
        rows.append((worst_twentieth(-change, areas), worst_twentieth(change, areas), creases, drift))
    figures = dict(zip(("collapse", "bulge", "creases", "drift"), np.mean(rows, axis=0).tolist(), strict=True))
    return figures | {"keys": cloth.count_keys(body) if method in CORRECTIVES else 0, "seconds": seconds}


if __name__ == "__main__":
    cloth.main(measure)
