"""Generates simulated outfits, and trains the DeePSD network on them."""

import argparse
import sys
from pathlib import Path

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from autoskin_addon.core.errors import AutoSkinError
from autoskin_addon.core.geometry.arrays import Array
from autoskin_addon.core.network.runtime import FORMAT_KEY, GARMENT_FORMATS

from ..library import find_records
from ..model_file import export
from ..trainer import Schedule, configure_cpu, join_ranks, leave_ranks, train
from .deepsd import Architecture, DeePSD
from .lessons import GarmentSample, Lessons
from .simulation import generate, load_simulations

HELD_OUT_EVERY = 8
LISTS = ("ring", "row_ring", "joint_rows", "turn_rows")  # they grow along their second axis


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python train_garments.py", description=__doc__)
    commands = parser.add_subparsers(required=True)
    making, learning = commands.add_parser("generate"), commands.add_parser("train")
    for command, function in ((making, make_outfits), (learning, train_network)):
        command.add_argument("folder", type=Path, help="of the simulated outfits")
        command.add_argument("--threads", type=int, default=1)
        command.set_defaults(function=function)
    add = making.add_argument
    add("--bodies", type=Path, metavar="FOLDER", help="skinned characters to dress, as for train.py")
    add("--anny-share", type=float, default=0.45, help="of the bodies; all of them if there is no --bodies")
    add("--count", type=int, default=160)
    add("--steps", type=int, default=400, help="of the solver, for each outfit")
    add = learning.add_argument
    add("-o", "--output", type=Path, required=True, help="the .onnx file; a rerun resumes from checkpoints beside it")
    add("--supervised-steps", type=int, default=2000)
    add("--physics-steps", type=int, default=3000)
    add("--fixed-poses", action="store_true", help="for the ablation: a short animation in place of random poses")
    return parser.parse_args()


def make_outfits(arguments: argparse.Namespace) -> None:
    records = find_records(arguments.bodies, arguments.folder / "imported") if arguments.bodies else []
    generate(records, arguments.folder, arguments.count, arguments.steps, arguments.anny_share)


def train_network(arguments: argparse.Namespace) -> None:
    place, output = join_ranks(), arguments.output
    lessons = [GarmentSample(simulation) for simulation in tqdm(load_simulations(arguments.folder), mininterval=5)]
    if len(lessons) < 2:
        raise AutoSkinError(f'"{arguments.folder}" holds fewer than two outfits. Generate them first.')
    held_out = lessons[::HELD_OUT_EVERY]
    taught = [lesson for lesson in lessons if lesson not in held_out]
    _report("weights alone", held_out, [np.zeros(lesson.solved.shape, np.float32) for lesson in held_out])
    _report("the solver", held_out, [lesson.solved for lesson in held_out])
    output.parent.mkdir(parents=True, exist_ok=True)

    network = DeePSD(Architecture())
    second_stage = "fixed-poses" if arguments.fixed_poses else "random-poses"
    for stage, steps in (("supervised", arguments.supervised_steps), (second_stage, arguments.physics_steps)):

        def report(step: int, measured: nn.Module, stage: str = stage) -> None:
            _report(f"{stage} {step}", held_out, [_predict(measured, lesson, place[2]) for lesson in held_out])

        network.requires_grad_(stage == "supervised").physics_head.requires_grad_(stage != "supervised")
        samples, origin = Lessons(taught, stage), str([lesson.solved.shape for lesson in taught])
        schedule = Schedule(steps, 1, len(taught), 3e-3, max(steps // 4, 200), 0, origin)
        checkpoint = output.with_suffix(f".{stage}.checkpoint")
        network = train(network, samples, samples.loss, schedule, checkpoint, place, report)
        report(steps, network)
    if place[0] == 0:
        example = lessons[0].features.inputs
        export(network, example, dict.fromkeys(LISTS, (1,)), "shapes", {FORMAT_KEY: GARMENT_FORMATS[-1]}, output)
        print(f"Wrote {output}")
    leave_ranks()


@torch.no_grad()
def _predict(network: nn.Module, lesson: GarmentSample, device: torch.device) -> Array:
    shapes = network({name: tensor.to(device) for name, tensor in lesson.inputs.items()})
    return lesson.features.key_offsets(shapes.cpu().numpy())


def _report(title: str, lessons: list[GarmentSample], keys: list[Array]) -> None:
    figures = np.array([lesson.figures(offsets) for lesson, offsets in zip(lessons, keys, strict=True)])
    energy = np.mean(figures[:, 0] / [lesson.untreated[0] for lesson in lessons])
    _, strain, inside = 100 * figures.mean(0)
    tqdm.write(f"{title}: energy {energy:.3f}  strain {strain:.2f}  inside {inside:.2f}")


if __name__ == "__main__":
    chosen = parse_arguments()
    configure_cpu(chosen.threads)
    try:
        chosen.function(chosen)
    except AutoSkinError as error:
        sys.exit(str(error))
