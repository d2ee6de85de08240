"""Reads and writes a document's skins, joints and weights."""

from collections import Counter
from copy import deepcopy

import numpy as np

from ....core.geometry.arrays import Array
from ....core.weights.influences import Influences
from .document import COMPONENTS, VERTEX_BUFFER, Document, Json
from .meshes import JoinedMesh, read_weights, skin_attributes, vertex_key

SET_WIDTH = 4  # influences in one pair of JOINTS_n and WEIGHTS_n


def inverse_binds(document: Document, skin: Json) -> Array:
    count = len(skin["joints"])
    if "inverseBindMatrices" not in skin:
        return np.tile(np.eye(4), (count, 1, 1))
    return document.read(skin["inverseBindMatrices"])[:count].astype(float).reshape(count, 4, 4).transpose(0, 2, 1)


def add_skin(document: Document, joints: list[int], matrices: Array) -> int:
    columns = matrices.transpose(0, 2, 1).reshape(-1, 16).astype(np.float32)
    columns[:, 3::4] = (0, 0, 0, 1)  # exactly, or validators object
    return document.add("skins", {"joints": joints, "inverseBindMatrices": document.append(columns)})


def bind(document: Document, number: int, joints: list[int], matrices: Array) -> None:
    """Gives a node a skin whose matrices place the mesh: a skinned node's own transform is ignored."""
    node = document["nodes"][number]
    if sum(other.get("mesh") == node["mesh"] for other in document["nodes"]) > 1:
        node["mesh"] = document.add("meshes", deepcopy(document["meshes"][node["mesh"]]))
    for index, skin in enumerate(document["skins"]):
        if skin["joints"] == joints and np.allclose(inverse_binds(document, skin), matrices, atol=1e-5):
            node["skin"] = index
            return
    node["skin"] = add_skin(document, joints, matrices)


def write_weights(document: Document, skinned: dict[int, tuple[JoinedMesh, Influences]]) -> None:
    """For each node, weights by place in its skin's joints. Primitives that shared their weights still do."""
    tables: dict[tuple[int, ...], Influences] = {}
    users: dict[tuple[int, ...], list[Json]] = {}
    widths: Counter[tuple[int, ...]] = Counter()
    meshes: set[int] = set()
    for number, (mesh, weights) in skinned.items():
        node = document["nodes"][number]
        if node["mesh"] in meshes:  # instances of a mesh have one set of weights
            continue
        meshes.add(node["mesh"])
        for vertices in mesh.sets:
            primitives = [document["meshes"][node["mesh"]]["primitives"][index] for index in vertices.primitives]
            key, new = (node["skin"], *vertex_key(primitives[0])), weights[vertices.rows]
            table = tables[key] if key in tables else read_weights(document, primitives[0])
            tables[key] = table.replaced(vertices.drawn, new)
            users.setdefault(key, []).extend(primitives)
            widths[key] = max(widths[key], int((new.weights > 0).sum(1).max()), 1)
    uses = Counter(n for mesh in document["meshes"] for p in mesh["primitives"] for n in p["attributes"].values())
    for key, table in tables.items():
        _write_attributes(document, users[key], _heaviest(table, widths[key]), uses)


def _heaviest(table: Influences, most: int) -> Influences:
    """Sorted, summing to 1, and padded to whole sets."""
    order = np.argsort(-table.weights, axis=1, kind="stable")[:, :most]
    padding = ((0, 0), (0, -order.shape[1] % SET_WIDTH))
    joints, weights = (np.pad(np.take_along_axis(a, order, 1), padding) for a in (table.bones, table.weights))
    weights[weights[:, 0] == 0, 0] = 1  # a vertex that is never drawn must be valid too
    return Influences(joints, weights).normalised()


def _write_attributes(document: Document, primitives: list[Json], table: Influences, uses: Counter[int]) -> None:
    names = [name for pair in skin_attributes(primitives[0]) for name in pair]
    old = {name: primitives[0]["attributes"][name] for name in names}
    kinds = {name: np.dtype(COMPONENTS[document["accessors"][n]["componentType"]]) for name, n in old.items()}
    weights = _stored_weights(table.weights, kinds.get("WEIGHTS_0", np.dtype(np.float32)))
    joint_kind = np.promote_types(kinds.get("JOINTS_0", np.uint8), np.min_scalar_type(table.bones.max()))
    joints = np.where(weights > 0, table.bones, 0).astype(joint_kind)
    new = {}
    for number in range(weights.shape[1] // SET_WIDTH):
        for name, array in ((f"JOINTS_{number}", joints), (f"WEIGHTS_{number}", weights)):
            rows = array[:, number * SET_WIDTH : (number + 1) * SET_WIDTH]
            if name in old and uses[old[name]] == len(primitives):
                document.replace(old[name], rows)
                new[name] = old[name]
            else:
                new[name] = document.append(rows, target=VERTEX_BUFFER)
            accessor = document["accessors"][new[name]]
            if array is weights and weights.dtype.kind == "u":
                accessor["normalized"] = True
            elif accessor.get("normalized"):
                del accessor["normalized"]
    for primitive in primitives:
        primitive["attributes"] = {name: n for name, n in primitive["attributes"].items() if name not in old} | new
        uses.subtract(old.values())


def _stored_weights(weights: Array, kind: np.dtype) -> Array:
    """Quantised weights stay quantised, with the exact sum that glTF requires."""
    if kind.kind != "u":
        return weights.astype(np.float32)
    running_totals = np.rint(np.cumsum(weights, axis=1, dtype=float) * np.iinfo(kind).max)
    return np.diff(running_totals, axis=1, prepend=0).astype(kind)
