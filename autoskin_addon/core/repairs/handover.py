"""When Reach moves a rigid part to another bone. The parts that could as well be the other's go first."""

from typing import NamedTuple

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, largest_of, norm, pick
from ..geometry.samples import sample_parts
from ..weights.comparison import leading_bones
from .region import Patch

# The log of the amount of Reach that moves a part falls by these, as fitted to artists' choices: for the logs of its
# mean and least distances from its own bone over those from the other, and for the other's share of what it touches.
MEAN_DISTANCE, LEAST_DISTANCE, TOUCHING = 3.0, 2.0, 3.5
GROWING, SHRINKING = 1.0, 2.2  # and by these in any case
SOONEST = 0.08
LEAST_TOUCH = 0.1  # of that share
SOFTENING, FEEL, FURTHEST = 0.01, 0.02, 0.1  # lengths: added to distances, of a touch, and past which there is none
CONCENTRIC = 0.35  # of a ball's extent, from its middle to its pupil's


class Handovers(NamedTuple):
    """For each part."""

    amounts: Array  # of Reach
    takers: Array


def plan_handovers(patch: Patch, parts: Array, bones: Array, barred: Array) -> Handovers:
    """For sorted parts that are each on one bone: from the bones of the mask to others, or the other way.

    `barred` is a mask of (parts, bones).
    """
    mesh, rig, weights = patch.mesh, patch.region.rig, patch.region.weights[patch.mesh.point_vertices]
    samples = sample_parts(mesh, parts)
    points, owners = mesh.points[samples.rows], samples.table(weights[samples.rows], len(rig)).argmax(1)[:, None]
    distances = kernels.segment_distances(points, rig.spans, rig.span_bones) + SOFTENING
    hits, gaps = samples.closest_others(mesh, mesh.triangles, FURTHEST)
    beneath = weights.mixed(*hits).scaled(np.isfinite(gaps)[:, None])
    touched = samples.table(beneath, len(rig), np.exp(-np.minimum(gaps, 2 * FURTHEST) / FEEL))
    means, leasts = np.log(samples.mean(distances)), np.log(samples.reduce(np.minimum, distances))
    scores = MEAN_DISTANCE * (pick(means, owners) - means) + LEAST_DISTANCE * (pick(leasts, owners) - leasts)
    scores += TOUCHING * touched + np.where(bones[owners], SHRINKING, GROWING)
    # Nothing crosses a gap, but for the one at a joint.
    jointed = (rig.parents == owners) | (rig.parents[owners] == np.arange(len(rig)))
    scores[barred | (bones == bones[owners]) | ~(jointed | (touched > LEAST_TOUCH))] = -np.inf
    return Handovers(np.maximum(np.exp(-scores.max(1)), SOONEST), scores.argmax(1))


def mainstays(patch: Patch, rigid: Array, others: Array) -> Array:
    """A mask of the rigid vertices that are all that one of the bones `others` is for, as an eyeball is.

    They are its largest part, and those around the same middle.
    """
    mesh, owners = patch.mesh, np.zeros(patch.mesh.part_count, int)
    parts, leaders = mesh.parts[mesh.vertex_points], leading_bones(patch.region.weights)
    owners[parts] = leaders
    if not (rigid := rigid & others[leaders]).any():
        return rigid
    mains, largest = np.flatnonzero(largest_of(owners, mesh.areas_by_part)), np.zeros(len(others), int)
    largest[owners[mains]] = mains
    offsets = mesh.centres_by_part - mesh.centres_by_part[largest[owners]]
    return rigid & (norm(offsets) <= CONCENTRIC * mesh.extents_by_part[largest[owners]])[parts]
