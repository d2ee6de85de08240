import sys
from unittest.mock import Mock

import numpy as np
import onnx
import pytest
from characters import skeleton_of, weights_of
from shapes import tube

from autoskin_addon.core import pipeline
from autoskin_addon.core.character import Character
from autoskin_addon.core.errors import AutoSkinError
from autoskin_addon.core.job import Job, Settings
from autoskin_addon.core.models import GARMENT_MODEL, SKINNING_MODEL
from autoskin_addon.core.network import devices, runtime
from autoskin_addon.core.pipeline import skin


@pytest.fixture
def fresh_network(monkeypatch):
    monkeypatch.setattr(pipeline, "load_network", lambda path: runtime.Network(path, runtime.SKINNING_FORMATS))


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


def test_a_failing_gpu_gives_way_to_the_cpu_and_says_so(monkeypatch, fresh_network):
    monkeypatch.setattr(devices, "find_gpu", Mock(side_effect=RuntimeError("device lost")))
    result = skin(Job(Character(*tube(), skeleton_of()), Settings(device="GPU")))
    assert (result.device, "device lost" in result.notes[0]) == ("CPU", True)


def test_a_gpu_that_miscalculates_gives_way_to_the_cpu(monkeypatch, fresh_network):
    monkeypatch.setattr(devices, "find_gpu", Mock())
    monkeypatch.setattr(devices, "open_on_gpu", lambda *_: Mock(run=lambda *_: [np.full((1, 8), 0.125)]))
    result = skin(Job(Character(*tube(), skeleton_of()), Settings(device="GPU")))
    assert (result.weights.dense(2) == weights_of(tube())).all()
    assert (result.device, "differs" in result.notes[0]) == ("CPU", True)


def test_automatic_leaves_only_small_jobs_to_the_cpu(monkeypatch, fresh_network):
    monkeypatch.setattr(devices, "find_gpu", lambda: devices.Gpu("Stand-in"))
    monkeypatch.setattr(devices, "open_on_gpu", lambda model, _: devices.open_on_cpu(model))
    small, large = (skin(Job(Character(*tube(rings=n, sides=n), skeleton_of()))).device for n in (10, 80))
    assert (small, large) == ("CPU", "GPU (Stand-in)")


@pytest.mark.parametrize("model", [SKINNING_MODEL, GARMENT_MODEL], ids=lambda path: path.stem)
def test_the_shipped_models_are_small_and_name_no_folder(model):
    content = model.read_bytes()
    assert len(content) < 10e6
    assert b"site-packages" not in content


def test_a_runtime_that_cannot_load_is_not_blamed_on_the_model(monkeypatch, fresh_network):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    devices.runtime.cache_clear()
    with pytest.raises(AutoSkinError, match="ONNX Runtime cannot be loaded"):
        weights_of(tube())
