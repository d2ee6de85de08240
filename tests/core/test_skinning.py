"""The faults that riggers report of automatic weights, each with the right result."""

import numpy as np
import pytest
from characters import skeleton_of, weights_of
from scipy.spatial.transform import Rotation
from shapes import LIMB, join, largest_difference, largest_step, nearest, sheet, tube

from autoskin_addon.core.skeleton.rig import prepare_rig
from autoskin_addon.core.weights.influences import Influences

ARM = tube()
COUNT = len(ARM[0])


@pytest.fixture(params=["NEURAL", "GEODESIC"])
def method(request):
    return request.param


def moved(bones, move):
    return [(name, move(np.array(head)), move(np.array(tail)), parent) for name, head, tail, parent in bones]


def test_a_limbs_ends_follow_their_bones_and_its_joint_blends(method):
    weights, heights = weights_of(ARM, method=method), ARM[0][:, 2]
    assert weights[heights < 0.2, 0].min() > 0.95
    assert weights[heights > 1.0, 1].min() > 0.95
    # Artists put the middle of the blend within a third of the limb's radius of the joint.
    rings = weights[:-2, 1].reshape(25, -1).mean(1)
    assert np.interp(0.5, rings, np.linspace(0, 1.2, 25)) == pytest.approx(0.6, abs=0.11 / 3)
    assert np.ptp(weights[np.isclose(heights, 0.6), 0]) < 0.1
    assert largest_step(weights, ARM[1]) < 0.4


@pytest.mark.parametrize(("scale", "offset"), [(1e-4, 0), (1e4, 0), (1, 5e3)])
def test_size_and_place_do_not_matter(method, scale, offset):
    def move(points):
        return points * scale + offset

    weights = weights_of((move(ARM[0]), ARM[1]), moved(LIMB, move), method=method)
    assert largest_difference(weights, weights_of(ARM, method=method)) < 0.01


def test_orientation_hardly_matters(method):
    turn = Rotation.from_euler("xyz", (0.4, 1.1, 2)).apply
    weights = weights_of((turn(ARM[0]), ARM[1]), moved(LIMB, turn), method=method)
    assert largest_difference(weights, weights_of(ARM, method=method)) < 0.06


def test_density_hardly_matters(method):
    dense = tube(rings=193, sides=112)
    weights = weights_of(dense, method=method)
    assert largest_difference(weights[nearest(ARM[0], dense[0])], weights_of(ARM, method=method)) < 0.1
    assert largest_step(weights, dense[1]) < 0.06
    # Its rings are 8 times as close, and the coarse ones miss the steepest place.
    assert 8 * largest_step(weights, dense[1]) < 1.3 * largest_step(weights_of(ARM, method=method), ARM[1])


def test_flipped_faces_and_vertex_order_do_not_matter(method):
    rng = np.random.default_rng(0)
    order = rng.permutation(COUNT)
    faces = np.argsort(order)[np.where(rng.random((len(ARM[1]), 1)) < 0.5, ARM[1], ARM[1][:, ::-1])]
    weights = weights_of((ARM[0][order], rng.permutation(faces)), method=method)
    assert largest_difference(weights, weights_of(ARM, method=method)[order]) < 1e-4


def test_split_seams_stay_shut(method):
    corners = ARM[1].ravel()
    weights = weights_of((ARM[0][corners], np.arange(len(corners)).reshape(-1, 3)), method=method)
    assert (weights == weights_of(ARM, method=method)[corners]).all()


def test_doubled_faces_slivers_and_stray_vertices_change_nothing(method):
    points = np.vstack([ARM[0], (40, 0, 0)])
    faces = np.vstack([ARM[1], ARM[1][100:160], (0, 14, 28), (3, 3, 4)])
    weights = weights_of((points, faces), method=method)
    assert largest_difference(weights[:COUNT], weights_of(ARM, method=method)) < 0.03
    assert weights[-1].sum() == pytest.approx(1)


def test_a_sleeve_follows_the_arm_beneath(method):
    sleeve = tube(0.125, (0, 0, 0.3), (0, 0, 0.9), rings=13, sides=28, capped=False)
    weights = weights_of(join(ARM, sleeve), method=method)
    assert largest_difference(weights[COUNT:], weights[nearest(sleeve[0], ARM[0])]) < 0.1


def test_specks_follow_the_skin_beside_them_and_leave_it_alone(method):
    specks = join(*(tube(0.001, (0.13, 0, z), (0.13, 0, z + 0.002), 2, 4) for z in np.arange(0.1, 1.1, 0.05)))
    weights = weights_of(join(ARM, specks), method=method)
    assert largest_difference(weights[:COUNT], weights_of(ARM, method=method)) < 0.02
    assert largest_difference(weights[COUNT:], weights[nearest(specks[0], ARM[0])]) < 0.1


def test_no_weight_crosses_a_narrow_gap(method):
    thin = tube(0.025, (0.137, 0, 0), (0.137, 0, 1.2))
    weights = weights_of(join(ARM, thin), [*LIMB, ("thin", (0.137, 0, 0.06), (0.137, 0, 1.14), -1)], method=method)
    assert weights[:COUNT, 2].max() == 0
    assert weights[COUNT:, 2].min() == 1


def test_a_boneless_tail_takes_nothing_from_a_leg_that_it_passes(method):
    leg, tail = tube(0.05, (0.5, 0.08, 0), (0.5, 0.08, 0.7)), tube(0.012, (0.06, 0, 0.25), (0.62, 0, 0.25), 15, 8)
    weights = weights_of(join(ARM, leg, tail), [*LIMB, ("leg", (0.5, 0.08, 0.05), (0.5, 0.08, 0.65), 0)], method=method)
    assert weights[-len(tail[0]) :, 2].max() < 0.02


@pytest.mark.parametrize("depth", [0, 0.04, 0.25])
def test_a_flat_cutout_beside_its_bones(depth):
    picture = sheet((-0.1, depth, 0), (0.2, 0, 0), (0, 0, 1.2), columns=3)
    weights, heights = weights_of(picture), picture[0][:, 2]
    assert weights[heights < 0.13, 0].min() > 0.8
    assert weights[heights > 1.07, 1].min() > 0.8


def test_bones_without_deform_get_nothing(method):
    bones = [*LIMB, ("control", (0.08, 0, 0.2), (0.08, 0, 1), 0)]
    assert weights_of(ARM, bones, [True, True, False], method=method)[:, 2].max() == 0


@pytest.mark.parametrize("most", [1, 2, 4, 8])
def test_influences_are_limited(method, most):
    spokes = [(f"spoke{i}", (0, 0, 0.6), (0.05 * np.cos(i), 0.05 * np.sin(i), 0.6), 0) for i in range(7)]
    weights = weights_of(ARM, [*LIMB, *spokes], method=method, max_influences=most)
    assert (weights > 0).sum(1).max() <= most
    assert weights.sum(1) == pytest.approx(1, abs=1e-5)


def test_there_is_no_step_where_two_influences_swap_places():
    swap = np.linspace(0.02, 0.18, 200)
    table = np.column_stack([np.tile((0.4, 0.2, 0.2), (200, 1)), swap, 0.2 - swap])
    limited = Influences.from_dense(table).limited(4).dense(5)
    assert (limited > 0).sum(1).max() == 4
    assert np.abs(np.diff(limited, axis=0)).max() < 0.01  # a plain cut jumps by 0.11


def test_tails_that_point_anywhere_are_aimed_at_the_next_joint():
    heads = np.column_stack([np.zeros(6), np.zeros(6), np.arange(6) * 0.3])
    sideways = [(str(i), head, head + (0.1, 0, 0), i - 1) for i, head in enumerate(heads)]
    rig = prepare_rig(skeleton_of(sideways), np.zeros(3), 1)
    assert rig.tails[:-1] == pytest.approx(heads[1:])
    assert rig.tails[-1, 2] > heads[-1, 2]
