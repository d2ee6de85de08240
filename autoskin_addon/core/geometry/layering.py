"""Tells which of two meshes lies beneath the other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..character import Character, PaintedMesh, Skeleton, join_meshes
from ..job import Progress, no_progress
from ..skeleton.rig import faces_in_the_way
from . import kernels
from .arrays import Array, norm
from .meshes import all_in, any_in, submesh
from .mouth import HIDDEN, hidden_shares
from .surface import area_normals
from .welding import weld

REACH = 0.04  # of the size of the skeleton and the meshes together
AROUND = 0.5  # of the skeleton's size
PROBES, INSET_PROBES = 2000, 100
LEAST_BODY = 0.15  # of the area of what it wears
COVERING = 0.15  # of a garment's area, at least, has another mesh between it and the bones
ONE_SIDED = 4  # times the share that lies the other way round
LEVEL = -0.25  # meshes that merely meet, as at a neck seam, have a rise of about 0


def meshes_beneath(character: Character, context: list[PaintedMesh], reach: float = REACH) -> list[PaintedMesh]:
    """The body, in any number of pieces, and meshes joined on by a seam. Eyes and teeth are too small to count."""
    if not context:
        return []
    character = _without_scenery(character)
    area = area_of(character)
    areas = {
        mesh.name: area_of(mesh)
        for mesh in context
        if _is_not_over(character, mesh, reach) or _is_inset(character, area, mesh)
    }
    total = sum(areas.values())
    least = 0.03 * total if areas and total > LEAST_BODY * area else np.inf
    return [mesh for mesh in context if mesh.name in areas and (areas[mesh.name] > least or _meet(character, mesh))]


def _is_not_over(character: Character, mesh: PaintedMesh, reach: float) -> bool:
    """Hair on the back or a shoe's sole may be no further from a bone than the skin, which it still hides."""
    rise = rise_above(character, mesh, reach)
    if not (LEVEL < rise < -LEVEL and area_of(mesh)):
        return rise > LEVEL
    over = _covering_share(Character(mesh.vertices, mesh.triangles, character.skeleton), [character])
    return over < max(COVERING, ONE_SIDED * _covering_share(character, [mesh]))


def _is_inset(character: Character, area: float, mesh: PaintedMesh) -> bool:
    """New eyes and teeth are small, and hidden in the head that they belong to. A hand comes out of its sleeve."""
    if area >= LEAST_BODY * area_of(mesh):
        return False
    centre, size = mesh.vertices.mean(0), np.ptp(mesh.vertices, axis=0).max()
    probes = character.vertices[:: len(character.vertices) // INSET_PROBES + 1]
    return bool(
        hidden_shares((mesh.vertices - centre) / size, mesh.triangles, (probes - centre) / size).mean() > HIDDEN
    )


def _without_scenery(character: Character) -> Character:
    """Only the faces around the skeleton, if there are any."""
    joints = np.vstack([character.skeleton.heads, character.skeleton.tails])[np.tile(character.skeleton.deform, 2)]
    margin = AROUND * np.ptp(joints, axis=0).max()
    near = ((character.vertices > joints.min(0) - margin) & (character.vertices < joints.max(0) + margin)).all(1)
    used, faces = submesh(character.triangles[all_in(character.triangles, near)])
    return replace(character, vertices=character.vertices[used], triangles=faces) if len(used) else character


def find_worn(
    meshes: list[Character], painted: Sequence[Character | PaintedMesh], progress: Progress = no_progress
) -> list[bool]:
    """For each mesh, whether it lies over a painted one or over another of them."""
    progress(0, "Finding the garments")
    everything: list[Character | PaintedMesh] = [*painted, *meshes]
    largest = max(everything, key=area_of)

    def is_worn(mesh: Character) -> bool:
        others = [other for other in everything if other is not mesh]
        if mesh is not largest:
            return any(_is_worn_over(mesh, other) for other in others)
        # A body lies over the root of its own tail or wings, but covers little else. So does a suit with no skin
        # beneath, but if that is asked about alone and has nothing over it, it is meant as a garment.
        if not (beneath := [other for other in others if _is_worn_over(mesh, other)]):
            return False
        covered = (len(other.triangles) and rise_above(mesh, other) < LEVEL for other in others)
        return _covering_share(mesh, beneath) > COVERING or (len(meshes) == 1 and not any(covered))

    return list(map(is_worn, meshes))


def find_covering(meshes: list[Character], others: list[Character], progress: Progress = no_progress) -> list[bool]:
    """Whether each mesh has skin beneath it to follow, if only at its hems. A body just meets its head or its wings."""

    def covers(mesh: Character) -> bool:
        beneath = [other for other in (*others, *meshes) if other is not mesh and _is_worn_over(mesh, other)]
        if not beneath or _covering_share(mesh, beneath) > COVERING:
            return bool(beneath)
        welded = weld((mesh.vertices - mesh.vertices[0]) / np.ptp(mesh.vertices, axis=0).max(), mesh.triangles)
        hems = mesh.triangles[any_in(welded.triangles, welded.full_surface.on_border)]
        larger = [other for other in beneath if area_of(other) > area_of(mesh)]
        return bool(larger and len(hems)) and _covering_share(replace(mesh, triangles=hems), larger) > 0.5

    return list(map(covers, meshes))


def find_clothes_of(bodies: list[Character], meshes: list[Character], progress: Progress = no_progress) -> list[bool]:
    """Whether each of the meshes is worn over one of the bodies."""
    return [any(_is_worn_over(mesh, body) for body in bodies) for mesh in meshes]


def _is_worn_over(upper: Character, lower: Character | PaintedMesh) -> bool:
    return area_of(lower) > LEAST_BODY * area_of(upper) > 0 and rise_above(upper, lower) > -LEVEL


def _covering_share(mesh: Character, beneath: Sequence[Character | PaintedMesh]) -> float:
    """Of the mesh's area, how much has one of the others between it and the nearest bone."""
    points, triangles = join_meshes([(other.vertices, other.triangles) for other in beneath])
    centre, size = mesh.vertices.mean(0), np.ptp(mesh.vertices, axis=0).max()
    own, points, bones = ((array - centre) / size for array in (mesh.vertices, points, _spans(mesh.skeleton)))
    faces = mesh.triangles[:: len(mesh.triangles) // PROBES + 1]
    met = faces_in_the_way(points, triangles, own[faces].mean(1), bones)
    return float(np.average(met >= 0, weights=norm(area_normals(own, faces)) + 1e-12))


def _spans(skeleton: Skeleton) -> Array:
    return np.stack([skeleton.heads, skeleton.tails], axis=1)[skeleton.deform]


def area_of(mesh: Character | PaintedMesh) -> float:
    return float(norm(area_normals(mesh.vertices, mesh.triangles)).sum())


def _meet(character: Character, mesh: PaintedMesh) -> bool:
    points = np.vstack([character.vertices, mesh.vertices])
    labels, _ = kernels.weld((points - points[0]) / np.ptp(points, axis=0).max(), 1e-5)
    return len(np.intersect1d(labels[: len(character.vertices)], labels[len(character.vertices) :])) > 2


def rise_above(character: Character, mesh: Character | PaintedMesh, reach: float = REACH) -> float:
    """From 1, where the character lies further from the bones than the mesh does, to -1. NaN if they are not close."""
    bones = _spans(character.skeleton)
    probes = character.vertices[:: len(character.vertices) // PROBES + 1]
    everything = np.vstack([probes, mesh.vertices[:: len(mesh.vertices) // PROBES + 1], bones[:, 0]])
    centre, size = everything.mean(0), np.ptp(everything, axis=0).max()
    probes, points, bones = ((array - centre) / size for array in (probes, mesh.vertices, bones))

    def depths(places: Array) -> Array:
        return kernels.segment_distances(places, bones, np.zeros(len(bones), int))[:, 0]

    hits, gaps = kernels.closest_points(points, mesh.triangles, probes, reach)
    close = np.isfinite(gaps)
    if not close.any():
        return np.nan
    rises = (depths(probes[close]) - depths(hits.interpolate(points)[close])) / (gaps[close] + 1e-4)
    return float(np.average(rises, weights=1 / (gaps[close] + 0.002)))
