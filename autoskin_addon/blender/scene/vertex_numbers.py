"""An attribute that numbers a mesh's vertices, so that a record of them outlasts a change of their order."""

import numpy as np
from bpy.types import Mesh

from ...core.geometry.arrays import Array, mask_of
from .read import read_attribute

NUMBERS = ".auto_skin_order"  # exporters leave out a name that begins with a dot


def read_numbers(mesh: Mesh) -> Array | None:
    """None if there are none, or if vertices have been added or deleted since."""
    if not (attribute := mesh.attributes.get(NUMBERS)):
        return None
    numbers, count = read_attribute(attribute.data, "value", np.int32), len(mesh.vertices)
    return numbers if mask_of(numbers[(numbers >= 0) & (numbers < count)], count).all() else None


def keep_numbers(mesh: Mesh) -> Array:
    """Valid ones stay, since an undo in Edit Mode would bring them back, but not their record."""
    if (numbers := read_numbers(mesh)) is None:
        numbers = np.arange(len(mesh.vertices), dtype=np.int32)
        attribute = mesh.attributes.get(NUMBERS) or mesh.attributes.new(NUMBERS, "INT", "POINT")
        attribute.data.foreach_set("value", numbers)
    return numbers


def forget_numbers(mesh: Mesh) -> None:
    if attribute := mesh.attributes.get(NUMBERS):
        mesh.attributes.remove(attribute)
