"""Renders the manual's comparisons. Needs Blender 5.0 or later, and the person that benchmarks/hero.py makes.

blender -b --python benchmarks/pictures.py -- HERO.npz
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))
from autoskin_addon.blender.cli.preview import colour_by_bone, render  # noqa: E402
from benchmarks import scene  # noqa: E402
from benchmarks.timing import automatic_weights, script_arguments  # noqa: E402
from sample.character import build_character, build_mesh, link  # noqa: E402
from sample.figure import GEAR  # noqa: E402
from sample.showcase import STRIDE, strike  # noqa: E402

SPACING = 1.1
COLOURS = {
    **{"Body": (0.62, 0.38, 0.27), "Tongue": (0.5, 0.08, 0.1), "Eyes": (0.9, 0.9, 0.9), "Hair": (0.09, 0.04, 0.015)},
    **{"Shirt": (0.06, 0.16, 0.35), "Trousers": (0.05, 0.05, 0.06), "Pauldron": (0.55, 0.55, 0.58)},
}
SHOUT = {
    **{"head": ("Z", 32), "neck02": ("Z", 12), "jaw": ("X", 16), "eye.L": ("Z", -22), "eye.R": ("Z", -22)},
    **{
        "clavicle.L": ("Y", -15),
        "upperarm01.L": ("Y", -62),
        "lowerarm01.L": ("Y", -60),
        "upperarm01.R": ("Y", -10),
        "lowerarm01.R": ("X", -70),
    },
}


def painted(obj: Object, colour: tuple[float, float, float]) -> Object:
    obj.data.materials.append(bpy.data.materials.new("Plain"))
    obj.data.materials[-1].node_tree.nodes["Principled BSDF"].inputs[0].default_value = (*colour, 1)
    return obj


def caption(text: str, x: float) -> Object:
    label = link("Caption", bpy.data.curves.new("Caption", "FONT"))
    label.data.body, label.data.size, label.data.align_x = text, 0.11, "CENTER"
    label.location, label.rotation_euler.x = (x, 0, -0.1), np.radians(82)
    return painted(label, (0, 0, 0))


def geared() -> tuple[Object, list[Object]]:
    rig, body, eyes = build_character()
    return rig, [body, eyes, *(build_mesh(name, limbs, 0.009) for name, limbs in GEAR.items())]


def show_by_bone(rig: Object, meshes: list[Object]) -> None:
    strike(rig, STRIDE)
    rig.rotation_euler.z = np.radians(70)
    for obj in meshes:
        colour_by_bone(obj, rig)


def show_from_the_hips_up(rig: Object, meshes: list[Object]) -> None:
    strike(rig, SHOUT)
    hips = rig.data.bones["upperleg01.L"].head_local.z + 0.01
    rig.location.z, rig.rotation_euler.z = 0.04 - hips, np.radians(-10)
    for obj in meshes:
        painted(obj, COLOURS[obj.data.name.partition(".")[0]]).data.shade_smooth()
        shown = obj.vertex_groups.new(name="Shown")
        shown.add([vertex.index for vertex in obj.data.vertices if vertex.co.z > hips], 1, "REPLACE")
        obj.modifiers.new("Crop", "MASK").vertex_group = shown.name
        if obj.name.startswith("Eyes"):
            front = min(vertex.co.y for vertex in obj.data.vertices)
            for face in painted(obj, COLOURS["Hair"]).data.polygons:
                face.material_index = face.center.y < front + 0.001


def compare(
    name: str,
    build: Callable[[], tuple[Object, list[Object]]],
    show: Callable[[Object, list[Object]], None],
    binders: dict[str, Callable[[], object]],
    size: tuple[int, int],
) -> None:
    frozen = []
    for place, (title, bind) in enumerate(binders.items()):
        bpy.ops.object.select_all(action="DESELECT")
        rig, meshes = build()
        bind()
        show(rig, meshes)
        rig.location.x = SPACING * place
        graph = bpy.context.evaluated_depsgraph_get()
        for obj in (obj.evaluated_get(graph) for obj in meshes):
            frozen.append(link("Frozen", bpy.data.meshes.new_from_object(obj)))
            frozen[-1].matrix_world = obj.matrix_world
        frozen.append(caption(title, rig.location.x))
    bpy.context.view_layer.update()
    render(bpy.context, frozen, ROOT / "docs/images" / f"{name}.png", size, 0)


if __name__ == "__main__":
    record, skin = dict(np.load(script_arguments()[0])), bpy.ops.object.auto_skin
    bpy.data.batch_remove(bpy.data.objects)
    methods = {"Automatic Weights": automatic_weights, "Auto Skin": skin}
    compare("hero", partial(scene.add, record), show_from_the_hips_up, methods, (1300, 640))
    methods = {
        "Automatic Weights": automatic_weights,
        "The prior alone": partial(skin, method="GEODESIC"),
        "Auto Skin": skin,
    }
    compare("weights", geared, show_by_bone, methods, (1110, 600))
