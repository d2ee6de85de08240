"""Trains SkinningNet on a folder of skinned characters and exports it, or fine-tunes a model."""

import argparse
import hashlib
import sys
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from autoskin_addon.core.errors import AutoSkinError
from autoskin_addon.core.models import SKINNING_MODEL

from .library import find_records
from .losses import loss_of
from .metrics import describe
from .model_file import read_model, write_model
from .records import load_record, source_of
from .samples import PRIORS, SamplePool, network_inputs
from .skinning_net import ARCHITECTURES, SkinningNet
from .trainer import Schedule, configure_cpu, join_ranks, leave_ranks, train
from .validation import Validation


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python train.py", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="of .blend, .glb, .gltf, .vrm, .fbx or .npz characters, named SOURCE--NAME")
    add(
        "-o", "--output", type=Path, required=True, help="the .onnx file; a rerun resumes from the checkpoint beside it"
    )
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--architecture", choices=ARCHITECTURES, default="default")
    start.add_argument(
        "--fine-tune",
        nargs="?",
        const=SKINNING_MODEL,
        type=Path,
        metavar="MODEL",
        help="start from it (default: the shipped one)",
    )
    add(
        "--validate",
        nargs="+",
        default=[],
        metavar="SOURCE",
        help="sources or characters to measure on and not train on",
    )
    add("--rare", type=Path, metavar="FILE", help="lists, a name to a line, characters to draw less often")
    add("--steps", type=int, help="default: 4000, or 400 when fine-tuning")
    add("--learning-rate", type=float, help="default: 0.004, or 0.0006 when fine-tuning")
    add("--batch", type=int, default=2, help="characters in a step, on each rank")
    add("--samples", type=int, help="distinct varied characters, of about 2 MB each on disk (default: as --steps)")
    add("--prior", choices=PRIORS, default=PRIORS[0], help="the others are for ablations, and export no model")
    add("--no-hedge", action="store_true", help="trust the network's corrections in full, as fine-tuning does")
    add("--cache", type=Path, help="for imported files and samples (default: beside the output)")
    add("--workers", type=int, default=0, help="extra processes that make samples")
    add("--threads", type=int, default=1, help="for each rank; more ranks are quicker than more threads")
    add("--compile", action="store_true", help="use torch.compile: slow to start, then quicker")
    arguments = parser.parse_args()
    if arguments.output.suffix != ".onnx":
        parser.error("the output must end in .onnx")
    return arguments


def main(arguments: argparse.Namespace) -> None:
    rank, _, device = place = join_ranks()
    configure_cpu(arguments.threads)
    output, tuning = arguments.output, bool(arguments.fine_tune)
    network = read_model(arguments.fine_tune) if tuning else SkinningNet(ARCHITECTURES[arguments.architecture])
    cache, candidates = arguments.cache or output.with_suffix(".cache"), network.shape.candidates
    output.parent.mkdir(parents=True, exist_ok=True)

    paths = find_records(arguments.folder, cache)
    if unknown := set(arguments.validate) - {name for path in paths for name in (source_of(path), path.stem)}:
        raise AutoSkinError(f'"{arguments.folder}" has no source or character named "{min(unknown)}".')
    held_out = [path for path in paths if {source_of(path), path.stem} & set(arguments.validate)]
    if not (paths := [path for path in paths if path not in held_out]):
        raise AutoSkinError("--validate leaves nothing to train on.")
    rare = set(arguments.rare.read_text().splitlines()) if arguments.rare else set()
    pool = SamplePool(paths, rare, cache, candidates, arguments.prior)
    validation = Validation(held_out, candidates, arguments.prior) if held_out and rank == 0 else None

    def report(step: int, measured: SkinningNet) -> None:
        if validation:
            tqdm.write(f"step {step}: {describe(validation.measure(measured))}")

    steps = arguments.steps or (400 if tuning else 4000)
    rate = arguments.learning_rate or (6e-4 if tuning else 4e-3)
    origin = pool.folder.name + (hashlib.sha256(arguments.fine_tune.read_bytes()).hexdigest() if tuning else "")
    samples, validate_every = arguments.samples or steps, max(steps // 6, 200)
    schedule = Schedule(steps, arguments.batch, samples, rate, validate_every, arguments.workers, origin)
    report(0, network.to(device))
    network.shape = replace(network.shape, hedged=not (tuning or arguments.no_hedge))
    if arguments.compile:
        network.compile(dynamic=True)
    trained = train(network, pool, loss_of, schedule, output.with_suffix(".checkpoint"), place, report)
    report(steps, trained)
    if rank == 0 and arguments.prior == PRIORS[0]:
        write_model(trained, network_inputs(load_record(paths[0]), candidates), output)
        print(f"Wrote {output}")
    leave_ranks()


if __name__ == "__main__":
    try:
        main(parse_arguments())
    except AutoSkinError as error:
        sys.exit(str(error))
