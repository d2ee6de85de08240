"""Pieces of a body whose open edges nearly meet."""

from itertools import pairwise

import numpy as np
import pytest
from characters import weights_of
from people import Person, skin_of
from production import PERSON
from shapes import join, tube

from autoskin_addon.core.geometry.meshes import submesh
from autoskin_addon.core.geometry.seams import find_stitches, sew
from autoskin_addon.core.geometry.surface import Surface
from autoskin_addon.core.geometry.welding import weld


@pytest.mark.parametrize("gap", [1e-4, 6e-4])
@pytest.mark.parametrize(("axis", "level"), [(2, 1.55), (0, 0.45), (0, 0)], ids=["neck", "elbow", "halves"])
def test_a_seam_with_a_slight_gap_stays_shut(axis, level, gap):
    points, faces = skin_of()
    beyond = points[faces].mean(1)[:, axis] > level
    (moved, own), (rest, theirs) = submesh(faces[beyond]), submesh(faces[~beyond])
    meshes = {"Moved": (points[moved] + gap * np.eye(3)[axis], own), "Rest": (points[rest], theirs)}
    weights, whole = Person(meshes=meshes).skin().weights, PERSON.skin().weights["Body"]
    _, ones, others = np.intersect1d(moved, rest, return_indices=True)
    assert (weights["Moved"][ones] == weights["Rest"][others]).all()
    assert np.abs(np.vstack(list(weights.values())) - whole[np.append(moved, rest)]).sum(1).mean() < 0.05


def test_sides_that_are_meshed_differently_bend_as_one():
    lower = tube(start=(0, 0, 0), end=(0, 0, 0.6), rings=13, sides=24, capped=False)
    upper = tube(start=(0, 0, 0.6002), end=(0, 0, 1.2), rings=13, sides=31, capped=False)
    mesh = join(lower, upper)
    assert np.ptp(weights_of(mesh)[np.abs(mesh[0][:, 2] - 0.6) < 1e-3], axis=0).max() < 0.05


@pytest.mark.parametrize(
    ("other", "parts"),
    [
        ({"start": (0, 0, 1.2005), "end": (0, 0, 2)}, 1),
        ({"start": (0, 0, 1.202), "end": (0, 0, 2)}, 2),
        ({"start": (0, 0, 0.6), "radius": 0.1105}, 2),
        ({"start": (0.2205, 0, 1.2), "end": (0.2205, 0, 2)}, 2),
    ],
    ids=["seam", "gap", "sleeve", "beside"],
)
def test_only_a_piece_that_carries_the_surface_on_is_sewn(other, parts):
    mesh = weld(*join(tube(capped=False), tube(capped=False, **other)))
    assert sew(mesh, find_stitches(mesh)).part_count == parts


@pytest.mark.parametrize("named", [True, False])
def test_clothes_with_no_skin_beneath_move_together_where_they_overlap(named):
    points, faces = skin_of()
    normals, (x, _, z) = Surface.of(points, faces).normals, np.abs(points).T
    cuts = {
        "Skin": ((z > 1.4) & (x < 0.12) | (x > 0.38), 0),
        "Shirt": ((z > 0.85) & (z < 1.5) & (x < 0.5), 0.02),
        "Trousers": ((z < 1.05) & (z > 0.4) & (x < 0.3), 0.008),
        "Boots": (z < 0.56, 0.018),
    }
    rows, meshes = {}, {}
    for name, (kept, lift) in cuts.items():
        rows[name], own = submesh(faces[kept[faces].all(1)])
        meshes[name] = (points + lift * normals)[rows[name]], own
    weights = Person(meshes=meshes).skin(named).weights
    for first, second in pairwise(cuts):
        _, ones, others = np.intersect1d(rows[first], rows[second], return_indices=True)
        assert np.abs(weights[first][ones] - weights[second][others]).sum(1).mean() < 0.08
