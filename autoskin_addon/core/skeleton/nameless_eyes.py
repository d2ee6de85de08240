"""Where no name tells of the eyes, two small balls with a bone's joint in the middle of each do."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mask_of, norm, unit
from ..geometry.welding import WeldedMesh
from .rig import Rig
from .roles import named
from .vocabulary import ROLES

LARGEST, OFF_CENTRE = 0.2, 0.15  # a ball's extent, and the share of that between its middle and the joint
ROUND = 0.5  # its least spread over its greatest
ALIKE, FURTHEST_APART = 1.1, 4.0  # the ratio of the two extents, and the gap between the joints in extents


def with_eyes_named(mesh: WeldedMesh, rig: Rig, body: Array) -> Rig:
    """Of several bones at such a joint, the one that points between the others is the eye's, and those are its lids."""
    if body.all() or named(rig.names, "eye").any():
        return rig
    bones = np.flatnonzero(~named(rig.names, *ROLES) & ~mask_of(rig.parents, len(rig)) & (rig.parents >= 0))
    small = ~body & (mesh.extents_by_part < LARGEST)
    if len(bones) < 2 or small.sum() < 2:
        return rig
    balls = np.flatnonzero(small & (mesh.spreads_by_part[0][:, 2] > ROUND * mesh.spreads_by_part[0][:, 0]))
    if len(balls) < 2:
        return rig
    extents = mesh.extents_by_part[balls]
    centred = kernels.point_distances(mesh.centres_by_part[balls], rig.heads[bones]) < OFF_CENTRE * extents[:, None]
    sizes, names = (centred * extents[:, None]).max(0), dict[int, str]()
    bones, sizes = bones[sizes > 0], sizes[sizes > 0]
    for skull in np.unique(rig.parents[bones]).tolist():
        own, size = bones[rig.parents[bones] == skull], sizes[rig.parents[bones] == skull]
        gaps = norm(rig.heads[own] - rig.heads[own[0]])
        first, second = own[gaps < size / 2], own[gaps >= size / 2]
        alike = len(first) == len(second) <= 3 and size.max() < ALIKE * size.min()
        if alike and gaps.max() < FURTHEST_APART * size[0] and rig.parents[skull] >= 0:
            up = rig.heads[skull] - rig.heads[rig.parents[skull]]
            for joint in (first, second):
                from_below = joint[np.argsort(dot(unit(rig.tails - rig.heads)[joint], up), kind="stable")].tolist()
                names |= dict(zip(from_below, ("lower lid", "eye", "upper lid")[len(joint) < 3 :], strict=False))
    return rig.renamed(names) if names else rig
