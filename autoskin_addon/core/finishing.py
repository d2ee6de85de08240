"""From a guess on the proxy's nodes to weights on the character's points."""

from .influences import Influences
from .proxy import Proxy
from .symmetry import Mirror, symmetrise_nodes, symmetrise_points


def settle(proxy: Proxy, guess: Influences, mirror: Mirror | None) -> Influences:
    if mirror:
        guess = symmetrise_nodes(proxy, mirror, guess)
    weights = guess.mixed(*proxy.embedding)
    return symmetrise_points(proxy, mirror, weights) if mirror else weights
