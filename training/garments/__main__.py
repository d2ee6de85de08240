"""Generates simulated outfits, and trains the DeePSD network on them."""

import argparse
import sys
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn
from tqdm import tqdm

from autoskin_addon.core.errors import AutoSkinError
from autoskin_addon.core.geometry.arrays import Array
from autoskin_addon.core.network.runtime import FORMAT_KEY, GARMENT_FORMATS, load_network

from ..library import find_records
from ..model_file import export
from ..trainer import Schedule, configure_cpu, join_ranks, leave_ranks, train
from .deepsd import Architecture, DeePSD
from .samples import GarmentSample, GarmentSamples
from .simulation import generate, load_simulations

HELD_OUT_EVERY = 8
LEARNING_RATE = 2e-3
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
    add("--steps", type=int, default=100, help="of the solver, for each outfit")
    add = learning.add_argument
    add("-o", "--output", type=Path, required=True, help="the .onnx file; a rerun resumes from checkpoints beside it")
    add("--supervised-steps", type=int, default=2000)
    add("--physics-steps", type=int, default=3000)
    add("--start-from", type=Path, metavar="MODEL", help="a garment model to fine-tune")
    return parser.parse_args()


def make_outfits(arguments: argparse.Namespace) -> None:
    records = find_records(arguments.bodies, arguments.folder / "imported") if arguments.bodies else []
    generate(records, arguments.folder, arguments.count, arguments.steps, arguments.anny_share)


def train_network(arguments: argparse.Namespace) -> None:
    place, output = join_ranks(), arguments.output
    samples = list(map(GarmentSample, load_simulations(arguments.folder)))
    if len(samples) < 2:
        raise AutoSkinError(f'"{arguments.folder}" holds fewer than two outfits. Generate them first.')
    held_out = samples[::HELD_OUT_EVERY]
    taught = [sample for sample in samples if sample not in held_out]
    _report("weights alone", held_out, [sample.problem.plan.zeros() for sample in held_out])
    _report("the solver", held_out, [sample.solved for sample in held_out])
    output.parent.mkdir(parents=True, exist_ok=True)

    network = _read_network(arguments.start_from) if arguments.start_from else DeePSD(Architecture())
    for stage, steps in (("supervised", arguments.supervised_steps), ("physics", arguments.physics_steps)):

        def report(step: int, measured: nn.Module, stage: str = stage) -> None:
            _report(f"{stage} {step}", held_out, [_predict(measured, sample, place[2]) for sample in held_out])

        if steps:
            pool, origin = GarmentSamples(taught, stage == "supervised"), str([s.solved.shape for s in taught])
            schedule = Schedule(steps, list(range(len(taught))), LEARNING_RATE, max(steps // 4, 200), origin)
            checkpoint = output.with_suffix(f".{stage}.checkpoint")
            network = train(network.requires_grad_(), pool.batches, pool.loss, schedule, checkpoint, place, report)
        report(steps, network.to(place[2]))
    if place[0] == 0:
        example = samples[0].features.inputs
        export(network, example, dict.fromkeys(LISTS, (1,)), "shapes", {FORMAT_KEY: GARMENT_FORMATS[-1]}, output)
        print(f"Wrote {output}")
    leave_ranks()


def _read_network(path: Path) -> DeePSD:
    load_network(path, GARMENT_FORMATS)  # for its errors
    network = DeePSD(Architecture())
    stored = {entry.name: entry for entry in onnx.load(path).graph.initializer}
    if missing := network.state_dict().keys() - stored.keys():
        raise AutoSkinError(f'"{path}" has no parameter "{min(missing)}". Start from the shipped model, or from none.')
    network.load_state_dict(
        {name: torch.tensor(onnx.numpy_helper.to_array(stored[name])) for name in network.state_dict()}
    )
    return network


@torch.no_grad()
def _predict(network: nn.Module, sample: GarmentSample, device: torch.device) -> Array:
    return sample.keys_from(network({name: tensor.to(device) for name, tensor in sample.inputs.items()}).cpu().numpy())


def _report(title: str, samples: list[GarmentSample], keys: list[Array]) -> None:
    figures = np.array([sample.figures(offsets) for sample, offsets in zip(samples, keys, strict=True)])
    energy = np.mean(figures[:, 0] / [sample.untreated[0] for sample in samples])
    _, strain, showing = 100 * figures.mean(0)
    tqdm.write(f"{title}: energy {energy:.3f}  strain {strain:.2f}  showing {showing:.2f}")


if __name__ == "__main__":
    chosen = parse_arguments()
    configure_cpu(chosen.threads)
    try:
        chosen.function(chosen)
    except AutoSkinError as error:
        sys.exit(str(error))
