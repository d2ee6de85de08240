import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from characters import save_record

from autoskin_addon.core.errors import AutoSkinError
from autoskin_addon.core.geometry import kernels
from autoskin_addon.core.network.runtime import GARMENT_FORMATS, load_network
from sample.blob import surface_around
from sample.figure import BONES
from tools.environment import ROOT
from training.garments.deepsd import Architecture, DeePSD
from training.garments.samples import GarmentSample, draw_poses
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
    garments_command("generate", folder, "--bodies", folder / "bodies", "--anny-share", 0, "--count", 3, "--steps", 12)
    return folder


@pytest.fixture(scope="module")
def sample(outfits):
    return GarmentSample(load_simulations(outfits)[0])


def test_the_training_loss_is_the_solvers_energy_and_has_its_gradient(sample):
    poses = draw_poses(sample.problem, np.random.default_rng(0))
    shapes = torch.tensor(0.3 * sample.features.inputs["vectors"][:, :2], requires_grad=True)

    pool = sample.physics.pool_of(poses)

    def solvers_energy(answer, search=False):
        """A search changes which contacts there are, so the slope is taken with those of the first."""
        offsets = kernels.combine(sample.problem.plan.values(poses.turns), sample.keys_from(answer.detach().numpy()))
        found = sample.physics.evaluate(pool, np.arange(len(offsets)), offsets, search)
        return found.energy.mean() / sample.untreated[0]

    loss = sample.physics_loss(shapes, poses)
    loss.backward()
    assert loss.item() == pytest.approx(solvers_energy(shapes, search=True), rel=1e-4)
    # The energy jumps where a contact slides off an edge, and a single step may cross such a place.
    uphill, here = shapes.grad / shapes.grad.norm(), solvers_energy(shapes)
    slope = np.median(
        [(solvers_energy(shapes + step * uphill) - here) / step for step in (3e-5, -3e-5, 6e-5, -6e-5, 1e-4)]
    )
    assert slope == pytest.approx(shapes.grad.norm().item(), rel=0.1)


def test_outfits_that_other_code_solved_are_refused(outfits, tmp_path):
    saved = dict(np.load(next(outfits.glob("*.npz"))))
    np.savez(tmp_path / "a.outfit.npz", **saved | {"plan": saved["plan"][::-1]})
    with pytest.raises(AutoSkinError, match="generate them again"):
        load_simulations(tmp_path)


def test_one_command_trains_and_exports(outfits, sample, tmp_path):
    model = tmp_path / "garments.onnx"
    report = garments_command("train", outfits, "-o", model, "--supervised-steps", 15, "--physics-steps", 5)
    assert "physics 5: energy" in report
    network = DeePSD(Architecture())
    average = torch.load(model.with_suffix(".physics.checkpoint"))["average"]
    network.load_state_dict({name[7:]: value for name, value in average.items() if name.startswith("module.")})
    exported = load_network(model, GARMENT_FORMATS).run(sample.features.inputs, "CPU").values
    assert exported == pytest.approx(network(sample.inputs).detach().numpy(), abs=1e-5)
    assert np.abs(exported).max() > 1e-4
