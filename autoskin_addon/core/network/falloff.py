"""A plain falloff with distance. The network's inputs use it to say which skin each bone roughly owns."""

from dataclasses import dataclass

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, normalise_rows
from ..geometry.surface import Surface
from ..prior.distances import SOFTENING, Distances

POWER = 8
SCREENING = 2.0


@dataclass(frozen=True)
class Falloff:
    sharp: Array  # (nodes, bones)
    smooth: Array  # the same, smoothed over the surface
    owned: Array  # each bone's share of the area
    girths: Array  # the typical distance from each bone to the skin that it owns


def compute_falloff(surface: Surface, distances: Distances) -> Falloff:
    sharp = kernels.nearness_shares(distances.geodesic, POWER, 0.05)
    smooth = normalise_rows(np.maximum(surface.smooth(sharp, SCREENING / distances.nearest**2), 0))
    shares = sharp * surface.areas[:, None] + 1e-30
    girths = np.exp((shares * np.log(distances.straight)).sum(0) / shares.sum(0))
    return Falloff(sharp, smooth, shares.sum(0) / surface.areas.sum(), girths)


def log_length(lengths: Array) -> Array:
    """About -2 to 2 for the lengths in a character."""
    return np.log(lengths + SOFTENING) / 1.5 + 1.7
