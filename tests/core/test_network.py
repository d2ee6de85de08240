from unittest.mock import Mock

import numpy as np
import onnx
import pytest
from characters import skeleton_of, weights_of
from shapes import tube

from autoskin_addon.core import network
from autoskin_addon.core.character import Character
from autoskin_addon.core.errors import AutoSkinError
from autoskin_addon.core.job import Job, Settings
from autoskin_addon.core.network import SHIPPED_MODEL
from autoskin_addon.core.skinning import skin


@pytest.mark.parametrize("content", [b"", b"not a model", SHIPPED_MODEL.read_bytes()[:100_000]], ids=len)
def test_a_damaged_model_is_named(tmp_path, content):
    (tmp_path / "broken.onnx").write_bytes(content)
    with pytest.raises(AutoSkinError, match=r'broken\.onnx" is damaged'):
        weights_of(tube(), model=tmp_path / "broken.onnx")


def test_another_kind_of_model_is_named(tmp_path):
    model = onnx.load(SHIPPED_MODEL)
    del model.metadata_props[:]
    onnx.save(model, tmp_path / "other.onnx")
    with pytest.raises(AutoSkinError, match=r'other\.onnx" is not a skinning model'):
        weights_of(tube(), model=tmp_path / "other.onnx")


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(AutoSkinError, match=r'gone\.onnx" does not exist'):
        weights_of(tube(), model=tmp_path / "gone.onnx")


def test_a_failing_gpu_gives_way_to_the_cpu_and_says_so(monkeypatch):
    def broken_driver():
        raise RuntimeError("device lost")

    monkeypatch.setattr(network, "find_gpu", broken_driver)
    loaded = network.Network(SHIPPED_MODEL, "AUTO")
    assert loaded.device_name == "CPU"
    assert "device lost" in loaded.notes[0]


def test_a_gpu_that_miscalculates_gives_way_to_the_cpu(monkeypatch):
    monkeypatch.setattr(network, "find_gpu", Mock())
    monkeypatch.setattr(network, "open_on_gpu", lambda *_: Mock(run=lambda *_: [np.full((1, 8), 0.125)]))
    result = skin(Job(Character(*tube(), skeleton_of()), Settings(device="GPU")))
    assert (result.weights.dense(2) == weights_of(tube())).all()
    assert (result.device, "differs" in result.notes[0]) == ("CPU", True)


def test_the_shipped_model_is_small_and_names_no_folder():
    content = SHIPPED_MODEL.read_bytes()
    assert len(content) < 10e6
    assert b"site-packages" not in content
