"""From the network's guess on the proxy's nodes to weights on the character's points."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, mean_by, normalise_rows, smoothstep
from ..geometry.proxy import Proxy
from ..geometry.surface import Surface
from ..prior.distances import Prior
from ..skeleton.symmetry import Mirror, symmetrise_nodes, symmetrise_points
from .influences import Influences

# The network spreads its doubt thinly over many bones, where an artist would commit.
SHARPNESS = 1.2
STIFFNESS = 30.0  # high: the smoothing only takes out node-to-node noise


def tidy(surface: Surface, prior: Prior, guess: Influences) -> Influences:
    table = guess.scaled(guess.weights ** (SHARPNESS - 1) * _attachment(prior, guess.bones)).dense(len(prior.inside))
    stiffness = STIFFNESS * surface.areas / prior.geodesic.min(1) ** 2
    table = np.maximum(
        kernels.solve_screened_poisson(surface.edges, surface.cotan_weights, stiffness, normalise_rows(table), 0.02), 0
    )
    return Influences.from_dense(_stiffen_parts(surface, normalise_rows(table)))


def settle(proxy: Proxy, guess: Influences, mirror: Mirror | None) -> Influences:
    if mirror:
        guess = symmetrise_nodes(proxy, mirror, guess)
    weights = guess.mixed(*proxy.embedding)
    return symmetrise_points(proxy, mirror, weights) if mirror else weights


def _attachment(prior: Prior, bones: Array) -> Array:
    """Nearly 0 for a bone that a node merely hangs beside, as hair does the spine: near, but a long way round."""
    straight, geodesic, reachable = (
        np.take_along_axis(t, bones, 1) for t in (prior.straight, prior.geodesic, prior.reachable)
    )
    nearest = prior.geodesic.argmin(1)[:, None]
    own_geodesic, own_straight = (np.take_along_axis(t, nearest, 1) for t in (prior.geodesic, prior.straight))
    detours = reachable * ((geodesic - straight) - (own_geodesic - own_straight))
    return 1 - 0.9999 * smoothstep(0.15, 0.3, detours) * smoothstep(1.2, 1.8, own_geodesic / straight)


def _stiffen_parts(surface: Surface, table: Array) -> Array:
    """A loose part that is nearly all one bone's, everywhere, is an eye or a plate, and must not bend at all."""
    parts, nodes = surface.parts, np.arange(len(table))
    leaders = np.stack([np.bincount(parts, column * surface.areas) for column in table.T]).argmax(0)[parts]
    shares = table[nodes, leaders]
    least = np.ones(surface.part_count, np.float32)
    np.minimum.at(least, parts, shares)
    mean = mean_by(parts, shares, surface.areas, surface.part_count)
    amounts = (smoothstep(0.8, 0.9, mean) * smoothstep(0.45, 0.65, least))[parts]
    table *= 1 - amounts[:, None]
    table[nodes, leaders] += amounts
    return table
