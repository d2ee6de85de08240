"""The command's options, and the list of files that they ask for."""

import argparse
from dataclasses import replace
from pathlib import Path

import bpy

from ...core.correctives.job import FABRICS, MAX_KEYS, ClothSettings, FleshSettings
from ...core.errors import AutoSkinError
from ...core.job import Settings
from ...core.limits import MAX_INFLUENCES
from ..scene.character import Options
from ..ui.corrective_properties import cloth_options_from, flesh_options_from
from ..ui.preferences import DEVICES, preferred_settings
from ..ui.properties import METHODS
from .conversion import Conversion, Recipe
from .suffixes import READABLE

RANGES = {
    "strength": (0, 1),
    "border": (0, 100),
    "tightness": (0, 1),
    "max-keys": (1, MAX_KEYS),
    "max-body-keys": (1, MAX_KEYS),
}
EXIT_CODES = "Exit codes: 0 all done, 1 some files failed, 2 wrong arguments, 130 interrupted, 143 terminated."


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("blender -c autoskin", description="Skins character files.", epilog=EXIT_CODES)
    add = parser.add_argument
    add("inputs", metavar="INPUT", nargs="+", type=Path, help=f"a file ({' '.join(READABLE)}) or a folder of them")
    add("-o", "--output", required=True, type=Path, help="a file of one of those formats, or a folder")
    add(
        "--format", choices=[suffix[1:] for suffix in READABLE], help="of the files in a folder (default: as the input)"
    )
    add("--mesh", action="append", default=[], metavar="NAME", help="skin only this mesh; may be repeated")
    add("--body", default="", metavar="NAME", help="the skinned mesh that the others follow; it keeps its weights")
    add("--no-follow-body", action="store_true", help="ignore the skinned meshes that are left out")
    add("--method", type=str.upper, choices=[item[0] for item in METHODS], default=Settings.method)
    add("--max-influences", type=int, choices=range(1, MAX_INFLUENCES + 1), default=Settings.max_influences)
    add("--no-symmetry", action="store_true", help="let the two sides differ")
    add("--strength", type=float, default=Options.strength, help="from 0, the present weights, to 1, the new ones")
    add("--only-selected-vertices", action="store_true", help="as they were saved in a .blend")
    add("--only-selected-bones", action="store_true", help="as they were saved in a .blend")
    add("--border", type=int, default=Options.border, help="edge rings over which a selection fades in")
    add("--correctives", action="store_true", help="also give the garments corrective shape keys")
    add("--fabric", type=str.upper, choices=list(FABRICS), default=ClothSettings.fabric)
    add("--tightness", type=float, default=ClothSettings.tightness, help="from 0, free to slide, to 1, clinging")
    add("--no-refine", dest="refine", action="store_false", help="keep the network's keys, without the slower solver")
    add("--max-keys", type=int, default=ClothSettings.max_keys, help=f"for each garment, up to {MAX_KEYS}")
    add("--pin-group", default="", metavar="NAME", help="a vertex group that the keys do not move")
    add("--no-actions", dest="use_actions", action="store_false", help="do not fit the keys to the rig's actions")
    add("--apply-mirror", action="store_true", help="apply a garment's Mirror modifier, which keys cannot work under")
    add("--fit-weights", action="store_true", help="let the correctives change the garments' weights too")
    add("--body-correctives", action="store_true", help="also give the body shape keys that keep its volume at joints")
    add("--max-body-keys", type=int, default=FleshSettings.max_keys, help=f"up to {MAX_KEYS}")
    add("--device", type=str.upper, choices=[item[0] for item in DEVICES], help="default: as in the preferences")
    add("--model", type=Path, help="a fine-tuned .onnx model (default: as in the preferences)")
    add("--report", type=Path, metavar="FILE", help="write what happened to each file as JSON")
    add("--preview", action="store_true", help="write a posed picture beside each output, as OUTPUT.png")
    add("--force", action="store_true", help="also redo the files that are already done")
    add("--overwrite", action="store_true", help="allow an output to replace its input, or someone else's file")
    return parser


def plan(arguments: argparse.Namespace) -> list[Conversion]:
    output: Path = arguments.output.absolute()
    pairs = [pair for given in arguments.inputs for pair in _files_in(given.absolute(), output)]
    if arguments.report and arguments.report.is_dir():
        raise AutoSkinError("--report needs a file, not a folder")
    if arguments.report and arguments.report.suffix.lower() in READABLE:
        raise AutoSkinError(f'--report would write JSON over "{arguments.report}". Give it a .json file')
    if output.suffix[1:].isalpha() and not output.is_dir():
        if len(arguments.inputs) > 1 or arguments.inputs[0].is_dir():
            raise AutoSkinError("several inputs need a folder as the output")
        if output.suffix.lower() not in READABLE or arguments.format not in (None, output.suffix.lower()[1:]):
            raise AutoSkinError(f"the output must end in {arguments.format or ', '.join(READABLE)}")
        outputs = [output]
    else:
        suffixes = [f".{arguments.format}" if arguments.format else source.suffix.lower() for source, _ in pairs]
        outputs = [output / name.with_suffix(suffix) for (_, name), suffix in zip(pairs, suffixes, strict=True)]

    sources = {_identity(source) for source, _ in pairs}
    claimed: dict[str, Conversion] = {}  # on Windows and macOS, names that differ in case are one file
    for (source, _), target in zip(pairs, outputs, strict=True):
        if rival := claimed.get(str(target).casefold()):
            raise AutoSkinError(f'"{rival.source}" and "{source}" would both be written to "{target}"')
        if _identity(target) in sources and not (arguments.overwrite and _identity(target) == _identity(source)):
            raise AutoSkinError(f'"{target}" is an input. Choose another output, or add --overwrite')
        claimed[str(target).casefold()] = Conversion(source, target.resolve() if target.is_symlink() else target)
    return list(claimed.values())


def _identity(path: Path) -> object:
    """The same for every name of a file."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path


def _files_in(given: Path, output: Path) -> list[tuple[Path, Path]]:
    """Each file, with its name relative to the output folder. One that is missing fails in its turn."""
    if not given.is_dir():
        return [(given, Path(given.name))]
    nested_output = output != given and output.is_relative_to(given)
    found = [
        (path, path.relative_to(given))
        for path in sorted(given.rglob("*"))
        if path.suffix.lower() in READABLE and path.is_file() and not (nested_output and path.is_relative_to(output))
    ]
    if visible := [pair for pair in found if not any(part.startswith(".") for part in pair[1].parts)]:
        return visible
    raise AutoSkinError(f'"{given}" holds no {", ".join(READABLE)} file')


def recipe_from(arguments: argparse.Namespace) -> Recipe:
    options = _skin_options(arguments)
    cloth = cloth_options_from(arguments, arguments.body, options.settings.device) if arguments.correctives else None
    flesh = flesh_options_from(arguments) if arguments.body_correctives else None
    return Recipe(options, cloth, flesh, sorted(set(arguments.mesh)), arguments.preview)


def _skin_options(arguments: argparse.Namespace) -> Options:
    for name, (low, high) in RANGES.items():
        if not low <= getattr(arguments, name.replace("-", "_")) <= high:
            raise AutoSkinError(f"--{name} must be from {low} to {high}")
    preferred = preferred_settings(bpy.context)
    settings = replace(
        preferred,
        method=arguments.method,
        max_influences=arguments.max_influences,
        symmetry=not arguments.no_symmetry,
        device=arguments.device or preferred.device,
        model=arguments.model.absolute() if arguments.model else preferred.model,
    )
    selection = (arguments.only_selected_vertices, arguments.only_selected_bones, arguments.strength, arguments.border)
    return Options(settings, not arguments.no_follow_body, arguments.body, *selection)
