import os
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from characters import RELEASED, save_record, skeleton_of, weights_of
from people import Person, ball, hair_cards, painted_weights, skin_of
from shapes import LIMB, join, tube

from autoskin_addon.core.character import Character
from autoskin_addon.core.errors import AutoSkinError
from autoskin_addon.core.geometry.figures import find_figures, weld_character
from autoskin_addon.core.geometry.proxy import gather, proxy_of
from autoskin_addon.core.job import Settings, no_progress
from autoskin_addon.core.models import PARTS_MODEL, SKINNING_MODEL
from autoskin_addon.core.network.features import Features, compute_features
from autoskin_addon.core.network.predictor import Predictor
from autoskin_addon.core.network.role_features import role_features
from autoskin_addon.core.network.role_guesses import ROLES_FORMATS, known_roles
from autoskin_addon.core.network.runtime import load_network
from autoskin_addon.core.prior.distances import compute_distances
from autoskin_addon.core.prior.heat import compute_heat
from autoskin_addon.core.repairs.pace import REACH_FORMATS, STOPS, pace_of
from autoskin_addon.core.repairs.reach import adjustment_of
from autoskin_addon.core.skeleton import posing
from autoskin_addon.core.weights.estimate import body_proxy
from tools.environment import ROOT
from training import part_samples, reach_samples
from training.graphs import concatenate
from training.losses import loss_of, skinning_losses
from training.model_file import read_model
from training.part_net import PART_INPUTS, STUDENT, PartArchitecture, PartNet, part_loss
from training.part_samples import PartSampler
from training.pool import BatchPool
from training.reach import write_reach_model
from training.reach_net import ReachArchitecture, ReachNet, gains_at_stops
from training.reach_samples import Draft, sample_border
from training.records import Record, load_record
from training.samples import Sampler, make_targets
from training.skinning_net import ARCHITECTURES, Logits, SkinningNet
from training.teachers import PartTeachers, Teachers
from training.variations import ALWAYS_AS_LIKELY, VARIATIONS
from training.variations.machinery import add_hinges
from training.variations.rig import keep_upper_lids


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    """Limbs in a house style: the blend lies well past the joint."""
    folder = tmp_path_factory.mktemp("studio")
    for number, radius in enumerate((0.08, 0.1, 0.12, 0.14)):
        mesh = tube(radius, rings=19, sides=10)
        lower = np.clip((mesh[0][:, 2] - 0.7) / 0.25, 0, 1)
        save_record(folder / f"limb{number}--a.npz", mesh, np.column_stack([1 - lower, lower]))
    return folder


def run_training(*arguments, launcher=(), module="training"):
    command = [sys.executable, *launcher, "-m", module, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(ROOT)})


@pytest.fixture(scope="module")
def person():
    """With names, so that every variation finds something to work on."""
    person = Person().with_bone("jaw", "head", (0, -0.01, 1.67), (0, -0.085, 1.62))
    (points, faces), names = person.meshes["Body"], list(person.bones)
    parents, heads, tails = zip(*person.bones.values(), strict=True)
    weights = np.pad(painted_weights(points), ((0, 0), (0, 1)))
    weights *= weights > 0.01
    chin = np.linalg.norm(points - tails[-1], axis=1) < 0.05
    weights[chin] = np.eye(len(names))[-1]
    parents = np.array([names.index(parent) if parent else -1 for parent in parents])
    heads, tails, weights = np.float32(heads), np.float32(tails), np.float32(weights / weights.sum(1, keepdims=True))
    return Record(np.float32(points), faces, heads, tails, parents, weights.any(0), weights, tuple(names))


def tensors(arrays):
    return {
        k: torch.from_numpy(v).float() if v.dtype.kind == "f" else torch.from_numpy(v).long() for k, v in arrays.items()
    }


def heat_of(mesh, bones):
    """On a proxy of the whole mesh, whatever is body."""
    welded, rig = weld_character(Character(*mesh, skeleton_of(bones)))
    everything = np.ones(len(welded.points), bool)
    proxy = proxy_of(welded, rig, [gather(welded, everything, 0.03 * everything, 2400)])
    return compute_heat(proxy.surface, rig, compute_distances(proxy.surface, rig))


def sleeved_limb(bone_count):
    mesh = join(tube(), tube(0.13, (0, 0, 0.3), (0, 0, 0.8), capped=False))
    joints = np.outer(np.linspace(0, 1.2, bone_count + 1), (0, 0, 1))
    return heat_of(mesh, [(str(i), joints[i], joints[i + 1], i - 1) for i in range(bone_count)])


@pytest.mark.parametrize("bone_count", [1, 2, 12])
@pytest.mark.parametrize("model", [SKINNING_MODEL, RELEASED / "skinning-2.onnx"], ids=lambda path: path.stem)
def test_onnx_and_pytorch_agree(model, bone_count):
    heat, exported = sleeved_limb(bone_count), load_network(model)
    inputs = compute_features(heat).inputs | compute_features(heat, model_format=exported.format).inputs
    expected = read_model(model).weights(tensors(inputs))
    assert exported.run(inputs, "CPU").values == pytest.approx(expected.detach().numpy(), abs=1e-4)


def test_characters_get_in_a_batch_what_they_get_alone():
    network, samples = (
        read_model(SKINNING_MODEL),
        [tensors(compute_features(sleeved_limb(n)).inputs) for n in (3, 12, 1)],
    )
    together = torch.softmax(network(concatenate(samples))[0], dim=1)
    assert (together - torch.cat([network.weights(sample) for sample in samples])).abs().max() < 1e-4


def test_the_screen_spares_the_blocks_most_pairs_and_none_that_matter():
    network, sample = read_model(SKINNING_MODEL), tensors(compute_features(sleeved_limb(12)).inputs)
    screened = network.weights(sample)
    network.shape = replace(network.shape, screen=False)
    assert (screened == 0).float().mean() > 0.4
    assert (network.weights(sample) * (screened == 0)).sum(1).mean() < 0.03


def test_the_screen_drops_the_far_bones_of_a_chain_and_keeps_the_nearest():
    heat = sleeved_limb(12)
    features = compute_features(heat)
    dropped = load_network(SKINNING_MODEL).run(features.inputs, "CPU").values == 0
    joints_away = np.abs(features.candidates - heat.distances.straight.argmin(1)[:, None])
    assert not dropped[joints_away == 0].any()
    assert dropped[joints_away > 3].mean() > 0.8


def test_a_teacher_draws_the_network_to_its_own_answers(studio):
    teacher, record = RELEASED / "skinning-2.onnx", load_record(studio / "limb0--a.npz")
    batch = concatenate([tensors(Sampler(8)(record, np.random.default_rng(0)))]) | {"number": torch.tensor(0)}
    students = read_model(teacher), read_model(SKINNING_MODEL)
    losses = [
        Teachers([teacher], 1, 8).loss_of(student, batch) - Teachers([teacher], 0, 8).loss_of(student, batch)
        for student in students
    ]
    assert losses[0] < 1e-4 < losses[1]
    answers = [torch.softmax(student(batch).weights, dim=1) for student in students]
    assert torch.allclose(Teachers([teacher, SKINNING_MODEL], 1, 8).answer(batch), sum(answers) / 2)


def test_a_fold_keeps_its_sources_whole_and_to_its_own_batches(tmp_path):
    paths = [
        tmp_path / f"{source}--{number}.npz"
        for source, size in (("a", 3), ("b", 1), ("c", 2))
        for number in range(size)
    ]
    for path in paths:
        path.touch()
    pool = BatchPool(paths, {}, tmp_path, [Sampler(8)] * 2, 1)
    assert (pool.chances > 0).tolist() == [[True] * 4 + [False] * 2, [False] * 4 + [True] * 2]
    with pytest.raises(AutoSkinError, match="4 folds need as many sources, and there are 3"):
        BatchPool(paths, {}, tmp_path, [Sampler(8)] * 4, 1)


def test_a_network_learns_nothing_from_the_fold_that_it_leaves_out(studio, tmp_path):
    arguments = ("--architecture", "small", "--folds", 3, "--leave-out", 1, "--steps", 6, "--batch", 1, "--workers", 1)
    result = run_training(studio, "-o", tmp_path / "model.onnx", *arguments)
    assert result.returncode == 0, result.stderr
    assert sorted(int(path.stem) for path in tmp_path.glob("model.cache/*/*.pt")) == [0, 2, 3, 5]


def falls(loss, network, batch, rate):
    optimiser, losses = torch.optim.Adam(network.parameters(), rate), []
    for _ in range(6):
        optimiser.zero_grad()
        losses.append(loss(network, batch))
        losses[-1].backward()
        optimiser.step()
    return losses[-1] < losses[0]


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_every_architecture_learns(studio, tmp_path, name):
    torch.manual_seed(0)
    network = SkinningNet(ARCHITECTURES[name]).eval()
    pool = BatchPool(sorted(studio.glob("*.npz")), {}, tmp_path, [Sampler(network.shape.candidates)], 2)
    (batch,) = pool.batches([1], torch.device("cpu"))
    assert falls(loss_of, network, batch, 3e-4)


def test_the_part_network_is_taught_that_hair_rides_on_the_head(person, monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setattr(part_samples, "GEAR_CHANCES", {})
    monkeypatch.setattr(part_samples, "ASSEMBLY_CHANCE", 0)
    head = person.names.index("head")
    sample = PartSampler(SKINNING_MODEL)(person.with_part(*hair_cards(6, 0.4), head), np.random.default_rng(0))
    free = sample["costs"][:, :-1] < 1e-4
    assert free.any(1).sum() == 6
    assert (sample["costs"][free.any(1), :-1][~free[free.any(1)]] > 2).all()
    assert falls(part_loss, PartNet(PartArchitecture()).eval(), tensors(sample), 1e-3)


def test_a_part_network_of_one_member_learns_its_teachers_answers(person, monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setattr(part_samples, "ASSEMBLY_CHANCE", 0)
    record = person.with_part(*hair_cards(6, 0.4), person.names.index("head"))
    batch = tensors(PartSampler(SKINNING_MODEL)(record, np.random.default_rng(2))) | {"number": torch.tensor(0)}
    teachers, student = PartTeachers([PARTS_MODEL] * 2), PartNet(STUDENT).eval()
    optimiser = torch.optim.Adam(student.parameters(), 3e-3)
    for _ in range(150):
        optimiser.zero_grad()
        teachers.loss_of(student, batch).backward()
        optimiser.step()
    taught = Predictor(Settings(), no_progress).score_parts({name: batch[name].numpy() for name in PART_INPUTS})
    assert len(taught) >= 6
    assert (
        np.abs((torch.softmax(student(batch), 1) - torch.softmax(torch.from_numpy(taught), 1)).detach().numpy()).max()
        < 0.25
    )


@pytest.mark.parametrize(("upper_bone", "whole"), [("chest", True), ("head", False)])
def test_an_assembly_is_cheapest_whole_only_where_the_artist_has_it_so(person, monkeypatch, upper_bone, whole):
    for name, value in (("PLAIN_CHANCE", 1), ("ASSEMBLY_CHANCE", 1)):
        monkeypatch.setattr(part_samples, name, value)

    def by_size(_, features, biases=0):
        large = features.figure.mesh.extents_by_part[features.parts] > 0.4
        return np.where(large, *map(features.figure.rig.names.index, ("chest", "head")))

    monkeypatch.setattr(part_samples.Predictor, "judge_parts", by_size)
    record = person.with_part(*tube(0.04, (0, 0.17, 1.15), (0, 0.17, 1.65)), person.names.index("chest"))
    record = record.with_part(*ball((0, 0.14, 1.69), 0.05), person.names.index(upper_bone))
    (costs,) = PartSampler(SKINNING_MODEL)(record, np.random.default_rng(0))["costs"]
    assert costs.min() < 1e-4
    assert (costs.argmin() < len(costs) - 1) == whole


def test_a_hinge_takes_the_whole_of_a_rigid_part_and_no_skin(person):
    chest, count = person.names.index("chest"), len(person.vertices)
    record = add_hinges(person.with_part(*ball((0, 0.2, 1.3), 0.08), chest), np.random.default_rng(0))
    assert record.parents[len(person.names) :].tolist() == [chest]
    assert (record.weights[count:, -1].min(), record.weights[:count, -1].max()) == (1, 0)


@pytest.mark.parametrize(
    "variation", [*dict(VARIATIONS + ALWAYS_AS_LIKELY), *part_samples.GEAR_CHANCES], ids=lambda v: v.__name__
)
@pytest.mark.parametrize("seed", range(3))
def test_variations_keep_a_record_valid(person, variation, seed):
    record = variation(person, np.random.default_rng(seed))
    assert record.weights.shape == (len(record.vertices), len(record.names))
    assert np.abs(record.weights.sum(1) - 1).max() < 1e-4
    assert np.isfinite(record.vertices).all()
    assert record.deform[record.used].all()
    assert (record.parents < np.arange(len(record.parents))).all()
    assert record.triangles.max() < len(record.vertices)


@pytest.mark.parametrize("lean", [0, 0.3])
def test_a_games_blink_keeps_the_upper_lids_and_gives_the_lower_to_the_skull(person, lean):
    skull, eyes = person.names.index("head"), np.array([(-0.035, -0.07, 1.72), (0.035, -0.07, 1.72)])
    record = person.with_bones(eyes, eyes - (0, 0.02, 0), [skull] * 2, ["eye"] * 2)
    record.tails[skull, 1] -= lean
    for number, eye in enumerate(eyes):
        for rise, bone in ((0, len(person.names) + number), (0.01, -1), (0.012, -1), (-0.01, -1)):
            if bone < 0:
                record = record.with_bones(eye[None], eye[None] + (0, -0.02, rise), skull, ["lid"])
            triangle = eye + (0, -0.02, rise) + 0.002 * np.eye(3)
            record = record.with_part(triangle, np.array([(0, 1, 2)]), bone % len(record.names))
    varied = keep_upper_lids(record, np.random.default_rng(0))
    owners = varied.weights[len(person.vertices) :: 3].argmax(1).reshape(2, 4)
    assert (np.flatnonzero(varied.named("lid")) == owners[:, 1:3].T).all()
    assert [varied.names[bone] for bone in owners[:, [0, 3]].ravel()] == ["eye", "head"] * 2


def test_a_record_without_names_loads(studio):
    assert load_record(studio / "limb0--a.npz").names == ("", "")


def test_the_deformation_loss_is_the_error_over_sampled_poses(studio):
    record, rng = load_record(studio / "limb0--a.npz"), np.random.default_rng(0)
    (figure,) = find_figures(*weld_character(record.character))
    proxy = body_proxy(figure)
    points, lower = proxy.surface.points, np.clip(proxy.surface.points[:, 2] + 0.5, 0, 1)
    truth, count = np.column_stack([1 - lower, lower]), len(points)
    placed = replace(record, heads=proxy.rig.heads)
    errors = [posing.deform(points, truth[:, ::-1] - truth, placed.random_pose(np.ones(2), rng)) for _ in range(500)]
    sampled = np.sqrt((np.square(errors)).sum(2).mean(0)).mean() / (np.radians(1) * np.sqrt(2 / 3))
    features = Features(np.tile([0, 1], (count, 1)), {"prior_logits": np.zeros((count, 2))})
    sample = tensors(make_targets(proxy, features, truth) | {"candidates": features.candidates})
    swapped = torch.from_numpy(np.log(truth[:, ::-1] + 1e-9)).float()
    losses = skinning_losses(Logits(swapped, swapped, torch.zeros(2)), sample)
    assert losses["deform"].item() == pytest.approx(sampled, rel=0.05)


def test_fine_tuning_on_two_ranks_learns_a_house_style_and_resumes(studio, tmp_path):
    model = tmp_path / "house.onnx"
    arguments = (studio, "-o", model, "--fine-tune", "--validate", "limb2", "--batch", 1, "--learning-rate", 3e-3)
    torchrun = ("-m", "torch.distributed.run", "--nproc-per-node", "2", "--master-addr", "127.0.0.1")
    first = run_training(*arguments, "--steps", 60, launcher=torchrun)
    assert first.returncode == 0, first.stderr
    before, after = map(float, re.findall(r": deform ([\d.]+)", first.stdout))
    assert after < 0.6 * before
    limb = tube(0.12, rings=19, sides=10)
    at_joint = np.isclose(limb[0][:, 2], 0.6)
    assert weights_of(limb, LIMB, model=model)[at_joint, 0].mean() > weights_of(limb)[at_joint, 0].mean() + 0.1

    second = run_training(*arguments, "--steps", 62)
    assert second.returncode == 0, second.stderr
    assert "60/62" in second.stderr
    assert "from other data, settings or code" in run_training(studio, "-o", model, "--fine-tune").stderr


def test_the_reach_network_learns_a_house_style(studio, tmp_path):
    model = tmp_path / "reach.onnx"
    arguments = (studio, "-o", model, "--validate", "limb2", "--steps", 150, "--samples", 24, "--batch", 4)
    result = run_training(*arguments, module="training.reach")
    assert result.returncode == 0, result.stderr
    untrained, trained = map(float, re.findall(r"after Reach ([\d.]+)", result.stdout))
    assert trained < 0.8 * untrained
    assert load_network(model, REACH_FORMATS).format == REACH_FORMATS[-1]


def test_the_role_network_learns_names_and_is_exported_for_any_number_of_bones(tmp_path):
    for number, bulk in enumerate((0.9, 1.0, 1.1)):
        mesh, skeleton = skin_of(bulk, 0.04), Person().skeleton()
        bones = list(zip(skeleton.names, skeleton.heads, skeleton.tails, skeleton.parents, strict=True))
        save_record(tmp_path / f"person{number}--a.npz", mesh, painted_weights(mesh[0], bulk), bones, named=True)
    model = tmp_path / "out/roles.onnx"
    arguments = (tmp_path, "-o", model, "--validate", "person1", "--steps", 150, "--samples", 16, "--batch", 2)
    result = run_training(*arguments, module="training.roles")
    assert result.returncode == 0, result.stderr
    untrained, trained = map(float, re.findall(r"right ([\d.]+)", result.stdout))
    assert untrained < 0.3 < 0.6 < trained
    (figure,) = find_figures(*weld_character(load_record(tmp_path / "person1--a.npz").character))
    known = known_roles(figure.rig)
    chances = load_network(model, ROLES_FORMATS).run(role_features(figure, figure.rig, 0 * known), "CPU").values
    assert (chances.argmax(1) == known.argmax(1)).mean() > 0.6


@pytest.mark.parametrize("sign", [-1, 1])
def test_the_reach_loss_moves_weights_as_the_slider_does_with_the_exported_network(person, tmp_path, monkeypatch, sign):
    torch.manual_seed(0)
    network, bone = ReachNet(ReachArchitecture()).eval(), person.names.index("upper_arm.L")
    network.output.weight.data *= 10
    write_reach_model(network, tmp_path / "reach.onnx")
    exported = load_network(tmp_path / "reach.onnx", REACH_FORMATS)
    draft = Draft.of(person, Settings(device="CPU"))
    border, _ = draft.border(bone)
    adjustment = adjustment_of(border, pace_of(border, lambda inputs: exported.run(inputs, "CPU").values))
    region = border.patch.region
    region.allowance.most[:] = 8  # the loss leaves the limit out
    changes = [adjustment.at(region, sign * stop, 0) for stop in STOPS.tolist()]
    start = region.weights.dense(len(draft.rig))[:, bone]
    slid = [(weights.dense(len(draft.rig))[:, bone] - start[rows]).sum() for rows, weights in changes]

    monkeypatch.setattr(reach_samples, "VERTICES", 1e9)
    monkeypatch.setattr(reach_samples, "NAMELESS_CHANCE", 0)
    sample = tensors({k: v.numpy() for k, v in sample_border(draft, bone, sign, np.random.default_rng(0)).items()})
    gains = gains_at_stops(network(sample), sample, torch.full((1, 1), sign))
    assert gains.sum(0).tolist() == pytest.approx(slid, rel=0.03)


def test_an_empty_folder_is_named(tmp_path):
    result = run_training(tmp_path, "-o", tmp_path / "model.onnx")
    assert result.returncode == 1
    assert "holds no skinned character" in result.stderr
