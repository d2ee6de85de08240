"""Skin records inside Blender and save each result for benchmarks.score.

    blender -b --python skin.py -- METHOD OUT_DIR [--all-deform] RECORD.npz...

METHOD: `default` (the installed add-on, default settings), `geodesic`, `neural`,
`heat` (Automatic Weights, one click) or `heat-rescued` (the best a patient user gets from it:
retried at other scales, object by object, with what stays unweighted given to the nearest bone).
--all-deform marks every bone Deform, control and end bones too, as importers do.
"""

import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from autoskin_addon.core.geometry.arrays import closest_on_segments, norm
from benchmarks import scene
from benchmarks.timing import script_arguments

POSITIONS = ("vertices", "bone_heads", "bone_tails")


def skin(record: dict, method: str) -> tuple[np.ndarray, float]:
    _, meshes = scene.build(record)
    start = time.perf_counter()
    scene.bind(method)
    seconds = time.perf_counter() - start
    return scene.read_weights(meshes, record["bone_names"]), seconds


def rescued_heat(record: dict) -> tuple[np.ndarray, float]:
    weights, seconds = skin(record, "heat")
    size = np.ptp(record["vertices"], axis=0).max()
    for target in (2, 20, 200):
        if weights.any(axis=1).all():
            break
        retry, more = skin(record | {k: record[k] * (target / size) for k in POSITIONS}, "heat")
        seconds += more
        for part in range(len(record["object_names"])):
            rows = record["vertex_object"] == part
            if retry[rows].any(axis=1).sum() > weights[rows].any(axis=1).sum():
                weights[rows] = retry[rows]
    empty = np.flatnonzero(~weights.any(axis=1))
    deform = np.flatnonzero(record["bone_deform"])
    points = record["vertices"][empty, None]
    closest = closest_on_segments(points, record["bone_heads"][deform], record["bone_tails"][deform])
    weights[empty, deform[norm(points - closest).argmin(1)]] = 1
    return weights, seconds


def main() -> None:
    method, out, *paths = script_arguments()
    Path(out).mkdir(parents=True, exist_ok=True)
    for path in (Path(p) for p in paths if p != "--all-deform"):
        record = dict(np.load(path))
        record["bone_deform"] |= "--all-deform" in paths
        del record["weights"]
        weights, seconds = rescued_heat(record) if method == "heat-rescued" else skin(record, method)
        np.savez_compressed(Path(out, path.name), weights=weights.astype(np.float16), seconds=seconds)


if __name__ == "__main__":
    main()
