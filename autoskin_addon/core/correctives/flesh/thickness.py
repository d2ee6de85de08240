"""A body's energy: its shape diameter is kept, its surface stays smooth, and it stays near its skinned place."""

from dataclasses import dataclass

import numpy as np

from ...geometry import kernels
from ...geometry.arrays import Array, norm
from ...geometry.kernels import Embedding
from ...geometry.surface import Surface
from ..shell import Terms, hinges, node_shares, records, shares_in, springs

# Lengths are in a space where the character is 2 across.
THICKNESSES = (0.008, 0.3)  # thinner flesh is a fold or a fin; a longer chord runs along a limb
STRETCH, BEND, THICKNESS, ANCHOR = 0.5, 1.0, 14.0, 6.0
STRAIN_WIDTH, BEND_WIDTH = 0.3, 0.5  # where those losses turn from quadratic to linear
WORST = 0.05  # the share of the skin whose collapse is reported


@dataclass(frozen=True)
class Chords:
    """Lines through the flesh, from nodes along their inward normals to the skin across."""

    nodes: Array
    across: Embedding
    lengths: Array
    areas: Array

    def collapse(self, points: Array) -> float:
        """The mean loss of thickness where it is worst."""
        losses = (1 - norm(points[self.nodes] - self.across.interpolate(points)) / self.lengths).clip(0)
        order = np.argsort(-losses)
        worst = order[np.cumsum(self.areas[order]) - self.areas[order] < WORST * self.areas.sum()]
        return float(losses[worst] @ self.areas[worst] / (self.areas[worst].sum() + 1e-20))


def find_chords(skin: Surface) -> Chords:
    least, most = THICKNESSES
    origins, rays = skin.points - 1e-4 * skin.normals, -most * skin.normals
    # Each loose part has its own thickness: teeth are not the far side of a cheek.
    met, fractions = kernels.cast_rays(skin.points, skin.triangles, origins, rays)
    nodes = np.flatnonzero((met >= 0) & (fractions * most > least))
    nodes = nodes[skin.parts[nodes] == skin.parts[skin.triangles[met[nodes], 0]]]
    corners = skin.triangles[met[nodes]]
    across = Embedding(corners, shares_in(skin.points[corners], origins[nodes] + rays[nodes] * fractions[nodes, None]))
    return Chords(nodes, across, norm(skin.points[nodes] - across.interpolate(skin.points)), skin.areas[nodes])


def flesh_terms(skin: Surface, chords: Chords) -> Terms:
    shares = node_shares(skin)
    return Terms(
        records(np.zeros_like(skin.points), ANCHOR * shares, 0.0),
        springs(skin, STRETCH, STRAIN_WIDTH),
        hinges(skin, BEND, BEND_WIDTH),
        records(chords.nodes, *chords.across, chords.lengths, THICKNESS * shares[chords.nodes]),
    )
