"""Skins one file."""

import hashlib
import io
import tomllib
import traceback
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path

import bpy

from ...core.errors import NO_MEMORY, AutoSkinError
from ...core.job import Progress, no_progress
from ...core.network.runtime import load_network
from ...worker import worker
from ..jobs.correctives import ClothOptions, FleshOptions
from ..jobs.plan import plan_tasks
from ..jobs.runner import run_tasks
from ..scene.character import Options
from ..scene.targets import Targets, quoted
from .characters import characters_in, find_characters, in_scene
from .fbx.adapter import FbxFile
from .formats import BlenderFile, blender_writing
from .gltf.adapter import GltfFile
from .outputs import digest, writing
from .preview import render_preview
from .suffixes import GLTF

__all__ = ["Conversion", "Outcome", "Recipe", "characters_in", "convert", "convert_here"]

MANIFEST = Path(__file__).parents[2] / "blender_manifest.toml"


@dataclass(frozen=True)
class Conversion:
    source: Path
    output: Path

    @property
    def preview(self) -> Path:
        return self.output.with_name(f"{self.output.name}.png")

    @property
    def is_within_gltf(self) -> bool:
        return self.source.suffix.lower() in GLTF and self.output.suffix.lower() in GLTF


@dataclass(frozen=True)
class Recipe:
    """What is done to each file."""

    options: Options
    cloth: ClothOptions | None
    flesh: FleshOptions | None
    mesh_names: list[str]
    preview: bool

    def digest(self) -> str:
        """The same on every machine: the device and the models' paths do not change the result."""
        settings = replace(self.options.settings, device="", model=Path(digest(self.options.settings.model)))
        cloth = self.cloth and replace(self.cloth, settings=replace(self.cloth.settings, device="", model=Path()))
        portable = replace(self, options=replace(self.options, settings=settings), cloth=cloth)
        version = tomllib.loads(MANIFEST.read_text(encoding="utf-8"))["version"]
        return hashlib.sha256(f"{version} {portable}".replace("WindowsPath", "PosixPath").encode()).hexdigest()


@dataclass(frozen=True)
class Outcome:
    messages: list[str]
    inputs: dict[Path, str]  # the digest of each file that was read


def convert(conversion: Conversion, recipe: Recipe, stage: Path, progress: Progress = no_progress) -> Outcome:
    """Writes into `stage` the files that belong in the output's folder."""
    worker.prepare(load_network, recipe.options.settings.model)  # while the file is read
    try:
        inputs = {conversion.source: digest(conversion.source)}
        file = _open(conversion, with_clips=bool(recipe.cloth or recipe.flesh))
        inputs |= {path: digest(path) for path in file.linked_files}
    except OSError as error:
        raise AutoSkinError(
            f'It cannot be opened: {error.strerror} ("{error.filename or bpy.app.tempdir}").'
        ) from error
    names, body = recipe.mesh_names, recipe.options.body
    if recipe.flesh and body:  # it keeps its weights, but is to get keys
        names, body = names and [*names, body], ""
    found, left = find_characters(bpy.context, names, body)
    messages = [_skin(scene, targets, recipe) for scene, targets in found]
    if left:
        messages.append(f"Left {quoted(left)} unbound; --mesh names the meshes to skin.")
    characters = [targets for _, targets in found]
    with writing(conversion.output), blender_writing(conversion.output):
        messages += file.save(characters, stage)
    if recipe.preview:
        with writing(conversion.preview), blender_writing(conversion.preview):
            render_preview(bpy.context, characters, stage / conversion.preview.name)
    return Outcome(messages, inputs)


def convert_here(conversion: Conversion, recipe: Recipe, stage: Path) -> Outcome:
    """Fails as a call to another process would."""
    try:
        with redirect_stdout(io.StringIO()):  # the importer's log
            return convert(conversion, recipe, stage)
    except AutoSkinError:
        raise
    except MemoryError as error:
        raise AutoSkinError(NO_MEMORY) from error
    except Exception as error:
        traceback.print_exc()
        raise AutoSkinError(f"Internal error ({error!r}). The console has the details.") from error


def _open(conversion: Conversion, with_clips: bool) -> GltfFile | FbxFile | BlenderFile:
    """Within one format the original document is edited, since importing and exporting it would lose much."""
    source, output, scratch = conversion.source, conversion.output, Path(bpy.app.tempdir)
    if conversion.is_within_gltf:
        return GltfFile(source, output, scratch, with_clips)
    if source.suffix.lower() == output.suffix.lower() == ".fbx":
        return FbxFile(source, output, scratch, with_clips)
    return BlenderFile(source, output)


def _skin(scene: bpy.types.Scene, targets: Targets, recipe: Recipe) -> str:
    with in_scene(bpy.context, scene):
        return run_tasks(bpy.context, plan_tasks(bpy.context, targets, recipe.options, recipe.cloth, recipe.flesh))
