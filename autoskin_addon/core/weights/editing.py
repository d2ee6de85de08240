"""Merges new weights with the user's own: pins, selections, strength and locks."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, smoothstep
from ..geometry.proxy import Proxy
from ..job import Edit, Job
from ..prior.distances import Prior
from .influences import NEGLIGIBLE, Influences
from .rules import keep_to_bones

PIN_REACH = 2.5  # times the distance from a pin to its nearest bone


def honour_pins(proxy: Proxy, prior: Prior, weights: Influences, edit: Edit, current: Influences) -> Influences:
    """Spreads the difference between the pinned weights and the guess over the surface around the pins."""
    vertices = np.flatnonzero(edit.pinned & (current.totals > 0))
    if not len(vertices):
        return weights
    surface, count, pins = proxy.full_surface, len(proxy.rig), proxy.vertex_points[vertices]
    pinned = proxy.points_of(vertices)
    reach = PIN_REACH * np.maximum(proxy.embedding.interpolate(prior.straight.min(1)), 0.02)
    fades = 1 - smoothstep(0, 1, surface.distances_from(pinned, surface.edge_lengths / reach[surface.edges].mean(1)))

    around = fades > 0
    rows, number = np.flatnonzero(around), np.cumsum(around) - 1
    within = around[surface.edges].all(1)
    table = weights[rows].dense(count)
    differences = np.zeros_like(table)
    differences[number[pins]] = current[vertices].normalised().dense(count) - table[number[pins]]
    differences = kernels.solve_screened_poisson(
        number[surface.edges[within]], surface.cotan_weights[within], 1e4 * pinned[rows], differences, 1e-4, 600
    )
    table = np.maximum(table + fades[rows, None] * differences, 0)
    return weights.replaced(rows, Influences.from_dense(table).normalised())


def _change_amounts(proxy: Proxy, triangles: Array, edit: Edit) -> Array:
    """How far each vertex moves to its new weights. The fade lies inside the selection, so the rest never changes."""
    chosen = edit.selected_vertices
    amounts = np.full(len(proxy.points), edit.strength, np.float32)
    outside = proxy.points_of(np.flatnonzero(~chosen & ~proxy.doubling(triangles, chosen)))
    if outside.any():
        edges = proxy.full_surface.edges
        rings = np.minimum(proxy.full_surface.distances_from(outside, np.ones(len(edges))), edit.border + 1)
        # A patch narrower than the border still gets the full strength in its middle.
        patches = kernels.components(len(rings), edges[~outside[edges].any(1)])
        deepest = np.ones(patches.max() + 1, np.float32)
        np.maximum.at(deepest, patches, rings)
        amounts *= smoothstep(0, deepest[patches], rings)
    return amounts[proxy.vertex_points[: len(chosen)]] * chosen


def merge_edit(proxy: Proxy, prior: Prior, new: Influences, job: Job, current: Influences) -> tuple[Influences, Array]:
    """The final weights of each vertex, without those of locked bones, and a mask of the vertices that change."""
    edit, most = job.edit, job.settings.max_influences
    assert edit
    count, selected = len(current), edit.selected_bones[proxy.rig.bones]
    amounts = np.where(edit.pinned & (current.totals > 0), 0, _change_amounts(proxy, job.character.triangles, edit))
    room, limits = np.ones(count, np.float32), np.full(count, most)
    for lock in edit.locks:
        rows, locked = lock.vertices, lock.bones[proxy.rig.bones]
        held = current[rows].only(locked)
        room[rows], limits[rows] = np.maximum(1 - held.totals, 0), most - (held.weights > 0).sum(1)
        current = current.replaced(rows, current[rows].only(~locked))
        if locked.all():
            amounts[rows] = 0
        else:
            new = new.replaced(rows, keep_to_bones(proxy, prior, new[rows], proxy.vertex_points[rows], ~locked))
    current = current.normalised()
    if not selected.all():
        # The selected bones take their new share, and the others keep their proportions in what is left.
        theirs, others = new.only(selected), current.only(~selected)
        others = others.towards(new.only(~selected), others.totals < 1e-6).normalised()
        involved = np.maximum(theirs.totals, current.only(selected).totals) > NEGLIGIBLE
        new, amounts = theirs + others.scaled(1 - theirs.totals[:, None]), amounts * involved
    merged = current.towards(new, amounts).normalised().limited(np.maximum(limits, 1))
    return merged.scaled(room[:, None]), amounts > 0
