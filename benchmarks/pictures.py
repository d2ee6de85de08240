"""Renders the manual's comparisons from the sample character: blender -b --python benchmarks/pictures.py

Needs Blender 5.0 or later.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))
from autoskin_addon.blender.preview import colour_by_bone, render  # noqa: E402
from sample.character import build_character, link  # noqa: E402
from sample.showcase import STRIDE, strike  # noqa: E402
from training.garments.patterns import skirt  # noqa: E402


def add_skirt(body: Object) -> Object:
    skin = np.array([vertex.co for vertex in body.data.vertices])
    points, faces = skirt(skin[np.abs(skin[:, 0]) < 0.25], 1.06, 0.42, 0.1, 0.022, 9, 0.006, None)
    garment = link("Skirt", bpy.data.meshes.new("Skirt"))
    garment.data.from_pydata(points.tolist(), [], faces.tolist())
    garment.data.shade_smooth()
    return garment


def playback_milliseconds(rig: Object) -> float:
    bone, start = rig.pose.bones["thigh.R"], time.perf_counter()
    for frame in range(200):
        bone.location.x = frame % 2 * 1e-6
        bpy.context.view_layer.update()
    return (time.perf_counter() - start) * 5


def compare(name: str, binders: list[Callable[[], object]], turn: float) -> None:
    bpy.data.batch_remove(bpy.data.objects)
    shown = []
    for place, bind in enumerate(binders):
        bpy.ops.object.select_all(action="DESELECT")
        rig, body, eyes = build_character()
        meshes = [body, eyes, add_skirt(body)]
        bind()
        strike(rig, STRIDE)
        print(f"{name} {place}: {playback_milliseconds(rig):.2f} ms a frame")
        rig.location.x, rig.rotation_euler.z = 1.15 * place, np.radians(turn)
        for obj in (body, eyes):
            colour_by_bone(obj, rig)
        meshes[-1].data.materials.append(bpy.data.materials.new("Cloth"))
        meshes[-1].data.materials[0].node_tree.nodes["Principled BSDF"].inputs[0].default_value = (0.08, 0.1, 0.2, 1)
        shown += meshes
    render(bpy.context, shown, ROOT / "docs/images" / f"{name}.png", (420 * len(binders), 640), 0)


if __name__ == "__main__":
    heat = [lambda: bpy.ops.object.parent_set(type="ARMATURE_AUTO")]
    compare("weights", [*heat, lambda: bpy.ops.object.auto_skin(method="GEODESIC"), bpy.ops.object.auto_skin], 55)
    compare("correctives", [bpy.ops.object.auto_skin, lambda: bpy.ops.object.auto_skin(correctives=True)], 70)
