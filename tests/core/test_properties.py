"""What holds for any character. docs/architecture.md states the tolerances."""

import numpy as np
import pytest
from characters import skeleton_of, weights_of
from shapes import LIMB, tube
from soups import random_bones, random_creature, random_soup

from autoskin_addon.core import limits
from autoskin_addon.core.api import skin_arrays
from autoskin_addon.core.errors import AutoSkinError

pytestmark = pytest.mark.parametrize("method", ["NEURAL", "GEODESIC"])


def mean_change(first, second):
    return np.abs(first - second).sum(1).mean()


@pytest.mark.parametrize("seed", range(40))
def test_any_triangle_soup_gets_valid_weights(method, seed):
    rng = np.random.default_rng(seed)
    mesh, bones = random_soup(rng), random_bones(rng)
    weights = weights_of(mesh, bones, method=method)
    assert weights.min() >= 0
    assert weights.sum(1) == pytest.approx(1, abs=1e-5)
    assert (weights > 0).sum(1).max() <= 4
    assert (weights == weights_of(mesh, bones, method=method)).all()


@pytest.mark.parametrize("seed", range(15))
def test_size_and_place_do_not_matter(method, seed):
    rng = np.random.default_rng(seed)
    (points, faces), bones = random_creature(rng)
    scale, shift = 10 ** rng.uniform(-4, 4), rng.normal(0, 100, 3)
    moved = [(name, (head + shift) * scale, (tail + shift) * scale, parent) for name, head, tail, parent in bones]
    weights = weights_of(((points + shift) * scale, faces), moved, method=method)
    assert mean_change(weights, weights_of((points, faces), bones, method=method)) < 0.005


@pytest.mark.parametrize("seed", range(15))
def test_vertex_order_and_face_direction_do_not_matter(method, seed):
    rng = np.random.default_rng(seed)
    (points, faces), bones = random_creature(rng)
    order = rng.permutation(len(points))
    shuffled = np.argsort(order)[rng.permuted(rng.permutation(faces), axis=1)]
    weights = weights_of((points[order], shuffled), bones, method=method)
    assert mean_change(weights, weights_of((points, faces), bones, method=method)[order]) < 0.005


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"parents": [1, 0]}, "its own ancestor"),
        ({"parents": [-1, 5]}, "a parent that is no bone"),
        ({"parents": [-1]}, "one entry for each bone"),
        ({"triangles": [(0, 1, 2, 3)]}, "`triangles` must have three columns"),
        ({"triangles": [(0, 1, 9999)]}, "missing vertices"),
        ({"max_influences": 0}, "`max_influences` must be one of"),
    ],
)
def test_bad_arrays_are_named(method, change, message):
    skeleton = skeleton_of(LIMB)
    good = dict(zip(("vertices", "triangles"), tube(), strict=True))
    good |= {"heads": skeleton.heads, "tails": skeleton.tails, "parents": skeleton.parents}
    with pytest.raises(AutoSkinError, match=message):
        skin_arrays(**good | change, method=method)


def test_too_many_loose_parts_are_refused(method, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PARTS", 3)
    points, faces = tube(0.1, rings=3, sides=4)
    pieces = np.vstack([points + (0.5 * n, 0, 0) for n in range(4)])
    with pytest.raises(AutoSkinError, match="4 loose parts and the limit is 3"):
        weights_of((pieces, np.vstack([faces + n * len(points) for n in range(4)])), method=method)
