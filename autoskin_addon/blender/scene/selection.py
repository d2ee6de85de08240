"""Reads and sets a mesh's selection."""

import numpy as np
from bpy.types import Object

from ...core.geometry.arrays import Array
from .read import read_attribute


def shows_selection(obj: Object) -> bool:
    """Elsewhere a mesh still has a selection, often of everything, but nobody can see it."""
    masked = obj.data.use_paint_mask_vertex or obj.data.use_paint_mask
    return obj.mode == "EDIT" or (obj.mode == "WEIGHT_PAINT" and masked)


def select_vertices(obj: Object, selected: Array) -> None:
    """Edges and faces follow, or Edit Mode would bring the old selection back."""
    mesh = obj.data
    corners = selected[read_attribute(mesh.loops, "vertex_index", np.int32)]
    mesh.vertices.foreach_set("select", selected)
    mesh.edges.foreach_set("select", selected[read_attribute(mesh.edges, "vertices", np.int32, 2)].all(1))
    starts = read_attribute(mesh.polygons, "loop_start", np.int32)
    mesh.polygons.foreach_set("select", np.logical_and.reduceat(corners, starts))
    mesh.update()
