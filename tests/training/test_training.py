import os
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from characters import RELEASED, save_record, weights_of
from shapes import LIMB, join, tube

from autoskin_addon.core.models import SKINNING_MODEL
from autoskin_addon.core.network.runtime import load_network
from autoskin_addon.core.skeleton import posing
from tools.environment import ROOT
from training.losses import loss_of, skinning_losses
from training.model_file import read_model
from training.records import load_record
from training.samples import VARIATIONS, SamplePool, network_inputs
from training.skinning_net import ARCHITECTURES, SkinningNet


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    """Limbs in a house style: the blend lies well past the joint."""
    folder = tmp_path_factory.mktemp("studio")
    for number, radius in enumerate((0.08, 0.1, 0.12, 0.14)):
        mesh = tube(radius, rings=19, sides=10)
        lower = np.clip((mesh[0][:, 2] - 0.7) / 0.25, 0, 1)
        save_record(folder / f"limb{number}--a.npz", mesh, np.column_stack([1 - lower, lower]))
    return folder


def run_training(*arguments, launcher=()):
    command = [sys.executable, *launcher, "-m", "training", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(ROOT)})


@pytest.mark.parametrize("bone_count", [1, 2, 12])
@pytest.mark.parametrize("model", [SKINNING_MODEL, RELEASED / "skinning-1.onnx"], ids=lambda path: path.stem)
def test_onnx_and_pytorch_agree(tmp_path, model, bone_count):
    mesh = join(tube(), tube(0.13, (0, 0, 0.3), (0, 0, 0.8), capped=False))
    bones = [
        (str(i), (0, 0, 1.2 * i / bone_count), (0, 0, 1.2 * (i + 1) / bone_count), i - 1) for i in range(bone_count)
    ]
    save_record(tmp_path / "a.npz", mesh, np.ones((len(mesh[0]), bone_count)), bones)
    network = read_model(model)
    inputs = network_inputs(load_record(tmp_path / "a.npz"), network.shape.candidates)
    expected = network.weights({name: torch.from_numpy(array) for name, array in inputs.items()})
    assert load_network(model).run(inputs, "CPU").values == pytest.approx(expected.detach().numpy(), abs=1e-4)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_every_architecture_learns(studio, tmp_path, name):
    torch.manual_seed(0)
    network = SkinningNet(ARCHITECTURES[name]).eval()
    sample = SamplePool(sorted(studio.glob("*.npz")), set(), tmp_path, network.shape.candidates, "cut-cell")[1]
    optimiser, losses = torch.optim.Adam(network.parameters(), 3e-4), []
    for _ in range(6):
        loss = loss_of(network, sample)
        losses.append(loss.item())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    assert losses[-1] < losses[0]


@pytest.mark.parametrize("variation", {variation.__name__: variation for variation, _ in VARIATIONS}.values())
@pytest.mark.parametrize("seed", range(4))
def test_variations_keep_a_record_valid(studio, variation, seed):
    record = variation(load_record(studio / "limb0--a.npz"), np.random.default_rng(seed))
    assert record.weights.shape == (len(record.vertices), len(record.heads))
    assert record.weights.sum(1) == pytest.approx(1, abs=1e-4)
    assert record.deform[record.used].all()
    assert (record.parents < np.arange(len(record.parents))).all()
    assert record.triangles.max() < len(record.vertices)


def test_the_deformation_loss_is_the_error_over_sampled_poses(studio):
    record, rng = load_record(studio / "limb0--a.npz"), np.random.default_rng(0)
    wrong = replace(record, weights=record.weights[:, ::-1])
    poses = [record.random_pose(np.ones(2), rng) for _ in range(500)]
    errors = [posing.deform(record.vertices, wrong.weights - record.weights, pose) for pose in poses]
    sampled = np.sqrt((np.square(errors)).sum(2).mean(0)).mean() / (np.radians(1) * np.sqrt(2 / 3))
    count = len(record.vertices)
    sample = {
        "truth": record.weights,
        "importance": np.full(count, 1 / count, np.float32),
        "candidates": np.tile([0, 1], (count, 1)),
        "prior_logits": np.zeros((count, 2)),
        "is_ancestor": np.float32([[1, 0], [1, 1]]),
        "used": np.ones(2, np.float32),
        "levers": np.linalg.norm(record.vertices[:, None] - record.heads, axis=2),
        "edges": record.triangles[:, :2],
        "edge_lengths": np.ones(len(record.triangles)),
    }
    logits = torch.from_numpy(np.log(wrong.weights + 1e-9))
    losses = skinning_losses(logits, torch.zeros(2), {name: torch.from_numpy(a) for name, a in sample.items()})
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


def test_an_empty_folder_is_named(tmp_path):
    result = run_training(tmp_path, "-o", tmp_path / "model.onnx")
    assert result.returncode == 1
    assert "holds no skinned character" in result.stderr
