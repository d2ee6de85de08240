"""Reads an armature as a skeleton, in world space and the rest pose."""

import numpy as np
from bpy.types import Object

from ...core.character import Skeleton
from ...core.geometry.arrays import Array, transform
from .read import bone_numbers, read_attribute


def read_skeleton(armature: Object) -> Skeleton:
    bones, world = armature.data.bones, np.array(armature.matrix_world)
    numbers = bone_numbers(armature)
    heads, tails = (transform(world, read_attribute(bones, end, np.float32, 3)) for end in ("head_local", "tail_local"))
    parents = np.array([numbers[bone.parent.name] if bone.parent else -1 for bone in bones], int)
    curves = {
        number: transform(world, _rest_curve(armature, bone.name))
        for number, bone in enumerate(bones)
        if bone.use_deform and bone.bbone_segments > 1
    }
    targets = tuple(sorted(numbers[name] for name in _ik_targets(armature) if name in numbers))
    return Skeleton(heads, tails, parents, read_attribute(bones, "use_deform", bool), curves, tuple(numbers), targets)


def _ik_targets(armature: Object) -> set[str]:
    solvers = [constraint for bone in armature.pose.bones for constraint in bone.constraints if constraint.type == "IK"]
    links = [link for ik in solvers for link in ((ik.target, ik.subtarget), (ik.pole_target, ik.pole_subtarget))]
    return {name for owner, name in links if owner == armature}


def _rest_curve(armature: Object, name: str) -> Array:
    bone, pose_bone = armature.data.bones[name], armature.pose.bones[name]
    joints = [pose_bone.bbone_segment_matrix(joint, rest=True) for joint in range(bone.bbone_segments + 1)]
    return np.array([bone.matrix_local @ joint.translation for joint in joints])
