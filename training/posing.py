"""Random poses and linear blend skinning."""

import numpy as np
from scipy.spatial.transform import Rotation

from autoskin_addon.core.arrays import Array


def chain(heads: Array, parents: Array, turns: Array) -> Array:
    """(bones, 3, 4) skinning matrices, for bones that each turn about their head. Parents come first."""
    matrices = np.tile(np.eye(4), (len(heads), 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = turns, heads - np.einsum("bij,bj->bi", turns, heads)
    for bone in np.flatnonzero(parents >= 0):
        matrices[bone] = matrices[parents[bone]] @ matrices[bone]
    return matrices[:, :3]


def random_turns(degrees: Array, rng: np.random.Generator) -> Array:
    """A rotation for each bone, within that bone's `degrees` about each axis."""
    return Rotation.from_euler(
        "zyx", rng.uniform(-1, 1, (len(degrees), 3)) * degrees[:, None], degrees=True
    ).as_matrix()


def apply(matrices: Array, points: Array) -> Array:
    """Moves each point by its own (3, 4) matrix."""
    return (np.einsum("nij,nj->ni", matrices[..., :3], points) + matrices[..., 3]).astype(np.float32)


def deform(points: Array, weights: Array, matrices: Array) -> Array:
    return apply((weights @ matrices.reshape(-1, 12).astype(weights.dtype)).reshape(-1, 3, 4), points)
