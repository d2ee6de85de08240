"""Renders the sample character without correctives and with them: blender -b --python benchmarks/corrective_pictures.py

Needs Blender 5.0 or later.
"""

import sys
from pathlib import Path

import bmesh
import bpy
import numpy as np
from bpy.types import Mesh, Object
from mathutils import Matrix

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))
from autoskin_addon.blender.cli.preview import render  # noqa: E402
from benchmarks.pictures import painted  # noqa: E402
from sample.character import build_character, link  # noqa: E402
from sample.showcase import strike  # noqa: E402
from training.garments.patterns import skirt  # noqa: E402

# Degrees about the rest pose's world axes.
WALK = {"thigh.R": ("X", -28), "shin.R": ("X", 8), "thigh.L": ("X", 18), "shin.L": ("X", 25)}
HIGH_STEP = {"thigh.L": ("X", -85), "shin.L": ("X", 85)}
SIT = HIGH_STEP | {"thigh.R": ("X", -85), "shin.R": ("X", 85)}
SQUAT = {f"{bone}.{side}": ("X", angle) for bone, angle in (("thigh", -105), ("shin", 130)) for side in "LR"}
SQUAT |= {"upper_arm.L": ("Y", -40), "upper_arm.R": ("Y", 40)}  # out of the picture
TWIST = {"upper_arm.L": ("X", -70), "forearm.L": ("X", -85), "hand.L": ("X", -60)}
WIDTH = 1500  # pixels
SKIN, CLOTH = (0.75, 0.45, 0.3), (0.1, 0.16, 0.4)


def add_skirt(body: Object) -> Object:
    skin = np.array([vertex.co for vertex in body.data.vertices])
    points, faces = skirt(skin[np.abs(skin[:, 0]) < 0.25], 1.06, 0.25, 0.08, 0.03, 9, 0.006, None)
    garment = link("Skirt", bpy.data.meshes.new("Skirt"))
    garment.data.from_pydata(points.tolist(), [], faces.tolist())
    garment.data.shade_smooth()
    return painted(garment, CLOTH)


def compare(
    name: str, rig: Object, meshes: list[Object], views: list[tuple[dict, int, str]], size: tuple[float, float]
) -> None:
    """Each view is a pose, a heading and the joint in its middle. It is shown without the keys, and then with them."""
    shown = []
    for place in range(2 * len(views)):
        turns, heading, joint = views[place // 2]
        strike(rig, dict.fromkeys(rig.pose.bones.keys(), ("X", 0)) | turns)
        for obj in meshes:
            obj.show_only_shape_key, obj.active_shape_key_index = place % 2 == 0, 0
            posed = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
            view = Matrix.Rotation(np.radians(heading), 4, "Z") @ Matrix.Translation(-rig.pose.bones[joint].head)
            shown.append(link("Posed", cropped(bpy.data.meshes.new_from_object(posed), view, size)))
            shown[-1].location.x = size[0] * place
    pixels = (WIDTH, round(WIDTH * size[1] / size[0] / 2 / len(views)))
    render(bpy.context, shown, ROOT / "docs/images" / f"{name}.png", pixels, 0)


def cropped(mesh: Mesh, view: Matrix, size: tuple[float, float]) -> Mesh:
    editing = bmesh.new()
    editing.from_mesh(mesh)
    editing.transform(view)
    for side in np.array([(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)]):
        everything, edge = [*editing.verts, *editing.edges, *editing.faces], 0.47 * side * (size[0], 0, size[1])
        bmesh.ops.bisect_plane(editing, geom=everything, plane_co=edge, plane_no=side, clear_outer=True)
    editing.to_mesh(mesh)
    return mesh


def character() -> tuple[Object, Object]:
    bpy.data.batch_remove(bpy.data.objects)
    rig, body, eyes = build_character()
    bpy.data.objects.remove(eyes)
    return rig, painted(body, SKIN)


if __name__ == "__main__":
    armature, figure = character()
    dress = add_skirt(figure)
    bpy.ops.object.auto_skin(correctives=True)
    compare(
        "correctives",
        armature,
        [figure, dress],
        [(pose, 70, "thigh.R") for pose in (WALK, HIGH_STEP, SIT)],
        (1.35, 2.1),
    )
    armature, figure = character()
    bpy.ops.object.auto_skin()
    bpy.ops.object.auto_skin_body_correctives()
    compare("body-correctives", armature, [figure], [(SQUAT, 80, "thigh.R"), (TWIST, 0, "forearm.L")], (1.0, 0.9))
