"""Merges new weights with the user's own: pins, rules, selections, strength and locks."""

from dataclasses import replace

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, mask_of, reduce_by, smoothstep
from ..geometry.meshes import all_in, any_in, cells_within, submesh
from ..geometry.surface import Surface
from ..geometry.welding import WeldedMesh
from ..job import Edit, Job, Rule
from ..limits import MAX_INFLUENCES
from ..repairs.cropping import bounding_frame
from ..repairs.mirror_images import mirrored_selection, pair_bones
from ..skeleton.rig import Rig, prepare_rig
from .influences import NEGLIGIBLE, Influences
from .painted import Paint
from .rules import keep_to_bones, restrict

REACH = 2.5  # of a pin or a patch's rim, in distances to the nearest bone
THINNEST = 0.02  # the least of that distance, where the character is 2 across
RING = 0.06  # of that reach: the least width of an edge ring, so that a dense mesh gets no narrower a fade
DEEP = 4  # reaches from a patch's rim, past which it has no more say
HELD = 1e4  # the screening that holds a value in place


def on_both_sides(job: Job) -> Job:
    """With X symmetry, the images of the selected vertices and bones are selected too."""
    edit, character = job.edit, job.character
    if not (edit and edit.symmetry):
        return job
    (centre, scale), symmetry = bounding_frame(character.vertices), edit.symmetry
    rig, vertices = prepare_rig(character.skeleton, centre, scale), edit.selected_vertices
    mirror = pair_bones(rig, symmetry.normal, (symmetry.origin - centre) * scale)
    if not vertices.all():
        places = ((character.vertices - centre) * scale).astype(np.float32)
        vertices = vertices | mirrored_selection(places, character.triangles, mirror, vertices) & symmetry.vertices
    twins = mask_of(rig.bones[mirror.partners[edit.selected_bones[rig.bones]]], len(edit.selected_bones))
    edit = replace(edit, selected_vertices=vertices, selected_bones=edit.selected_bones | twins, symmetry=None)
    return replace(job, edit=edit)


def merge(job: Job, mesh: WeldedMesh, rig: Rig, weights: Influences, paint: Paint) -> tuple[Influences, Array]:
    """From the points' weights to each vertex's, without those of locked bones; and a mask of those that change."""
    points, edit = mesh.vertex_points[: len(job.character.vertices)], job.edit
    # A seam stays shut only with all the influences of the painted side, however many those are.
    seams, exact = paint.seams(mesh, len(job.character.triangles))[points], paint.painted[points]
    limits = np.where(seams, MAX_INFLUENCES, job.settings.max_influences)
    if not edit:
        return restrict(job, mesh, rig, weights[points]).limited(limits, exact), np.ones(len(points), bool)
    current = rig.own_weights(edit.current)
    pinned = edit.pinned & (current.totals > 0)
    weights = _blend_towards(mesh, rig, weights, current, pinned)
    amounts = np.where(pinned, 0, _change_amounts(mesh, rig, job.character.triangles, edit))
    weights = _meet_the_rim(mesh, rig, weights, current, edit)
    new = weights[points]
    for lock in edit.locks:
        if not (locked := lock.bones[rig.bones]).all():
            rows = lock.vertices
            new = new.replaced(rows, keep_to_bones(rig, new[rows], mesh.points[points[rows]], ~locked))
    rules = [_without_locked_bones(rule, edit) for rule in job.rules]
    new = restrict(replace(job, rules=[rule for rule in rules if rule.bones[rig.bones].any()]), mesh, rig, new)
    return _mix(edit, rig, new, current, amounts, limits, exact)


def _without_locked_bones(rule: Rule, edit: Edit) -> Rule:
    """A rule lies within one mesh, and so under one lock at most."""
    locks = [lock for lock in edit.locks if np.isin(rule.vertices[:1], lock.vertices).any()]
    return replace(rule, bones=rule.bones & ~locks[0].bones) if locks else rule


def _blend_towards(mesh: WeldedMesh, rig: Rig, weights: Influences, current: Influences, pinned: Array) -> Influences:
    """Spreads the difference between the pinned weights and the new ones over the surface around the pins."""
    if not pinned.any():
        return weights
    vertices = np.flatnonzero(pinned)
    fades = 1 - smoothstep(0, 1, _reaches_from(mesh.full_surface, rig, mesh.points_of(vertices)))
    rows, patch, held = _patch(mesh, fades > 0, vertices)
    table = weights[rows].dense(len(rig))
    differences, screening = np.zeros_like(table), np.zeros(len(rows))
    differences[held], screening[held] = current[vertices].normalised().dense(len(rig)) - table[held], HELD
    table = table + fades[rows, None] * patch.smooth(differences, screening / patch.areas, 1e-4, 600)
    return weights.replaced(rows, Influences.from_dense(np.maximum(table, 0)).normalised())


def _meet_the_rim(mesh: WeldedMesh, rig: Rig, weights: Influences, current: Influences, edit: Edit) -> Influences:
    """A selected patch with no weights to fade from is filled in from its rim, and has its new ones further in."""
    chosen = edit.selected_vertices
    empty = mesh.points_of(np.flatnonzero(chosen & (current.totals == 0)))
    if not edit.border or chosen.all() or not empty.any():
        return weights
    around = np.zeros_like(empty)
    around[mesh.triangles[any_in(mesh.triangles, empty)]] = True
    if not len(rim := np.flatnonzero((around & ~empty)[mesh.vertex_points[: len(chosen)]] & (current.totals > 0))):
        return weights
    rows, patch, held = _patch(mesh, around, rim)
    # The new weights count for more and more, the more reaches they lie from the rim.
    depths = np.minimum(_reaches_from(patch, rig, mesh.points_of(rim)[rows]), DEEP)
    table, screening = weights[rows].dense(len(rig)), depths**6 / _reach(rig, patch.points) ** 2
    table[held], screening[held] = current[rim].normalised().dense(len(rig)), HELD / patch.areas[held]
    table = np.maximum(patch.smooth(table, screening, 1e-4, 600), 0)
    return weights.replaced(rows, Influences.from_dense(table).normalised())


def _reach(rig: Rig, points: Array) -> Array:
    return REACH * np.maximum(rig.distances_to(points), THINNEST)


def _reaches_from(surface: Surface, rig: Rig, sources: Array) -> Array:
    return surface.distances_from(sources, surface.edge_lengths / _reach(rig, surface.points)[surface.edges].mean(1))


def _patch(mesh: WeldedMesh, chosen: Array, vertices: Array) -> tuple[Array, Surface, Array]:
    """The points of a mask, their surface, and where the vertices are on it."""
    surface = Surface.of(mesh.points[chosen], cells_within(mesh.triangles, chosen))
    return np.flatnonzero(chosen), surface, (np.cumsum(chosen) - 1)[mesh.vertex_points[vertices]]


def _change_amounts(mesh: WeldedMesh, rig: Rig, triangles: Array, edit: Edit) -> Array:
    """How far each vertex moves to its new weights. The fade lies inside the selection, so the rest never changes."""
    chosen = edit.selected_vertices
    amounts = np.full(len(mesh.points), edit.strength, np.float32)
    if (
        not chosen.all()
        and (outside := mesh.points_of(np.flatnonzero(~chosen & ~mesh.doubling(triangles, chosen)))).any()
    ):
        points, faces = submesh(mesh.triangles[~all_in(mesh.triangles, outside)])
        patch, outside = Surface.of(mesh.points[points], faces), outside[points]
        steps = np.minimum(patch.edge_lengths / (RING * _reach(rig, patch.points)[patch.edges].mean(1)), 1)
        rings = np.minimum(patch.distances_from(outside, np.maximum(steps, not edit.border)), edit.border + 1)
        # A patch narrower than the border still gets the full strength in its middle.
        patches = kernels.components(len(rings), patch.edges[~any_in(patch.edges, outside)])
        amounts[points] *= smoothstep(0, np.maximum(reduce_by(np.maximum, patches, rings), 1e-6)[patches], rings)
    return amounts[mesh.vertex_points[: len(chosen)]] * chosen


def _mix(
    edit: Edit, rig: Rig, new: Influences, current: Influences, amounts: Array, limits: Array, exact: Array
) -> tuple[Influences, Array]:
    most = limits.copy()
    count, selected = len(current), edit.selected_bones[rig.bones]
    room = np.ones(count, np.float32)
    for lock in edit.locks:
        rows, locked = lock.vertices, lock.bones[rig.bones]
        held = current[rows].only(locked)
        room[rows], limits[rows] = np.maximum(1 - held.totals, 0), most[rows] - (held.weights > 0).sum(1)
        current = current.replaced(rows, current[rows].only(~locked))
        # A rule reaches across a seam, into a mesh that may have other locks.
        amounts[rows] *= new[rows].only(~locked).totals > 0
        new = new.replaced(rows, new[rows].only(~locked).normalised())
    changed = amounts > 0
    rows = np.flatnonzero(changed)
    new, current, amounts = (new, current, amounts) if changed.all() else (new[rows], current[rows], amounts[rows])
    current = current.normalised()
    if not selected.all():
        # The selected bones take their new share, and the others keep their proportions in what is left.
        theirs, others = new.only(selected), current.only(~selected)
        others = others.towards(new.only(~selected), others.totals < 1e-6).normalised()
        involved = np.maximum(theirs.totals, current.only(selected).totals) > NEGLIGIBLE
        new, amounts = theirs + others.scaled(1 - theirs.totals[:, None]), amounts * involved
        changed[rows] = amounts > 0
    merged = (
        current.towards(new, amounts)
        .normalised()
        .limited(np.maximum(limits[rows], 1), exact[rows])
        .scaled(room[rows, None])
    )
    return merged if len(rows) == count else Influences.empty(count).replaced(rows, merged), changed
