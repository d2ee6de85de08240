"""The user's overrides: parts that follow the body, rigid parts, and parts kept to some bones."""

import numpy as np

from ..errors import AutoSkinError
from ..geometry import kernels
from ..geometry.arrays import Array, mask_of, normalise_rows
from ..geometry.welding import WeldedMesh
from ..job import Job
from ..prior.distances import SOFTENING
from ..skeleton.purposes import helper_bones
from ..skeleton.rig import Rig
from .influences import Influences
from .transfer import follow_at_any_gap, lay_over

FALLOFF = 6  # the power of distance by which the allowed bones share a point that had none of them
LEAST_KEPT = 0.05  # of a point's weight; with less on the allowed bones, distance starts to decide


def follow_where_told(job: Job, mesh: WeldedMesh, weights: Influences, painted: Array) -> Influences:
    """Applies the FOLLOW rules to the points' weights."""
    for chosen in (mesh.points_of(rule.vertices) for rule in job.rules if rule.kind == "FOLLOW"):
        if not (layer := lay_over(mesh, chosen, painted if painted.any() else ~chosen)):
            raise AutoSkinError("A Follow the Body rule has no body to follow. Select or show one, or remove the rule.")
        weights = weights.replaced(layer.rows, follow_at_any_gap(layer, weights, weights[layer.rows]))
    return weights


def restrict(job: Job, mesh: WeldedMesh, rig: Rig, weights: Influences) -> Influences:
    """Applies the RIGID and BONES rules to the vertices' weights. They reach across seams, which so stay shut."""
    points = mesh.vertex_points[: len(weights)]
    for rule in (rule for rule in job.rules if rule.kind != "FOLLOW"):
        beneath = mesh.doubling(job.character.triangles, mask_of(rule.vertices, len(weights)))
        rows = np.flatnonzero(mesh.points_of(rule.vertices)[points] & ~beneath)
        kept = keep_to_bones(rig, weights[rows], mesh.points[points[rows]], rule.bones[rig.bones])
        weights = weights.replaced(rows, _make_rigid(mesh, rig, kept, points[rows]) if rule.kind == "RIGID" else kept)
    return weights


def keep_to_bones(rig: Rig, weights: Influences, places: Array, bones: Array) -> Influences:
    """The weights, shared among the bones of a mask. Where they have none, the nearest take over."""
    kept, ordinary = weights.only(bones), bones & ~helper_bones(rig)
    bones = ordinary if ordinary.any() else bones
    allowed = rig.subset(bones)
    rows = np.flatnonzero(kept.totals < LEAST_KEPT)
    distances = kernels.segment_distances(places[rows], allowed.spans, allowed.span_bones) + SOFTENING
    nearest = Influences.from_dense(normalise_rows((distances.min(1, keepdims=True) / distances) ** FALLOFF))
    filling = nearest.renumbered(np.flatnonzero(bones)).scaled(LEAST_KEPT - kept[rows].totals[:, None])
    return kept.replaced(rows, kept[rows] + filling).sorted().normalised()


def _make_rigid(mesh: WeldedMesh, rig: Rig, weights: Influences, points: Array) -> Influences:
    """Each loose part among `points` goes wholly to the bone that has most of it."""
    labels, parts = np.unique(mesh.parts[points], return_inverse=True)
    shares = weights.scaled(mesh.full_surface.areas[points, None]).summed_by(parts, len(labels), len(rig))
    return Influences.rigid(shares.argmax(1)[parts])
