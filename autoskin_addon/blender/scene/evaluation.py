"""Evaluates a mesh apart from the user's scene, to get in bulk what the Python API gives only vertex by vertex."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import Mesh, Node, NodeTree, Object

from ...core.geometry.arrays import Array

NAME = ".Auto Skin"
GROUPS_AT_ONCE = 16  # each is a float for every vertex while it is read
LEAST_GROUPS_TO_COMPACT = 8


@contextmanager
def stand_in(mesh: Mesh) -> Iterator[Object]:
    """A bare object with this mesh, alone in a scene."""
    scene, obj = bpy.data.scenes.new(NAME), bpy.data.objects.new(NAME, mesh)
    try:
        scene.collection.objects.link(obj)
        scene.frame_current = bpy.context.scene.frame_current
        yield obj
    finally:
        trees = [modifier.node_group for modifier in obj.modifiers if modifier.type == "NODES"]
        bpy.data.batch_remove([obj, scene, *trees, *({obj.data} - {mesh})])


def evaluated_mesh(obj: Object) -> Mesh:
    """Of a stand-in."""
    (layer,) = obj.users_scene[0].view_layers
    layer.update()
    return obj.evaluated_get(layer.depsgraph).data


def group_values(mesh: Mesh, names: list[str]) -> Iterator[Array]:
    """Each group's weight at every vertex. Geometry Nodes can copy a group to an attribute, which reads in one call."""
    with stand_in(mesh) as obj:
        if len(names) >= LEAST_GROUPS_TO_COMPACT and not mesh.shape_keys:
            # Written weights lie scattered in memory. Touching a copy lays them out in order, which halves the time.
            obj.data = mesh.copy()
            obj.vertex_groups.new(name=NAME).add([0], 0, "REPLACE")
        tree = obj.modifiers.new(NAME, "NODES").node_group = bpy.data.node_groups.new(NAME, "GeometryNodeTree")
        sources = _add_copying_nodes(tree, min(len(names), GROUPS_AT_ONCE))
        for start in range(0, len(names), GROUPS_AT_ONCE):
            batch = names[start : start + GROUPS_AT_ONCE]
            for slot, source in enumerate(sources):
                source.inputs["Name"].default_value = batch[slot] if slot < len(batch) else ""
            attributes = evaluated_mesh(obj).attributes
            for slot in range(len(batch)):
                values = np.empty(len(mesh.vertices), np.float32)
                attributes[_copy_name(slot)].data.foreach_get("value", values)
                yield values


def _copy_name(slot: int) -> str:
    return f"auto_skin_copy_{slot}"


def _add_copying_nodes(tree: NodeTree, count: int) -> list[Node]:
    """Returns the nodes that name the groups to copy."""
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    geometry, sources = tree.nodes.new("NodeGroupInput").outputs[0], []
    for slot in range(count):
        source, store = map(tree.nodes.new, ("GeometryNodeInputNamedAttribute", "GeometryNodeStoreNamedAttribute"))
        store.inputs["Name"].default_value = _copy_name(slot)
        tree.links.new(geometry, store.inputs["Geometry"])
        tree.links.new(source.outputs["Attribute"], store.inputs["Value"])
        geometry = store.outputs["Geometry"]
        sources.append(source)
    tree.links.new(geometry, tree.nodes.new("NodeGroupOutput").inputs[0])
    return sources
