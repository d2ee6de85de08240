"""The garment solver, on a limb in sleeves."""

from dataclasses import replace
from functools import partial

import igl
import numpy as np
import pytest
from characters import skeleton_of
from people import Person
from shapes import join, sweep, tube

from autoskin_addon.core.character import Character, PaintedMesh
from autoskin_addon.core.correctives.cloth.backing_off import back_off, shows_more
from autoskin_addon.core.correctives.cloth.holds import find_holds
from autoskin_addon.core.correctives.cloth.outfit import prepare_outfit
from autoskin_addon.core.correctives.cloth.physics import Physics
from autoskin_addon.core.correctives.cloth.problem import evaluate_keys, pose_problem
from autoskin_addon.core.correctives.cloth.solve import solve
from autoskin_addon.core.correctives.job import ClothJob, ClothSettings, Corrective, Joints, Ramp
from autoskin_addon.core.correctives.poses import pose_of
from autoskin_addon.core.errors import AutoSkinError
from autoskin_addon.core.geometry.surface import edges_of
from autoskin_addon.core.skeleton import posing
from autoskin_addon.core.weights.influences import Influences
from training.garments.patterns import skirt

ARM, SKELETON = tube(0.08, sides=16), skeleton_of()
AXES = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]], float)  # a bone's Y runs along it


def sleeve(radius=0.1, sides=16):
    return tube(radius, (0, 0, 0.2), (0, 0, 1), rings=25, sides=sides, capped=False)


def ramp(points, width):
    lower = np.clip((points[:, 2] - 0.6) / width + 0.5, 0, 1)
    return np.column_stack([1 - lower, lower])


def job_for(mesh, weights=None, scale=1, **settings):
    weights = ramp(mesh[0], 0.2) if weights is None else weights
    body = PaintedMesh("Arm", ARM[0] * scale, ARM[1], Influences.from_dense(ramp(ARM[0], 0.2)))
    skeleton = replace(SKELETON, heads=SKELETON.heads * scale, tails=SKELETON.tails * scale)
    joints = Joints(np.stack([AXES, AXES]), np.tile((-np.pi, np.pi), (2, 3, 1)), np.zeros(2, bool))
    garments, pins = Character(mesh[0] * scale, mesh[1], skeleton), np.zeros(len(mesh[0]))
    cloth = ClothSettings(**{"steps": 80} | settings)
    return ClothJob(garments, Influences.from_dense(weights), pins, joints, None, [body], False, cloth)


def bent(job, keys, turn=(0.45, 0.05, 0.25)):
    """The garment and the arm, with the joint turned by about 60 degrees."""
    turns = np.array([(0, 0, 0), turn])
    matrices = posing.chain(SKELETON.heads, SKELETON.parents, posing.rotation_matrices(turns @ AXES.T))
    points = job.garments.vertices + sum(key.ramp.value(turns) * key.offsets for key in keys)
    garment, arm = (
        posing.deform(points, job.weights.dense(2), matrices),
        posing.deform(ARM[0], ramp(ARM[0], 0.2), matrices),
    )
    return garment.astype(float), arm.astype(float)


def strain(mesh, points):
    first, second = edges_of(mesh[1]).T
    lengths = [np.linalg.norm(p[first] - p[second], axis=1) for p in (points, mesh[0])]
    return np.abs(lengths[0] / lengths[1] - 1).mean()


def energy_in(job, turn):
    """A function of the offsets, and offsets of nothing."""
    outfit = prepare_outfit(job, job.painted)
    physics = Physics(outfit, job.settings)
    pool = physics.pool_of(pose_of(outfit.rig, np.stack([np.eye(3)] * 2), np.array([[(0, 0, 0), turn]], float)))
    return partial(physics.evaluate, pool, np.zeros(1, int)), np.zeros((1, len(outfit.cloth.points), 3), np.float32)


def test_the_rest_pose_is_in_balance():
    evaluate, offsets = energy_in(job_for(join(sleeve(0.084), sleeve(0.092, 19))), (0, 0, 0))
    found = evaluate(offsets)
    assert np.abs([found.energy, found.strain, found.inside]).max() < 1e-5
    assert np.abs(found.gradient).max() < 1e-3
    assert not found.showing.any()


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_is_the_energys(seed):
    evaluate, offsets = energy_in(job_for(sleeve(0.084), fabric="LEATHER"), (0.3, 0.1, 0.05))
    offsets += np.random.default_rng(seed).normal(0, 0.003, offsets.shape)
    gradient = evaluate(offsets).gradient
    direction = gradient / np.linalg.norm(gradient)
    ahead, behind = (evaluate(offsets + step * direction, False).energy[0] for step in (1e-3, -1e-3))
    assert (ahead - behind) / 2e-3 == pytest.approx(np.linalg.norm(gradient), rel=0.02)


def test_keys_relieve_strain_within_their_budget():
    job = job_for(sleeve(), max_keys=6)
    result = solve(job)
    assert 0 < len(result.keys) <= 6
    assert strain(sleeve(), bent(job, result.keys)[0]) < 0.95 * strain(sleeve(), bent(job, [])[0])
    assert result.strain[1] < 0.95 * result.strain[0]
    assert all(key.ramp.value(np.zeros((2, 3))) == 0 for key in result.keys)


def test_keys_take_badly_weighted_cloth_out_of_the_body():
    job = job_for(sleeve(0.087), ramp(sleeve()[0] - (0, 0, 0.12), 0.4))

    def inside(keys):
        garment, arm = bent(job, keys)
        return (igl.winding_number(arm, ARM[1], garment) > 0.5).sum()

    assert inside([]) > 20
    assert inside(solve(job).keys) < 0.2 * inside([])


def skin_outside(garment, faces, arm):
    """How many of the arm's points near the joint have come out through the sleeve."""
    return (igl.winding_number(garment, faces, arm[np.abs(ARM[0][:, 2] - 0.6) < 0.2]) < 0.4).sum()


@pytest.mark.parametrize("refine", [True, False])
def test_an_elbow_does_not_pass_between_the_vertices_of_a_coarse_sleeve(refine):
    coarse = tube(0.1, (0, 0, 0.2), (0, 0, 1), rings=6, sides=8, capped=False)
    job = job_for(coarse, refine=refine)

    def showing(keys):
        poses = [bent(job, keys, turn) for turn in ((0.7, 0, 0), (0, 0, -0.7), (-0.5, 0.1, 0.4))]
        return sum(skin_outside(garment, coarse[1], arm) for garment, arm in poses)

    result = solve(job)
    assert showing([]) >= 5
    assert showing(result.keys) <= 0.2 * showing([])
    assert result.showing[1] < 0.5 * result.showing[0]


@pytest.mark.parametrize("refine", [True, False])
def test_knees_stay_within_a_coarse_close_skirt(refine):
    person = Person()
    (points, faces), skeleton, count = person.meshes["Body"], person.skeleton(), len(person.bones)
    cloth = skirt(points[(points[:, 2] < 1.05) & (np.abs(points[:, 0]) < 0.3)], 1.05, 0.15, 0, 0.05, 0, 0.003, None)
    on_body, on_cloth = map(Influences.from_dense, person.wearing(Skirt=cloth).skin().weights.values())
    joints = Joints(np.tile(np.eye(3), (count, 1, 1)), np.tile((-np.pi, np.pi), (count, 3, 1)), np.zeros(count, bool))
    body, pins = [PaintedMesh("Body", points, faces, on_body)], np.zeros(len(cloth[0]))
    job = ClothJob(Character(*cloth, skeleton), on_cloth, pins, joints, None, body, False, ClothSettings(refine=refine))
    result = solve(job)
    assert result.showing[1] < 0.16 * result.showing[0]
    assert result.strain[1] < 0.9 * result.strain[0]


def test_a_waistband_and_a_snug_cuff_are_held_and_a_loose_hem_is_not():
    heights = np.linspace(0.3, 0.9, 31)

    def holds(hem):
        mesh = sweep(np.outer(heights, (0, 0, 1)), np.interp(heights, (0.3, 0.9), (hem, 0.03)), capped=False)
        job = job_for(mesh)
        outfit = prepare_outfit(job, [replace(job.painted[0], vertices=ARM[0] * (0.3, 0.3, 1))])
        return outfit.vertices.interpolate(find_holds(outfit)).reshape(len(heights), -1).mean(1)[[0, 15, -1]]

    assert holds(0.03) == pytest.approx((1, 0, 1), abs=1e-3)
    assert holds(0.1) == pytest.approx((0, 0, 1), abs=1e-3)


def test_the_top_edge_stays_while_the_hem_slides():
    mesh = tube(0.12, (0, 0, 0.45), (0, 0, 0.75), rings=13, sides=16, capped=False)
    job = job_for(mesh)
    moved = np.linalg.norm(bent(job, solve(job).keys)[0] - bent(job, [])[0], axis=1)
    assert moved[-16:].max() < 0.25 * moved[:16].max()


def test_keys_that_uncover_skin_are_weakened_there_and_left_elsewhere():
    job = job_for(sleeve(), max_keys=4)
    problem = pose_problem(job, job.painted)
    physics, points = Physics(problem.outfit, job.settings), problem.outfit.cloth.points
    low, keys = points[:, 2] < np.quantile(points[:, 2], 0.25), problem.plan.zeros()
    keys[:] = np.where(low[:, None], -0.3, 0.05) * points * (1, 1, 0)
    plain, found = (evaluate_keys(problem, physics, offsets, problem.held_out) for offsets in (0 * keys, keys))
    assert shows_more(physics, found, plain)
    weakened, found = back_off(problem, physics, keys, found, plain)
    assert not shows_more(physics, found, plain)
    high = points[:, 2] > np.median(points[:, 2])
    assert np.array_equal(weakened[:, high], keys[:, high])


@pytest.mark.parametrize("refine", [True, False])
def test_a_sleeve_makes_room_for_the_bodys_own_correctives(refine):
    swelling = 0.4 * ARM[0] * (1, 1, 0) * np.exp(-(((ARM[0][:, 2:] - 0.45) / 0.1) ** 2))
    biceps, job = Corrective(Ramp(1, (1, 0, 0), 0, 0.5), swelling), job_for(sleeve(0.09), refine=refine)

    def showing(keys):
        flexed = replace(
            job, garments=replace(job.garments, vertices=ARM[0] + swelling), weights=job.painted[0].weights
        )
        return skin_outside(bent(job, keys, (0.55, 0, 0))[0], sleeve()[1], bent(flexed, [], (0.55, 0, 0))[0])

    assert showing(solve(job).keys) > 30
    assert showing(solve(replace(job, painted_keys={"Arm": [biceps]})).keys) < 4


def test_fitted_weights_relieve_more_and_keep_their_bones_and_the_fixed_ones():
    job = job_for(sleeve(0.11), ramp(sleeve()[0] - (0, 0, 0.08), 0.4), max_keys=2)
    fixed = job.garments.vertices[:, 2] < 0.55
    result = solve(replace(job, settings=replace(job.settings, fit_weights=True), fixed_weights=fixed))
    before, after, plain = job.weights.dense(2), result.weights.dense(2), solve(job)
    assert plain.weights is None
    assert result.strain[1] < 0.9 * plain.strain[1]
    assert np.array_equal(after > 0, before > 0)
    assert after.sum(1) == pytest.approx(1)
    assert after[fixed] == pytest.approx(before[fixed], abs=1e-6)


def test_a_coat_stays_over_a_shirt():
    shirt, coat = sleeve(0.1), sleeve(0.108, 21)
    job = job_for(join(shirt, coat), np.vstack([ramp(shirt[0], 0.2), ramp(coat[0] - (0, 0, 0.03), 0.3)]))

    def showing(keys):
        points, _ = bent(job, keys)
        return (igl.winding_number(points[len(shirt[0]) :], coat[1], points[48 : len(shirt[0]) - 48]) < 0.4).sum()

    assert showing([]) > 10
    assert showing(solve(job).keys) < 0.25 * showing([])


def test_scale_seams_and_degenerate_faces_do_not_matter():
    points, faces = sleeve()
    corners = np.append(faces, [(0, 16, 32), (5, 5, 6)])
    clean, messy = job_for(sleeve()), job_for((points[corners], np.arange(len(corners)).reshape(-1, 3)), scale=100)
    shrunk = [replace(key, offsets=key.offsets / 100) for key in solve(messy).keys]
    first = np.unique(corners, return_index=True)[1]
    assert all((key.offsets == key.offsets[first][corners]).all() for key in shrunk)
    merged = [replace(key, offsets=key.offsets[first]) for key in shrunk]
    assert np.linalg.norm(bent(clean, merged)[0] - bent(clean, solve(clean).keys)[0], axis=1).mean() < 0.004


def test_pins_hold_and_tightness_and_fabric_matter():
    job = job_for(sleeve(0.11))
    pins = (job.garments.vertices[:, 2] < 0.5).astype(float)
    assert not any(key.offsets[pins > 0].any() for key in solve(replace(job, pins=pins)).keys)

    def solved(**settings):
        return bent(job, solve(job_for(sleeve(0.11), **settings)).keys)[0]

    loose, tight = (np.linalg.norm(solved(tightness=value) - bent(job, [])[0], axis=1).mean() for value in (0, 1))
    assert tight < 0.6 * loose
    assert strain(sleeve(0.11), solved(fabric="SILK")) < strain(sleeve(0.11), solved(fabric="LEATHER"))


def test_a_hinge_gets_keys_only_for_the_way_it_bends():
    job = job_for(sleeve(), steps=20)
    job.joints.limits[1] = [(0, 2), (0, 0), (0, 0)]
    assert {key.ramp.direction for key in solve(job).keys} == {(1, 0, 0)}


def test_quick_keys_relieve_strain_and_answer_to_its_settings():
    def posed(**settings):
        job = job_for(sleeve(), refine=False, **settings)
        return bent(job, solve(job).keys, (0.7, 0, 0.1))[0]

    plain = bent(job_for(sleeve()), [], (0.7, 0, 0.1))[0]
    assert strain(sleeve(), posed()) < 0.97 * strain(sleeve(), plain)
    loose, tight = (np.linalg.norm(posed(tightness=value) - plain, axis=1).mean() for value in (0, 1))
    assert tight < 0.9 * loose
    assert np.abs(posed(fabric="SILK") - posed(fabric="LEATHER")).max() > 1e-3


def test_quick_keys_keep_to_pins_and_to_one_key():
    job = job_for(sleeve(), refine=False, max_keys=1)
    pins = (job.garments.vertices[:, 2] < 0.5).astype(float)
    (key,) = solve(replace(job, pins=pins)).keys
    assert not key.offsets[pins > 0].any()


def test_a_body_with_no_area_is_refused():
    job = job_for(sleeve())
    wire = replace(job.painted[0], vertices=ARM[0] * (0, 0, 1))
    with pytest.raises(AutoSkinError, match="body has no faces with any area"):
        solve(replace(job, painted=[wire], painted_is_body=True))
