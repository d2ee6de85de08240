"""Finds the characters in a file, where no selection says what to skin."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from bpy.types import Context, Object, Scene

from ...core.errors import AutoSkinError
from ..scene.carriers import find_carrier
from ..scene.targets import Targets, armatures_of, generated_rig, hangs_from_bone, is_linked, quoted, widgets_of
from .scenery import parts_of_character


def characters_in(context: Context, mesh_names: list[str], body_name: str = "") -> list[Targets]:
    return [targets for _, targets in find_characters(context, mesh_names, body_name)[0]]


def find_characters(
    context: Context, mesh_names: list[str], body_name: str
) -> tuple[list[tuple[Scene, Targets]], list[Object]]:
    """Each character with the first scene that holds it, and the meshes that are left unbound."""
    scenes = sorted((scene for scene in bpy.data.scenes if not scene.library), key=lambda s: s != context.scene)
    rigged = [scene for scene in scenes if any(obj.type == "ARMATURE" for obj in scene.objects)]
    if not rigged:
        raise AutoSkinError("It has no armature. Add one, or leave the file out.")
    meshes = {obj for scene in rigged for obj in scene.objects if obj.type == "MESH" and obj.name != body_name}
    if missing := set(mesh_names) - {obj.name for obj in meshes}:
        raise AutoSkinError(f'It has no mesh named "{min(missing)}". Its meshes are {quoted(meshes)}.')
    if mesh_names:
        meshes = {obj for obj in meshes if obj.name in mesh_names}
    else:
        widgets = {
            widget for obj in bpy.data.objects if obj.type == "ARMATURE" and obj.pose for widget in widgets_of(obj)
        }
        meshes = {obj for obj in meshes - widgets if obj.data.polygons}
    characters: list[tuple[Scene, Targets]] = []
    left, done = set(), set()
    for scene in rigged:
        objects = sorted(scene.objects, key=lambda obj: obj.name)
        armatures = [obj for obj in objects if obj.type == "ARMATURE"]
        with in_scene(context, scene):
            owners = _owners(context, armatures, [obj for obj in objects if obj in meshes], bool(mesh_names))
        left |= {obj for obj, rigs in owners.items() if not rigs}
        for armature in armatures:
            if own := [obj for obj, rigs in owners.items() if armature in rigs and (obj, armature) not in done]:
                characters.append((scene, Targets(armature, own)))
                done |= {(obj, armature) for obj in own}
    if not characters:
        raise AutoSkinError("It has no mesh to skin. Name one with --mesh if it hangs from a bone or lies apart.")
    # A linked character is skinned in its own file. If there is no other, the error that says so is wanted.
    local = [(scene, each) for scene, each in characters if not all(is_linked(obj, obj.data) for obj in each.meshes)]
    return local or characters, list(left - {obj for obj, _ in done})


def _owners(context: Context, armatures: list[Object], meshes: list[Object], named: bool) -> dict[Object, list[Object]]:
    """The armatures of each mesh to skin, and none for scenery or for an unbound mesh on a bound character."""
    owners = {obj: armatures_of(obj) for obj in meshes if armatures_of(obj)}
    unbound = [obj for obj in meshes if obj not in owners and (named or not _is_carried(obj, armatures, meshes))]
    bound = set() if named else {armature for found in owners.values() for armature in found}
    rigs = [armature for armature in armatures if not generated_rig(armature)]
    parents = {obj: generated_rig(obj.parent) or obj.parent for obj in unbound if obj.parent in armatures}
    owners |= {obj: [] for obj in unbound} | {obj: [rig] for obj, rig in parents.items() if rig not in bound}
    free = [obj for obj in unbound if obj not in parents]
    if not free or bound >= set(rigs):
        return owners
    if named and len(rigs) == 1:
        return owners | dict.fromkeys(free, rigs)
    parts = {rig: parts_of_character(context, rig, free, [o for o in owners if rig in owners[o]]) for rig in rigs}
    for obj in free:
        claims = [rig for rig in rigs if obj in parts[rig]]
        if bound.isdisjoint(claims):
            if len(claims) > 1 or (named and not claims):
                raise AutoSkinError(f'Mesh "{obj.name}" could belong to any of {quoted(rigs)}. Parent it to one.')
            owners[obj] = claims
    return owners


def _is_carried(obj: Object, armatures: list[Object], meshes: list[Object]) -> bool:
    return hangs_from_bone(obj) or any(find_carrier(obj, armature, meshes) for armature in armatures)


@contextmanager
def in_scene(context: Context, scene: Scene) -> Iterator[None]:
    if scene == context.scene:
        yield
        return
    window, before, layer = context.window, context.scene, context.view_layer
    window.scene = scene
    try:
        yield
    finally:
        window.scene = before
        window.view_layer = layer


def show_here(context: Context, objects: list[Object]) -> None:
    """Brings objects of other scenes and excluded collections into the view layer."""
    context.view_layer.update()
    for obj in set(objects) - set(context.view_layer.objects):
        context.scene.collection.objects.link(obj)
    context.view_layer.update()
