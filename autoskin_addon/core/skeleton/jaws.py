"""A file that stores only joints does not say where the chin is, so an imported jaw's tail points anywhere."""

from collections.abc import Sequence

import numpy as np

from ..geometry.arrays import Array, dot, norm, unit
from .roles import lower_jaws, named

UPRIGHT = 0.8  # the cosine between the neck and the line from the feet to the head
BELOW_THE_EYES = 1.0  # radians to the chin, as seen from the hinge
USUAL_EYES = (0.06, 0.028)  # ahead of the hinge and above it, as shares of the head's height over the feet
PLAUSIBLE_COSINE, PLAUSIBLE_LENGTH = 0.7, 0.4  # of a tail, against the guess


def aim_jaw(heads: Array, tails: Array, parents: Array, names: Sequence[str]) -> Array:
    """The tails, with that of a person's lone jaw pointed at the chin, which is about as far off as the eyes."""
    real = ~named(names, "end", "control")
    eyes, feet, toes = (np.flatnonzero(named(names, role) & real) for role in ("eye", "foot", "toe"))
    jaws = np.flatnonzero(lower_jaws(names) & real)
    if len(jaws) != 1 or not (len(feet) and len(eyes) + len(toes)) or parents[jaws[0]] < 0:
        return tails
    jaw, skull = jaws[0], parents[jaws[0]]
    height = heads[skull] - heads[feet].mean(0)
    up = unit(height)

    def level(way: Array) -> Array:
        return unit(way - up * dot(way, up))

    forwards = level(heads[eyes].mean(0) - heads[skull] if len(eyes) else heads[toes].mean(0) - heads[feet].mean(0))
    to_eyes = heads[eyes].mean(0) - heads[jaw] if len(eyes) else norm(height) * (USUAL_EYES @ np.stack([forwards, up]))
    slope, own = np.arcsin(np.clip(dot(unit(to_eyes), up), -1, 1)) - BELOW_THE_EYES, tails[jaw] - heads[jaw]
    to_chin = norm(to_eyes) * (np.cos(slope) * level(to_eyes) + np.sin(slope) * up)
    upright = parents[skull] >= 0 and dot(unit(heads[skull] - heads[parents[skull]]), up) > UPRIGHT
    behind_the_eyes = dot(unit(to_eyes), up) < UPRIGHT and dot(to_eyes, forwards) > 0
    plausible = dot(unit(own), unit(to_chin)) > PLAUSIBLE_COSINE and norm(own) > PLAUSIBLE_LENGTH * norm(to_chin)
    if plausible or not (upright and behind_the_eyes):
        return tails
    return np.where(np.arange(len(heads))[:, None] == jaw, heads[jaw] + to_chin, tails).astype(tails.dtype)
