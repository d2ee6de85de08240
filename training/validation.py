"""Measures networks on whole characters that they do not train on, through the add-on's own pipeline."""

from pathlib import Path

import torch
from scipy.stats import gmean

from autoskin_addon.core.geometry.arrays import Array
from autoskin_addon.core.job import Job, Settings, no_progress
from autoskin_addon.core.network.features import compute_features
from autoskin_addon.core.network.predictor import Predictor
from autoskin_addon.core.pipeline import skin
from autoskin_addon.core.prior.distances import COARSE_GRID
from autoskin_addon.core.prior.heat import Heat
from autoskin_addon.core.weights.influences import Influences

from .metrics import Figures, mean_over_sources, measure
from .part_net import PartNet
from .records import load_record, source_of
from .skinning_net import SkinningNet


class TrainingPredictor(Predictor):
    """The shipped networks, with one of them replaced by the one in training."""

    def __init__(self, network: SkinningNet | PartNet) -> None:
        super().__init__(Settings(device="CPU"), no_progress)
        self._network, self.grid = network.eval(), COARSE_GRID if isinstance(network, SkinningNet) else self.grid

    @torch.no_grad()
    def correct(self, heat: Heat) -> Influences:
        if not isinstance(self._network, SkinningNet):
            return super().correct(heat)
        features = compute_features(heat, self._network.shape.candidates)
        return Influences(
            features.candidates, self._network.weights(tensors_for(self._network, features.inputs)).cpu().numpy()
        )

    @torch.no_grad()
    def score_parts(self, inputs: dict[str, Array]) -> Array:
        if not isinstance(self._network, PartNet):
            return super().score_parts(inputs)
        return self._network(tensors_for(self._network, inputs)).cpu().numpy()


def tensors_for(network: torch.nn.Module, inputs: dict[str, Array]) -> dict[str, torch.Tensor]:
    device = next(network.parameters()).device
    return {name: torch.from_numpy(array).to(device) for name, array in inputs.items()}


def validate(network: SkinningNet | PartNet, paths: list[Path]) -> Figures:
    predictor, rows = TrainingPredictor(network), []
    for path in paths:
        record = load_record(path)
        weights = skin(Job(record.character), predictor=predictor).weights
        rows.append((source_of(path), measure(record, weights.dense(len(record.heads)))))
    # A few hard characters decide the mean. The geometric mean shows a change through far less noise.
    typical = {f"typical {key}": float(gmean([row[key] for _, row in rows])) for key in ("deform", "l1")}
    return mean_over_sources(rows) | typical
