"""Random outfits: tops, trousers, skirts, dresses and coats, tight and loose, finely and coarsely meshed."""

import numpy as np
from numpy.random import Generator

from autoskin_addon.core.character import join_meshes
from autoskin_addon.core.geometry.arrays import Array

from .bodies import Body
from .patterns import Mesh, shell, skirt

# The pieces, from the inside out, and how often each outfit is drawn.
OUTFITS = {
    ("trousers", "top"): 5,
    ("top",): 1,
    ("trousers",): 1,
    ("overall",): 2,
    ("skirt",): 3,
    ("skirt", "top"): 2,
    ("dress",): 1,
    ("dress", "top"): 1,
    ("top", "coat tails"): 1,
}


def dress(body: Body, rng: Generator) -> Mesh:
    chances = np.array(list(OUTFITS.values()))
    pieces = list(OUTFITS)[rng.choice(len(OUTFITS), p=chances / chances.sum())]
    spacing = _log_uniform(rng, 0.014, 0.04)
    meshes = [_piece(kind, body, spacing * rng.uniform(0.85, 1.2), 0.005 * n, rng) for n, kind in enumerate(pieces)]
    vertices, triangles = join_meshes(meshes)
    return vertices.astype(np.float32), triangles


def _piece(kind: str, body: Body, spacing: float, lift: float, rng: Generator) -> Mesh:
    heights, on_trunk, trunk = body.skin.points[:, 2], body.arm_reach < 0, body.shoulders - body.hips
    waist, hem = (
        body.hips + trunk * rng.uniform(0.1, 0.4),
        body.hips * rng.choice([0.12, 0.15, rng.uniform(0.15, 0.75)]),
    )
    if kind in ("skirt", "dress", "coat tails"):
        top = body.hips + trunk * rng.uniform(0.55, 0.7) if kind == "dress" else waist
        flare, pleats = _log_uniform(rng, 0.01, 0.25), int(rng.integers(0, 12))
        slit, gap = body.forwards if kind == "coat tails" else None, 3 * lift + rng.uniform(0.004, 0.012)
        return skirt(body.skin.points[on_trunk], top, hem, flare, max(spacing, 0.02), pleats, gap, slit)

    lowest = body.hips + trunk * rng.uniform(-0.15, 0.15) if kind == "top" else hem
    highest = waist if kind == "trousers" else body.shoulders + trunk * rng.uniform(0.05, 0.15)
    covered = on_trunk & (heights > lowest) & (heights < highest)
    if kind != "trousers":
        covered |= ~on_trunk & (body.arm_reach < rng.choice([0.72, 0.76, rng.uniform(0.2, 0.7)]))
    # Sleeves and legs widen towards their ends.
    outwards: Array = np.where(on_trunk, 1 - heights / body.hips, body.arm_reach).clip(0)
    gaps = lift + _log_uniform(rng, 0.003, 0.016) + rng.choice([0, 0.015, 0.035]) * rng.random() * outwards
    return shell(body.skin, covered, gaps, spacing, int(rng.integers(4, 40)), rng.normal(0, (30, 30, 70)))


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
