"""What input is accepted. Names are only for the messages."""

from collections.abc import Sequence

import numpy as np

from .character import Character, Skeleton
from .errors import AutoSkinError
from .geometry.arrays import Array
from .job import Settings

MAX_VERTICES = 5_000_000
MAX_BONES = 4096
MAX_PARTS = 200_000
MAX_INFLUENCES = 8
SETTINGS: dict[str, Sequence[object]] = {
    "method": ("NEURAL", "GEODESIC"),
    "max_influences": range(1, MAX_INFLUENCES + 1),
    "device": ("AUTO", "GPU", "CPU"),
}


def check_size(vertex_count: int) -> None:
    if vertex_count > MAX_VERTICES:
        raise AutoSkinError(
            f"The meshes have {vertex_count:,} vertices and the limit is {MAX_VERTICES:,}. "
            "Skin fewer at a time, or decimate them."
        )


def check_parts(count: int) -> None:
    if count > MAX_PARTS:
        raise AutoSkinError(
            f"The meshes have {count:,} loose parts and the limit is {MAX_PARTS:,}. Skin fewer at a time."
        )


def check_mesh(name: str, vertices: Array, triangles: Array) -> None:
    if not len(triangles):
        raise AutoSkinError(f'Mesh "{name}" has no faces. Give it faces, or deselect it.')
    if not np.isfinite(vertices).all():
        raise AutoSkinError(
            f'Mesh "{name}" has NaN or infinite coordinates, first at vertex {np.isfinite(vertices).all(1).argmin()}. '
            "Delete those vertices, or mend the object's transform."
        )
    if triangles.min() < 0 or triangles.max() >= len(vertices):
        raise AutoSkinError(f'Mesh "{name}" has faces that refer to missing vertices. Rebuild or re-import it.')
    first, second, _ = vertices.take(triangles[0], 0).tolist()  # which nearly always settle it
    if first == second and not np.ptp(vertices[triangles], (0, 1)).any():
        raise AutoSkinError(f'Mesh "{name}" has no size. Give it a scale other than zero, or deselect it.')


def check_skeleton(name: str, skeleton: Skeleton) -> None:
    if not skeleton.deform.any():
        raise AutoSkinError(f'Armature "{name}" has no deform bones. Turn on Deform for the bones that move the skin.')
    if len(skeleton.deform) > MAX_BONES:
        raise AutoSkinError(f'Armature "{name}" has more than {MAX_BONES} bones. Split it into several armatures.')
    if not (np.isfinite(skeleton.heads).all() and np.isfinite(skeleton.tails).all()):
        raise AutoSkinError(f'Armature "{name}" has NaN or infinite coordinates. Mend its bones or its transform.')
    ancestors = np.append(skeleton.parents, -1)
    for _ in range(MAX_BONES.bit_length()):
        ancestors = ancestors.take(ancestors, mode="wrap")
    if (ancestors != -1).any() or skeleton.parents.min() < -1 or skeleton.parents.max() >= len(skeleton.parents):
        raise AutoSkinError(f'Armature "{name}" has a parent that is no bone, or a bone that is its own ancestor.')


def check_settings(settings: Settings) -> None:
    for name, allowed in SETTINGS.items():
        if getattr(settings, name) not in allowed:
            raise AutoSkinError(f"`{name}` must be one of {', '.join(map(str, allowed))}.")


def check_character(character: Character) -> None:
    check_size(len(character.vertices))
    check_mesh("character", character.vertices, character.triangles)
    check_skeleton("character", character.skeleton)
