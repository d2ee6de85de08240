"""The GPU provider, through software Vulkan where there is no GPU. The variables must be set before it loads."""

import bpy
import numpy as np
import pytest
from scenes import installed, weights
from shapes import largest_difference


@pytest.fixture
def software_gpu(monkeypatch, tmp_path):
    worker = installed("blender.tasks").worker
    monkeypatch.setenv("ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER", "1")
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    worker.stop()
    yield
    worker.stop()


def test_the_gpu_gives_the_cpus_weights(limb, plain, software_gpu):
    bpy.ops.object.auto_skin()
    message = installed("blender.operators").status.message
    if "on the GPU" not in message and "failed" not in message:
        pytest.skip("no Vulkan device")
    assert "on the GPU" in message
    assert largest_difference(weights(limb), plain) < 3e-3


def test_every_step_of_the_network_runs_on_the_gpu(rig, limb, software_gpu):
    network, features, prior, proxy = (installed(f"core.{name}") for name in ("network", "features", "prior", "proxy"))
    if not (gpu := network.find_gpu()):
        pytest.skip("no Vulkan device")
    options = network.runtime().SessionOptions()
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    session = network.open_on_gpu(network.SHIPPED_MODEL, gpu, options)
    targets = installed("blender.targets").find_targets(bpy.context)
    reduced = proxy.build_proxy(installed("blender.gathering").gather_character(bpy.context, targets).character)
    inputs = features.compute_features(
        reduced.surface, reduced.rig, prior.compute_prior(reduced.surface, reduced.rig)
    ).inputs
    on_cpu = network.load_network(network.SHIPPED_MODEL, "CPU").run(inputs)
    assert np.abs(session.run(None, inputs)[0] - on_cpu).max() < 1e-3


def test_a_crash_while_the_network_loads_falls_back_to_the_cpu(limb, plain, monkeypatch):
    tasks = installed("blender.tasks")
    monkeypatch.setattr(tasks.SkinTask, "gpu_crashed", False)
    tasks.worker.stop()
    task = tasks.SkinTask(
        installed("blender.targets").find_targets(bpy.context), installed("blender.gathering").Options()
    )
    task.start(bpy.context)
    while tasks.worker.progress()[1] == "Starting":
        pass
    tasks.worker.start().kill()
    assert "The GPU crashed" in task.finish(bpy.context)
    assert (weights(limb) == plain).all()
