import sys
import time
from unittest.mock import Mock

import numpy as np
import onnx
import pytest
from characters import weights_of
from shapes import tube

from autoskin_addon.core.errors import AutoSkinError
from autoskin_addon.core.models import GARMENT_MODEL, SKINNING_MODEL
from autoskin_addon.core.network import devices, gpu, runtime

SMALL, LARGE = 10, runtime.LEAST_GPU_JOB


def write_doubling_model(path, factor=2.0):
    values = [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["n"]) for name in "xy"]
    constant = onnx.numpy_helper.from_array(np.float32([factor]), "factor")
    graph = onnx.helper.make_graph([onnx.helper.make_node("Mul", ["x", "factor"], ["y"])], "g", values[:1], values[1:])
    graph.initializer.append(constant)
    model = onnx.helper.make_model(graph, ir_version=10, opset_imports=[onnx.helper.make_opsetid("", 18)])
    onnx.helper.set_model_props(model, {runtime.FORMAT_KEY: runtime.SKINNING_FORMATS[-1]})
    onnx.save(model, path)
    return path


class StandInGpu:
    """Takes the place of the GPU's process."""

    def __init__(self):
        self.ready, self.seconds, self.factor, self.jobs, self.error = False, 0.0, 2, 0, None

    def submit(self, _function, _model, inputs, _repeats):
        self.inputs, self.jobs = inputs, self.jobs + 1

    def done(self):
        return self.ready

    def result(self):
        if self.error:
            raise self.error
        return gpu.GpuAnswer(self.inputs["x"] * self.factor, "Stand-in", self.seconds)

    def stop(self):
        pass


@pytest.fixture
def stand_in(monkeypatch):
    monkeypatch.setattr(gpu, "Worker", Mock(return_value=(stand_in := StandInGpu())))
    return stand_in


@pytest.fixture
def run(stand_in, tmp_path):
    """Runs a network whose CPU takes at least 30 ms for a large job, checks its values, and gives the answer."""
    network = runtime.load_network(write_doubling_model(tmp_path / "doubling.onnx"))
    session = network._cpu
    network._cpu = Mock(run=lambda _, inputs: time.sleep(0.03 * len(inputs["x"]) / LARGE) or session.run(None, inputs))

    def run(size, device="AUTO"):
        answer = network.run({"x": np.ones(size, np.float32)}, device)
        assert (answer.values == 2).all()
        return answer

    return run


@pytest.mark.parametrize("content", [b"", b"not a model", SKINNING_MODEL.read_bytes()[:100_000]], ids=len)
def test_a_damaged_model_is_named(tmp_path, content):
    (tmp_path / "broken.onnx").write_bytes(content)
    with pytest.raises(AutoSkinError, match=r'broken\.onnx" is damaged'):
        weights_of(tube(), model=tmp_path / "broken.onnx")


def test_another_kind_of_model_is_named(tmp_path):
    model = onnx.load(SKINNING_MODEL)
    del model.metadata_props[:]
    onnx.save(model, tmp_path / "other.onnx")
    with pytest.raises(AutoSkinError, match=r'other\.onnx" is not a skinning model'):
        weights_of(tube(), model=tmp_path / "other.onnx")


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(AutoSkinError, match=r'gone\.onnx" does not exist'):
        weights_of(tube(), model=tmp_path / "gone.onnx")


def test_a_model_that_answers_nan_is_damaged(tmp_path):
    network = runtime.load_network(write_doubling_model(tmp_path / "nan.onnx", np.nan))
    with pytest.raises(AutoSkinError, match=r'nan\.onnx" is damaged'):
        network.run({"x": np.ones(3, np.float32)}, "CPU")


def test_a_checksum_finds_damage_that_leaves_the_numbers_finite(tmp_path):
    whole = runtime.with_checksum(write_doubling_model(tmp_path / "plain.onnx").read_bytes())
    (tmp_path / "whole.onnx").write_bytes(whole)
    (tmp_path / "broken.onnx").write_bytes(whole.replace(np.float32(2).tobytes(), np.float32(3).tobytes()))
    edited = onnx.load(tmp_path / "whole.onnx")
    edited.doc_string = "Saved by another tool"
    onnx.save(edited, tmp_path / "edited.onnx")
    for name in ("whole", "edited"):
        assert runtime.load_network(tmp_path / f"{name}.onnx").run({"x": np.float32([1])}, "CPU").values == 2
    with pytest.raises(AutoSkinError, match=r'broken\.onnx" is damaged'):
        runtime.load_network(tmp_path / "broken.onnx")


def test_automatic_never_waits_for_the_gpu_and_takes_it_once_it_is_quicker(run, stand_in):
    assert (run(SMALL).device, stand_in.jobs) == ("CPU", 0)
    assert (run(LARGE).device, run(LARGE).device, stand_in.jobs) == ("CPU", "CPU", 1)
    stand_in.ready = True
    assert (run(LARGE).device, run(SMALL).device) == ("GPU (Stand-in)", "CPU")
    assert run(3 * LARGE).device == "CPU"  # until a job of this size has been checked


@pytest.mark.parametrize("flaw", [{"seconds": 60}, {"factor": 2.1}, {"error": AutoSkinError("device lost")}], ids=str)
def test_automatic_keeps_to_the_cpu_if_the_gpu_is_slow_wrong_or_broken(run, stand_in, flaw):
    vars(stand_in).update(flaw, ready=True)
    assert [run(LARGE).device for _ in range(3)] == ["CPU"] * 3
    assert stand_in.jobs == 1


def test_a_failing_gpu_gives_way_to_the_cpu_and_says_so(run, stand_in):
    stand_in.error = AutoSkinError("device lost")
    answer = run(SMALL, "GPU")
    assert (answer.device, "device lost" in answer.notes[0]) == ("CPU", True)


def test_a_gpu_that_passed_its_warm_up_is_checked_again_on_a_real_job(run, stand_in):
    assert run(SMALL, "GPU").device == "GPU (Stand-in)"
    stand_in.factor = 2.1
    answer = run(LARGE, "GPU")
    assert (answer.device, "differs" in answer.notes[0]) == ("CPU", True)


@pytest.mark.parametrize("model", [SKINNING_MODEL, GARMENT_MODEL], ids=lambda path: path.stem)
def test_the_shipped_models_are_small_and_name_no_folder(model):
    content = model.read_bytes()
    assert len(content) < 10e6
    assert b"site-packages" not in content


def test_a_runtime_that_cannot_load_is_not_blamed_on_the_model(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    devices.runtime.cache_clear()
    with pytest.raises(AutoSkinError, match="ONNX Runtime is missing"):
        runtime.Network(SKINNING_MODEL, runtime.SKINNING_FORMATS)
