"""How near a result is to the artist's weights. docs/model.md defines the figures."""

from collections import defaultdict

import numpy as np

from autoskin_addon.core.geometry.arrays import Array, norm
from autoskin_addon.core.skeleton import posing

from .records import Record

Figures = dict[str, float]


def measure(record: Record, weights: Array) -> Figures:
    rng, points, truth = np.random.default_rng(0), record.vertices, record.weights

    def pose(degrees: float) -> Array:
        return record.random_pose(degrees * record.deform, rng)

    # Skinning is linear in the weights, so their difference gives the error directly.
    errors = [norm(posing.deform(points, weights - truth, pose(10))).mean() for _ in range(10)]
    first, second = record.triangles.ravel(), np.roll(record.triangles, 1, axis=1).ravel()
    rest, strong_poses = norm(points[first] - points[second]), [pose(45) for _ in range(3)]

    def worst_strain(skin: Array) -> float:
        posed = [posing.deform(points, skin, matrices) for matrices in strong_poses]
        return (
            float(np.percentile([np.abs(norm(p[first] - p[second]) - rest) / (rest + 1e-3) for p in posed], 99)) + 0.1
        )

    return {
        "deform": 1000 * float(np.mean(errors)),
        "l1": float(np.abs(weights - truth).sum(1).mean()),
        "stretch": worst_strain(weights) / worst_strain(truth),
        "sticking": 100 * float(((weights * ~_plausible(record)).sum(1) > 0.05).mean()),
    }


def _plausible(record: Record) -> Array:
    """(vertices, bones): within two steps of a bone that the artist used there, by hierarchy or shared skin."""
    painted = (record.weights > 0.05).astype(np.float32)
    steps = painted.T @ painted + np.eye(len(record.heads), dtype=np.float32)
    for bone, parent in enumerate(record.parents):
        while parent >= 0 and not record.deform[parent]:
            parent = record.parents[parent]
        if parent >= 0:
            steps[bone, parent] = steps[parent, bone] = 1
    return painted @ (steps @ steps) > 0


def mean_over_sources(figures: list[tuple[str, Figures]]) -> Figures:
    """Averages within each source first, so that no large pack dominates."""
    by_source = defaultdict(list)
    for source, row in figures:
        by_source[source].append(list(row.values()))
    means = np.mean([np.mean(rows, axis=0) for rows in by_source.values()], axis=0)
    return dict(zip(figures[0][1], means.tolist(), strict=True))


def describe(figures: Figures) -> str:
    return "  ".join(f"{name} {value:.3f}" for name, value in figures.items())
