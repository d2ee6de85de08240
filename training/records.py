"""Skinned characters on disk: one SOURCE--NAME.npz each."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from autoskin_addon.core.character import Character, Skeleton
from autoskin_addon.core.geometry.arrays import Array, normalise_rows
from autoskin_addon.core.skeleton.posing import chain


@dataclass(frozen=True)
class Record:
    vertices: Array
    triangles: Array
    heads: Array
    tails: Array
    parents: Array  # parents come before their children
    deform: Array
    weights: Array  # (vertices, bones)

    @property
    def character(self) -> Character:
        return Character(self.vertices, self.triangles, Skeleton(self.heads, self.tails, self.parents, self.deform))

    def random_pose(self, degrees: Array, rng: np.random.Generator) -> Array:
        """Skinning matrices, with each bone turned by up to its `degrees` about each axis."""
        angles = rng.uniform(-1, 1, (len(degrees), 3)) * degrees[:, None]
        return chain(self.heads, self.parents, Rotation.from_euler("XYZ", angles, degrees=True).as_matrix())

    @property
    def used(self) -> Array:
        return self.weights.max(0) > 0


def load_record(path: Path) -> Record:
    """The character, moved and scaled so that its longest side is 2."""
    with np.load(path) as arrays:
        low, high = arrays["vertices"].min(0), arrays["vertices"].max(0)
        vertices, heads, tails = (
            ((arrays[name] - (low + high) / 2) * 2 / (high - low).max()).astype(np.float32)
            for name in ("vertices", "bone_heads", "bone_tails")
        )
        weights = normalise_rows(arrays["weights"].astype(np.float32))
        return Record(
            vertices, arrays["triangles"], heads, tails, arrays["bone_parents"], arrays["bone_deform"], weights
        )


def source_of(path: Path) -> str:
    return path.stem.split("--")[0]
