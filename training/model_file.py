"""Writes a network as ONNX, and reads it back for fine-tuning: the one file serves both."""

import base64
import io
import json
import logging
from collections.abc import Mapping
from dataclasses import asdict, fields
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from autoskin_addon.core.character import Character, Skeleton
from autoskin_addon.core.geometry.arrays import Array
from autoskin_addon.core.geometry.figures import find_figures, weld_character
from autoskin_addon.core.network.runtime import (
    CANDIDATES_KEY,
    FORMAT_KEY,
    GRID_KEY,
    SKINNING_FORMATS,
    load_network,
    with_checksum,
)
from autoskin_addon.core.prior.distances import COARSE_GRID
from autoskin_addon.core.weights.estimate import body_proxy

from .graphs import SLOT_FIRST
from .samples import network_features
from .skinning_net import Architecture, SkinningNet
from .variations.sheets import grid_triangles

SHAPE_KEY, STATE_KEY = "autoskin_architecture", "autoskin_state"
# The axes of the inputs that grow with the character.
GROWING_AXES = {**dict.fromkeys((*SLOT_FIRST, "chunk_pairs"), (1,)), "group_chunks": (0, 1), "bone_groups": (0, 1)}


class _Weights(nn.Module):
    def __init__(self, network: SkinningNet) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        return self.network.weights(inputs)


def export(
    network: nn.Module,
    example: dict[str, Array],
    growing_axes: Mapping[str, tuple[int, ...]],
    output: str,
    metadata: dict[str, str],
    path: Path,
) -> None:
    """An input that `growing_axes` does not list grows along its first."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists optional packages that are absent
    growing = {name: dict.fromkeys(growing_axes.get(name, (0,)), torch.export.Dim.DYNAMIC) for name in example}
    program = torch.onnx.export(
        network.cpu().eval(),
        kwargs={"inputs": {name: torch.from_numpy(array) for name, array in example.items()}},
        input_names=list(example),
        output_names=[output],
        dynamic_shapes={"inputs": growing},
        opset_version=18,
        verbose=False,
    )
    assert program
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with the paths of the machine that trained it
    program.model.metadata_props.update(metadata)
    partial = path.with_suffix(".partial.onnx")
    program.save(partial, external_data=False)
    partial.write_bytes(with_checksum(partial.read_bytes()))
    partial.replace(path)


def write_model(network: SkinningNet, path: Path) -> None:
    # The exporter folds and renames parameters, so training gets its own copy.
    state = io.BytesIO()
    torch.save(network.cpu().state_dict(), state)
    metadata = {
        FORMAT_KEY: SKINNING_FORMATS[-1],
        CANDIDATES_KEY: str(network.shape.candidates),
        GRID_KEY: str(COARSE_GRID),
        SHAPE_KEY: json.dumps(asdict(network.shape)),
        STATE_KEY: base64.b64encode(state.getvalue()).decode(),
    }
    export(_Weights(network), _example(network.shape.candidates), GROWING_AXES, "weights", metadata, path)


def _example(candidates: int) -> dict[str, Array]:
    """Inputs to trace with, in which no two of the sizes that grow are equal: a pair of sheets beside a chain."""
    points = np.array(list(product((0.05, 0.12), np.linspace(0, 1, 19), np.linspace(-0.1, 0.1, 7))))
    triangles = np.vstack([grid_triangles(19, 7) + start for start in (0, 19 * 7)])
    joints = np.outer(np.linspace(0, 1, 12), (0, 1, 0))
    skeleton = Skeleton(joints[:-1], joints[1:], np.arange(11) - 1, np.ones(11, bool))
    (figure,) = find_figures(*weld_character(Character(points, triangles, skeleton)))
    return network_features(body_proxy(figure), candidates).inputs


def read_model(path: Path) -> SkinningNet:
    """A skinning-2 model gains the newer inputs, with weights of zero, and has no screen."""
    metadata = load_network(path).metadata
    stored = asdict(Architecture(screen=False)) | json.loads(metadata[SHAPE_KEY])
    values = (stored[field.name] for field in fields(Architecture))
    shape: list[Any] = [tuple(value) if isinstance(value, list) else value for value in values]
    network = SkinningNet(Architecture(*shape))
    state = torch.load(io.BytesIO(base64.b64decode(metadata[STATE_KEY])), weights_only=True)
    network.load_state_dict(network.state_dict() | state)
    return network.eval()
