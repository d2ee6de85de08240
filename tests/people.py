"""A generated person and a wardrobe for it, with known right answers. Needs only numpy."""

from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from shapes import grid_faces, join

from autoskin_addon.core.api import skin_arrays
from autoskin_addon.core.character import Character, PaintedMesh, Skeleton, named_meshes
from autoskin_addon.core.job import Job, Settings
from autoskin_addon.core.pipeline import skin
from autoskin_addon.core.weights.influences import Influences
from sample.blob import limb_distances, surface_around
from sample.figure import BONES

SKULL_CENTRE, SKULL_RADIUS = np.array([0, -0.01, 1.7]), 0.115


def blob(*limbs, spacing):
    points, quads = surface_around(list(limbs), spacing)
    return points, np.vstack([quads[:, :3], quads[:, [0, 2, 3]]])


def ball(centre, radius):
    return blob((centre, centre, radius, radius), spacing=radius / 3)


def grid(points, wrap=False):
    return points.reshape(-1, 3), grid_faces(*points.shape[:2], wrap)


@cache
def skin_of(bulk=1.0, spacing=0.022, extra=()):
    return blob(*((head, tail, bulk * a, bulk * b) for _, head, tail, a, b in BONES.values()), *extra, spacing=spacing)


def painted_weights(points, bulk=1.0):
    """Each limb's own capsule decides, with a blend of a few centimetres where two meet."""
    depths = np.array(
        [limb_distances(points, head, tail, bulk * a, bulk * b) for _, head, tail, a, b in BONES.values()]
    )
    shares = np.exp((depths.min(0) - depths) / 0.008).T
    return shares / shares.sum(1, keepdims=True)


@dataclass(frozen=True)
class Person:
    bones: dict = field(default_factory=lambda: {name: bone[:3] for name, bone in BONES.items()})
    meshes: dict = field(default_factory=lambda: {"Body": skin_of()})

    def wearing(self, **meshes):
        return replace(self, meshes=self.meshes | meshes)

    def with_bone(self, name, parent, head, tail):
        return replace(self, bones=self.bones | {name: (parent, head, tail)})

    def with_chain(self, name, parent, joints):
        for number, (head, tail) in enumerate(zip(joints, joints[1:], strict=False)):  # noqa: RUF007
            self, parent = self.with_bone(f"{name}{number}", parent, head, tail), f"{name}{number}"
        return self

    def with_leaf_bones(self):
        """As an FBX export leaves it."""
        parents = {parent for parent, _, _ in self.bones.values()}
        ends = {name: ends for name, (_, *ends) in self.bones.items() if name not in parents}
        leaves = {f"{name}_end": (name, tail, 2 * np.array(tail) - head) for name, (head, tail) in ends.items()}
        return replace(self, bones=self.bones | leaves)

    def skeleton(self, named=True):
        names = tuple(self.bones)
        parents, heads, tails = zip(*self.bones.values(), strict=True)
        parents = np.array([names.index(parent) if parent else -1 for parent in parents])
        return Skeleton(np.array(heads), np.array(tails), parents, np.ones(len(names), bool), names=names * named)

    def skin(self, named=True, **settings):
        mesh, rig = join(*self.meshes.values()), self.skeleton(named)
        result = skin_arrays(*mesh, rig.heads, rig.tails, rig.parents, names=rig.names, device="CPU", **settings)
        return self._by_mesh(result)

    def skin_with_mesh_names(self):
        character = Character(*join(*self.meshes.values()), self.skeleton())
        meshes = named_meshes(list(self.meshes), [len(points) for points, _ in self.meshes.values()])
        return self._by_mesh(skin(Job(character, Settings(device="CPU"), named=meshes)).weights)

    def skin_again(self, name, painted, **settings):
        """One mesh alone, where the others have the weights of `painted`."""
        others = [
            PaintedMesh(other, *mesh, Influences.from_dense(painted.weights[other]))
            for other, mesh in self.meshes.items()
            if other != name
        ]
        job = Job(Character(*self.meshes[name], self.skeleton()), Settings(device="CPU", **settings), others)
        return Skinned(list(self.bones), {name: skin(job).weights.dense(len(self.bones))})

    def renamed(self, names):
        bones = {names.get(name, name): (names.get(up, up), *ends) for name, (up, *ends) in self.bones.items()}
        return replace(self, bones=bones)

    def without(self, *names):
        return replace(self, meshes={name: mesh for name, mesh in self.meshes.items() if name not in names})

    def _by_mesh(self, result):
        names = list(self.bones)
        ends = np.cumsum([len(points) for points, _ in self.meshes.values()])
        return Skinned(names, dict(zip(self.meshes, np.split(result.dense(len(names)), ends[:-1]), strict=True)))


@dataclass(frozen=True)
class Skinned:
    names: list
    weights: dict

    def share(self, mesh, *prefixes):
        """Of the bones whose names start so."""
        return self.weights[mesh][:, [name.startswith(prefixes) for name in self.names]].sum(1)


def hair_cards(count, length, seed=0, arc=1.9):
    """Ribbons that leave the top of the skull, follow it down, and then hang beside the neck and back."""
    rng, cards = np.random.default_rng(seed), []
    for angle, start, lift in rng.uniform((-arc, 0.2, 0.004), (arc, 0.9, 0.014), (count, 3)):
        out, across = np.array([np.sin(angle), np.cos(angle), 0]), np.array([np.cos(angle), -np.sin(angle), 0])
        along = start + np.linspace(0, length, 9)[:, None] / SKULL_RADIUS
        slope, fall = np.minimum(along, np.pi / 2), np.maximum(along - np.pi / 2, 0) * SKULL_RADIUS
        radii = SKULL_RADIUS + lift * np.minimum(np.arange(9), 1)[:, None] + 0.001
        path = SKULL_CENTRE + radii * (np.sin(slope) * out + np.cos(slope) * (0, 0, 1)) + fall * (0.1 * out - (0, 0, 1))
        cards.append(grid(path[:, None] + np.array([[-0.007], [0.007]]) * across))
    return join(*cards)


def skirt_rings(rows=16, columns=32):
    heights = np.linspace(1.02, 0.5, rows)[:, None]
    radii, angles = np.interp(heights, (0.5, 0.88, 1.02), (0.26, 0.2, 0.14)), np.arange(columns) * 2 * np.pi / columns
    return np.dstack(np.broadcast_arrays(radii * np.cos(angles), 0.85 * radii * np.sin(angles), heights))


def robot():
    """A loose segment around each bone, named after it."""
    segments = {
        name: blob((head, tail, 0.8 * a, 0.8 * b), spacing=b / 2) for name, (_, head, tail, a, b) in BONES.items()
    }
    return Person(meshes=segments)
