"""How near a result is to the artist's weights. docs/model.md defines the figures."""

from collections import defaultdict

import numpy as np

from autoskin_addon.core.geometry import kernels
from autoskin_addon.core.geometry.arrays import Array, norm, reduce_by
from autoskin_addon.core.skeleton import posing
from autoskin_addon.core.skeleton.hierarchy import nearest_kept

from .records import Record

Figures = dict[str, float]
FACE_WORDS = ("jaw", "eye", "lid", "brow", "lip", "tongue")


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

    plausible = plausible_bones(truth, nearest_kept(record.parents, record.deform))
    return {
        "deform": 1000 * float(np.mean(errors)),
        "l1": float(np.abs(weights - truth).sum(1).mean()),
        "stretch": worst_strain(weights) / worst_strain(truth),
        "sticking": 100 * float(((weights * ~plausible).sum(1) > 0.05).mean()),
        "face": _overlap_missed(weights, truth, _face_bones(record)),
        "rigid": _rigid_missed(record, weights),
    }


def plausible_bones(weights: Array, parents: Array) -> Array:
    """(vertices, bones): within two steps of a bone that the artist used there, by hierarchy or shared skin."""
    painted, children = (weights > 0.05).astype(np.float32), np.flatnonzero(parents >= 0)
    steps = painted.T @ painted + np.eye(len(parents), dtype=np.float32)
    steps[children, parents[children]] = steps[parents[children], children] = 1
    return painted @ (steps @ steps) > 0


def _face_bones(record: Record) -> Array:
    """By plain words, so that the figure does not move with the vocabulary that it measures."""
    names = [name.lower().replace("flipper", "") for name in record.character.skeleton.bone_names]
    return np.array([any(word in name for word in FACE_WORDS) for name in names])


def _overlap_missed(weights: Array, truth: Array, bones: Array) -> float:
    missed = 1 - np.minimum(weights, truth).sum(0) / (np.maximum(weights, truth).sum(0) + 1e-12)
    firm = bones & (truth.max(0) > 0.3)
    return float(missed[firm].mean()) if firm.any() else np.nan


def _rigid_missed(record: Record, weights: Array) -> float:
    parts = kernels.components(len(weights), record.triangles)
    leaders = (np.arange(len(parts)), record.weights.argmax(1)[np.unique(parts, return_index=True)[1]][parts])
    rigid, kept = (reduce_by(np.minimum, parts, table[leaders])[parts] for table in (record.weights, weights))
    return 100 * float((kept[rigid >= 0.99] < 0.95).mean()) if (rigid >= 0.99).any() else np.nan


def mean_over_sources(figures: list[tuple[str, Figures]]) -> Figures:
    """Averages within each source first, so that no large pack dominates. A figure of NaN does not count."""
    by_source = defaultdict(list)
    for source, row in figures:
        by_source[source].append(list(row.values()))
    means = np.ma.stack([np.ma.masked_invalid(rows).mean(0) for rows in by_source.values()]).mean(0).filled(np.nan)
    return dict(zip(figures[0][1], means.tolist(), strict=True))


def describe(figures: Figures) -> str:
    return "  ".join(f"{name} {value:.3f}" for name, value in figures.items())
