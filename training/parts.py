"""Trains the part network, which decides what is rigid and which bone it rides on."""

from pathlib import Path

import numpy as np

from autoskin_addon.core.network.predictor import PARTS_FORMATS
from autoskin_addon.core.network.runtime import FORMAT_KEY

from .command import Recipe, fit, parse_with_models, run
from .model_file import export
from .part_net import PartArchitecture, PartNet, part_loss
from .part_samples import EMPTY, PartSampler

STEPS, BATCH, LEARNING_RATE, SAMPLES = 2500, 48, 4e-3, 14400


def write_part_model(network: PartNet, path: Path) -> None:
    names = ("part_features", "choice_features", "offered")
    example = {name: np.ones((3, *EMPTY[name].shape[1:]), np.float32) for name in names}
    export(network, example, {}, "scores", {FORMAT_KEY: PARTS_FORMATS[-1]}, path)


def main() -> None:
    arguments = parse_with_models("python -m training.parts", __doc__)
    recipe = Recipe(list(map(PartSampler, arguments.models)), part_loss, STEPS, BATCH, LEARNING_RATE, SAMPLES)
    fit(PartNet(PartArchitecture()), recipe, arguments, write_part_model)


if __name__ == "__main__":
    run(main)
