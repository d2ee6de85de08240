"""The part of a document that skinning needs, checked and in the plainest form, for Blender's importer."""

from collections.abc import Iterator

import numpy as np

from ....core.geometry.arrays import Array, transform
from ..exchange import SOURCE_ID
from .document import Document, Json, compression_error
from .meshes import JoinedMesh, join_primitives
from .skins import SET_WIDTH, add_skin, inverse_binds

DRACO = "KHR_draco_mesh_compression"
TRANSFORMS = ("translation", "rotation", "scale")
POINTS = 0


def read_meshes(document: Document) -> dict[int, JoinedMesh]:
    """By node. Compressed scenery is left out."""
    nodes = {number: node for number, node in enumerate(document["nodes"]) if "mesh" in node}
    bound = {node["mesh"] for node in nodes.values() if "skin" in node}
    joined = {}
    for number in {node["mesh"] for node in nodes.values()}:
        mesh = document["meshes"][number]
        if not any(DRACO in primitive.get("extensions", ()) for primitive in mesh["primitives"]):
            joined[number] = join_primitives(document, mesh)
        elif number in bound or not bound:
            raise compression_error("Draco")
    return {number: found for number, node in nodes.items() if (found := joined.get(node["mesh"]))}


def extract(document: Document, meshes: dict[int, JoinedMesh], with_clips: bool) -> Document:
    """Nodes keep their numbers, and all are in one scene. Clips are named by their numbers."""
    root = {"asset": {"version": "2.0"}, "buffers": [{}], "scene": 0, "scenes": [{"nodes": _roots(document)}]}
    plain = Document(root, [bytearray()])
    for number, node in enumerate(document["nodes"]):
        kept = {key: node[key] for key in ("name", "children", "matrix", *TRANSFORMS) if key in node}
        plain.add("nodes", kept | {"extras": {SOURCE_ID: number}})
    _separate_skeletons(plain, document["skins"])
    spaces = _bind_spaces(document)
    for skin, space in zip(document["skins"], spaces, strict=True):
        add_skin(plain, skin["joints"], inverse_binds(document, skin) @ np.linalg.pinv(space))
    for number, mesh in meshes.items():
        node = document["nodes"][number]
        positions = transform(spaces[node["skin"]], mesh.positions) if "skin" in node else mesh.positions
        attributes = {"POSITION": plain.append(positions.astype(np.float32))}
        if "skin" in node:
            plain["nodes"][number]["skin"] = node["skin"]
            attributes |= _weight_attributes(plain, mesh, len(document["skins"][node["skin"]]["joints"]))
        name = node.get("name") or document["meshes"][node["mesh"]].get("name") or f"Mesh_{node['mesh']}"
        entry = {"name": name, "primitives": list(_primitives(plain, mesh, attributes)), "extras": {SOURCE_ID: number}}
        plain["nodes"][number]["mesh"] = plain.add("meshes", entry)
    for number, clip in enumerate(document["animations"] if with_clips else ()):
        if (motion := _motion(document, clip, plain))["channels"]:
            plain.add("animations", motion | {"name": str(number)})
    return plain


def _roots(document: Document) -> list[int]:
    nodes = document["nodes"]
    children = [child for node in nodes for child in node.get("children", ())]
    roots = sorted(set(range(len(nodes))) - set(children))
    reached = list(roots) if len(set(children)) == len(children) else []
    for number in reached:
        reached += nodes[number].get("children", ())
    if sorted(reached) != list(range(len(nodes))):
        raise ValueError("its nodes do not form a tree")
    if any(not skin["joints"] or set(skin["joints"]) - set(reached) for skin in document["skins"]):
        raise ValueError("a skin's joints are not among its nodes")
    return roots


def _separate_skeletons(plain: Document, skins: list[Json]) -> None:
    """Blender makes one armature of all the joints under a node, so skeletons that share theirs each get a new one."""
    nodes, joints = plain["nodes"], {joint for skin in skins for joint in skin["joints"]}
    parents = {child: number for number, node in enumerate(nodes) for child in node.get("children", ())}

    def top(joint: int) -> int:
        ancestors = [joint]
        while ancestors[-1] in parents:
            ancestors.append(parents[ancestors[-1]])
        return next(node for node in reversed(ancestors) if node in joints)

    skeletons: list[set[int]] = []  # the topmost joints of each
    for tops in (set(map(top, skin["joints"])) for skin in skins):
        joined = tops.union(*(other for other in skeletons if other & tops))
        skeletons = [other for other in skeletons if not other & tops] + [joined]
    for tops in skeletons if len(skeletons) > 1 else ():
        parent, *others = {parents.get(joint) for joint in tops}
        if not others and any(parents.get(joint) == parent for other in skeletons for joint in other - tops):
            owner, key = (plain["scenes"][0], "nodes") if parent is None else (nodes[parent], "children")
            holder = plain.add("nodes", {"name": "Armature", "children": sorted(tops)})
            owner[key] = [child for child in owner[key] if child not in tops] + [holder]


def _bind_spaces(document: Document) -> list[Array]:
    """From each skin's mesh space to one for its whole skeleton. Blender finds the bind pose as if there were one."""
    skins, spaces = document["skins"], [np.eye(4)] * len(document["skins"])
    known: dict[int, Array] = {}
    for number in sorted(range(len(skins)), key=lambda number: -len(skins[number]["joints"])):
        own = dict(zip(skins[number]["joints"], inverse_binds(document, skins[number]), strict=True))
        if shared := own.keys() & known.keys():
            spaces[number] = np.linalg.pinv(known[min(shared)]) @ own[min(shared)]
        inverse = np.linalg.pinv(spaces[number])
        known = {joint: matrix @ inverse for joint, matrix in own.items()} | known
    return spaces


def _weight_attributes(plain: Document, mesh: JoinedMesh, joint_count: int) -> Json:
    padding = ((0, 0), (0, -mesh.weights.bones.shape[1] % SET_WIDTH))
    valid = mesh.weights.bones < joint_count
    joints, weights = np.pad(mesh.weights.bones * valid, padding), np.pad(mesh.weights.weights * valid, padding)
    weights[weights.sum(1) == 0, 0] = 1  # Blender places each vertex by its weights
    attributes = {}
    for name, array in (("JOINTS", joints.astype(np.uint16)), ("WEIGHTS", weights)):
        for number, rows in enumerate(np.hsplit(array, array.shape[1] // SET_WIDTH)):
            attributes[f"{name}_{number}"] = plain.append(rows)
    return attributes


def _primitives(plain: Document, mesh: JoinedMesh, attributes: Json) -> Iterator[Json]:
    loose = np.arange(mesh.triangles.max(initial=-1) + 1, len(mesh.positions))
    for indices, mode in ((mesh.triangles, {}), (loose, {"mode": POINTS})):
        if indices.size:
            yield {"attributes": attributes, "indices": plain.append(indices.reshape(-1, 1).astype(np.uint32))} | mode


def _motion(document: Document, clip: Json, plain: Document) -> Json:
    targets = ((channel["target"], clip["samplers"][channel["sampler"]]) for channel in clip["channels"])
    moving = [(target, sampler) for target, sampler in targets if target["path"] in TRANSFORMS and "node" in target]
    return {
        "channels": [{"sampler": number, "target": target} for number, (target, _) in enumerate(moving)],
        "samplers": [
            sampler | {end: plain.append(document.read(sampler[end]).astype(np.float32)) for end in ("input", "output")}
            for _, sampler in moving
        ],
    }
