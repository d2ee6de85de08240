"""The body's correctives, and the poses that all correctives are fitted to."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from characters import skeleton_of
from scipy.spatial.transform import Rotation
from shapes import join, tube

from autoskin_addon.core.character import Character
from autoskin_addon.core.correctives.flesh.solve import solve
from autoskin_addon.core.correctives.job import FleshJob, FleshSettings, Joints
from autoskin_addon.core.correctives.limbs import find_biped
from autoskin_addon.core.correctives.poses import sample_motion
from autoskin_addon.core.correctives.skinned import Space
from autoskin_addon.core.errors import AutoSkinError
from autoskin_addon.core.geometry import kernels
from autoskin_addon.core.skeleton import posing
from autoskin_addon.core.skeleton.rig import prepare_rig
from autoskin_addon.core.weights.influences import Influences
from sample.blob import surface_around
from sample.figure import BONES

ARM, SKELETON = tube(0.08, rings=41, sides=16), skeleton_of()
NAMES = list(BONES)
FIGURE = [(name, head, tail, NAMES.index(up) if up else -1) for name, (up, head, tail, _, _) in BONES.items()]


def free_joints(axes):
    return Joints(axes, np.tile((-np.pi, np.pi), (len(axes), 3, 1)), np.zeros(len(axes), bool))


def weights_on(points):
    lower = np.clip((points[:, 2] - 0.6) / 0.2 + 0.5, 0, 1)
    return np.column_stack([1 - lower, lower])


def keys_for(mesh, table=None):
    weights = Influences.from_dense(weights_on(mesh[0]) if table is None else table)
    joints = free_joints(np.stack([np.eye(3)] * 2))
    return solve(FleshJob(Character(*mesh, SKELETON), weights, joints, None, FleshSettings(steps=60))).keys


def posed(points, keys, turn):
    turns = np.array([(0, 0, 0), turn])
    matrices = posing.chain(SKELETON.heads, SKELETON.parents, posing.rotation_matrices(turns))
    return posing.deform(
        points + sum(key.ramp.value(turns) * key.offsets for key in keys), weights_on(points), matrices
    )


def diameters(points):
    """Across each ring of the arm, over the modelled diameter."""
    rings = points[: 41 * 16].reshape(41, 2, 8, 3)
    return np.linalg.norm(rings[:, 0] - rings[:, 1], axis=2) / 0.16


@pytest.fixture(scope="module")
def keys():
    return keys_for(ARM)


@pytest.mark.parametrize("turn", [(0.65, 0, 0), (0, -0.65, 0), (0, 0, 0.45), (0.4, 0.3, -0.3)])
def test_a_joint_keeps_its_thickness_without_bulging(keys, turn):
    plain, corrected = diameters(posed(ARM[0], [], turn)), diameters(posed(ARM[0], keys, turn))
    assert 1 - corrected.min() < 0.5 * (1 - plain.min())
    assert corrected.max() < 1.07


def test_the_rest_pose_and_the_far_ends_do_not_move(keys):
    assert np.array_equal(posed(ARM[0], keys, (0, 0, 0)), posed(ARM[0], [], (0, 0, 0)))
    assert not any(key.offsets[np.abs(ARM[0][:, 2] - 0.6) > 0.4].any() for key in keys)


def test_an_open_edge_stays_where_another_mesh_may_join_it():
    stump = tube(0.08, end=(0, 0, 0.65), rings=27, sides=16, capped=False)
    found = keys_for(stump)
    assert found
    assert not any(key.offsets[-16:].any() for key in found)


def test_a_sleeve_in_the_same_mesh_stays_over_the_skin():
    mesh = join(ARM, tube(0.084, (0, 0, 0.3), (0, 0, 0.9), rings=21, sides=16, capped=False))
    radii = np.linalg.norm(posed(mesh[0], keys_for(mesh), (0, 0, 0.45))[:, :2], axis=1)
    assert radii[: 41 * 16].min() > 0.075
    assert (radii[len(ARM[0]) :] > radii[10 * 16 : 31 * 16] + 0.003).all()


def test_a_strand_that_hangs_from_another_bone_does_not_follow_the_skin_beside_it():
    mesh = join(ARM, tube(0.004, (0.09, 0, 0.7), (0.09, 0, 0.76), rings=4, sides=4))
    table = weights_on(mesh[0])
    table[len(ARM[0]) :] = 1, 0
    assert not any(key.offsets[-10:].any() for key in keys_for(mesh, table))


def test_a_rigid_mesh_is_refused():
    with pytest.raises(AutoSkinError, match="No joint bends"):
        keys_for(tube(0.08, end=(0, 0, 0.4)))


@pytest.mark.parametrize("facing", [0, 90, 180])
def test_knees_fold_back_and_elbows_forwards_whatever_the_facing_and_the_bones_rolls(facing):
    turn = Rotation.from_euler("z", facing, degrees=True)
    skeleton = skeleton_of([(name, turn.apply(head), turn.apply(tail), up) for name, head, tail, up in FIGURE])
    space = Space(prepare_rig(skeleton, np.zeros(3), 1), np.zeros(3), 1)
    joints, radii = free_joints(Rotation.random(len(NAMES), 0).as_matrix()), np.array([b[3] for b in BONES.values()])
    motion = sample_motion(space, radii, joints, None, 200, np.ones(3))

    def forwards(name):
        """How far the bone's tail swings that way in each pose."""
        bone = NAMES.index(name)
        rotations = posing.rotation_matrices(motion.poses.turns[:, bone] @ joints.axes[bone].T)
        return (rotations - np.eye(3)) @ (skeleton.tails - skeleton.heads)[bone] @ turn.apply((0, -1, 0))

    for side in "LR":
        assert forwards(f"shin.{side}").min() < -0.3 < forwards(f"shin.{side}").max() < 0.08
        assert -0.1 < forwards(f"forearm.{side}").min() < 0.18 < forwards(f"forearm.{side}").max()


def test_names_find_the_limbs_of_a_lopsided_figure_with_long_collar_bones():
    skeleton = replace(skeleton_of(FIGURE), names=tuple(NAMES))
    skeleton.heads[[name.endswith("arm.L") for name in NAMES], 0] += 0.1
    legs, arms = find_biped(prepare_rig(skeleton, np.zeros(3), 1), None, np.ones(len(NAMES)))
    found = [[NAMES[limb.chain[place]][:-2] for place in limb.places] for limb in legs + arms]
    assert found == [["thigh", "shin", "foot"]] * 2 + [["upper_arm", "forearm", "hand"]] * 2


def test_the_two_sides_get_as_many_keys():
    points, quads = surface_around([bone[1:] for bone in BONES.values()], 0.03)
    distances = kernels.segment_distances(points, np.array([bone[1:3] for bone in FIGURE]), np.arange(len(FIGURE)))
    weights = Influences.from_dense((distances.min(1, keepdims=True) / distances) ** 8).normalised()
    character = Character(points, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), skeleton_of(FIGURE))
    joints = free_joints(Rotation.random(len(NAMES), 0).as_matrix())
    result = solve(FleshJob(character, weights, joints, None, FleshSettings(max_keys=21, steps=20)))
    left, right = (
        Counter(n[:-2] for key in result.keys if (n := NAMES[key.ramp.bone]).endswith(s)) for s in (".L", ".R")
    )
    assert left == right
    assert {"thigh", "shin", "upper_arm", "forearm"} <= set(left)
    assert result.collapse[1] < 0.8 * result.collapse[0]
