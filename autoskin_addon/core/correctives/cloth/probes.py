"""What happens to the cloth when one joint turns alone. Arrays are (turns, nodes) or (turns, nodes, 3)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry import kernels
from ...geometry.arrays import Array, dot, norm, smoothstep, unit
from ...geometry.kernels import Embedding
from ...geometry.surface import Surface
from .outfit import Outfit
from .physics import CONTACT_REACH, MARGIN


@dataclass(frozen=True)
class Probes:
    outfit: Outfit
    cloth: Surface  # coarser than the outfit's
    nodes: Array  # the outfit's node that each of these sits on
    joints: Array  # (turns,)
    axes: Array  # (turns, 1, 3)
    angles: Array  # (turns, 1)

    @cached_property
    def levers(self) -> Array:
        return self.cloth.points - self.outfit.rig.heads[self.joints, None]

    @cached_property
    def carried(self) -> Array:
        """Each node's weight on the joint and on all that hangs from it."""
        return self._carried(self.outfit.cloth_weights[self.nodes].dense(len(self.outfit.rig)))

    @cached_property
    def skin_carried(self) -> Array:
        return self._carried(self.outfit.body_weights.dense(len(self.outfit.rig)))

    @cached_property
    def beneath(self) -> Embedding:
        return self.outfit.beneath.of(self.nodes)

    @cached_property
    def posed(self) -> Array:
        """From the joint's head."""
        return self.turned(self.levers, self.blend(self.carried))

    def blend(self, carried: Array | float) -> Array:
        """Linear skinning about one axis multiplies the plane across it by this complex number."""
        return 1 + carried * (np.exp(1j * self.angles).astype(np.complex64) - 1)

    def turned(self, vectors: Array, factors: Array) -> Array:
        along = self.axes * dot(vectors, self.axes)[..., None]
        across = factors.real[..., None] * (vectors - along) + factors.imag[..., None] * np.cross(self.axes, vectors)
        return along + across

    def unposed(self, vectors: Array) -> Array:
        """The offsets in the rest pose that move the posed cloth by these vectors."""
        factors = self.blend(self.carried)
        return self.turned(vectors, factors.conj() / np.maximum(np.abs(factors) ** 2, 0.2))

    def stretch(self) -> tuple[Array, Array, Array]:
        """The edges' pull on each node, and their mean strain there, signed and not."""
        cloth = self.cloth
        edges = np.diff(self.posed[:, cloth.edges], axis=2)[:, :, 0]
        strains = norm(edges) / cloth.edge_lengths - 1
        pulls = edges * (cloth.cotan_weights * strains / (1 + strains + 1e-3))[..., None]
        sizes = np.stack([strains, np.abs(strains)], axis=-1)
        at_starts, at_ends = (
            kernels.restrict(_ends(ends), np.ascontiguousarray(pulls), len(cloth.points)) for ends in cloth.edges.T
        )
        counted = np.concatenate([sizes, np.ones_like(sizes[..., :1])], axis=-1)
        sums = np.add(*(kernels.restrict(_ends(ends), counted, len(cloth.points)) for ends in cloth.edges.T))
        means = sums[..., :2] / np.maximum(sums[..., 2:], 1)
        return self.unposed(at_starts - at_ends), means[..., 0], means[..., 1]

    def contact(self, regions: Array) -> tuple[Array, list[Array]]:
        """The offsets that take the cloth out of the body, and its heights over three kinds of skin.

        They are the skin that it lay on at rest, the skin that the joint carries, and the skin that stays.
        """
        body, heads = self.outfit.body, self.outfit.rig.heads[self.joints, None]
        factors = self.blend(self.beneath.interpolate(self.skin_carried.T).T)
        normals = unit(self.turned(self.beneath.interpolate(body.normals), factors))
        heights = [dot(self.posed - self.turned(self.beneath.interpolate(body.points) - heads, factors), normals)]
        margins = np.minimum(self.outfit.gaps[self.nodes], MARGIN)
        pushes = normals * np.maximum(margins - heights[0], 0)[..., None]
        for carried in (1.0, 0.0):
            # Seen from skin that moves rigidly, the body is at rest, so one search serves every turn.
            asked = (regions > 0) & (np.abs(self.carried - carried) > 0.02)
            points = (self.turned(self.posed, 1 / self.blend(carried)) + heads)[asked]
            hits, distances = kernels.closest_points(body.points, body.triangles, points, CONTACT_REACH / 2)
            owners = dot(self.skin_carried[np.nonzero(asked)[0][:, None], hits.corners], hits.shares)
            rigid = np.isfinite(distances) * smoothstep(0.4, 0.1, np.abs(owners - carried))
            outwards, height = np.zeros_like(pushes), np.full(asked.shape, CONTACT_REACH / 2, np.float32)
            outwards[asked] = unit(hits.interpolate(body.normals))
            height[asked] += rigid * (dot(points - hits.interpolate(body.points), outwards[asked]) - height[asked])
            deeper = self.turned(outwards, self.blend(carried)) * np.maximum(margins - height, 0)[..., None]
            pushes = np.where((norm(deeper) > norm(pushes))[..., None], deeper, pushes)
            heights.append(height)
        return self.unposed(pushes), heights

    def _carried(self, weights: Array) -> Array:
        return self.outfit.rig.carried(weights).T[self.joints]


def _ends(nodes: Array) -> Embedding:
    return Embedding(np.tile(nodes[:, None], 3), np.tile(np.array([1, 0, 0], np.float32), (len(nodes), 1)))
