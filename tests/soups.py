"""Seeded random characters, from plausible to absurd."""

import numpy as np
from shapes import join, sheet, tube


def random_soup(rng):
    points = rng.normal(size=(rng.integers(3, 80), 3)) * rng.choice([1, 1, 0.01, 0], 3) + rng.normal(size=3)
    points[:3] += np.eye(3)
    return points, np.vstack([(0, 1, 2), rng.integers(0, len(points), (rng.integers(0, 120), 3))])


def random_bones(rng):
    ends = rng.normal(size=(rng.integers(1, 14), 2, 3)).round(rng.choice([0, 3])) * rng.choice([0.1, 1, 50])
    return [(str(i), head, tail, rng.integers(-1, i)) for i, (head, tail) in enumerate(ends)]


def random_creature(rng, detail=1):
    """A tree of limbs that pass into each other, some open, with a flap; and its bones."""
    bones, pieces = [], []
    for number in range(rng.integers(2, 7)):
        parent = rng.integers(number) if number else -1
        head = bones[parent][2] if number else np.zeros(3)
        direction = rng.normal(size=3)
        bones.append((str(number), head, head + direction / np.linalg.norm(direction) * rng.uniform(0.3, 0.8), parent))
        sizes = detail * rng.integers(5, 12, 2)
        pieces.append(tube(rng.uniform(0.03, 0.12), *bones[-1][1:3], *sizes, capped=rng.random() < 0.7))
    points, faces = join(*pieces, sheet(bones[-1][2], *rng.normal(0, 0.15, (2, 3)), rows=5))
    return (points + rng.normal(0, 0.002, points.shape), faces), bones
