"""Tells the garments of a selection from the body."""

from collections.abc import Sequence

from ..character import Character, PaintedMesh
from ..geometry.layering import is_worn_over
from ..job import Progress, no_progress


def find_worn(
    meshes: list[Character], painted: Sequence[Character | PaintedMesh], progress: Progress = no_progress
) -> list[bool]:
    """For each mesh, whether it lies over a painted one or over another of them."""
    progress(0, "Finding the garments")
    beneath: list[Character | PaintedMesh] = [*painted, *meshes]
    return [any(is_worn_over(mesh, other) for other in beneath if other is not mesh) for mesh in meshes]
