"""The networks of a click, as the pipeline asks them."""

from pathlib import Path

import numpy as np

from ..geometry.arrays import Array
from ..job import Progress, Settings
from ..models import PARTS_MODEL
from ..prior.heat import Heat
from ..weights.influences import Influences
from .features import compute_features
from .part_features import PartFeatures
from .role_guesses import ask_role_network
from .runtime import NETWORK_STAGE, load_network

PARTS_FORMATS = ("parts-3",)
# On the logit of bending; a slender part gets both. Many artists let a dagger or a pack bend, but it looks wrong.
SOLID_HANDICAP, SLENDER_HANDICAP = 2.5, 1.5


class Predictor:
    """Remembers the device that did the work, and what there is to say about it."""

    def __init__(self, settings: Settings, progress: Progress) -> None:
        self._skinning, self._settings, self._progress = load_network(Path(settings.model)), settings, progress
        self.grid, self.device = self._skinning.grid, "CPU"
        self.notes: list[str] = []

    def guess_roles(self, inputs: dict[str, Array]) -> Array:
        return ask_role_network(inputs)

    def correct(self, heat: Heat) -> Influences:
        features = compute_features(heat, self._skinning.candidate_count, self._skinning.format)
        self._progress(0.5, NETWORK_STAGE)
        answer = self._skinning.run(features.inputs, self._settings.device)
        self._progress(0.7, "Finishing")
        self.device = answer.device if self.device == "CPU" else self.device
        self.notes += [note for note in answer.notes if note not in self.notes]
        return Influences(features.candidates, answer.values)

    def judge_parts(self, features: PartFeatures, biases: Array | float = 0) -> Array:
        scores = self.score_parts(features.inputs)
        scores[:, :-1] += biases
        scores[:, -1] -= SOLID_HANDICAP * features.solid + SLENDER_HANDICAP * features.slender
        if hints := features.figure.hints:
            scores += hints.biases(features.parts, features.choices)
        best = scores.argmax(1)
        return np.pad(features.choices, ((0, 0), (0, 1)), constant_values=-1)[np.arange(len(best)), best]

    def score_parts(self, inputs: dict[str, Array]) -> Array:
        """A score for each choice of bone, and last for bending. The network is too small for a GPU to help."""
        return load_network(PARTS_MODEL, PARTS_FORMATS).run(inputs, "CPU").values
