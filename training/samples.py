"""Samples for SkinningNet: the inputs for one of the pipeline's proxies, and the artist's weights on it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from autoskin_addon.core.geometry.arrays import Array, norm, normalise_rows, sum_by
from autoskin_addon.core.geometry.figures import find_figures, weld_character
from autoskin_addon.core.geometry.proxy import Proxy
from autoskin_addon.core.network.features import UNUSABLE, Features, compute_features
from autoskin_addon.core.prior.distances import COARSE_GRID, compute_distances
from autoskin_addon.core.prior.heat import compute_heat
from autoskin_addon.core.skeleton.roles import named
from autoskin_addon.core.weights.estimate import body_proxy, dressed_proxy

from .graphs import concatenate
from .metrics import plausible_bones
from .records import Record

DETAILS = (0.3, 1.2)  # of the usual nodes; a coarser proxy is a remeshing, and is quicker to learn from
DRESSED_CHANCE = 0.4  # where there are accessories
SHORT_EDGE = 2e-3  # keeps the strain of tiny edges finite
FAINT_BONE = 2e-5  # of all the weight
# These bones count together for so much more, beside 1 for all the bones: a face is small, and is looked at most.
EXPRESSIVE_ROLES, EXPRESSIVE_SHARE = ("jaw", "eye", "lid", "brow", "lip", "tongue"), 0.6


@dataclass(frozen=True)
class Sampler:
    candidates: int
    models: tuple[Path, ...] = ()
    collate = staticmethod(concatenate)

    def __call__(self, record: Record, rng: np.random.Generator) -> dict[str, Array]:
        mesh, rig = weld_character(record.character)
        figure = find_figures(mesh, rig)[0]
        truth = record.weights[mesh.point_vertices[figure.rows[figure.seeds]]]
        if figure.worn.any() and rng.random() < DRESSED_CHANCE:
            proxy = dressed_proxy(figure)
        else:
            proxy, truth = body_proxy(figure, np.exp(rng.uniform(*np.log(DETAILS)))), truth[figure.on_body]
        features = network_features(proxy, self.candidates)
        targets = make_targets(proxy, features, _on_kept_bones(truth[proxy.node_points], record, proxy))
        return features.inputs | targets


def network_features(proxy: Proxy, candidates: int) -> Features:
    distances = compute_distances(proxy.surface, proxy.rig, COARSE_GRID)
    return compute_features(compute_heat(proxy.surface, proxy.rig, distances), candidates)


def _on_kept_bones(truth: Array, record: Record, proxy: Proxy) -> Array:
    """A bone that the proxy leaves out gives its weight to the bone that it hangs from."""
    truth = np.maximum(truth, 0)
    for bone in np.flatnonzero(~np.isin(np.arange(len(record.heads)), proxy.rig.bones) & (record.parents >= 0))[::-1]:
        truth[:, record.parents[bone]] += truth[:, bone]
    return normalise_rows(truth[:, proxy.rig.bones])


def make_targets(proxy: Proxy, features: Features, truth: Array) -> dict[str, Array]:
    """What `losses` needs. Means over a character become shares that sum to 1, so that characters concatenate."""
    surface, rig, candidates = proxy.surface, proxy.rig, features.candidates
    importance = normalise_rows(sum_by(proxy.embedding.corners.ravel(), proxy.embedding.shares.ravel(), len(truth)))
    used, masses = truth.max(0) > 0, importance @ truth
    # A joint that no artist would weight is not posed on its own.
    carriers, levers = (rig.is_ancestor * used).astype(np.float32), norm(surface.points[:, None] - rig.heads)
    carried, (first, second), lengths = truth @ carriers, surface.edges.T, surface.edge_lengths + SHORT_EDGE
    strains = norm((carried[first] - carried[second]) * levers[first]) / lengths
    high, highest = np.quantile(np.append(strains, 0), [0.95, 0.99])
    firm = (masses > FAINT_BONE).astype(np.float32)
    expressive = firm * named(rig.names, *EXPRESSIVE_ROLES)
    return {
        "importance": importance,
        "offered": np.take_along_axis(truth, candidates, 1) * (features.inputs["prior_logits"] > UNUSABLE / 2),
        "implausible": np.take_along_axis(~plausible_bones(truth, rig.parents), candidates, 1).astype(np.float32),
        "carriers_by_bone": carriers,
        "carried_by_bone": carried,
        "levers_by_bone": levers,
        "used": used.astype(np.float32),
        "masses": masses,
        "bone_shares": np.full(len(rig), 1 / len(rig)),
        "firm_bone_shares": normalise_rows(firm) + EXPRESSIVE_SHARE * expressive / max(expressive.sum(), 3),
        "edges": surface.edges,
        "edge_lengths": lengths,
        # Strain that the artist also has elsewhere is tolerated; on a rigid character that is none.
        "allowed_strains": np.maximum(strains, 0.7 * high),
        "strain_scales": np.full(len(strains), highest + 0.4),
        "edge_shares": np.full(len(strains), 1 / max(len(strains), 1)),
    }
