"""A stand-in for an armature, for bending joints without touching the user's pose, actions or constraints."""

import bpy
import numpy as np
from bpy.types import Context, Object
from mathutils import Matrix

from ...core.skeleton.hierarchy import ancestry_of
from ...core.skeleton.rig import deform_parents
from .skeleton import read_skeleton


class PreviewArmature:
    """Until `remove`, the armature's meshes follow a bare copy of it."""

    def __init__(self, context: Context, armature: Object) -> None:
        skeleton = read_skeleton(armature)
        self.joints = [armature.data.bones[int(bone)].name for bone in np.flatnonzero(skeleton.deform)]
        self._is_ancestor = ancestry_of(deform_parents(skeleton, 1e-3 * float(np.ptp(skeleton.heads, axis=0).max())))
        self._armature, self._copy = armature, bpy.data.objects.new("Auto Skin Preview", armature.data.copy())
        self._copy.data.pose_position = "POSE"
        self._copy.matrix_world = armature.matrix_world
        context.scene.collection.objects.link(self._copy)
        context.view_layer.update()  # builds the pose
        self._copy.hide_set(True)
        self._redirect(armature, self._copy)

    def pose(self, rotations: dict[str, Matrix]) -> None:
        """Rotates joints about their heads, by 3x3 matrices in world space."""
        bones = self._copy.data.bones
        moves = dict.fromkeys(self.joints, Matrix.Identity(4))
        # Deform bones need not parent each other, so each one's place is worked out here, deepest joint first.
        for joint in sorted(map(self.joints.index, rotations), key=lambda joint: -self._is_ancestor[joint].sum()):
            head = self._copy.matrix_world @ Matrix.Translation(bones[self.joints[joint]].head_local)
            pivot = self._copy.matrix_world.inverted_safe() @ Matrix.Translation(head.translation)
            rotation = pivot @ rotations[self.joints[joint]].to_4x4() @ pivot.inverted_safe()
            for follower in np.flatnonzero(self._is_ancestor[:, joint]):
                moves[self.joints[follower]] = rotation @ moves[self.joints[follower]]
        posed: dict[str, Matrix] = {}
        for bone in bones:  # parents come first
            parent = bone.parent
            moves.setdefault(bone.name, moves[parent.name] if parent else Matrix.Identity(4))
            posed[bone.name] = moves[bone.name] @ bone.matrix_local
            above = {"parent_matrix": posed[parent.name], "parent_matrix_local": parent.matrix_local} if parent else {}
            basis = bone.convert_local_to_pose(posed[bone.name], bone.matrix_local, invert=True, **above)
            self._copy.pose.bones[bone.name].matrix_basis = basis

    def remove(self) -> None:
        self._redirect(self._copy, self._armature)
        bpy.data.batch_remove([self._copy, self._copy.data])

    @staticmethod
    def _redirect(old: Object, new: Object) -> None:
        for obj in bpy.data.objects:
            for modifier in obj.modifiers:
                if modifier.type == "ARMATURE" and modifier.object == old:
                    modifier.object = new
        for keys in bpy.data.shape_keys:
            for curve in keys.animation_data.drivers if keys.animation_data else ():
                for variable in curve.driver.variables:
                    if variable.type == "TRANSFORMS" and variable.targets[0].id == old:
                        variable.targets[0].id = new
