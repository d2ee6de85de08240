"""Reads how a rig moves: where each joint's rotation can be read, its limits, and the poses in its actions."""

import math

import bpy
import numpy as np
from bpy.types import Action, Object, PoseBone, Scene
from mathutils import Matrix

from ...core.correctives.job import Joints, Poses
from ...core.geometry.arrays import Array
from .actions import actions_of, assign_action

RECORDED_FRAMES = 400


def turning_bone(bone: PoseBone) -> PoseBone:
    """A deform bone that just rides on a control has no rotation of its own: the control's is read instead."""
    while bone.parent and not bone.constraints and not bone.parent.bone.use_deform:
        if (bone.parent.bone.head_local - bone.bone.head_local).length > 1e-3 * bone.bone.length:
            break
        if (bone.parent.bone.tail_local - bone.bone.tail_local).length > 0.5 * bone.bone.length:
            break
        bone = bone.parent
    return bone


def read_joints(armature: Object) -> Joints:
    bones = [turning_bone(armature.pose.bones[bone.name]) for bone in armature.data.bones]
    axes = [(armature.matrix_world @ bone.bone.matrix_local).to_3x3().normalized() for bone in bones]
    driven = [any(not constraint.type.startswith("LIMIT") for constraint in bone.constraints) for bone in bones]
    handedness = -1 if armature.matrix_world.is_negative else 1  # seen in a mirror, a joint turns the other way
    return Joints(handedness * np.array(axes), np.array(list(map(_limits, bones, driven))), np.array(driven))


def _limits(bone: PoseBone, driven: bool) -> Array:
    limits = np.tile((-math.pi, math.pi), (3, 1))
    clamps = [c for c in bone.constraints if c.type == "LIMIT_ROTATION" and c.owner_space == "LOCAL" and not c.mute]
    for axis, name in enumerate("xyz"):
        if getattr(bone, f"lock_ik_{name}") if bone.is_in_ik_chain else bone.lock_rotation[axis] and not driven:
            limits[axis] = 0
        elif getattr(bone, f"use_ik_limit_{name}"):
            limits[axis] = getattr(bone, f"ik_min_{name}"), getattr(bone, f"ik_max_{name}")
        for clamp in clamps:
            if getattr(clamp, f"use_limit_{name}"):
                limits[axis] = limits[axis].clip(getattr(clamp, f"min_{name}"), getattr(clamp, f"max_{name}"))
    return limits


def read_actions(armature: Object) -> Poses | None:
    """Plays every action that moves the rig's bones, on a copy in a scene of its own."""
    if not bpy.data.actions:
        return None
    stage, copy = bpy.data.scenes.new("Auto Skin Poses"), armature.copy()
    copy.data = armature.data.copy()
    try:
        copy.data.pose_position, copy.hide_viewport = "POSE", False
        stage.collection.objects.link(copy)
        animation = copy.animation_data_create()
        animation.use_tweak_mode = False  # while a strip is tweaked, no other action can be assigned
        animation.use_nla, animation.action_influence, animation.action_blend_type = False, 1, "REPLACE"
        actions = actions_of(armature)
        count = max(RECORDED_FRAMES // max(len(actions), 1), 2)
        frames = [frame for action in actions for frame in _play(stage, copy, action, count, armature.matrix_world)]
    finally:
        bpy.data.batch_remove([stage, copy, copy.data])
    moving = [frame for frame in frames if np.abs(frame[1]).max() > 0.02]
    if not moving:
        return None
    matrices, turns, labels = zip(*moving, strict=True)
    return Poses(np.array(matrices), np.array(turns), labels)


def _play(stage: Scene, copy: Object, action: Action, count: int, world: Matrix) -> list[tuple[Array, Array, str]]:
    for bone in copy.pose.bones:
        bone.matrix_basis = Matrix.Identity(4)
    assign_action(copy, action)
    names = [(bone.name, turning_bone(copy.pose.bones[bone.name]).name) for bone in copy.data.bones]
    unrest = np.linalg.inv(np.array([world @ bone.matrix_local for bone in copy.data.bones]))
    frames = []
    for frame in np.unique(np.linspace(action.frame_range[0], action.frame_range[1], count).round()):
        stage.frame_set(int(frame))
        posed = copy.evaluated_get(stage.view_layers[0].depsgraph)
        bones = posed.pose.bones
        matrices = np.array(world) @ np.array([bones[name].matrix for name, _ in names]) @ unrest
        local = [
            posed.convert_space(pose_bone=bones[name], matrix=bones[name].matrix, from_space="POSE", to_space="LOCAL")
            for _, name in names
        ]
        turns = np.array([matrix.to_quaternion()[1:] for matrix in local])
        frames.append((matrices[:, :3], turns, f'"{action.name}", frame {frame:.0f}'))
    return frames
