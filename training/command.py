"""What the commands for the skinning, part and reach networks share: their data, their options and their loop."""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from torch import Tensor, nn
from tqdm import tqdm

from autoskin_addon.core.errors import AutoSkinError
from autoskin_addon.core.models import SKINNING_MODEL

from .library import find_records
from .metrics import Figures, describe
from .pool import BatchPool, Sampler, read_emphasis
from .records import source_of
from .trainer import Sample, Schedule, configure_cpu, join_ranks, leave_ranks, train
from .validation import validate

Network = TypeVar("Network", bound=nn.Module)
REPORTS = 6  # during a run


@dataclass(frozen=True)
class Recipe:
    samplers: Sequence[Sampler]  # one for each fold of the sources
    loss_of: Callable[[nn.Module, Sample], Tensor]
    steps: int
    batch: int
    learning_rate: float
    samples: int | None = None  # as many as steps
    origin: str = ""  # tells one starting point from another
    left_out: int | None = None  # a fold
    validate: Callable[[Any, list[Path]], Figures] = validate


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, help="of .blend, .glb, .gltf, .vrm, .fbx or .npz characters, named SOURCE--NAME")
    add("-o", "--output", type=_onnx_path, required=True, help="the .onnx file; a rerun resumes from its checkpoint")
    add("--validate", nargs="+", default=[], metavar="SOURCE", help="sources or characters to measure, not train on")
    add(
        "--rare", type=Path, metavar="FILE", help="characters or sources to draw less often, or by a factor after a tab"
    )
    add("--steps", type=int)
    add("--learning-rate", type=float)
    add("--batch", type=int, help="characters in a step, on each rank")
    add("--samples", type=int, help="distinct varied characters, which are kept on disk")
    add("--cache", type=Path, help="for imported files and samples (default: beside the output)")
    add("--workers", type=int, default=0, help="extra processes that make samples")
    add("--threads", type=int, default=1, help="for each rank; more ranks are quicker than more threads")
    add("--compile", action="store_true", help="use torch.compile: slow to start, then quicker")


def parser_with_models(program: str, description: str | None) -> argparse.ArgumentParser:
    """For a network that learns from what skinning models give."""
    parser = argparse.ArgumentParser(program, description=description)
    add_options(parser)
    parser.add_argument(
        "--models", nargs="+", type=Path, default=[SKINNING_MODEL], help="skinning models, one for each fold, in order"
    )
    return parser


def run(main: Callable[[], None]) -> None:
    """Bad input ends a command with its message alone."""
    try:
        main()
    except AutoSkinError as error:
        sys.exit(str(error))


def _onnx_path(text: str) -> Path:
    if not text.endswith(".onnx"):
        raise argparse.ArgumentTypeError("must end in .onnx")
    return Path(text)


def fit(
    network: Network, recipe: Recipe, arguments: argparse.Namespace, write: Callable[[Network, Path], None]
) -> None:
    """Trains the network, and the first rank writes it. The options override the recipe."""
    rank, _, device = place = join_ranks()
    configure_cpu(arguments.threads)
    output, cache = arguments.output, arguments.cache or arguments.output.with_suffix(".cache")
    output.parent.mkdir(parents=True, exist_ok=True)
    paths = find_records(arguments.folder, cache)
    if unknown := set(arguments.validate) - {name for path in paths for name in (source_of(path), path.stem)}:
        raise AutoSkinError(f'"{arguments.folder}" has no source or character named "{min(unknown)}".')
    held_out = [path for path in paths if {source_of(path), path.stem} & set(arguments.validate)]
    if not (paths := [path for path in paths if path not in held_out]):
        raise AutoSkinError("--validate leaves nothing to train on.")
    steps, batch = arguments.steps or recipe.steps, arguments.batch or recipe.batch
    pool = BatchPool(paths, read_emphasis(arguments.rare), cache, recipe.samplers, batch)

    def report(step: int, measured: Network) -> None:
        if held_out and rank == 0:
            tqdm.write(f"step {step}: {describe(recipe.validate(measured, held_out))}")

    samples, rate = arguments.samples or recipe.samples or steps, arguments.learning_rate or recipe.learning_rate
    origin = pool.folder.name + recipe.origin
    numbers = [n for n in range(max(samples // batch, len(recipe.samplers))) if pool.fold_of(n) != recipe.left_out]
    schedule = Schedule(steps, numbers, rate, max(steps // REPORTS, 200), origin)
    report(0, network.to(device))
    if arguments.compile:
        network.compile(dynamic=True)
    checkpoint, batches_of = output.with_suffix(".checkpoint"), partial(pool.batches, workers=arguments.workers)
    trained = train(network, batches_of, recipe.loss_of, schedule, checkpoint, place, report)
    report(steps, trained)
    leave_ranks()
    if rank == 0:
        write(trained, output)
        print(f"Wrote {output}")
