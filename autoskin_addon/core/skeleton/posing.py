"""Forward kinematics and linear blend skinning."""

import numpy as np

from ..geometry.arrays import Array, dot
from .hierarchy import ancestry_of


def rotation_matrices(turns: Array) -> Array:
    """From the x, y and z of unit quaternions whose w is not negative."""
    w = np.sqrt(np.maximum(1 - dot(turns, turns), 0))[..., None, None]
    cross = np.cross(np.eye(3), turns[..., None, :])
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def chain(heads: Array, parents: Array, rotations: Array) -> Array:
    """(..., bones, 3, 4) skinning matrices, for bones that each turn about their head."""
    shifts = heads - np.einsum("...bij,bj->...bi", rotations, heads)
    matrices = np.concatenate([rotations, shifts[..., None]], axis=-1)
    for bone in np.argsort(ancestry_of(parents).sum(1), kind="stable"):
        if parents[bone] >= 0:
            above = matrices[..., parents[bone], :, :]
            matrices[..., bone, :, :] = above[..., :3] @ matrices[..., bone, :, :]
            matrices[..., bone, :, 3] += above[..., 3]
    return matrices


def apply(matrices: Array, points: Array) -> Array:
    """Moves each point by its own (3, 4) matrix."""
    return (np.einsum("nij,nj->ni", matrices[..., :3], points) + matrices[..., 3]).astype(np.float32)


def deform(points: Array, weights: Array, matrices: Array) -> Array:
    return apply((weights @ matrices.reshape(-1, 12).astype(weights.dtype)).reshape(-1, 3, 4), points)
