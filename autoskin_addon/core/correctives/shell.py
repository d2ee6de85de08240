"""The energy that the keys minimise, over a pool of poses. native/shell.cpp evaluates it.

Cloth and flesh are both a skinned surface that resists stretching and bending, and stays near where its weights put
it. Cloth also has a body to stay outside of, and flesh a thickness to keep. Terms are shared out by area, so a
surface behaves the same however it is meshed.
"""

import weakref
from dataclasses import dataclass, field, fields
from typing import NamedTuple

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, norm, unit
from ..geometry.kernels import FLOAT, INT
from ..geometry.surface import Surface
from ..weights.influences import Influences

INFLUENCES = 8  # in the kernel's records
NO_SURFACE = Surface(np.empty((0, 3), FLOAT), np.empty((0, 3), INT), np.empty((0, 2), INT))


def _no_records() -> Array:
    return np.empty(0, INT)


@dataclass(frozen=True)
class Terms:
    """Tables of the kernel's records, in its order."""

    nodes: Array  # gravity, and the anchor and the hold that keep each near its skinned place
    springs: Array
    hinges: Array
    chords: Array = field(default_factory=_no_records)  # thicknesses to keep
    linings: Array = field(default_factory=_no_records)  # cloth that lies on cloth, and stays there
    over_skin: Array = field(default_factory=_no_records)  # nodes against the skin's faces
    under_cloth: Array = field(default_factory=_no_records)  # the skin's points against the cloth's faces
    between_layers: Array = field(default_factory=_no_records)  # nodes against another garment's faces


@dataclass(frozen=True)
class PosePool:
    """Poses that are visited again and again, so the skin is posed once and contacts go on from the last visit."""

    matrices: Array
    skin: Array
    skin_normals: Array
    contacts: Array


class Evaluation(NamedTuple):
    """With a row for each pose."""

    gradient: Array  # for the offsets
    weight_gradient: Array  # (poses, nodes, INFLUENCES), if it was asked for
    energy: Array
    strain: Array
    inside: Array  # the share of the nodes that are inside the body
    showing: Array  # after a search, whether each point of `under_cloth` has come out through the cloth


class Shell:
    def __init__(self, surface: Surface, weights: Influences, terms: Terms, skin: Surface = NO_SURFACE) -> None:
        self.surface = surface
        self.set_weights(weights.sorted(INFLUENCES).normalised())
        tables = [getattr(terms, entry.name) for entry in fields(terms)]
        for mesh in (surface, skin):
            tables += [records(mesh.points), records(mesh.triangles), records(mesh.on_border.astype(FLOAT))]
        words, counts = np.concatenate([table.ravel() for table in tables]), np.array(list(map(len, tables)))
        self._rest_contacts, self._handle = kernels.call("shell_open", (INT, INT), words, counts)
        weakref.finalize(self, kernels.call, "shell_close", (), self._handle)

    def set_weights(self, weights: Influences) -> None:
        """They have INFLUENCES columns, with the unused ones last. The weight gradient has the same."""
        self._points = records(self.surface.points, weights.bones, weights.weights)

    def pool(self, matrices: Array, skin: Array = NO_SURFACE.points, normals: Array = NO_SURFACE.points) -> PosePool:
        return PosePool(matrices.astype(FLOAT), skin, normals, np.tile(self._rest_contacts, (len(matrices), 1)))

    def evaluate(
        self, pool: PosePool, batch: Array, offsets: Array, search: Array | bool = True, for_weights: bool = False
    ) -> Evaluation:
        """`batch` numbers distinct poses of the pool. Without `search`, contacts only slide, which is quicker."""
        count = len(batch)
        gradient, by_weights, figures, showing = kernels.call(
            "shell_gradient",
            (FLOAT, FLOAT, FLOAT, INT),
            *(self._handle, self._points, pool.matrices, pool.matrices.shape[1], pool.skin, pool.skin_normals),
            *(pool.contacts, batch, count, np.broadcast_to(search, count), offsets, int(for_weights)),
        )
        energy, strain, inside = figures.reshape(count, 3).T
        by_weights = by_weights.reshape(count, -1, INFLUENCES)
        return Evaluation(
            gradient.reshape(offsets.shape), by_weights, energy, strain, inside, showing.reshape(count, -1)
        )


def pose_surface(surface: Surface, weights: Influences, matrices: Array, offsets: Array | None) -> tuple[Array, Array]:
    """(poses, points, 3) positions and normals."""
    heaviest = weights.sorted(INFLUENCES).normalised()
    points, normals = kernels.call(
        "pose_surface",
        (FLOAT, FLOAT),
        *(
            records(surface.points, heaviest.bones, heaviest.weights),
            len(surface.points),
            surface.triangles,
            len(surface.triangles),
        ),
        *(matrices, *matrices.shape[:2], offsets),
    )
    return points.reshape(len(matrices), -1, 3), normals.reshape(len(matrices), -1, 3)


def records(*columns: Array | float) -> Array:
    """Rows of 32-bit words, laid out as the kernel's structs. The first column gives their number."""
    arrays = [np.full(len(columns[0]), c, FLOAT) if isinstance(c, float) else c for c in columns]  # type: ignore[arg-type]
    return np.column_stack([c.astype(FLOAT).view(INT) if c.dtype.kind == "f" else c.astype(INT) for c in arrays])


def shares_in(triangles: Array, points: Array) -> Array:
    """The barycentric coordinates of points that lie in their (3, 3) triangles."""
    spokes = triangles - points[:, None]
    areas = norm(np.cross(np.roll(spokes, 1, axis=1), np.roll(spokes, -1, axis=1))) + 1e-20
    return areas / areas.sum(1, keepdims=True)


def node_shares(surface: Surface) -> Array:
    """Halfway between area and count: small faces mark the detail that the modeller cares about."""
    return np.sqrt(surface.areas) / np.sqrt(surface.areas).sum()


def springs(surface: Surface, stiffness: float, width: float) -> Array:
    """The loss is quadratic up to a strain of `width`, and then nearly linear."""
    return records(surface.edges, surface.edge_lengths, stiffness * _edge_shares(surface), width)


def hinges(surface: Surface, stiffness: float, width: float) -> Array:
    """Edges between two faces, with their modelled angle, so that pleats survive. `width` is in radians."""
    sides = surface.side_edges.ravel()
    order = np.argsort(sides, kind="stable")
    paired = np.flatnonzero(np.diff(sides[order]) == 0)
    edges, wings = sides[order[paired]], surface.triangles.ravel()[np.column_stack([order[paired], order[paired + 1]])]
    origins, ends = surface.points[surface.edges[edges].T]
    along, (left, right) = unit(ends - origins), surface.points[wings.T] - origins
    first, second = unit(np.cross(along, left)), unit(np.cross(right, along))
    cosines, sines = dot(first, second), dot(np.cross(first, second), along)
    return records(surface.edges[edges], wings, cosines, sines, stiffness * _edge_shares(surface)[edges], width)


def _edge_shares(surface: Surface) -> Array:
    shares = node_shares(surface)[surface.edges].sum(1)
    return shares / shares.sum()
