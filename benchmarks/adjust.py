"""How much closer to the artists' weights five moves of the Reach slider bring Auto Skin's.

    blender -b --python benchmarks/adjust.py -- RECORD.npz...

Each move takes the bone whose total weight is furthest off, and the best of four amounts.
"""

import sys
from pathlib import Path

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from benchmarks import scene
from benchmarks.timing import script_arguments

MOVES, AMOUNTS = 5, (0.125, 0.25, 0.5, 1)
MOST_VERTICES = 5000


def errors(record: dict) -> tuple[float, float]:
    """The mean over vertices of the summed difference from the artist, before and after."""
    (_, meshes), names, truth = scene.build(record), record["bone_names"], record["weights"].astype(np.float32)
    bpy.ops.object.auto_skin()

    def state() -> tuple[float, np.ndarray, list]:
        missing = truth - scene.read_weights(meshes, names)
        return float(np.abs(missing).sum(1).mean()), missing.sum(0), [obj.data for obj in meshes]

    first = best = state()
    unmoved = record["bone_deform"].copy()
    for _ in range(MOVES):
        _, missing, data = best
        bone = int(np.abs(missing * unmoved).argmax())
        unmoved[bone] = False
        for amount in AMOUNTS:
            for obj, mesh in zip(meshes, data, strict=True):
                obj.data = mesh.copy()
            bpy.ops.object.auto_skin_adjust(bone=str(names[bone]), reach=np.copysign(amount, missing[bone]))
            best = min(best, state(), key=lambda candidate: candidate[0])
    return first[0], best[0]


if __name__ == "__main__":
    records = (dict(np.load(path)) for path in script_arguments())
    before, after = np.mean([errors(record) for record in records if len(record["vertices"]) <= MOST_VERTICES], axis=0)
    print(f"Before {before:.3f}, after {after:.3f}, ratio {after / before:.3f}")
