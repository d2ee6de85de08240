"""Trains the part network, which decides what is rigid and which bone it rides on."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from autoskin_addon.core.network.predictor import PARTS_FORMATS
from autoskin_addon.core.network.runtime import FORMAT_KEY

from .command import Recipe, fit, parser_with_models, run
from .model_file import export
from .part_net import PART_INPUTS, STUDENT, PartArchitecture, PartNet, part_loss
from .part_samples import EMPTY, PartSampler
from .teachers import PartTeachers, digest_of

STEPS, BATCH, LEARNING_RATE, SAMPLES = 2500, 48, 4e-3, 14400
STUDENT_STEPS = 6000


def write_part_model(network: PartNet, path: Path) -> None:
    example = {name: np.ones((3, *EMPTY[name].shape[1:]), np.float32) for name in PART_INPUTS}
    export(network, example, {}, "scores", {FORMAT_KEY: PARTS_FORMATS[-1]}, path)


def main() -> None:
    parser = parser_with_models("python -m training.parts", __doc__)
    parser.add_argument("--teacher", nargs="+", type=Path, metavar="MODEL", help="train one member to give their mean")
    parser.add_argument("--seed", type=int, default=0, help="of the first weights")
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)
    recipe = Recipe(list(map(PartSampler, arguments.models)), part_loss, STEPS, BATCH, LEARNING_RATE, SAMPLES)
    if teachers := arguments.teacher:
        recipe = replace(recipe, loss_of=PartTeachers(teachers).loss_of, steps=STUDENT_STEPS)
    recipe = replace(recipe, origin=digest_of(teachers or [], arguments.seed))
    fit(PartNet(STUDENT if teachers else PartArchitecture()), recipe, arguments, write_part_model)


if __name__ == "__main__":
    run(main)
