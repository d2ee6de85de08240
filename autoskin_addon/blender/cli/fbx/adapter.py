"""Brings an FBX document's characters into Blender, and their new weights back into the document."""

from collections import Counter
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Euler, Matrix

from ....core.errors import AutoSkinError
from ....core.geometry.arrays import Array
from ...scene.read import read_weights
from ...scene.targets import Targets
from ..baking import bake_morphs
from ..exchange import SOURCE_ID
from ..importing import import_fbx
from . import skins
from .document import Document, Element, name_of, setting
from .extract import ORIGIN, extract
from .morphs import replace_morphs
from .textures import follow_textures


class FbxFile:
    def __init__(self, source: Path, output: Path, scratch: Path, with_clips: bool) -> None:
        self._source, self._output, self._document = source, output, Document.load(source)
        self.linked_files: list[Path] = []
        plain = extract(self._document, with_clips)
        plain.save(scratch / "extract.fbx")
        takes = list(map(name_of, plain.of_kind(b"AnimationStack")))
        import_fbx(scratch / "extract.fbx", takes, anim_offset=0, use_custom_normals=False)

    def save(self, characters: list[Targets], stage: Path) -> list[str]:
        document, baked = self._document, bake_morphs(characters)
        recorded = skins.bind_matrices(document)
        users = Counter(
            g.props[0] for model in document.of_kind(b"Model") for g in document.sources(model, b"Geometry")
        )
        for targets in characters:
            names, binds, to_file = _bind_pose(targets.armature, recorded)
            for obj in targets.meshes:
                model = document.objects[int(obj[SOURCE_ID])]
                geometry = skins.geometry_of(document, model)
                if users[geometry.props[0]] > 1 and not document.sources(geometry, b"Deformer", b"Skin"):
                    raise AutoSkinError(
                        f'Mesh "{obj.name}" is an instance, and FBX gives instances one skin. '
                        "Make it unique, or write another format."
                    )
                placement = to_file @ np.array(obj.matrix_world @ _geometric_transform(model).inverted_safe())
                weights = read_weights(obj, {name: number for number, name in enumerate(names)})
                skins.write_weights(document, model, weights, binds, placement)
                if obj in baked:
                    replace_morphs(document, geometry, baked[obj])
        follow_textures(document, self._source.parent, self._output.parent)
        document.save(stage / self._output.name)
        return []


def _bind_pose(armature: Object, recorded: dict[int, Array]) -> tuple[list[str], dict[int, Array], Array]:
    """The bones' names, their bind matrices by id, and the matrix from Blender's world to the file's bind pose."""
    ids = {bone: int(bone[SOURCE_ID]) for bone in armature.pose.bones if SOURCE_ID in bone}
    rests = {bone: np.array(armature.matrix_world @ bone.bone.matrix_local) for bone in ids}
    spaces = {bone: recorded[ids[bone]] @ np.linalg.pinv(rests[bone]) for bone in ids if ids[bone] in recorded}
    origin = next(obj for obj in bpy.data.objects if obj.get(SOURCE_ID) == ORIGIN)
    to_file = next(iter(spaces.values()), np.array(origin.matrix_world.inverted_safe()))
    binds = {}
    for bone, number in ids.items():  # a bone with no record rests where it does beside its parent
        space = next((spaces[other] for other in (bone, *bone.parent_recursive) if other in spaces), to_file)
        binds[number] = space @ rests[bone]
    return [bone.name for bone in ids], binds, to_file


def _geometric_transform(model: Element) -> Matrix:
    """The offset of a mesh from its pivot. Blender puts it into the object's matrix, and a cluster does not."""
    rotation = Euler(np.radians(setting(model, b"GeometricRotation", (0, 0, 0))))
    scale = setting(model, b"GeometricScaling", (1, 1, 1))
    return Matrix.LocRotScale(setting(model, b"GeometricTranslation", (0, 0, 0)), rotation, scale)
