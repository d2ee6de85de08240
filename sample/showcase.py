"""Run in Blender with the extension installed: skins the sample character, poses it, saves and renders it."""

import math
import sys
from pathlib import Path

import bpy
from bpy.types import Object
from mathutils import Matrix

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from autoskin_addon.blender.cli.preview import colour_by_bone, render
from sample.character import build_character

# Degrees about the rest pose's world axes.
STRIDE = {
    "spine": ("Z", 12),
    "chest": ("X", 8),
    "head": ("Z", -25),
    "upper_arm.L": ("Y", -45),
    "forearm.L": ("Y", -70),
    "upper_arm.R": ("Y", -50),
    "forearm.R": ("Z", 75),
    "thigh.L": ("X", 20),
    "shin.L": ("X", 25),
    "thigh.R": ("X", -65),
    "shin.R": ("X", 85),
}


def strike(armature: Object, turns: dict[str, tuple[str, int]]) -> None:
    for name, (axis, degrees) in turns.items():
        rest = armature.data.bones[name].matrix_local.to_3x3()
        turn = rest.inverted() @ Matrix.Rotation(math.radians(degrees), 3, axis) @ rest
        armature.pose.bones[name].matrix_basis = turn.to_4x4()


def main(folder: Path) -> None:
    bpy.data.batch_remove(bpy.data.objects)
    armature, *meshes = build_character()
    bpy.ops.object.auto_skin()
    strike(armature, STRIDE)
    for obj in meshes:
        colour_by_bone(obj, armature)
    folder.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "sample.blend"))
    render(bpy.context, meshes, folder / "sample.png")


if __name__ == "__main__":
    main(Path(sys.argv[-1]))
