"""Evaluates a copy of a mesh, to get in bulk what the Python API gives only vertex by vertex."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import Mesh, Node, NodeTree, Object, ViewLayer

from ...core.geometry.arrays import Array

NAME = ".Auto Skin"
GROUPS_AT_ONCE = 16  # each is a float for every vertex while it is read
LEAST_GROUPS_TO_COMPACT = 8


@contextmanager
def stand_in(mesh: Mesh, layer: ViewLayer) -> Iterator[Object]:
    """An object in the view layer, with a copy of the mesh that has no shape keys, materials or animation."""
    obj = bpy.data.objects.new(NAME, mesh)
    try:
        obj.data = bpy.data.meshes.new_from_object(obj)  # which shares the arrays
        obj.data.materials.clear()
        layer.id_data.collection.objects.link(obj)
        yield obj
    finally:
        trees = [modifier.node_group for modifier in obj.modifiers if modifier.type == "NODES"]
        bpy.data.batch_remove([obj, *trees, *({obj.data} - {mesh})])


def evaluated_mesh(obj: Object, layer: ViewLayer) -> Mesh:
    layer.update()
    return obj.evaluated_get(layer.depsgraph).data


@contextmanager
def _empty_layer() -> Iterator[ViewLayer]:
    """Quick to update, whatever the file holds. Anything animated that enters it loses its unkeyed edits."""
    scene = bpy.data.scenes.new(NAME)
    try:
        yield scene.view_layers[0]
    finally:
        bpy.data.scenes.remove(scene)


def group_values(mesh: Mesh, names: list[str]) -> Iterator[Array]:
    """Each group's weight at every vertex. Geometry Nodes can copy a group to an attribute, which reads in one call."""
    with _empty_layer() as layer, stand_in(mesh, layer) as obj:
        if len(names) >= LEAST_GROUPS_TO_COMPACT:
            # Written weights lie scattered in memory. Touching the copy lays them out in order, which halves the time.
            obj.vertex_groups.new(name=NAME).add([0], 0, "REPLACE")
        tree = obj.modifiers.new(NAME, "NODES").node_group = bpy.data.node_groups.new(NAME, "GeometryNodeTree")
        sources = _add_copying_nodes(tree, min(len(names), GROUPS_AT_ONCE))
        for start in range(0, len(names), GROUPS_AT_ONCE):
            batch = names[start : start + GROUPS_AT_ONCE]
            for slot, source in enumerate(sources):
                source.inputs["Name"].default_value = batch[slot] if slot < len(batch) else ""
            attributes = evaluated_mesh(obj, layer).attributes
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
