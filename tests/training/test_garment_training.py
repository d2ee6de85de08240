import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from characters import save_record

from autoskin_addon.core.geometry import kernels
from autoskin_addon.core.network.runtime import GARMENT_FORMATS, load_network
from sample.blob import surface_around
from sample.figure import BONES
from tools.environment import ROOT
from training.garments.deepsd import Architecture, DeePSD
from training.garments.lessons import GarmentSample, Lessons, draw_poses
from training.garments.simulation import load_simulations


def garments_command(*arguments):
    command = [sys.executable, "-m", "training.garments", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(ROOT)})
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def outfits(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outfits")
    bones = [(name, head, tail, list(BONES).index(up) if up else -1) for name, (up, head, tail, _, _) in BONES.items()]
    points, quads = surface_around([bone[1:] for bone in BONES.values()], 0.025)
    distances = kernels.segment_distances(points, np.array([bone[1:3] for bone in bones]), np.arange(len(bones)))
    weights = (distances.min(1, keepdims=True) / distances) ** 8
    (folder / "bodies").mkdir()
    save_record(folder / "bodies/a.npz", (points, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)), weights, bones)
    garments_command("generate", folder, "--bodies", folder / "bodies", "--anny-share", 0, "--count", 3, "--steps", 40)
    return folder


@pytest.fixture(scope="module")
def lesson(outfits):
    return GarmentSample(load_simulations(outfits)[0])


def test_the_training_loss_is_the_solvers_energy_and_has_its_gradient(lesson):
    poses = draw_poses(lesson.problem, True, np.random.default_rng(0))
    shapes = torch.tensor(0.3 * lesson.features.inputs["vectors"][:, :2], requires_grad=True)

    def solvers_energy(answer):
        offsets = kernels.combine(
            lesson.problem.plan.values(poses.turns), lesson.features.key_offsets(answer.detach().numpy())
        )
        return lesson.physics.evaluate(poses.matrices, offsets)[1][:, 0].mean() / lesson.untreated[0]

    loss = lesson.physics_loss(shapes, poses)
    loss.backward()
    assert loss.item() == pytest.approx(solvers_energy(shapes), rel=1e-4)
    step = 2e-3 * shapes.grad / shapes.grad.norm()
    slope = (solvers_energy(shapes + step) - solvers_energy(shapes - step)) / 4e-3
    assert slope == pytest.approx(shapes.grad.norm().item(), rel=0.1)


def test_the_physics_losses_reach_only_the_second_head(lesson):
    network, samples = DeePSD(Architecture()), Lessons([lesson], "random-poses")
    samples.loss(network, samples[0]).backward()
    assert {name.split(".")[0] for name, p in network.named_parameters() if p.grad is not None} == {"physics_head"}


def test_one_command_trains_and_exports(outfits, lesson, tmp_path):
    model = tmp_path / "garments.onnx"
    report = garments_command("train", outfits, "-o", model, "--supervised-steps", 25, "--physics-steps", 5)
    assert "random-poses 5: energy" in report
    network = DeePSD(Architecture())
    average = torch.load(model.with_suffix(".random-poses.checkpoint"))["average"]
    network.load_state_dict({name[7:]: value for name, value in average.items() if name.startswith("module.")})
    exported = load_network(model, GARMENT_FORMATS).run(lesson.features.inputs, "CPU").values
    assert exported == pytest.approx(network(lesson.inputs).detach().numpy(), abs=1e-5)
    assert np.abs(exported).max() > 1e-4
