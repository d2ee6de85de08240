"""Training samples: a varied character's network inputs and targets, cached on disk."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import Dataset

from autoskin_addon.core.geometry.arrays import Array, norm, normalise_rows, sum_by
from autoskin_addon.core.geometry.proxy import Proxy, build_proxy
from autoskin_addon.core.network.features import Features, compute_features
from autoskin_addon.core.prior.distances import Prior, compute_prior, prior_from_distances
from autoskin_addon.core.prior.heat import compute_heat
from tools.environment import ROOT

from . import augment_mesh, augment_rig
from .records import Record, load_record, source_of
from .trainer import Sample

# In order, each with its chance.
VARIATIONS: list[tuple[Callable[[Record, np.random.Generator], Record], float]] = [
    (augment_rig.merge_bones, 0.35),
    (augment_rig.split_bones, 0.15),
    (augment_mesh.keep_limb, 0.06),
    (augment_mesh.add_armour, 0.08),
    (augment_mesh.subdivide, 0.15),
    (augment_mesh.cut_out, 0.02),
    (augment_mesh.reproportion, 0.6),
    (augment_mesh.caricature, 0.3),
    (augment_mesh.repose, 0.4),
    (augment_mesh.add_layer, 0.15),
    (augment_mesh.add_prop, 0.2),
    (augment_mesh.add_hair, 0.12),
    (augment_mesh.punch_holes, 0.1),
    (augment_rig.shift_joints, 0.5),
    (augment_rig.resize_leaves, 0.3),
    (augment_rig.add_end_bones, 0.15),
    (augment_rig.add_controls, 0.2),
    (augment_rig.scramble_tails, 0.15),
    (augment_rig.mark_all_deform, 0.35),
    (augment_mesh.stretch_and_turn, 0.8),
]
# Coarser proxies are a remeshing, and are quicker to learn from.
NODE_BUDGETS = (500, 2800)
RARE_CHANCE = 0.35
PRIORS = ("cut-cell", "straight", "none")


def prior_and_features(proxy: Proxy, candidates: int, kind: str) -> tuple[Prior, Features]:
    """From the real prior, or from a weaker one that shows what it is worth."""
    prior = compute_prior(proxy.surface, proxy.rig)
    if kind != "cut-cell":
        everywhere = np.ones_like(prior.reachable)
        prior = prior_from_distances(proxy.surface, prior.straight, prior.straight, everywhere, prior.inside)
    heat = compute_heat(proxy.surface, proxy.rig, prior)
    if kind == "none":
        flat = np.full_like(prior.weights, 1 / len(proxy.rig))
        prior, heat = replace(prior, sharp=flat, weights=flat), replace(heat, facing=flat, central=flat)
    return prior, compute_features(heat, proxy.rig, prior, candidates)


def network_inputs(record: Record, candidates: int) -> dict[str, Array]:
    return prior_and_features(build_proxy(record.character), candidates, PRIORS[0])[1].inputs


def make_sample(record: Record, node_budget: int, candidates: int, prior_kind: str) -> dict[str, Array]:
    proxy = build_proxy(record.character, node_budget)
    surface, rig = proxy.surface, proxy.rig
    _, features = prior_and_features(proxy, candidates, prior_kind)
    corners, shares = (array[proxy.vertex_points].ravel() for array in proxy.embedding)
    vertex_counts = sum_by(corners, shares, len(surface.points))
    return features.inputs | {
        "truth": np.maximum(record.weights[proxy.point_vertices[proxy.node_points]][:, rig.bones], 0),
        "importance": vertex_counts / vertex_counts.sum(),
        "levers": norm(surface.points[:, None] - rig.heads),
        "is_ancestor": rig.is_ancestor.astype(np.float32),
        "used": record.used[rig.bones].astype(np.float32),
        "edges": surface.edges,
        "edge_lengths": surface.edge_lengths,
    }


class SamplePool(Dataset[Sample]):
    """An endless, reproducible series of samples. Small sources are drawn far above their share.

    The `rare` records are drawn less often: those whose weights no artist painted.
    """

    def __init__(self, paths: list[Path], rare: set[str], cache: Path, candidates: int, prior_kind: str) -> None:
        self.paths, self.candidates, self.prior_kind = paths, candidates, prior_kind
        sizes = Counter(map(source_of, paths))
        chances = np.array(
            [sizes[source_of(path)] ** -0.6 * (RARE_CHANCE if path.stem in rare else 1) for path in paths]
        )
        self.chances = normalise_rows(chances)
        patterns = ("autoskin_addon/core/**/*.py", "native/*", "training/augment*.py", "training/subdivision.py")
        recipe = [path for pattern in (*patterns, "training/records.py") for path in sorted(ROOT.glob(pattern))]
        stamp = hashlib.sha256(repr((candidates, prior_kind, chances.tolist())).encode())
        for source in (*recipe, Path(__file__), *paths):
            stamp.update(source.read_bytes())
        self.folder = cache / stamp.hexdigest()[:12]
        self.folder.mkdir(parents=True, exist_ok=True)

    def __getitem__(self, number: int) -> Sample:
        path = self.folder / f"{number}.pt"
        if not path.exists():
            arrays = self._generate(np.random.default_rng(number))
            compact = {
                k: torch.from_numpy(v.astype(np.float16) if v.dtype.kind == "f" else v) for k, v in arrays.items()
            }
            partial = path.with_suffix(f".{os.getpid()}")
            torch.save(compact, partial)
            partial.replace(path)
        return {k: v.float() if v.is_floating_point() else v.long() for k, v in torch.load(path).items()}

    def _generate(self, rng: np.random.Generator) -> dict[str, Array]:
        record = load_record(self.paths[rng.choice(len(self.paths), p=self.chances)])
        for variation, chance in VARIATIONS:
            if rng.random() < chance:
                record = variation(record, rng)
        budget = int(np.exp(rng.uniform(*np.log(NODE_BUDGETS))))
        return make_sample(record, budget, self.candidates, self.prior_kind)
