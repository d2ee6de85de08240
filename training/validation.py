"""Measures a network on whole characters from sources that it does not train on."""

from pathlib import Path

import torch
from scipy.stats import gmean

from autoskin_addon.core.geometry.proxy import build_proxy
from autoskin_addon.core.skeleton.symmetry import find_mirror
from autoskin_addon.core.weights.influences import Influences
from autoskin_addon.core.weights.postprocess import settle, tidy

from .metrics import Figures, mean_over_sources, measure
from .records import load_record, source_of
from .samples import prior_and_features
from .skinning_net import SkinningNet


class Validation:
    def __init__(self, paths: list[Path], candidates: int, prior_kind: str) -> None:
        self.cases = []
        for path in paths:
            record = load_record(path)
            proxy = build_proxy(record.character)
            prior, features = prior_and_features(proxy, candidates, prior_kind)
            self.cases.append((source_of(path), record, proxy, prior, features))

    @torch.no_grad()
    def measure(self, network: SkinningNet) -> Figures:
        network.eval()
        device, rows = next(network.parameters()).device, []
        for source, record, proxy, prior, features in self.cases:
            guess = network.weights({name: torch.from_numpy(a).to(device) for name, a in features.inputs.items()})
            predicted = tidy(proxy.surface, prior, Influences(features.candidates, guess.cpu().numpy()))
            weights = settle(proxy, predicted, find_mirror(proxy.rig)).limited(4).renumbered(proxy.rig.bones)
            rows.append((source, measure(record, weights[proxy.vertex_points].dense(len(record.heads)))))
        # A few hard characters decide the mean. The geometric mean shows a change through far less noise.
        typical = {f"typical {key}": float(gmean([row[key] for _, row in rows])) for key in ("deform", "l1")}
        return mean_over_sources(rows) | typical
