"""Reads and sets a mesh's selection."""

import bmesh
import numpy as np
from bpy.types import Context, Object

from ...core.geometry.arrays import Array
from .read import read_attribute, read_selection


def shows_selection(obj: Object) -> bool:
    """Elsewhere a mesh still has a selection, often of everything, but nobody can see it."""
    masked = obj.data.use_paint_mask_vertex or obj.data.use_paint_mask
    return obj.mode == "EDIT" or (obj.mode == "WEIGHT_PAINT" and masked)


def selected_vertices(obj: Object) -> Array:
    """Under a face mask, those of the selected faces."""
    mesh = obj.data
    if not (obj.mode == "WEIGHT_PAINT" and mesh.use_paint_mask):
        return read_selection(obj)
    sizes, selected = read_attribute(mesh.polygons, "loop_total", np.int32), np.zeros(len(mesh.vertices), bool)
    corners = np.repeat(read_attribute(mesh.polygons, "select", bool), sizes)
    selected[read_attribute(mesh.loops, "vertex_index", np.int32)[corners]] = True
    return selected


def hidden_vertices(obj: Object) -> Array:
    hidden = obj.data.attributes.get(".hide_vert")
    return read_attribute(hidden.data, "value", bool) if hidden else np.zeros(len(obj.data.vertices), bool)


def select_vertices(obj: Object, selected: Array) -> None:
    """Edges and faces follow, or Edit Mode would bring the old selection back."""
    mesh, attributes = obj.data, obj.data.attributes
    masks = {".select_vert": ("POINT", selected)}
    if mesh.edges:
        ends = selected[read_attribute(attributes[".edge_verts"].data, "value", np.int32, 2)]
        masks[".select_edge"] = "EDGE", ends[:, 0] & ends[:, 1]
    if mesh.polygons:
        corners = selected[read_attribute(attributes[".corner_vert"].data, "value", np.int32)]
        starts = read_attribute(mesh.polygons, "loop_start", np.int32)
        masks[".select_poly"] = "FACE", np.logical_and.reduceat(corners, starts)
    # The attributes are many times quicker to set than each element's `select`.
    for name, (domain, mask) in masks.items():
        (attributes.get(name) or attributes.new(name, "BOOLEAN", domain)).data.foreach_set("value", mask)
    mesh.update()


def reveal_selection(context: Context, obj: Object) -> None:
    """Single vertices are invisible without a vertex mask, and are dropped when Edit Mode selects faces."""
    context.tool_settings.mesh_select_mode = (True, False, False)
    if obj.mode == "WEIGHT_PAINT":
        obj.data.use_paint_mask_vertex = True


def shown_positions(context: Context, obj: Object, chosen: Array) -> Array:
    """Where the viewport shows some vertices, in the object's space."""
    if obj.mode == "EDIT":
        vertices = bmesh.from_edit_mesh(obj.data).verts
        vertices.ensure_lookup_table()
        return np.array([vertices[index].co for index in chosen[chosen < len(vertices)].tolist()]).reshape(-1, 3)
    # Modifiers that add vertices keep the mesh's own at the front. One that removes some leaves no telling.
    mesh = obj.evaluated_get(context.evaluated_depsgraph_get()).data
    mesh = mesh if len(mesh.vertices) >= len(obj.data.vertices) else obj.data
    positions = read_attribute(mesh.attributes["position"].data, "vector", np.float32, 3)
    return positions[chosen[chosen < len(positions)]]
