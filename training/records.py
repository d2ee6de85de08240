"""Skinned characters on disk: one SOURCE--NAME.npz each."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from autoskin_addon.core.character import Character, Skeleton
from autoskin_addon.core.geometry.arrays import Array, normalise_rows
from autoskin_addon.core.geometry.meshes import submesh
from autoskin_addon.core.geometry.proxy import face_outwards
from autoskin_addon.core.geometry.surface import Surface
from autoskin_addon.core.skeleton.posing import chain
from autoskin_addon.core.skeleton.roles import named


@dataclass(frozen=True)
class Record:
    vertices: Array
    triangles: Array
    heads: Array
    tails: Array
    parents: Array  # parents come before their children
    deform: Array
    weights: Array  # (vertices, bones)
    names: tuple[str, ...] = ()  # empty strings where they are not known

    @property
    def character(self) -> Character:
        skeleton = Skeleton(self.heads, self.tails, self.parents, self.deform, names=self.names)
        return Character(self.vertices, self.triangles, skeleton)

    def random_pose(self, degrees: Array, rng: np.random.Generator) -> Array:
        """Skinning matrices, with each bone turned by up to its `degrees` about each axis."""
        angles = rng.uniform(-1, 1, (len(degrees), 3)) * degrees[:, None]
        return chain(self.heads, self.parents, Rotation.from_euler("XYZ", angles, degrees=True).as_matrix())

    @property
    def used(self) -> Array:
        return self.weights.max(0) > 0

    def named(self, *roles: str) -> Array:
        return named(self.character.skeleton.bone_names, *roles)

    @property
    def outward_surface(self) -> Surface:
        bones = np.stack([self.heads, self.tails], 1)
        return Surface.of(self.vertices, face_outwards(self.vertices, self.triangles, bones))

    def with_faces(self, keep: Array) -> "Record":
        if not keep.any():
            return self
        used, triangles = submesh(self.triangles[keep])
        return replace(self, vertices=self.vertices[used], weights=self.weights[used], triangles=triangles)

    def with_part(self, vertices: Array, triangles: Array, weights: Array | int) -> "Record":
        """`weights` may be the one bone that carries the part."""
        if np.ndim(weights) == 0:
            weights = np.tile(np.arange(len(self.heads)) == weights, (len(vertices), 1))
        weights = np.vstack([self.weights, weights], dtype=np.float32)
        return replace(
            self,
            vertices=np.vstack([self.vertices, vertices], dtype=np.float32),
            triangles=np.vstack([self.triangles, triangles + len(self.vertices)]),
            weights=weights,
            deform=self.deform | weights.any(0),
        )

    def with_bones(self, heads: Array, tails: Array, parents: ArrayLike, names: Iterable[str]) -> "Record":
        return replace(
            self,
            heads=np.vstack([self.heads, heads], dtype=np.float32),
            tails=np.vstack([self.tails, tails], dtype=np.float32),
            parents=np.append(self.parents, parents),
            deform=np.pad(self.deform, (0, len(heads))),
            weights=np.pad(self.weights, ((0, 0), (0, len(heads)))),
            names=(*self.character.skeleton.bone_names, *names),
        )

    def with_bone_order(self, order: Array) -> "Record":
        """Only these bones. A parent that is left out leaves a root."""
        place, names = np.full(len(self.parents) + 1, -1), self.character.skeleton.bone_names
        place[order] = np.arange(len(order))
        heads, tails, parents, deform = (array[order] for array in (self.heads, self.tails, self.parents, self.deform))
        kept = tuple(names[bone] for bone in order)
        weights = self.weights.take(order, 1)  # indexing would be ten times as slow, and turn the table column-major
        return Record(self.vertices, self.triangles, heads, tails, place[parents], deform, weights, kept)

    def with_bones_folded(self, removed: Array) -> "Record":
        """The bones of the mask give their weights and their children to their parents."""
        weights, parents = self.weights.copy(), self.parents.copy()
        for bone in np.flatnonzero(removed)[::-1]:
            weights[:, parents[bone]] += weights[:, bone]
            parents[parents == bone] = parents[bone]
        folded = replace(self, weights=weights, parents=parents, deform=weights.max(0) > 0)
        return folded.with_bone_order(np.flatnonzero(~removed))


def load_record(path: Path) -> Record:
    """The character, moved and scaled so that its longest side is 2."""
    with np.load(path) as arrays:
        low, high = arrays["vertices"].min(0), arrays["vertices"].max(0)
        vertices, heads, tails = (
            ((arrays[name] - (low + high) / 2) * 2 / (high - low).max()).astype(np.float32)
            for name in ("vertices", "bone_heads", "bone_tails")
        )
        weights = normalise_rows(arrays["weights"].astype(np.float32))
        names = tuple(map(str, arrays.get("bone_names", [""] * len(heads))))
        parents, deform = arrays["bone_parents"], arrays["bone_deform"]
        return Record(vertices, arrays["triangles"], heads, tails, parents, deform, weights, names)


def source_of(path: Path) -> str:
    return path.stem.split("--")[0]
