"""Variations that add what characters wear and carry, with the weights that a rigger would give it."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from autoskin_addon.core.geometry.arrays import dot, norm, unit
from autoskin_addon.core.geometry.meshes import submesh

from ..records import Record
from .mesh import random_patch
from .sheets import grid_triangles


def add_layer(record: Record, rng: Generator) -> Record:
    """A piece of clothing: part of the surface, lifted off it, with the weights of the skin beneath."""
    lifted = record.vertices + record.outward_surface.normals * rng.uniform(0.005, 0.035)
    layer = replace(record, vertices=lifted).with_faces(random_patch(record, rng, rng.uniform(0.2, 0.7)))
    return record.with_part(layer.vertices, layer.triangles, layer.weights)


def add_prop(record: Record, rng: Generator) -> Record:
    """A rigid horn, plate or bag that grows from skin which follows one bone."""
    firm = np.flatnonzero(record.weights.max(1) > 0.9)
    if not len(firm):
        return record
    anchor = rng.choice(firm)
    bone = record.weights[anchor].argmax()
    ball = unit(rng.normal(size=(rng.integers(12, 60), 3)))
    reach = np.exp(rng.uniform(np.log(0.02), np.log([0.3, 0.08, 0.08])))
    away = record.vertices[anchor] - (record.heads[bone] + record.tails[bone]) / 2
    frame = Rotation.align_vectors(unit(away) + 0.4 * rng.normal(size=3), [1, 0, 0])[0]
    points = record.vertices[anchor] + frame.apply((ball + [0.8, 0, 0]) * reach)
    return record.with_part(points, ConvexHull(ball).simplices, bone)


def add_armour(record: Record, rng: Generator) -> Record:
    """Rigid shells around some bones' skin, or a robot made of nothing else."""
    owners, whole_robot = record.weights.argmax(1), rng.random() < 0.5
    original_faces, source = len(record.triangles), record
    for bone in np.unique(owners):
        points = source.vertices[source.weights[:, bone] > min(0.35, 0.9 * source.weights[:, bone].max())]
        if len(points) < 6 or not (whole_robot or rng.random() < 0.25):
            continue
        points = rng.permutation(points)[: rng.integers(15, 80)]
        points = points.mean(0) + (points - points.mean(0)) * (rng.uniform(0.85, 1.1) if whole_robot else 1.15)
        corners, faces = submesh(ConvexHull(points, qhull_options="QJ").simplices)
        record = record.with_part(points[corners], faces, bone)
    if whole_robot:
        record = record.with_faces(np.arange(len(record.triangles)) >= original_faces)
    return replace(record, deform=record.used)


def add_decals(record: Record, rng: Generator) -> Record:
    """Lashes, brows, straps and patches: small pieces that must go on following skin that bends."""
    surface, blended = record.outward_surface, record.weights.max(1) < 0.8
    on_face = blended & (record.weights[:, record.named("lid", "brow", "lip")].sum(1) > 0.3)
    source, places = record, np.flatnonzero(on_face if on_face.any() else blended)
    for centre in rng.permutation(places)[: rng.integers(1, 5)]:
        radius = rng.uniform(0.008, 0.03) if on_face.any() else rng.uniform(0.03, 0.15)
        within = (norm(source.vertices - source.vertices[centre]) < radius) & (surface.parts == surface.parts[centre])
        if (faces := within[source.triangles].all(1)).sum() > 3:
            lifted = source.vertices + surface.normals * radius * rng.uniform(0.03, 0.15)
            decal = replace(source, vertices=lifted).with_faces(faces)
            record = record.with_part(decal.vertices, decal.triangles, decal.weights)
    return record


def add_studs(record: Record, rng: Generator) -> Record:
    """Buttons, rivets and debris, which stay on the surface however it blends."""
    source, ball = record, unit(rng.normal(size=(rng.integers(8, 40), 3)))
    radius, faces, normals = rng.uniform(0.003, 0.015), ConvexHull(ball).simplices, record.outward_surface.normals
    for vertex in rng.integers(len(source.vertices), size=rng.integers(2, 12)):
        points = source.vertices[vertex] + radius * (ball + rng.uniform(0, 2) * normals[vertex])
        record = record.with_part(points, faces, np.tile(source.weights[vertex], (len(ball), 1)))
    return record


def add_plates(record: Record, rng: Generator) -> Record:
    """Open steel shells: tubes and half tubes along the limbs, and domes over their joints."""
    source, lengths = record, norm(record.tails - record.heads)
    limbs = np.flatnonzero((lengths > 0.15) & ((record.weights > 0.6).sum(0) > 20))
    for bone in rng.permutation(limbs)[: rng.integers(1, 7)]:
        head, axis = source.heads[bone], unit(source.tails[bone] - source.heads[bone])
        offsets = source.vertices[source.weights[:, bone] > 0.6] - head
        girth = np.quantile(norm(np.cross(offsets, axis)), 0.9)
        rows, columns, is_dome = int(rng.integers(3, 12)), int(rng.integers(8, 22)), rng.random() < 0.5
        if is_dome:
            outwards = unit(head - source.vertices.mean(0))
            axis = unit(unit(outwards - axis * dot(outwards, axis)) + 0.3 * rng.normal(size=3))
            latitudes, radius = np.linspace(0.05, rng.uniform(0.9, 1.6), rows), girth * rng.uniform(1.3, 2.1)
            heights, radii, arc = radius * np.cos(latitudes), radius * np.sin(latitudes), 1.0
        else:
            heights = lengths[bone] * np.linspace(rng.uniform(0, 0.45), rng.uniform(0.7, 1), rows)
            radii, arc = (
                girth * np.linspace(rng.uniform(1.05, 1.6), rng.uniform(1.05, 1.6), rows),
                rng.choice([1, 1, 0.5]),
            )
        angles = 2 * np.pi * (rng.random() + np.linspace(0, arc, columns))
        ring = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
        local = radii[:, None, None] * ring + heights[:, None, None] * np.array([0, 0, 1])
        points = head + Rotation.align_vectors(axis, [0, 0, 1])[0].apply(local.reshape(-1, 3))
        record = record.with_part(points, grid_triangles(rows, columns), bone)
    return record


def add_held_prop(record: Record, rng: Generator) -> Record:
    """A weapon of several pieces in one hand, on the hand's bone or on a socket of its own."""
    if not len(hands := np.flatnonzero(record.named("hand") & (record.weights > 0.5).any(0))):
        return record
    bone = rng.choice(hands)
    palm = record.vertices[record.weights[:, bone] > 0.5]
    grip = palm.mean(0) + rng.normal(0, 0.3, 3) * np.ptp(palm, axis=0).min()
    way = unit(np.cross(rng.normal(size=3), record.tails[bone] - record.heads[bone]))
    if rng.random() < 0.6:
        name = rng.choice(["weapon", "prop", "socket", "sword", ""])
        record = record.with_bones(grip[None], (grip + rng.uniform(0.05, 0.3) * way)[None], bone, [name])
        bone = len(record.heads) - 1
    frame, ends = Rotation.align_vectors(way, [1, 0, 0])[0], np.cumsum([-0.1, 0.2, *rng.uniform(0.01, 0.8, 3) ** 2])
    for start, end in list(pairwise(ends))[: rng.integers(1, 5)]:
        ball = unit(rng.normal(size=(rng.integers(12, 80), 3)))
        radii = [0.55 * (end - start), *np.exp(rng.uniform(np.log(0.01), np.log(0.03 if start < 0 else 0.1), 2))]
        points = grip + frame.apply(ball * radii + [(start + end) / 2, 0, 0])
        record = record.with_part(points, ConvexHull(ball).simplices, bone)
    return record
