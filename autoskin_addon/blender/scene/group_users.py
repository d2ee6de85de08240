"""Finds the vertex groups that something other than skinning reads."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import bpy
from bpy.types import ID, Collection, NodeTree, Object

# A constraint's object, and where it names a vertex group of that object.
CONSTRAINT_LINKS = (
    ("target", "subtarget"),
    ("target", "attribute_name"),
    ("pole_target", "pole_subtarget"),
    ("space_object", "space_subtarget"),
)
# Text settings that name bones or the owner itself, and pointers that lead back up or to generated data.
IGNORED_SETTINGS = {"name", "subtarget", "bone_from", "bone_to", "rna_type", "point_cache", "parent"}
# With these a node tree can put together any name.
NAME_BUILDING_NODES = {"GeometryNodeStringJoin", "FunctionNodeReplaceString", "FunctionNodeFormatString"}


class GroupUsers:
    """Looks through the file once, and only if asked. Where it cannot tell, a group counts as used."""

    def __init__(self) -> None:
        self._names: dict[ID, set[str] | None] = {}

    def uses(self, obj: Object, name: str) -> bool:
        names = {name}
        if any(modifier.type == "MIRROR" for modifier in obj.modifiers):
            names.add(bpy.utils.flip_name(name))  # the other side's values come from the twin
        readers = self._readers(obj)
        return not names.isdisjoint(_own_references(obj, readers)) or any(
            (read := self._names_read_by(reader)) is None or not names.isdisjoint(read) for reader in readers
        )

    @cached_property
    def _users(self) -> dict[ID, set[ID]]:
        return bpy.data.user_map(key_types={"OBJECT", "COLLECTION", "NODETREE"})

    def _readers(self, obj: Object) -> set[Object]:
        """The object, and those that point at it, directly or through a collection or node tree."""
        seen, pending = {obj}, [obj]
        while pending:
            users = self._users.get(pending.pop(), set()) - seen
            pending += [user for user in users if isinstance(user, Collection | NodeTree)]
            seen |= users
        return {user for user in seen if isinstance(user, Object)}

    def _names_read_by(self, block: Object | NodeTree) -> set[str] | None:
        """Every name in its modifiers, physics and nodes, or None if it may read any group."""
        if block not in self._names:
            if isinstance(block, Object):
                parts, trees = list(block.modifiers), [slot.material for slot in block.material_slots]
                trees = [material.node_tree for material in trees if material]
                trees += [getattr(modifier, "node_group", None) for modifier in block.modifiers]
                reads_any = any(m.type == "MASK" and m.mode == "ARMATURE" for m in block.modifiers)
            else:
                parts = [part for node in block.nodes for part in (node, *node.inputs)]
                trees = [getattr(node, "node_tree", None) for node in block.nodes]
                reads_any = any(node.bl_idname in NAME_BUILDING_NODES for node in block.nodes)
            nested = [self._names_read_by(tree) for tree in trees if tree]
            names = {text for part in parts for text in _texts(part, set())}
            self._names[block] = None if reads_any or None in nested else names.union(*filter(None, nested))
        return self._names[block]


def _own_references(obj: Object, readers: set[Object]) -> Iterator[str]:
    """The names that can only mean this object's groups: in its shape keys and rules, and in constraints on it."""
    if obj.data.shape_keys:
        yield from (key.vertex_group for key in obj.data.shape_keys.key_blocks)
    yield from (rule.group for rule in obj.auto_skin.rules)
    yield from (scene.auto_skin.pin_group for scene in bpy.data.scenes)
    for reader in readers:
        for owner in (reader, *(reader.pose.bones if reader.pose else ())):
            for constraint in owner.constraints:
                links = (link for link in CONSTRAINT_LINKS if getattr(constraint, link[0], None) == obj)
                yield from (getattr(constraint, group, "") for _, group in links)


def _texts(struct: Any, seen: set[Any]) -> Iterator[str]:
    """The text settings of a modifier or node, and of the settings that it owns, such as a simulation's."""
    if struct is None or isinstance(struct, ID) or (key := (type(struct), struct.as_pointer())) in seen:
        return
    seen.add(key)
    if isinstance(struct, bpy.types.NodesModifier) and not hasattr(struct, "properties"):
        yield from (value for value in struct.values() if isinstance(value, str))  # its inputs, before Blender 5.2
    for setting in struct.bl_rna.properties:
        name = setting.identifier
        if name in IGNORED_SETTINGS:
            continue
        if setting.type == "STRING" or name == "layers_vgroup_select_src":
            yield getattr(struct, name)
        elif setting.type == "POINTER" and not isinstance(struct, bpy.types.NodeSocket):
            yield from _texts(getattr(struct, name), seen)
        elif name == "canvas_surfaces":
            for surface in struct.canvas_surfaces:
                yield from _texts(surface, seen)
