"""Skins many records in one Blender, watching for faults and for growth in memory.

blender -b --python benchmarks/soak.py -- RECORD.npz...
"""

import sys
from pathlib import Path

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from benchmarks import scene
from benchmarks.timing import installed, megabytes, script_arguments

if __name__ == "__main__":
    paths, unweighted, memory = np.random.default_rng(0).permutation(script_arguments()), 0, []
    worker = installed("blender.jobs.tasks").worker.start()
    for path in paths:
        record = dict(np.load(path))
        _, meshes = scene.build(record)
        bpy.ops.object.auto_skin()
        unweighted += int((np.abs(scene.read_weights(meshes, record["bone_names"]).sum(1) - 1) > 1e-4).sum())
        memory.append(megabytes("VmRSS"))
    print(f"RESULT {len(paths)} characters, {unweighted} vertices whose weights do not sum to 1")
    print("RESULT the worker", "never crashed" if worker.poll() is None else "CRASHED")
    for fifth in np.array_split(np.array(memory), 5):
        print("RESULT median MB over a fifth of them: Blender {:.0f}, worker {:.0f}".format(*np.median(fifth, axis=0)))
