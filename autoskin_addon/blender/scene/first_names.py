"""Each bone keeps the name under which Auto Skin first met it, so that rules and checksums outlast a renaming."""

from difflib import SequenceMatcher

from bpy.types import Object

from .targets import is_linked


def present_names(armature: Object) -> dict[str, str]:
    """By first name. A duplicate has its original's, and the one whose name is most like that is the original."""
    present: dict[str, str] = {}
    for bone in armature.data.bones:
        if not (first := bone.auto_skin_name):
            continue
        if first not in present or _likeness(first, bone.name) > _likeness(first, present[first]):
            present[first] = bone.name
    return present


def first_names(armature: Object) -> dict[str, str]:
    """By present name, for every bone. No two are the same, though a new bone may have a renamed one's old name."""
    present = present_names(armature)
    firsts = {name: first for first, name in present.items()}
    for bone in armature.data.bones:
        if (first := bone.name) not in firsts:
            while first in present:
                first += "+"
            firsts[bone.name], present[first] = first, bone.name
    return {name: firsts[name] for name in armature.data.bones.keys()}  # noqa: SIM118


def keep_first_names(armature: Object) -> None:
    if is_linked(armature.data):
        return
    for bone, first in zip(armature.data.bones, first_names(armature).values(), strict=True):
        if bone.auto_skin_name != first:
            bone.auto_skin_name = first


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one, other).ratio()
