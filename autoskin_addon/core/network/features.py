"""SkinningNet's inputs, computed by the same code for training and for use.

Every feature is a length, an angle, a fact of the hierarchy or a bone's role. None changes when the character is
moved, scaled, rotated or mirrored. A model format fixes their meaning, so the numbers in these files stay as they are.
"""

import functools
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, in_32_bits
from ..prior.heat import Heat
from ..skeleton.roles import role_table
from . import bone_features, node_features, pair_features
from .candidates import CANDIDATES, nearest_candidates, offer_large_bones
from .falloff import compute_falloff
from .neighbourhoods import find_neighbourhoods

UNUSABLE = -1e4  # the logit of a candidate that may take no weight


@dataclass(frozen=True)
class Features:
    candidates: Array  # (nodes, k): the bones that each node chooses among, nearest first
    inputs: dict[str, Array]  # by the names of the network's inputs


def compute_features(heat: Heat, candidate_count: int = CANDIDATES, model_format: str = "skinning-3") -> Features:
    """numpy and the kernels let go of the interpreter, so a helper thread takes about half of the work."""
    surface, rig, helper = heat.surface, heat.rig, _helper(os.getpid())
    general = helper.submit(_of_the_heat, heat)
    falloff = compute_falloff(surface, heat.distances)
    candidates, usable = nearest_candidates(rig, heat.distances, candidate_count)
    if model_format != "skinning-2":
        offer_large_bones(heat, falloff, candidates, usable)
    heating = helper.submit(pair_features.heating, heat, candidates)
    sides = helper.submit(pair_features.sides, heat, candidates)
    hoods = find_neighbourhoods(surface, rig, candidates, usable, heat.across)
    inputs = {
        "node_features": node_features.shape(heat, hoods),
        "bone_features": bone_features.shape(heat, falloff),
        "bone_roles": role_table(rig.names),
        "pair_features": pair_features.placement(heat, falloff, candidates, hoods),
        "prior_logits": np.where(usable, np.log(np.take_along_axis(falloff.smooth, candidates, 1) + 0.02), UNUSABLE),
        "areas": np.sqrt(surface.areas / surface.areas.mean()),
        "candidates": candidates,
        **hoods.lists,
    }
    inputs |= general.result() | {"pair_heat": heating.result(), "pair_sides": sides.result()}
    inputs["heat_logits"] = np.log(np.take_along_axis(heat.soft, candidates, 1) + 0.01) * 1.2
    return Features(candidates, in_32_bits(inputs))


def _of_the_heat(heat: Heat) -> dict[str, Array]:
    return {"node_heat": node_features.flesh(heat), "bone_heat": bone_features.heated_skin(heat)}


@functools.cache
def _helper(_process: int) -> ThreadPoolExecutor:
    """Kept, since Python can wait for ever on a thread that it starts when memory is short. A fork needs its own."""
    helper = ThreadPoolExecutor(1)
    try:
        helper.submit(int)
    except RuntimeError as error:  # no room for its stack
        raise MemoryError from error
    return helper
