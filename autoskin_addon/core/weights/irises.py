"""A stylised eye has no ball: its iris is a disc, well in front of a bone that lies deep in the head."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, mean_by, norm
from ..geometry.figures import Figure
from ..skeleton.roles import named
from .influences import Influences

ROUND = 0.6  # a disc's second spread over its first; lashes, brows and the whites are long
FURTHEST = 7.0  # from the bone's head, in the disc's first spreads
LARGEST = 0.1  # that spread, where the character is 2 across
TO_ONE_SIDE = 0.92  # its distance from its own eye's bone over that from the next


def set_irises(figure: Figure, weights: Influences, eligible: Array) -> tuple[Influences, Array]:
    """Gives each eye bone that carries nothing its disc, with the highlights on that. The mask is of their points."""
    mesh, rig, areas = figure.mesh, figure.rig, figure.mesh.full_surface.areas
    eyes = np.flatnonzero(named(rig.names, "eye") & figure.live_bones)
    idle = rig.carried(weights.in_use(len(rig), 0.5)[None].astype(np.float32))[0, eyes] == 0
    if len(eyes) < 2 or not idle.any():
        return weights, np.zeros(len(weights), bool)
    centres = mesh.centres_by_part
    offsets = mesh.points - centres[mesh.parts]
    moments = mean_by(mesh.parts, offsets[:, :, None] * offsets[:, None], areas, mesh.part_count)
    _, second, first = np.linalg.eigvalsh(moments).clip(0).T ** 0.5
    distances = kernels.point_distances(centres, rig.heads[eyes])
    nearest, next_nearest = np.sort(distances, axis=1).T[:2]
    discs = eligible & (second > ROUND * first) & (first < LARGEST) & (nearest < FURTHEST * first)
    discs &= nearest < TO_ONE_SIDE * next_nearest

    bones = np.full(mesh.part_count, -1)
    for eye in np.flatnonzero(idle):
        if len(own := np.flatnonzero(discs & (distances.argmin(1) == eye))):
            iris = own[nearest[own].argmin()]
            on_it = (norm(centres - centres[iris]) < 1.5 * first[iris]) & (first < 1.1 * first[iris])
            bones[eligible & on_it] = eyes[eye]
    taken = bones[mesh.parts] >= 0
    return weights.replaced(np.flatnonzero(taken), Influences.rigid(bones[mesh.parts[taken]])), taken
