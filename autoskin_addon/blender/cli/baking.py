"""Bakes driven shape keys, by playing each clip and letting Blender evaluate the drivers."""

import math

import bpy
import numpy as np
from bpy.types import Object

from ...core.geometry.arrays import Array
from ..scene.actions import action_curves
from ..scene.read import read_attribute
from ..scene.targets import Targets
from .clips import Clip, frame_range, player, stashed_clips
from .exchange import Morphs


def bake_morphs(characters: list[Targets]) -> dict[Object, Morphs]:
    """For a scene made from a document's extract, in which every shape key is a new corrective."""
    rigs = {obj: targets.armature for targets in characters for obj in targets.meshes if obj.data.shape_keys}
    if not rigs:
        return {}
    scene, clips = bpy.context.scene, stashed_clips()
    for obj in rigs:
        obj.hide_viewport = False  # or its drivers would not run
    scene.frame_set(scene.frame_current)
    morphs = {obj: Morphs(obj.data.shape_keys.key_blocks.keys()[1:], _offsets(obj), _values(obj), {}) for obj in rigs}
    with player(clips) as play:
        for name, clip in clips.items():
            if moved := [obj for obj, armature in rigs.items() if any(track.owner == armature for track in clip)]:
                play(clip)
                frames, samples = _frames(clip), []
                for frame in frames:
                    scene.frame_set(math.floor(frame), subframe=frame % 1)
                    samples.append([_values(obj) for obj in moved])
                for obj, values in zip(moved, zip(*samples, strict=True), strict=True):
                    morphs[obj].clips[name] = frames * scene.render.fps_base / scene.render.fps, np.array(values)
    scene.frame_set(scene.frame_current)
    return morphs


def _frames(clip: Clip) -> Array:
    """Every whole frame, and every key between them."""
    first, last = frame_range(clip)
    curves = [curve for track in clip for curve in action_curves(track.action)]
    keys = np.concatenate([read_attribute(curve.keyframe_points, "co", np.float32, 2)[:, 0] for curve in curves])
    frames = np.concatenate([keys, np.arange(math.ceil(first), min(last, keys.max()))])
    return frames[np.unique(frames.round(2), return_index=True)[1]]


def _offsets(obj: Object) -> Array:
    shapes = np.array([read_attribute(key.data, "co", np.float32, 3) for key in obj.data.shape_keys.key_blocks])
    return shapes[1:] - shapes[0]


def _values(obj: Object) -> Array:
    return read_attribute(obj.data.shape_keys.key_blocks, "value", np.float32)[1:]
