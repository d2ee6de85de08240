"""SkinningNet's inputs, computed by the same code for training and for use.

Every feature is a length, an angle, a fact of the hierarchy or a bone's role. None changes when the character is
moved, scaled, rotated or mirrored. A model format fixes their meaning, so the numbers in these files stay as they are.
"""

from dataclasses import dataclass

import numpy as np

from ..cores import side_by_side
from ..geometry.arrays import Array, in_32_bits, pick
from ..prior.heat import Heat
from ..skeleton.roles import role_table
from . import bone_features, node_features
from .candidates import CANDIDATES, nearest_candidates, offer_large_bones
from .falloff import Falloff, compute_falloff
from .neighbourhoods import find_neighbourhoods
from .pair_features import Pairs, kinds_of_heat

UNUSABLE = -1e4  # the logit of a candidate that may take no weight


@dataclass(frozen=True)
class Features:
    candidates: Array  # (nodes, k): the bones that each node chooses among, nearest first
    inputs: dict[str, Array]  # by the names of the network's inputs


def compute_features(heat: Heat, candidate_count: int = CANDIDATES, model_format: str = "skinning-3") -> Features:
    surface, rig, newer = heat.surface, heat.rig, model_format != "skinning-2"

    def choose() -> tuple[Falloff, Array, Pairs]:
        falloff = compute_falloff(surface, heat.distances)
        candidates, usable = nearest_candidates(rig, heat.distances, candidate_count)
        if newer:
            offer_large_bones(heat, falloff, candidates, usable)
        return (
            falloff,
            usable,
            Pairs(heat, candidates, find_neighbourhoods(surface, rig, candidates, usable, heat.across)),
        )

    def spread() -> tuple[tuple[Array, ...], dict[str, Array]]:
        return kinds_of_heat(heat), {
            "node_heat": node_features.flesh(heat),
            "bone_heat": bone_features.heated_skin(heat),
        }

    (falloff, usable, pairs), (kinds, inputs) = side_by_side(choose, spread)
    candidates, hoods = pairs.candidates, pairs.hoods
    inputs |= {
        "node_features": node_features.shape(heat, hoods),
        "bone_features": bone_features.shape(heat, falloff),
        "pair_features": pairs.placement(falloff),
        "pair_heat": pairs.heating(kinds),
        "prior_logits": np.where(usable, np.log(pick(falloff.smooth, candidates) + 0.02), UNUSABLE),
        "heat_logits": np.log(pick(heat.soft, candidates) + 0.01) * 1.2,
        "areas": np.sqrt(surface.areas / surface.areas.mean()),
        "candidates": candidates,
        **hoods.lists,
    }
    if newer:
        inputs |= {"bone_roles": role_table(rig.names), "pair_sides": pairs.sides()}
    return Features(candidates, in_32_bits(inputs))
