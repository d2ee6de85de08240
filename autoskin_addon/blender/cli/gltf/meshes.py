"""A glTF mesh's primitives as one list of vertices."""

from dataclasses import dataclass
from itertools import count, takewhile

import numpy as np

from ....core.geometry.arrays import Array
from ....core.limits import check_size
from ....core.weights.influences import Influences
from .document import Document, Json

TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN = 4, 5, 6


@dataclass(frozen=True)
class VertexSet:
    """The vertices that some of a mesh's primitives share."""

    primitives: list[int]
    size: int
    drawn: Array  # those that the primitives use
    rows: Array  # where these are in the joined mesh


@dataclass(frozen=True)
class JoinedMesh:
    """Only vertices that are drawn. Those of triangles come first, and then those of points and lines."""

    positions: Array
    triangles: Array
    weights: Influences  # by place in the skin's joints
    sets: list[VertexSet]


def skin_attributes(primitive: Json) -> list[tuple[str, str]]:
    pairs = ((f"JOINTS_{number}", f"WEIGHTS_{number}") for number in count())
    return list(takewhile(lambda pair: all(name in primitive["attributes"] for name in pair), pairs))


def vertex_key(primitive: Json) -> tuple[int, ...]:
    """The same for primitives that share their vertices and weights."""
    names = ["POSITION", *(name for pair in skin_attributes(primitive) for name in pair)]
    return tuple(primitive["attributes"][name] for name in names)


def read_weights(document: Document, primitive: Json) -> Influences:
    attributes = primitive["attributes"]
    if not (pairs := skin_attributes(primitive)):
        return Influences.empty(document["accessors"][attributes["POSITION"]]["count"])
    joints, weights = (np.hstack([document.read(attributes[n]) for n in names]) for names in zip(*pairs, strict=True))
    weights = np.nan_to_num(weights, posinf=0).clip(0).astype(np.float32)
    return Influences(np.where(weights > 0, joints, 0).astype(np.int32), weights)


def join_primitives(document: Document, mesh: Json) -> JoinedMesh | None:
    groups: dict[tuple[int, ...], list[int]] = {}
    for number, primitive in enumerate(mesh["primitives"]):
        if "POSITION" in primitive["attributes"]:
            groups.setdefault(vertex_key(primitive), []).append(number)
    if not groups:
        return None
    positions, weights, triangles, drawn, starts = [], [], [], [], [0]
    for key, numbers in groups.items():
        check_size(size := document["accessors"][key[0]]["count"])
        primitives = [mesh["primitives"][number] for number in numbers]
        indices = [document.read(p["indices"])[:, 0] if "indices" in p else np.arange(size) for p in primitives]
        drawn.append(np.unique(np.concatenate(indices)).astype(np.int64))
        positions.append(document.read(key[0])[drawn[-1]])
        weights.append(read_weights(document, primitives[0])[drawn[-1]])
        for primitive, corners in zip(primitives, indices, strict=True):
            triangles.append(starts[-1] + np.searchsorted(drawn[-1], _triangles(corners, primitive.get("mode", 4))))
        starts.append(starts[-1] + len(drawn[-1]))
    loose = np.bincount(np.vstack(triangles).ravel(), minlength=starts[-1]) == 0
    order = np.argsort(loose, kind="stable")
    rows = np.argsort(order)
    sets = [
        VertexSet(numbers, document["accessors"][key[0]]["count"], used, own_rows)
        for (key, numbers), used, own_rows in zip(groups.items(), drawn, np.split(rows, starts[1:-1]), strict=True)
    ]
    return JoinedMesh(np.vstack(positions)[order], rows[np.vstack(triangles)], Influences.stack(weights)[order], sets)


def _triangles(corners: Array, mode: int) -> Array:
    steps = np.arange(max(len(corners) - 2, 0))
    if mode == TRIANGLES:
        return corners[: len(corners) // 3 * 3].reshape(-1, 3)
    if mode == TRIANGLE_STRIP:  # every other triangle is wound the other way
        return corners[np.column_stack([steps, steps + 1 + steps % 2, steps + 2 - steps % 2])]
    if mode == TRIANGLE_FAN:
        return corners[np.column_stack([steps + 1, steps + 2, 0 * steps])]
    return np.empty((0, 3), int)
