"""Dresses a person from the `anny` body model, for benchmarks/pictures.py: python -m benchmarks.hero OUT.npz

The person has a face rig, eyes, a tongue, hair cards, a shirt, trousers and a pauldron, and no weights.
"""

import sys

import anny
import numpy as np
import torch

from autoskin_addon.core.character import join_meshes
from autoskin_addon.core.geometry.arrays import Array, unit
from autoskin_addon.core.geometry.meshes import submesh
from autoskin_addon.core.geometry.surface import Surface
from training.variations.hair import comb, ribbons
from training.variations.sheets import grid_triangles

Mesh = tuple[Array, Array]
CARDS, CARD_STEPS, HAIR_LENGTH = 700, 18, 0.29


def piece(surface: Surface, chosen: Array, lift: float = 0) -> Mesh:
    used, faces = submesh(surface.triangles[chosen[surface.triangles].all(1)])
    return (surface.points + lift * surface.normals)[used], faces


def garment(skin: Surface, chosen: Array, half_width: float, low: float, high: float, lift: float) -> Mesh:
    """The chosen skin within a box, lifted, with its hems drawn straight to the box's sides."""
    box = np.array([(-half_width, -1, low), (half_width, 1, high)])
    within = chosen & (skin.points == skin.points.clip(*box)).all(1)
    used, faces = submesh(skin.triangles[within[skin.triangles].any(1)])
    return (skin.points + lift * skin.normals)[used].clip(*box), faces


def hair(skin: Surface, crown: Array) -> Mesh:
    rng = np.random.default_rng(0)
    angles = rng.uniform(-1.9, 1.9, CARDS)
    outwards = np.column_stack([np.sin(angles), np.cos(angles), 0 * angles])
    parting = np.outer(np.abs(angles) / 1.9, (0, -0.05, 0))
    roots = crown + parting + outwards * rng.uniform(0, 0.06, (CARDS, 1)) + (0, 0, 0.02)
    falls = (0.15 * outwards + (0, 0.16, -1)) * HAIR_LENGTH / CARD_STEPS
    heights = rng.uniform(0.003, 0.012, (CARDS, 1)) * np.minimum(np.arange(CARD_STEPS) + 1, 3) / 2
    return ribbons(comb(skin, roots, falls, heights, 0.03), 0.006 * unit(np.cross(outwards, (0, 0, 1))), 2)


def pauldron(shoulder: Array) -> Mesh:
    latitudes, longitudes = np.meshgrid(np.linspace(0, 1.3, 9), np.linspace(0, 2 * np.pi, 25), indexing="ij")
    x, y, z = np.sin(latitudes) * np.cos(longitudes), np.sin(latitudes) * np.sin(longitudes), np.cos(latitudes)
    tilted = np.dstack([0.7 * (z + x), y, 0.7 * (z - x)])
    return shoulder + (0.02, 0, -0.012) + 0.095 * tilted.reshape(-1, 3), grid_triangles(9, 25)


if __name__ == "__main__":
    model = anny.Anny(rig="makehuman", skinning_method="lbs")
    with torch.no_grad():
        rest = model(phenotype_kwargs={"gender": 1.0, "age": 0.6})
    points, heads, tails = (rest[f"rest_{name}"][0].numpy() for name in ("vertices", "bone_heads", "bone_tails"))
    whole, joints = Surface.of(points, model.faces.numpy()), dict(zip(model.bone_labels, heads, strict=True))
    order = np.argsort(-np.bincount(whole.parts))
    on_skin, z = whole.parts == order[0], points[:, 2]
    sleeve, waist, collar = joints["lowerarm01.L"][0] - 0.06, joints["spine04"][2], joints["neck01"][2] - 0.015
    chin = (z > collar - 0.04) & (points[:, 1] < joints["neck01"][1] - 0.08)
    meshes = {
        "Body": piece(whole, on_skin),
        "Tongue": piece(whole, whole.parts == order[1]),
        "Eyes": piece(whole, np.isin(whole.parts, order[2:])),
        "Shirt": garment(whole, on_skin & ~chin, sleeve, waist - 0.08, collar, 0.009),
        "Trousers": garment(whole, on_skin, 0.28, joints["foot.L"][2] + 0.04, waist, 0.004),
        "Hair": hair(Surface.of(*piece(whole, on_skin, 0.004)), points[z.argmax()]),
        "Pauldron": pauldron(joints["upperarm01.L"]),
    }
    vertices, triangles = join_meshes(list(meshes.values()))
    np.savez(
        sys.argv[1],
        vertices=vertices,
        triangles=triangles,
        object_names=list(meshes),
        vertex_object=np.repeat(np.arange(len(meshes)), [len(points) for points, _ in meshes.values()]),
        bone_names=model.bone_labels,
        bone_heads=heads,
        bone_tails=tails,
        bone_parents=model.bone_parents,
        bone_deform=np.isin(np.arange(len(heads)), model.vertex_bone_indices[model.vertex_bone_weights > 0]),
    )
