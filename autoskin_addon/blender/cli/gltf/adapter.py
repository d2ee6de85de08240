"""Brings a glTF document's characters into Blender, and their new weights back into the document."""

from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object

from ....core.geometry.arrays import Array
from ....core.weights.influences import Influences
from ...scene.read import read_weights
from ...scene.targets import Targets, armatures_of
from ..baking import bake_morphs
from ..exchange import SOURCE_ID, Morphs
from ..importing import import_gltf
from . import morphs, saving, skins
from .document import Document, reading
from .extract import extract, read_meshes

Y_UP_TO_Z_UP = np.array([(1, 0, 0, 0), (0, 0, -1, 0), (0, 1, 0, 0), (0, 0, 0, 1)], float)
CLIP_RATE = 30  # frames a second, at which the correctives' values are baked


class GltfFile:
    def __init__(self, source: Path, output: Path, scratch: Path, with_clips: bool) -> None:
        self._source, self._output = source, output
        with reading():
            self._document = document = Document.load(source)
            saving.check_vrm(document, source, output)
            self.linked_files = saving.linked_files(document, source)
            self._meshes = read_meshes(document)
            plain = extract(document, self._meshes, with_clips)
        (scratch / "extract.glb").write_bytes(plain.as_binary())
        import_gltf(scratch / "extract.glb", plain.root, CLIP_RATE, disable_bone_shape=True)
        self._joints = dict.fromkeys(joint for skin in document["skins"] for joint in skin["joints"])
        self._keep_to_joints()

    def save(self, characters: list[Targets], stage: Path) -> list[str]:
        document, weights, keys = self._document, {}, {}
        baked = bake_morphs(characters)
        for targets in characters:
            bones = _bones_by_node(targets.armature)
            for obj in targets.meshes:
                number = obj.data[SOURCE_ID]
                if "skin" not in document["nodes"][number]:
                    joints = [joint for joint in self._joints if joint in bones]
                    placement = _to_bones(obj, targets.armature, [bones[joint] for joint in joints]) @ Y_UP_TO_Z_UP
                    skins.bind(document, number, joints, placement)
                skin = document["skins"][document["nodes"][number]["skin"]]
                table = read_weights(obj, {bones[joint].name: place for place, joint in enumerate(skin["joints"])})
                weights[number] = self._meshes[number], table
                if obj in baked:
                    to_bones = _to_bones(obj, targets.armature, [bones[joint] for joint in skin["joints"]])
                    keys[number] = _in_mesh_space(baked[obj], table, to_bones, skins.inverse_binds(document, skin))
        with reading():
            skins.write_weights(document, weights)
            for number in keys:
                morphs.remove_morphs(document, document["nodes"][number]["mesh"])
            for number, added in keys.items():
                morphs.add_morphs(document, number, self._meshes[number], added)
        saving.save(document, self._source, self._output, stage)
        return []

    def _keep_to_joints(self) -> None:
        """A mesh can only follow the joints of its skin. Blender also makes bones of the nodes between them."""
        document, objects = self._document, bpy.data.objects
        rigs = {obj: _bones_by_node(obj) for obj in objects if obj.type == "ARMATURE"}
        for bones in rigs.values():
            for node, bone in bones.items():
                bone.use_deform &= node in self._joints
        for obj in objects:
            for bones in (rigs[armature] for armature in armatures_of(obj)):
                own = document["skins"][document["nodes"][obj.data[SOURCE_ID]]["skin"]]["joints"]
                deforming = {node for node, bone in bones.items() if bone.use_deform}
                if deforming - set(own):
                    rule = obj.auto_skin.rules.add()
                    rule.kind = "BONES"
                    for joint in sorted(deforming & set(own)):
                        rule.bones.add().name = bones[joint].name


def _bones_by_node(armature: Object) -> dict[int, bpy.types.Bone]:
    return {bone[SOURCE_ID]: bone.bone for bone in armature.pose.bones if SOURCE_ID in bone}


def _to_bones(obj: Object, armature: Object, bones: list[bpy.types.Bone]) -> Array:
    """From the object's space to each bone's at rest. The importer gives a bone the axes of its node."""
    rests = np.array(armature.matrix_world) @ np.array([bone.matrix_local for bone in bones])
    return np.linalg.pinv(rests) @ np.array(obj.matrix_world)


def _in_mesh_space(keys: Morphs, weights: Influences, to_bones: Array, inverse_binds: Array) -> Morphs:
    """The importer has moved the vertices into the bind pose, which may be in other units or axes."""
    to_mesh = (np.linalg.pinv(inverse_binds) @ to_bones)[:, :3, :3]
    blended = np.einsum("vi,viab->vab", weights.normalised().weights, to_mesh[weights.bones])
    return replace(keys, offsets=np.einsum("vab,kvb->kva", blended, keys.offsets))
