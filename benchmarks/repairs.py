"""Times the repairs, and a frame of a slider's drag without the drawing, at several densities.

    blender -b --python benchmarks/repairs.py -- RECORD.npz LARGE_BONE SMALL_BONE LEVEL...

Each level has four times the vertices of the one before.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from benchmarks import scene
from benchmarks.timing import installed, script_arguments, seconds

FRAMES = 20


def drag_frame(bone: str) -> float:
    """From a move of the mouse to the posed mesh, with X symmetry on."""
    scope = installed("blender.jobs.scope").Scope.of(bpy.context, 4)
    session = installed("blender.jobs.adjust").AdjustSession(bpy.context, scope, [bone], clothes=True)

    def frame(reach: float) -> None:
        session.show(reach, 0)
        bpy.context.view_layer.update()

    times = [seconds(partial(frame, reach)) for reach in np.linspace(-0.5, 0.5, FRAMES)]
    session.cancel()
    return float(np.median(times))


def measure(large: str, small: str) -> dict[str, float]:
    ops = bpy.ops.object
    calls: dict[str, Callable[[], object]] = {
        f"Adjust {large}": partial(ops.auto_skin_adjust, bone=large, reach=0.3),
        f"Adjust {small}": partial(ops.auto_skin_adjust, bone=small, reach=0.3),
        f"Smooth {small}": partial(ops.auto_skin_smooth, bone=small),
        "Check Weights": ops.auto_skin_check,
    }
    return {"Drag, one frame": drag_frame(large)} | {name: seconds(call) for name, call in calls.items()}


def main(record: str, large: str, small: str, *levels: str) -> None:
    for level in levels:
        rig, meshes = scene.build(scene.subdivided(dict(np.load(record)), int(level)))
        bpy.ops.object.auto_skin()
        rig.pose.bones[large].rotation_quaternion = (0.9, 0.4, 0, 0)
        for obj in meshes:
            obj.use_mesh_mirror_x = True
        count = sum(len(obj.data.vertices) for obj in meshes)
        print(f"{count:,} vertices:", ", ".join(f"{k} {v:.3f} s" for k, v in measure(large, small).items()), flush=True)


if __name__ == "__main__":
    main(*script_arguments())
