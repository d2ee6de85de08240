"""Dresses a body record in generated garments, to tune and measure the garment code on.

    python -m benchmarks.outfits BODY.npz FOLDER

The body must stand along Z, in metres, with the bone names of MakeHuman's game rig. Each outfit is a
record of two objects, in which the garment has the weights of the closest skin.
"""

import sys
from pathlib import Path

import numpy as np

from autoskin_addon.core.character import join_meshes
from autoskin_addon.core.geometry import kernels
from autoskin_addon.core.geometry.arrays import Array
from autoskin_addon.core.geometry.surface import Surface
from training.garments.patterns import Mesh, shell, skirt

FOLDS = np.array([35, 20, 90])


def garments(record: dict[str, Array]) -> dict[str, list[Mesh]]:
    body, names = Surface.of(record["vertices"], record["triangles"]), record["bone_names"].tolist()
    heights, ones = body.points[:, 2], np.ones(len(body.points))
    waist, knee, ankle = (record["bone_heads"][names.index(name), 2] for name in ("spine_02", "calf_l", "foot_l"))

    def on(*stems: str) -> Array:
        return record["weights"][:, [name.startswith(stems) for name in names]].sum(1) > 0.6

    lower = on("pelvis", "thigh", "calf", "spine", "foot")
    legs, hem = lower & (heights < waist) & (heights > ankle + 0.04), heights > waist - 0.07
    jacket = on("spine", "clavicle", "upperarm", "lowerarm", "pelvis", "thigh") & hem
    vest = on("spine", "clavicle", "upperarm", "pelvis", "thigh") & hem
    baggy = np.interp(heights, (ankle, knee, waist), (0.025, 0.015, 0.004))
    return {
        "tight-suit": [
            shell(body, legs, 0.004 * ones, 0.012, 6, FOLDS),
            shell(body, vest, 0.008 * ones, 0.012, 10, FOLDS),
        ],
        "loose-suit": [shell(body, legs, baggy, 0.022, 25, FOLDS), shell(body, jacket, 0.014 * ones, 0.022, 40, FOLDS)],
        "short-skirt": [
            skirt(body.points[lower], waist, knee + 0.05, 0.02, 0.022, 9, 0.006, None),
            shell(body, vest, 0.006 * ones, 0.016, 20, FOLDS),
        ],
        "long-skirt": [skirt(body.points[lower], waist, ankle + 0.06, 0.07, 0.022, 9, 0.006, None)],
        "coarse-skirt": [skirt(body.points[lower], waist, ankle + 0.02, 0, 0.048, 0, 0.003, None)],
    }


def dressed(record: dict[str, Array], pieces: list[Mesh]) -> dict[str, Array]:
    vertices, triangles = join_meshes([(record["vertices"], record["triangles"]), *pieces])
    vertices, body_count = vertices.astype(np.float32), len(record["vertices"])
    hits, _ = kernels.closest_points(record["vertices"], record["triangles"], vertices[body_count:])
    return record | {
        "vertices": vertices,
        "triangles": triangles,
        "vertex_object": (np.arange(len(vertices)) >= body_count).astype(int),
        "object_names": np.array(["Body", "Garment"]),
        "weights": np.vstack([record["weights"], hits.interpolate(record["weights"].astype(np.float32))]),
    }


if __name__ == "__main__":
    source, folder = map(Path, sys.argv[1:])
    folder.mkdir(parents=True, exist_ok=True)
    undressed = dict(np.load(source))
    for name, pieces in garments(undressed).items():
        np.savez(folder / f"{name}.npz", allow_pickle=False, **dressed(undressed, pieces))
