"""The GPU provider, through software Vulkan where there is no GPU. The variables must be set before it loads."""

import os
import signal
import tempfile
import time

import bpy
import numpy as np
import pytest
from scenes import add_mesh, children_of, click, installed, select, weights
from shapes import largest_difference, tube

worker = installed("blender.jobs.tasks").worker
LISTING_THE_SCREENED_PAIRS = ["NonZero", "Transpose", "Cast", "Slice", "Slice"]  # whose number depends on the values


@pytest.fixture
def gpu(monkeypatch, tmp_path):
    monkeypatch.setenv("ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER", "1")
    monkeypatch.setattr(tempfile, "tempdir", tempfile.gettempdir())  # only the worker's own folders go in `tmp_path`
    for name in ("XDG_RUNTIME_DIR", "TMPDIR"):
        monkeypatch.setenv(name, str(tmp_path))
    if not (found := installed("core.network.devices").find_gpu()):
        pytest.skip("no Vulkan device")
    worker.stop()
    yield found
    worker.stop()


@pytest.fixture
def preferences():
    chosen = bpy.context.preferences.addons["bl_ext.user_default.autoskin"].preferences
    yield chosen
    chosen.device = "AUTO"


def test_the_gpu_gives_the_cpus_weights_and_its_crash_loses_nothing(limb, plain, gpu, preferences, tmp_path):
    preferences.device = "GPU"
    bpy.ops.object.auto_skin()
    assert f"on the GPU ({gpu.name})" in installed("blender.ui.status").status.message
    assert largest_difference(weights(limb), plain) < 3e-3

    (process,) = children_of(worker.start().pid)
    os.kill(process, signal.SIGSTOP)  # so that it dies with a job in hand
    run = click(device="GPU")
    while not (list(tmp_path.glob("autoskin-*/request")) or worker.done()):
        time.sleep(0.01)
    os.kill(process, signal.SIGKILL)
    assert "on the CPU. The GPU failed" in run.advance(bpy.context)
    assert (weights(limb) == plain).all()


def test_the_preferences_name_the_device_without_waiting_for_it(gpu, preferences):
    module = installed("blender.ui.preferences")
    for preferences.device, name in (("AUTO", f"CPU, and GPU ({gpu.name}) where it is quicker"), ("CPU", "CPU")):
        settings, before = module.preferred_settings(bpy.context), children_of(os.getpid())
        module.warm_worker(settings)
        assert module.probe.describe(settings).startswith("Checking")
        assert children_of(os.getpid()) == before  # drawing started nothing
        while wait := module.probe._poll():  # timers do not run in the background
            time.sleep(wait)
        assert module.probe.describe(settings) == f"In use: {name}."
        assert children_of(os.getpid()) == before


@pytest.mark.parametrize(("kind", "cpu_steps"), [("skinning", LISTING_THE_SCREENED_PAIRS), ("garments", [])])
def test_all_the_arithmetic_of_each_network_runs_on_the_gpu(rig, limb, gpu, kind, cpu_steps, monkeypatch):
    bpy.ops.object.auto_skin()
    select(rig, add_mesh(tube(0.13, (0, 0, 0.2), (0, 0, 1), capped=False), "Sleeve"))
    bpy.ops.object.auto_skin()
    jobs, runs, network, devices = [], [], installed("core.network.runtime"), installed("core.network.devices")
    submit, run = worker.submit, network.Network.run
    monkeypatch.setattr(worker, "submit", lambda *call: jobs.append(call) or submit(*call))
    monkeypatch.setattr(network.Network, "run", lambda *call: runs.append(call) or run(*call))
    bpy.ops.object.auto_skin() if kind == "skinning" else bpy.ops.object.auto_skin_correctives(refine=False)
    function, job = jobs[-1]
    function(job)  # here, where its inputs can be seen
    loaded, inputs, _ = next(call for call in runs if call[0].format.startswith(kind))

    options = devices.session_options()
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    session = devices.open_on_gpu(job.settings.model.read_bytes(), gpu, options)
    left = [graph for graph in session.get_provider_graph_assignment_info() if graph.ep_name.startswith("CPU")]
    assert [node.op_type for graph in left for node in graph.get_nodes()] == cpu_steps
    on_gpu = session.run(None, {entry.name: inputs[entry.name] for entry in session.get_inputs()})[0]
    on_cpu = run(loaded, inputs, "CPU").values
    assert largest_difference(on_gpu, on_cpu) < 1e-3 * np.abs(on_cpu).max()
