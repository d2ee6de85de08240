"""Each bone keeps the name under which Auto Skin first met it, so that rules and checksums outlast a renaming."""

from collections import Counter

from bpy.types import Object


def first_names(armature: Object) -> dict[str, str]:
    """By present name. A bone and its duplicate have the same, which then says nothing of either."""
    firsts = {bone.name: bone.auto_skin_name or bone.name for bone in armature.data.bones}
    counts = Counter(firsts.values())
    return {name: first if counts[first] == 1 else name for name, first in firsts.items()}


def keep_first_names(armature: Object) -> None:
    if armature.data.library or armature.data.override_library:
        return
    for bone, first in zip(armature.data.bones, first_names(armature).values(), strict=True):
        if bone.auto_skin_name != first:
            bone.auto_skin_name = first
