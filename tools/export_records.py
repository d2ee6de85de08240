"""Run in Blender: saves the skinned characters of files as training records.

blender -b --python export_records.py -- FILE FOLDER [FILE FOLDER]...
"""

import sys
from pathlib import Path

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from autoskin_addon.blender.cli.conversion import characters_in
from autoskin_addon.blender.cli.formats import open_file
from autoskin_addon.blender.scene.character import gather_character
from autoskin_addon.core.errors import AutoSkinError
from autoskin_addon.core.geometry.meshes import submesh


def export(file: Path, folder: Path) -> None:
    open_file(file)
    for number, targets in enumerate(characters_in(bpy.context, [])):
        gathered = gather_character(bpy.context, targets)
        character, skeleton = gathered.character, gathered.character.skeleton
        weights = gathered.read_weights().only(skeleton.deform).dense(len(skeleton.deform))
        painted = character.triangles[weights.max(1)[character.triangles].min(1) > 0]
        if not len(painted):
            raise AutoSkinError(f'The meshes of "{targets.armature.name}" have no weights to learn from.')
        used, triangles = submesh(painted)
        folder.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(
            folder / f"{folder.name}{f'-{number + 1}' if number else ''}.npz",
            vertices=character.vertices[used],
            triangles=triangles,
            bone_names=skeleton.names,
            bone_heads=skeleton.heads,
            bone_tails=skeleton.tails,
            bone_parents=skeleton.parents,
            bone_deform=weights.any(0),
            weights=weights[used],
        )


if __name__ == "__main__":
    paths = [Path(argument) for argument in sys.argv[sys.argv.index("--") + 1 :]]
    for file, folder in zip(paths[::2], paths[1::2], strict=True):
        try:
            export(file, folder)
        except AutoSkinError as error:
            print(f"Left out {file}: {error}", file=sys.stderr)
