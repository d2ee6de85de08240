"""Trains SkinningNet on a folder of skinned characters and exports it, or fine-tunes a model."""

import argparse
import hashlib
from pathlib import Path

from autoskin_addon.core.models import SKINNING_MODEL

from .command import Recipe, add_options, fit, run
from .graphs import concatenate
from .losses import loss_of
from .model_file import read_model, write_model
from .samples import Sampler
from .skinning_net import ARCHITECTURES, SkinningNet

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
    parser.add_argument(
        "--teacher", type=Path, metavar="MODEL", help="learn its answers too, which steadies a short run"
    )
    return parser.parse_args()


def main(arguments: argparse.Namespace) -> None:
    if start := arguments.fine_tune:
        network, schedule, origin = read_model(start), FINE_TUNING, hashlib.sha256(start.read_bytes()).hexdigest()
    else:
        network, schedule, origin = SkinningNet(ARCHITECTURES[arguments.architecture]), FROM_NOTHING, ""
    recipe = Recipe(
        Sampler(network.shape.candidates, arguments.teacher), concatenate, loss_of, *schedule, origin=origin
    )
    fit(network, recipe, arguments, write_model)


if __name__ == "__main__":
    run(lambda: main(parse_arguments()))
