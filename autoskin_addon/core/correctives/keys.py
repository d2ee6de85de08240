"""The keys that a mesh is to get, the region that each may move, and their way back to the mesh's vertices."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, norm, smoothstep
from ..geometry.kernels import Embedding
from ..geometry.surface import Surface
from .job import Corrective, Ramp
from .skinned import Space

# Lengths are in a space where the character is 2 across.
UNNOTICED = 2e-4  # offsets below this are dropped, so that a key touches only what it corrects
ATTACHED = 0.03  # how close a loose piece must lie to go with the surface under it
SMALLEST_TURN = 0.03  # as a quaternion's component, about 3 degrees


@dataclass(frozen=True)
class KeyPlan:
    ramps: list[Ramp]
    regions: Array  # (keys, nodes), from 0 to 1

    def values(self, turns: Array) -> Array:
        return values_of(self.ramps, turns)

    def zeros(self) -> Array:
        return np.zeros((*self.regions.shape, 3), np.float32)


def values_of(ramps: list[Ramp], turns: Array) -> Array:
    """(poses, keys)"""
    return np.column_stack([ramp.value(turns) for ramp in ramps]).astype(np.float32)


def full_ramp(joint: int, direction: Array, turns: Array, two_sided: bool = False) -> Ramp | None:
    """From rest to the furthest that the joint rotates that way, in the three decimals that a driver is given."""
    direction = direction.round(3) * (np.abs(direction) > 0.02) + 0.0
    along = turns[:, joint] @ direction
    end = round(float(np.quantile(np.abs(along) if two_sided else along, 0.997)), 3)
    return Ramp(joint, tuple(direction.tolist()), 0, end, two_sided=two_sided) if end > SMALLEST_TURN else None


def spend(offers: list[tuple[float, Ramp]], partners: Array, budget: int, negligible: float) -> list[Ramp]:
    """The worthiest ramps, with the left and the right taken together, so that the two sides look alike.

    Those worth less than the `negligible` share of the best are left out.
    """
    ranks: Counter[int] = Counter()
    pairs = defaultdict(list)
    offers = sorted(offers, key=lambda offer: -offer[0])
    for worth, ramp in offers:
        ranks[ramp.bone] += 1
        if worth > negligible * offers[0][0]:
            pairs[min(ramp.bone, partners[ramp.bone]), ranks[ramp.bone]].append(ramp)
    chosen: list[Ramp] = []
    for pair in pairs.values():
        if len(chosen) + len(pair) <= budget or not chosen:
            chosen += pair
    return chosen[:budget]


def plan_regions(surface: Surface, ramps: list[Ramp], bending: Array, reach: float) -> KeyPlan:
    """Each key reaches that far along the surface from where its joint bends it, by the (nodes, joints) table."""
    ramps = sorted(ramps, key=lambda ramp: (ramp.bone, ramp.direction, ramp.start))
    regions = {joint: _region(surface, bending[:, joint], reach) for joint in {ramp.bone for ramp in ramps}}
    return KeyPlan(ramps, np.array([regions[ramp.bone] for ramp in ramps], np.float32))


def for_vertices(space: Space, ramps: list[Ramp], keys: Array, vertices: Embedding, free: Array) -> list[Corrective]:
    """In the character's own space and numbering. `free` scales each vertex's offsets."""
    correctives = []
    for ramp, on_nodes in zip(ramps, keys, strict=True):
        (offsets,) = kernels.prolong(vertices, on_nodes[None])
        offsets *= (smoothstep(UNNOTICED / 2, UNNOTICED, norm(offsets)) * free / space.scale)[:, None]
        if offsets.any():
            correctives.append(Corrective(replace(ramp, bone=int(space.rig.bones[ramp.bone])), offsets))
    return correctives


def _region(surface: Surface, bending: Array, reach: float) -> Array:
    distances = surface.distances_from(bending > 0.1 * np.quantile(bending[bending > 0], 0.95), surface.edge_lengths)
    # Buttons and pockets are separate pieces, and go with the cloth that they lie on.
    reached = np.isfinite(distances)
    if not reached.all():
        faces = surface.triangles[reached[surface.triangles[:, 0]]]
        hits, gaps = kernels.closest_points(surface.points, faces, surface.points[~reached], ATTACHED)
        distances[~reached] = distances[hits.corners[:, 0]] + gaps
    return 1 - smoothstep(reach / 2, reach, distances)
