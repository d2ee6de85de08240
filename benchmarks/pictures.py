"""Renders the manual's comparisons from the sample character: blender -b --python benchmarks/pictures.py

Needs Blender 5.0 or later.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import bmesh
import bpy
import numpy as np
from bpy.types import Object

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))
from autoskin_addon.blender.cli.preview import colour_by_bone, render  # noqa: E402
from benchmarks.timing import automatic_weights  # noqa: E402
from sample.character import build_character, build_mesh, link  # noqa: E402
from sample.figure import GEAR  # noqa: E402
from sample.showcase import STRIDE, strike  # noqa: E402
from training.garments.patterns import skirt  # noqa: E402


def add_gear(_body: Object) -> list[Object]:
    return [build_mesh(name, limbs, 0.009) for name, limbs in GEAR.items()]


def split_seams(body: Object) -> list[Object]:
    """As a game file arrives: cut apart wherever its texture has a seam."""
    mesh = bmesh.new()
    mesh.from_mesh(body.data)
    charts = {face: tuple(np.floor(np.array(face.calc_center_median()) / 0.17 + 0.3)) for face in mesh.faces}
    seams = [edge for edge in mesh.edges if len({charts[face] for face in edge.link_faces}) > 1]
    bmesh.ops.split_edges(mesh, edges=seams)
    mesh.to_mesh(body.data)
    return []


def add_skirt(body: Object) -> list[Object]:
    skin = np.array([vertex.co for vertex in body.data.vertices])
    points, faces = skirt(skin[np.abs(skin[:, 0]) < 0.25], 1.06, 0.42, 0.1, 0.022, 9, 0.006, None)
    garment = link("Skirt", bpy.data.meshes.new("Skirt"))
    garment.data.from_pydata(points.tolist(), [], faces.tolist())
    garment.data.shade_smooth()
    return [painted(garment, (0.08, 0.1, 0.2))]


def painted(obj: Object, colour: tuple[float, float, float]) -> Object:
    obj.data.materials.append(bpy.data.materials.new("Plain"))
    obj.data.materials[0].node_tree.nodes["Principled BSDF"].inputs[0].default_value = (*colour, 1)
    return obj


def caption(text: str, x: float) -> Object:
    label = link("Caption", bpy.data.curves.new("Caption", "FONT"))
    label.data.body, label.data.size, label.data.align_x = text, 0.11, "CENTER"
    label.location, label.rotation_euler.x = (x, 0, -0.1), np.radians(82)
    return painted(label, (0, 0, 0))


def playback_milliseconds(rig: Object) -> float:
    bone, start = rig.pose.bones["thigh.R"], time.perf_counter()
    for frame in range(200):
        bone.location.x = frame % 2 * 1e-6
        bpy.context.view_layer.update()
    return (time.perf_counter() - start) * 5


def compare(
    name: str, dress: Callable[[Object], list[Object]], binders: dict[str, Callable[[], object]], turn: float
) -> None:
    bpy.data.batch_remove(bpy.data.objects)
    shown = []
    for place, (title, bind) in enumerate(binders.items()):
        bpy.ops.object.select_all(action="DESELECT")
        rig, body, eyes = build_character()
        meshes = [body, eyes, *dress(body)]
        bind()
        strike(rig, STRIDE)
        print(f"{name}, {title}: {playback_milliseconds(rig):.2f} ms a frame")
        rig.location.x, rig.rotation_euler.z = 1.3 * place, np.radians(turn)
        for obj in meshes:
            if not obj.data.materials:
                colour_by_bone(obj, rig)
        shown += [*meshes, caption(title, rig.location.x)]
    render(bpy.context, shown, ROOT / "docs/images" / f"{name}.png", (370 * len(binders), 600), 0)


if __name__ == "__main__":
    skin = bpy.ops.object.auto_skin
    methods = {"Automatic Weights": automatic_weights, "The prior alone": partial(skin, method="GEODESIC")}
    compare("weights", add_gear, methods | {"Auto Skin": skin}, 70)
    compare("seams", split_seams, {"Automatic Weights": automatic_weights, "Auto Skin": skin}, 40)
    keys = {
        "The network's keys": partial(skin, correctives=True, refine=False),
        "Refined": partial(skin, correctives=True),
    }
    compare("correctives", add_skirt, {"Weights alone": skin} | keys, 70)
