"""The few bones among which the network shares out each node's weight."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, pick, reduce_by
from ..prior.distances import Distances
from ..prior.heat import Heat
from ..skeleton.rig import Rig
from .falloff import Falloff

CANDIDATES = 8
OFFERED_SLOTS = 2
LEADING_SHARE, LARGEST_LED_PART = 0.2, 0.4  # of a part's area, and of the character's


def nearest_candidates(rig: Rig, distances: Distances, count: int) -> tuple[Array, Array]:
    """(nodes, count) bones, and a mask of those that may take weight."""
    tables, links = (distances.geodesic, distances.straight, distances.reachable), np.array(rig.deepest_first, int)
    (nearest,) = kernels.call("nearest_bones", (kernels.INT,), *tables, *tables[0].shape, links, len(links), count)
    candidates = nearest.reshape(-1, count)
    # No weight crosses a gap, except to the bones that the nearest one hangs from.
    connected = pick(distances.reachable, candidates) | pick(rig.is_ancestor[candidates[:, 0]], candidates)
    return candidates, connected & (np.arange(count) < len(rig))


def offer_large_bones(heat: Heat, falloff: Falloff, candidates: Array, usable: Array) -> None:
    """The last candidates give way to ancestors that own far more skin, so that face bones cannot hide the head."""
    surface, rig, (nodes, count) = heat.surface, heat.rig, (np.arange(len(candidates)), candidates.shape[1])
    if len(rig) <= count:
        return
    costs = heat.distances.straight / np.sqrt(falloff.owned + 1e-5)
    offers = np.where(rig.is_ancestor[candidates.T[:3]].any(0), costs, np.inf)
    if surface.part_count > 1:  # a loose part may always go to the bone that owns most of it
        shares = reduce_by(np.add, surface.parts, falloff.sharp * surface.areas[:, None])
        led = (shares.max(1) > LEADING_SHARE * shares.sum(1))[surface.parts]
        led &= surface.part_areas < LARGEST_LED_PART * surface.areas.sum()
        offers[nodes[led], shares.argmax(1)[surface.parts[led]]] = 0
    offers[nodes[:, None], candidates] = np.inf
    for slot in range(count - 1, count - 1 - OFFERED_SLOTS, -1):
        best = offers.argmin(1)
        taken = offers[nodes, best] < costs[nodes, candidates[:, slot]]
        candidates[taken, slot], usable[taken, slot] = best[taken], True
        offers[nodes[taken], best[taken]] = np.inf
