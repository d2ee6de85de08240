"""How often Check Weights objects to artists' weights at rest, and how often it finds a fault that was put there.

python -m benchmarks.checks RECORDS
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

from autoskin_addon.core.checks.faults import CheckJob, find_faults
from autoskin_addon.core.geometry.arrays import Array, norm
from autoskin_addon.core.weights.influences import Influences
from training.records import Record, load_record

JUDGED = {"STRAY", "IDLE", "BENT"}  # the other kinds at rest are plain counts
PATCH, FAR = 0.03, 0.4  # of the character's size: a stray patch's radius, and the least distance to its bone
STROKE = 8  # vertices


def findings(record: Record, weights: Array) -> set[tuple[str, int]]:
    count, bones = weights.shape
    masks = np.zeros(count, bool), np.ones(count, bool)
    job = CheckJob(
        record.character,
        Influences.from_dense(weights),
        bones,
        np.empty((0, bones, 3, 4)),
        np.zeros(count, int),
        1,
        *masks,
    )
    return {(found.kind, bone) for found in find_faults(job) if found.kind in JUDGED for bone in found.bones}


def with_stray(record: Record, rng: np.random.Generator) -> tuple[Array, int]:
    """Half of a patch's weight goes to a far bone."""
    size, centre = np.ptp(record.vertices, axis=0).max(), rng.choice(record.vertices)
    distances = np.minimum(norm(record.heads - centre), norm(record.tails - centre)) * record.used
    bone = int(rng.choice(np.flatnonzero(distances >= min(FAR * size, distances.max()))))
    shares = 0.5 * (norm(record.vertices - centre) < PATCH * size)[:, None]
    return (1 - shares) * record.weights + shares * (np.arange(len(distances)) == bone), bone


def with_slip(record: Record, rng: np.random.Generator) -> tuple[Array, int]:
    """A few vertices go to the bone with the nearest skin that does not adjoin theirs, such as the next finger."""
    leaders, vertex = record.weights.argmax(1), rng.integers(len(record.vertices))
    distances, bones = norm(record.vertices - record.vertices[vertex]), np.arange(len(record.heads))
    stroke = np.argsort(np.where(leaders == leaders[vertex], distances, np.inf))[:STROKE]
    adjoining = record.weights[record.triangles[np.isin(record.triangles, stroke).any(1)]].max((0, 1)) > 0.02
    adjoining |= (record.parents == leaders[vertex]) | (bones == record.parents[leaders[vertex]])
    bone, weights = int(leaders[np.where(adjoining[leaders], np.inf, distances).argmin()]), record.weights.copy()
    weights[stroke] = bones == bone
    return weights, bone


def with_idle(record: Record, rng: np.random.Generator) -> tuple[Array, int]:
    """A bone's weights go to its parent. The more that a bone leads, the likelier it is to be the one."""
    leads = np.bincount(record.weights.argmax(1), minlength=len(record.heads)) * (record.parents >= 0)
    odds = leads * record.deform[record.parents] + 1e-9
    bone, weights = int(rng.choice(len(odds), p=odds / odds.sum())), record.weights.copy()
    weights[:, record.parents[bone]] += weights[:, bone]
    weights[:, bone] = 0
    return weights, bone


if __name__ == "__main__":
    paths, rng, counts = sorted(Path(sys.argv[1]).glob("*.npz")), np.random.default_rng(0), Counter[str]()
    for record in map(load_record, paths):
        kinds = {kind for kind, _ in findings(record, record.weights)}
        counts.update([f"artist's: {kind}" for kind in kinds] + ["artist's: any"] * bool(kinds))
        for kind, spoil in (("STRAY", with_stray), ("STRAY", with_slip), ("IDLE", with_idle)):
            weights, bone = spoil(record, rng)
            counts[f"found {spoil.__name__}"] += (kind, bone) in findings(record, weights)
    print(f"Of {len(paths)} characters:", dict(sorted(counts.items())))
