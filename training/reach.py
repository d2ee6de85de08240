"""Trains the reach network, which paces the Reach slider."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from autoskin_addon.core.geometry.arrays import Array
from autoskin_addon.core.job import Settings
from autoskin_addon.core.network.reach_features import PAIR_INPUTS
from autoskin_addon.core.network.runtime import FORMAT_KEY
from autoskin_addon.core.repairs.pace import REACH_FORMATS, STOPS, Ask, pace_of
from autoskin_addon.core.repairs.reach import adjustment_of

from .command import Recipe, fit, parser_with_models, run
from .metrics import Figures
from .model_file import export
from .reach_net import ReachArchitecture, ReachNet, reach_loss
from .reach_samples import EMPTY, Draft, ReachSampler
from .records import load_record
from .validation import tensors_for

STEPS, BATCH, LEARNING_RATE, SAMPLES = 5000, 8, 2e-3, 4000
MOVES = 5


def error_of(draft: Draft) -> float:
    return float(np.abs(draft.weights.dense(len(draft.rig)) - draft.truth).sum(1).mean())


def tweaked(draft: Draft, ask: Ask) -> Draft:
    """After a few moves of the slider, each on the bone that is furthest off and to the best stop."""
    unmoved = np.ones(len(draft.rig), bool)
    for _ in range(MOVES):
        lacks = draft.lacks * unmoved
        unmoved[bone := int(np.abs(lacks).argmax())] = False
        border, vertices = draft.border(bone)
        adjustment = adjustment_of(border, pace_of(border, ask))
        changes = (adjustment.at(border.patch.region, reach, 0) for reach in np.copysign(STOPS, lacks[bone]).tolist())
        tries = [replace(draft, weights=draft.weights.replaced(vertices[rows], weights)) for rows, weights in changes]
        draft = min([draft, *tries], key=error_of)
    return draft


def validate_reach(network: ReachNet, paths: list[Path]) -> Figures:
    network.eval()

    @torch.no_grad()
    def ask(inputs: dict[str, Array]) -> Array:
        return network(tensors_for(network, inputs)).cpu().numpy()

    drafts = (Draft.of(load_record(path), Settings(device="CPU")) for path in paths)
    before, after = np.mean([(error_of(draft), error_of(tweaked(draft, ask))) for draft in drafts], axis=0)
    return {"l1": before, "l1 after Reach": after}


def write_reach_model(network: ReachNet, path: Path) -> None:
    counts = dict.fromkeys(PAIR_INPUTS, 7) | dict.fromkeys(("neighbour_features", "roles", "standing"), 5)
    example = {name: EMPTY[name].new_ones(count, *EMPTY[name].shape[1:]).numpy() for name, count in counts.items()}
    export(network, example, {}, "paces", {FORMAT_KEY: REACH_FORMATS[-1]}, path)


def main() -> None:
    arguments = parser_with_models("python -m training.reach", __doc__).parse_args()
    samplers = list(map(ReachSampler, arguments.models))
    recipe = Recipe(samplers, reach_loss, STEPS, BATCH, LEARNING_RATE, SAMPLES, validate=validate_reach)
    fit(ReachNet(ReachArchitecture()), recipe, arguments, write_reach_model)


if __name__ == "__main__":
    run(main)
