"""An arm in a sleeve, for the tests of correctives in Blender."""

import bpy
import numpy as np
from scenes import add_mesh, bend, select, world_points
from shapes import tube

ARM, SLEEVE = tube(0.06, rings=37), tube(0.07, (0, 0, 0.2), (0, 0, 1), rings=25, capped=False)


def dressed(rig):
    bpy.ops.object.auto_skin()
    garment = add_mesh(SLEEVE, "Sleeve")
    select(rig, garment)
    bpy.ops.object.auto_skin()
    return garment


def strain(obj):
    first, second = SLEEVE[1].ravel(), np.roll(SLEEVE[1], 1, axis=1).ravel()
    now, rest = (np.linalg.norm(p[first] - p[second], axis=1) for p in (world_points(obj), SLEEVE[0]))
    return np.sqrt(((now / rest - 1) ** 2).mean())


def key_names(obj):
    return obj.data.shape_keys.key_blocks.keys() if obj.data.shape_keys else []


def animate(rig, radians=1.2):
    for frame, angle in ((1, 0), (10, radians)):
        bend(rig, "lower", angle)
        rig.pose.bones["lower"].keyframe_insert("rotation_euler", frame=frame)
    bpy.context.scene.frame_end = 10
    bpy.context.scene.frame_set(10)
