"""A file that stores only joints does not say where the chin is, so an imported jaw's tail points anywhere."""

from collections.abc import Sequence

import numpy as np

from ..geometry.arrays import Array, dot, norm, unit
from .roles import named

UPRIGHT = 0.8  # the cosine between the neck and the line from the feet to the head
BELOW_THE_EYES = 1.0  # radians to the chin, as seen from the hinge
PLAUSIBLE_COSINE, PLAUSIBLE_LENGTH = 0.6, 0.4  # of a tail, against the guess


def aim_jaw(heads: Array, tails: Array, parents: Array, names: Sequence[str]) -> Array:
    """The tails, with that of a person's lone jaw pointed at the chin. Its distance is about that of the eyes."""
    jaws = np.flatnonzero(named(names, "jaw") & ~named(names, "end", "control"))
    eyes, feet = (named(names, role) & ~named(names, "end", "control") for role in ("eye", "foot"))
    if len(jaws) != 1 or not (eyes.any() and feet.any()):
        return tails
    jaw, skull = jaws[0], parents[jaws[0]]
    if skull < 0 or parents[skull] < 0:
        return tails
    up, to_eyes = unit(heads[skull] - heads[feet].mean(0)), heads[eyes].mean(0) - heads[jaw]
    ahead, own = unit(to_eyes - up * dot(to_eyes, up)), tails[jaw] - heads[jaw]
    slope = np.arcsin(np.clip(dot(unit(to_eyes), up), -1, 1)) - BELOW_THE_EYES
    to_chin = norm(to_eyes) * (np.cos(slope) * ahead + np.sin(slope) * up)
    upright = dot(unit(heads[skull] - heads[parents[skull]]), up) > UPRIGHT
    behind_the_eyes = dot(unit(to_eyes), up) < UPRIGHT and dot(ahead, heads[eyes].mean(0) - heads[skull]) > 0
    plausible = dot(unit(own), unit(to_chin)) > PLAUSIBLE_COSINE and norm(own) > PLAUSIBLE_LENGTH * norm(to_chin)
    if plausible or not (upright and behind_the_eyes):
        return tails
    return np.where(np.arange(len(heads))[:, None] == jaw, heads[jaw] + to_chin, tails)
