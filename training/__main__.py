"""Trains SkinningNet on a folder of skinned characters and exports it, or fine-tunes a model."""

import argparse
from pathlib import Path

import torch

from autoskin_addon.core.models import SKINNING_MODEL

from .command import Recipe, add_options, fit, run
from .losses import loss_of
from .model_file import read_model, write_model
from .samples import Sampler
from .skinning_net import ARCHITECTURES, SkinningNet
from .teachers import Teachers, digest_of

# Steps, characters in each, and the learning rate.
FROM_NOTHING, FINE_TUNING = (4000, 2, 4e-3), (400, 2, 6e-4)


def parse_arguments() -> argparse.Namespace:
    defaults = f"Default steps, batch and learning rate: {FROM_NOTHING}, or {FINE_TUNING} when fine-tuning."
    parser = argparse.ArgumentParser("python train.py", description=__doc__, epilog=defaults)
    add_options(parser)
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
    add = parser.add_argument
    add("--teacher", nargs="+", default=[], type=Path, metavar="MODEL", help="learn their mean answer too")
    add("--teacher-share", type=float, default=0.7, help="of that loss, beside 1 for the distance from the artist")
    add("--folds", type=int, default=1, help="deal the sources into so many; runs with as many share their samples")
    add("--leave-out", type=int, metavar="FOLD", help="do not learn from this fold, counting from 0")
    arguments = parser.parse_args()
    if arguments.folds < 1:
        parser.error("--folds must be 1 or more")
    if arguments.leave_out is not None and (arguments.folds < 2 or arguments.leave_out not in range(arguments.folds)):
        parser.error("--leave-out must name one of two or more --folds, counting from 0")
    return arguments


def main(arguments: argparse.Namespace) -> None:
    torch.manual_seed(arguments.leave_out or 0)  # networks that start apart err apart
    if start := arguments.fine_tune:
        network, schedule = read_model(start), FINE_TUNING
    else:
        network, schedule = SkinningNet(ARCHITECTURES[arguments.architecture]), FROM_NOTHING
    candidates = network.shape.candidates
    teachers = Teachers(arguments.teacher, arguments.teacher_share, candidates)
    origin = digest_of(filter(None, (start, *arguments.teacher)), arguments.leave_out, arguments.teacher_share)
    samplers, loss = [Sampler(candidates)] * arguments.folds, teachers.loss_of if arguments.teacher else loss_of
    recipe = Recipe(samplers, loss, *schedule, origin=origin, left_out=arguments.leave_out)
    fit(network, recipe, arguments, write_model)


if __name__ == "__main__":
    run(lambda: main(parse_arguments()))
