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
from .falloff import compute_falloff
from .neighbourhoods import find_neighbourhoods
from .pair_features import Pairs, kinds_of_heat

UNUSABLE = -1e4  # the logit of a candidate that may take no weight


@dataclass(frozen=True)
class Features:
    candidates: Array  # (nodes, k): the bones that each node chooses among, nearest first
    inputs: dict[str, Array]  # by the names of the network's inputs


def compute_features(heat: Heat, candidate_count: int = CANDIDATES, model_format: str = "skinning-3") -> Features:
    newer, areas = model_format != "skinning-2", heat.surface.areas
    pairs, of_the_heat = side_by_side(lambda: _pair_up(heat, candidate_count, newer), lambda: _of_the_heat(heat))
    (kinds, inputs), falloff, candidates, hoods = of_the_heat, pairs.falloff, pairs.candidates, pairs.hoods
    inputs |= {
        "node_features": node_features.shape(heat, hoods),
        "bone_features": bone_features.shape(heat, falloff),
        "pair_features": pairs.placement(),
        "pair_heat": pairs.heating(kinds),
        "prior_logits": np.where(pairs.usable, np.log(pick(falloff.smooth, candidates) + 0.02), UNUSABLE),
        "heat_logits": np.log(pick(heat.soft, candidates) + 0.01) * 1.2,
        "areas": np.sqrt(areas / areas.mean()),
        "candidates": candidates,
        **hoods.lists,
    }
    if newer:
        inputs |= {"bone_roles": role_table(heat.rig.names), "pair_sides": pairs.sides()}
    return Features(candidates, in_32_bits(inputs))


def _pair_up(heat: Heat, count: int, with_large_bones: bool) -> Pairs:
    falloff = compute_falloff(heat.surface, heat.distances)
    candidates, usable = nearest_candidates(heat.rig, heat.distances, count)
    if with_large_bones:
        offer_large_bones(heat, falloff, candidates, usable)
    hoods = find_neighbourhoods(heat.surface, heat.rig, candidates, usable, heat.across)
    return Pairs(heat, falloff, candidates, usable, hoods)


def _of_the_heat(heat: Heat) -> tuple[tuple[Array, ...], dict[str, Array]]:
    inputs = {"node_heat": node_features.flesh(heat), "bone_heat": bone_features.heated_skin(heat)}
    return kinds_of_heat(heat), inputs
