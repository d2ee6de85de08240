"""Dresses a body record in generated garments, to tune and measure the garment code on.

    python -m benchmarks.outfits BODY.npz FOLDER

The body must stand along Z, in metres, with the bone names of MakeHuman's game rig. Each outfit is a
record of two objects, in which the garment has the weights of the closest skin.
"""

import sys
from pathlib import Path

import numpy as np

from autoskin_addon.core import kernels
from autoskin_addon.core.arrays import Array, dot, mean_by, unit
from autoskin_addon.core.character import join_meshes
from autoskin_addon.core.surface import Surface

Mesh = tuple[Array, Array]


def shell(body: Surface, covered: Array, gaps: Array, spacing: float, smoothing: int) -> Mesh:
    """Part of the skin, smoothed like cloth and held off the body, with folds and a meshing of its own."""
    used, faces = np.unique(body.triangles[covered[body.triangles].all(1)], return_inverse=True)
    cloth, gaps = Surface.of(body.points[used], faces.reshape(-1, 3)), gaps[used]
    points, ends = cloth.points + body.normals[used] * gaps[:, None], np.vstack([cloth.edges, cloth.edges[:, ::-1]])
    ends = ends[~cloth.on_border[ends[:, 0]] | cloth.on_border[ends[:, 1]]]
    for _ in range(smoothing):
        points = (points + mean_by(ends[:, 0], points[ends[:, 1]], np.ones(len(ends)), len(points))) / 2
        hits, _ = kernels.closest_points(body.points, body.triangles, points)
        normals = unit(hits.interpolate(body.normals))
        points += normals * np.maximum(gaps - dot(points - hits.interpolate(body.points), normals), 0)[:, None]
    points += normals * (0.25 * gaps * np.sin(points @ np.array([35, 20, 90])))[:, None]
    _, seeds, spans = kernels.cluster(points, np.full(len(points), spacing), faces.reshape(-1, 3))
    used, faces = np.unique(spans[(np.diff(spans) > 0).all(1)], return_inverse=True)
    points, faces = points[seeds[used]], faces.reshape(-1, 3)
    inwards = dot(Surface.of(points, faces).face_normals, normals[seeds[used]][faces].sum(1)) < 0
    return points, np.where(inwards[:, None], faces[:, ::-1], faces)


def skirt(skin: Array, top: float, bottom: float, flare: float) -> Mesh:
    """Falls from the waist, past the widest point above each height."""
    heights, angles = np.arange(top, bottom, -0.022), np.linspace(0, 2 * np.pi, 56, endpoint=False)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    centre = skin[np.abs(skin[:, 2] - top) < 0.1, :2].mean(0)
    support = np.array(
        [
            ((skin[(skin[:, 2] > z - 0.02) & (skin[:, 2] < top + 0.02), :2] - centre) @ directions.T).max(0)
            for z in heights
        ]
    )
    radii = (support[:, None, :] / np.maximum(directions @ directions.T, 1e-3)).min(2)
    radii += 0.006 + flare * (top - heights)[:, None] * (1 + 0.2 * np.sin(9 * angles))
    points = np.dstack([centre + radii[..., None] * directions, np.broadcast_to(heights[:, None], radii.shape)])
    row, column = np.mgrid[: len(heights) - 1, : len(angles)].reshape(2, -1)
    a, b, down = row * len(angles) + column, row * len(angles) + (column + 1) % len(angles), len(angles)
    return points.reshape(-1, 3), np.vstack([np.column_stack(t) for t in ((a, b + down, b), (a, a + down, b + down))])


def garments(record: dict[str, Array]) -> dict[str, list[Mesh]]:
    body, names = Surface.of(record["vertices"], record["triangles"]), record["bone_names"].tolist()
    heights, ones = body.points[:, 2], np.ones(len(body.points))
    waist, knee, ankle = (record["bone_heads"][names.index(name), 2] for name in ("spine_02", "calf_l", "foot_l"))

    def on(*stems: str) -> Array:
        return record["weights"][:, [name.startswith(stems) for name in names]].sum(1) > 0.6

    lower = on("pelvis", "thigh", "calf", "spine", "foot")
    legs, hem = lower & (heights < waist) & (heights > ankle + 0.04), heights > waist - 0.07
    jacket = on("spine", "clavicle", "upperarm", "lowerarm", "pelvis", "thigh") & hem
    vest = on("spine", "clavicle", "upperarm", "pelvis", "thigh") & hem
    baggy = np.interp(heights, (ankle, knee, waist), (0.025, 0.015, 0.004))
    return {
        "tight-suit": [shell(body, legs, 0.004 * ones, 0.012, 6), shell(body, vest, 0.008 * ones, 0.012, 10)],
        "loose-suit": [shell(body, legs, baggy, 0.022, 25), shell(body, jacket, 0.014 * ones, 0.022, 40)],
        "short-skirt": [
            skirt(body.points[lower], waist, knee + 0.05, 0.02),
            shell(body, vest, 0.006 * ones, 0.016, 20),
        ],
        "long-skirt": [skirt(body.points[lower], waist, ankle + 0.06, 0.07)],
    }


def dressed(record: dict[str, Array], pieces: list[Mesh]) -> dict[str, Array]:
    vertices, triangles = join_meshes([(record["vertices"], record["triangles"]), *pieces])
    vertices, body_count = vertices.astype(np.float32), len(record["vertices"])
    hits, _ = kernels.closest_points(record["vertices"], record["triangles"], vertices[body_count:])
    return record | {
        "vertices": vertices,
        "triangles": triangles,
        "vertex_object": (np.arange(len(vertices)) >= body_count).astype(int),
        "object_names": np.array(["Body", "Garment"]),
        "weights": np.vstack([record["weights"], hits.interpolate(record["weights"].astype(np.float32))]),
    }


if __name__ == "__main__":
    source, folder = map(Path, sys.argv[1:])
    folder.mkdir(parents=True, exist_ok=True)
    undressed = dict(np.load(source))
    for name, pieces in garments(undressed).items():
        np.savez(folder / f"{name}.npz", allow_pickle=False, **dressed(undressed, pieces))
