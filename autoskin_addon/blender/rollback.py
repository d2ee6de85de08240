"""Puts meshes back as they were. Blender's own undo does not exist in the background, nor inside an operator."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Mesh, Modifier, Object
from mathutils import Matrix

CHANGED_MODIFIERS = {"ARMATURE", "MIRROR"}
CHANGED_SETTINGS = ("parent", "parent_type", "parent_bone", "matrix_parent_inverse", "active_shape_key_index")


class _ObjectState:
    """All that a task changes on the object itself. Weights and shape keys are in its mesh."""

    def __init__(self, obj: Object) -> None:
        self.obj, self.mesh = obj, obj.data
        self.settings = {name: _copied(getattr(obj, name)) for name in CHANGED_SETTINGS}
        self.modifiers = {modifier.name: (modifier.type, _settings_of(modifier)) for modifier in obj.modifiers}

    def restore(self) -> None:
        obj, stack = self.obj, self.obj.modifiers
        if (copy := obj.data) != self.mesh:
            obj.data = self.mesh
            bpy.data.meshes.remove(copy)
        for modifier in [modifier for modifier in stack if modifier.name not in self.modifiers]:
            stack.remove(modifier)
        for place, (name, (kind, settings)) in enumerate(self.modifiers.items()):
            _assign(stack.get(name) or stack.new(name, kind), settings)
            if stack.find(name) != place:
                stack.move(stack.find(name), place)
        _assign(obj, self.settings)


@contextmanager
def rehearsal(objects: list[Object]) -> Iterator[None]:
    """Whatever is done to the objects is dropped afterwards."""
    states = list(map(_ObjectState, objects))
    try:
        for obj in objects:
            obj.data = obj.data.copy()
        yield
    finally:
        for state in states:
            state.restore()


@contextmanager
def all_or_nothing(objects: list[Object]) -> Iterator[None]:
    """Whatever is done to the objects is dropped if it ends in an exception."""
    states, backups = list(map(_ObjectState, objects)), {}
    try:
        for mesh in {obj.data for obj in objects}:
            backups[mesh] = mesh.copy()  # Blender shares the arrays until one side changes
        yield
    except BaseException:
        for state in states:
            state.restore()
        for mesh, backup in backups.items():
            _replace(mesh, backup)
        raise
    bpy.data.batch_remove(backups.values())


def _replace(mesh: Mesh, backup: Mesh) -> None:
    pairs = [(mesh, backup)]
    if mesh.shape_keys and backup.shape_keys:
        pairs.append((mesh.shape_keys, backup.shape_keys))
    backup.use_fake_user, names = mesh.use_fake_user, [old.name for old, _ in pairs]
    for old, new in pairs:
        old.user_remap(new)
    bpy.data.meshes.remove(mesh)
    for (_, new), name in zip(pairs, names, strict=True):
        new.name = name


def _settings_of(modifier: Modifier) -> dict[str, Any]:
    properties = modifier.bl_rna.properties if modifier.type in CHANGED_MODIFIERS else ()
    return {p.identifier: _copied(getattr(modifier, p.identifier)) for p in properties if not p.is_readonly}


def _copied(value: Any) -> Any:
    if isinstance(value, Matrix):
        return value.copy()
    return tuple(value) if isinstance(value, bpy.types.bpy_prop_array) else value


def _assign(owner: Any, settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        if _copied(getattr(owner, name)) != value:
            setattr(owner, name, value)
