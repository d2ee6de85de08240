"""Finds the head and the trunk of a two-legged character, by its bones' names."""

from typing import NamedTuple

import numpy as np

from autoskin_addon.core.geometry.arrays import Array, norm, unit
from autoskin_addon.core.geometry.surface import Surface
from autoskin_addon.core.skeleton.hierarchy import ancestry_of

from ..records import Record


class Trunk(NamedTuple):
    skull: int
    hip: Array
    length: float  # from the hip to the head's joint
    down: Array
    side: Array
    back: Array
    thighs: Array


def find_skull(record: Record) -> int:
    """The bone named as a head that carries most, or else the one that carries most around the eyes; or -1."""
    mass = record.weights.sum(0)
    if (heads := record.named("head") & ~record.named("end", "control") & record.used).any():
        return int((mass * heads).argmax())
    if not (eyes := record.named("eye") & record.used).any():
        return -1
    near = norm(record.heads - record.heads[eyes].mean(0)) < 0.2
    sizes = near * ~record.named("eye", "jaw", "teeth", "tongue") * (record.outward_surface.areas @ record.weights)
    return int(sizes.argmax()) if sizes.any() else -1


def find_head_skin(record: Record, skull: int) -> Array:
    """A mask of the head's vertices, without its hair: those of the part that lies most closely around its joint."""
    on_head = record.weights[:, ancestry_of(record.parents)[:, skull]].sum(1) > 0.8
    surface, distances = Surface.of(record.vertices, record.triangles), norm(record.vertices - record.heads[skull])
    return on_head & (
        surface.parts == np.bincount(surface.parts, on_head * surface.areas / (distances + 0.02) ** 3).argmax()
    )


def find_trunk(record: Record) -> Trunk | None:
    skull, is_ancestor = find_skull(record), ancestry_of(record.parents)
    thighs = np.flatnonzero(record.named("thigh") & record.used & ~record.named("twist", "helper"))
    thighs = thighs[is_ancestor[thighs][:, thighs].sum(1) == 1]
    if skull < 0 or len(thighs) != 2:
        return None
    hip = record.heads[thighs].mean(0)
    if (length := float(norm(hip - record.heads[skull]))) < 0.3:
        return None
    down = unit(hip - record.heads[skull])
    back = unit(np.cross(down, np.subtract(*record.heads[thighs])))
    feet = record.weights[:, record.named("foot", "toe")].sum(1)
    back *= -1 if feet @ (record.vertices - hip) @ back > 0 else 1
    return Trunk(skull, hip, length, down, np.cross(back, down), back, thighs)
