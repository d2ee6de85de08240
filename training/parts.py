"""Trains the part network, which decides what is rigid and which bone it rides on."""

import argparse
import sys
from pathlib import Path

import numpy as np

from autoskin_addon.core.errors import AutoSkinError
from autoskin_addon.core.models import SKINNING_MODEL
from autoskin_addon.core.network.predictor import PARTS_FORMATS
from autoskin_addon.core.network.runtime import FORMAT_KEY

from .command import Recipe, add_options, fit
from .model_file import export
from .part_net import PartArchitecture, PartNet, concatenate_parts, part_loss
from .part_samples import EMPTY, PartSampler

STEPS, BATCH, LEARNING_RATE, SAMPLES = 2500, 24, 4e-3, 3000


def write_part_model(network: PartNet, path: Path) -> None:
    names = ("part_features", "choice_features", "offered")
    example = {name: np.ones((3, *EMPTY[name].shape[1:]), np.float32) for name in names}
    export(network, example, {}, "scores", {FORMAT_KEY: PARTS_FORMATS[-1]}, path)


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.parts", description=__doc__)
    add_options(parser)
    parser.add_argument("--models", nargs="+", type=Path, default=[SKINNING_MODEL], help="skinning models to follow")
    arguments = parser.parse_args()
    recipe = Recipe(
        PartSampler(tuple(arguments.models)), concatenate_parts, part_loss, STEPS, BATCH, LEARNING_RATE, SAMPLES
    )
    if trained := fit(PartNet(PartArchitecture()), recipe, arguments):
        write_part_model(trained, arguments.output)
        print(f"Wrote {arguments.output}")


if __name__ == "__main__":
    try:
        main()
    except AutoSkinError as error:
        sys.exit(str(error))
