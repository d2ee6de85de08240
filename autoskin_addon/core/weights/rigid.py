"""Decides which loose parts are rigid, and which bone each of those rides on."""

from typing import Protocol

import numpy as np

from ..geometry.arrays import Array, extreme_by, mean_by, norm
from ..geometry.figures import Figure
from ..geometry.welding import WeldedMesh
from ..network.part_features import PartFeatures, compute_part_features
from ..skeleton.symmetry import Mirror, find_twins
from .influences import Influences

SPECK = 0.008  # a part smaller than this cannot be seen to bend, and had better stay on the skin
TABLE_SIZE = 1_000_000  # parts times bones, at a time


class PartJudge(Protocol):
    def __call__(self, features: PartFeatures) -> Array:
        """For each part, the bone that it rides on, or -1 if it bends."""


def stiffen(
    figure: Figure, weights: Influences, eligible: Array, hosts: Array, judge: PartJudge, mirror: Mirror | None
) -> tuple[Influences, Array]:
    """The new weights, and a mask of the points made rigid. `eligible` and `hosts` are masks of the parts."""
    mesh, bones = figure.mesh, np.full(figure.mesh.part_count, -1)
    extents = norm(extreme_by(np.maximum, mesh.parts, mesh.points) - extreme_by(np.minimum, mesh.parts, mesh.points))
    eligible = eligible & (extents > SPECK)
    parts, step = np.flatnonzero(eligible), TABLE_SIZE // len(figure.rig)
    for start in range(0, len(parts), step):
        some = parts[start : start + step]
        bones[some] = judge(compute_part_features(figure, some, weights, hosts))
    if mirror:
        bones = _alike_on_both_sides(mesh, mirror, eligible, bones)
    rigid = bones[mesh.parts] >= 0
    return weights.replaced(np.flatnonzero(rigid), Influences.rigid(bones[mesh.parts[rigid]])), rigid


def _alike_on_both_sides(mesh: WeldedMesh, mirror: Mirror, eligible: Array, bones: Array) -> Array:
    """Of two parts that mirror each other the second goes as the first does, and one in the middle takes no side."""
    twins = find_twins(mean_by(mesh.parts, mesh.points, np.ones(len(mesh.points)), mesh.part_count), mirror)
    theirs, parts = bones[twins], np.arange(len(twins))
    mirrored = np.append(mirror.partners, -1)[theirs]
    second = (twins >= 0) & (twins < parts) & eligible & eligible[twins] & (mirror.matched[theirs] | (theirs < 0))
    return np.where((twins == parts) & (mirrored != bones), -1, np.where(second, mirrored, bones))
