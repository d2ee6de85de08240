"""Writes a network as ONNX, and reads it back for fine-tuning: the one file serves both."""

import base64
import io
import json
import logging
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor, nn

from autoskin_addon.core.geometry.arrays import Array
from autoskin_addon.core.network.runtime import CANDIDATES_KEY, FORMAT_KEY, SKINNING_FORMATS, load_network

from .skinning_net import Architecture, SkinningNet

SHAPE_KEY, STATE_KEY = "autoskin_architecture", "autoskin_state"
# The axes of the inputs that grow with the character.
GROWING_AXES = {
    **dict.fromkeys(("ring", "near", "joints", "bone_pairs", "node_degrees", "bone_degrees"), (1,)),
    **dict.fromkeys(("ring_pairs", "near_pairs", "kin_pairs", "chunk_pairs"), (1,)),
    **dict.fromkeys(("group_chunks", "bone_groups"), (0, 1)),
}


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
    partial.replace(path)


def write_model(network: SkinningNet, example: dict[str, Array], path: Path) -> None:
    # The exporter folds and renames parameters, so training gets its own copy.
    state = io.BytesIO()
    torch.save(network.cpu().state_dict(), state)
    metadata = {
        FORMAT_KEY: SKINNING_FORMATS[network.shape.heat],
        CANDIDATES_KEY: str(network.shape.candidates),
        SHAPE_KEY: json.dumps(asdict(network.shape)),
        STATE_KEY: base64.b64encode(state.getvalue()).decode(),
    }
    export(_Weights(network), example, GROWING_AXES, "weights", metadata, path)


def read_model(path: Path) -> SkinningNet:
    metadata = load_network(path).metadata
    fields = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in json.loads(metadata[SHAPE_KEY]).items()
    }
    network = SkinningNet(Architecture(**{"heat": False, "hedged": False} | fields))  # type: ignore[arg-type]
    network.load_state_dict(torch.load(io.BytesIO(base64.b64decode(metadata[STATE_KEY])), weights_only=True))
    return network.eval()
