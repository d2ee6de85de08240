"""Adds correctives to a document, as morph targets and the channels that animate them."""

from typing import Any

import numpy as np

from ....core.geometry.arrays import Array
from ..exchange import Morphs
from .document import Document, Json
from .meshes import JoinedMesh

MARK = "Auto Skin corrective"  # the name of a corrective's accessor, by which a later run replaces it
STEP_SECONDS = 1e-4  # how long a stepped key's jump takes, once it shares a channel with linear ones


def remove_morphs(document: Document, mesh_number: int) -> None:
    """Those of an earlier run. Any that the user has added other targets after keep their places, and are zeroed."""
    mesh = document["meshes"][mesh_number]
    targets = mesh["primitives"][0].get("targets", [])
    ours = np.array(["POSITION" in t and document["accessors"][t["POSITION"]].get("name") == MARK for t in targets])
    if not ours.any():
        return
    kept = int(np.flatnonzero(~ours).max(initial=-1)) + 1
    for number, node in enumerate(document["nodes"]):
        if node.get("mesh") == mesh_number:
            for clip in document["animations"]:
                if channel := _weights_channel(document, clip, number):
                    sampler = clip["samplers"][channel["sampler"]]
                    values = (document.read(sampler["output"]).reshape(-1, len(ours)) * ~ours)[:, :kept]
                    if kept:
                        _set_sampler(clip, channel, sampler | {"output": document.append(_column(values))})
                    else:
                        clip["channels"].remove(channel)
    for weights in _default_weights(document, mesh_number):
        weights[:] = np.where(ours, 0, weights)[:kept].tolist()
    for entries in [*_name_lists(mesh), *(primitive["targets"] for primitive in mesh["primitives"])]:
        del entries[kept:]


def add_morphs(document: Document, node_number: int, joined: JoinedMesh, morphs: Morphs) -> None:
    mesh_number = document["nodes"][node_number]["mesh"]
    mesh, added = document["meshes"][mesh_number], len(morphs.names)
    before = len(mesh["primitives"][0].get("targets", ()))
    _add_targets(document, mesh, joined, morphs.offsets)
    if isinstance(extras := mesh.setdefault("extras", {}), dict):
        extras.setdefault("targetNames", [f"target_{number}" for number in range(before)])
    for names in _name_lists(mesh):
        names += morphs.names
    mesh.setdefault("weights", [0.0] * before)
    for weights in _default_weights(document, mesh_number):
        weights += morphs.defaults.tolist()
    for number, node in enumerate(document["nodes"]):
        if node.get("mesh") != mesh_number:
            continue
        still = np.array(node.get("weights", mesh["weights"]))
        for clip_number, clip in enumerate(document["animations"]):
            curves = morphs.clips.get(str(clip_number)) if number == node_number else None
            channel = _weights_channel(document, clip, number)
            if not curves and not channel:
                continue
            own = clip["samplers"][channel["sampler"]] if channel else None
            own_times = _key_times(document, own) if own else np.zeros(0)
            times, values = curves or (own_times[:1], still[None, before:])
            merged = np.unique(np.concatenate([times, own_times]).astype(np.float32))
            old = _evaluate(document, own, merged, before) if own else np.tile(still[:before], (len(merged), 1))
            new = np.column_stack([np.interp(merged, times, values[:, key]) for key in range(added)])
            if not channel:
                clip["channels"].append(channel := {"target": {"node": number, "path": "weights"}})
            inputs, outputs = document.append(_column(merged), bounds=True), _column(np.hstack([old, new]))
            _set_sampler(
                clip, channel, {"input": inputs, "output": document.append(outputs), "interpolation": "LINEAR"}
            )


def _add_targets(document: Document, mesh: Json, joined: JoinedMesh, offsets: Array) -> None:
    for vertices in joined.sets:
        primitives = [mesh["primitives"][number] for number in vertices.primitives]
        # Some engines need every target to have the attributes that any has. An accessor with no data is zeros.
        others = {name for target in primitives[0].get("targets", ()) for name in target} & {"NORMAL", "TANGENT"}
        zeros = {"componentType": 5126, "type": "VEC3", "count": vertices.size}
        unchanged = {name: document.add("accessors", dict(zeros)) for name in sorted(others)}
        for key in offsets:
            rows = np.zeros((vertices.size, 3), np.float32)
            rows[vertices.drawn] = key[vertices.rows]
            target = {"POSITION": document.append_mostly_zeros(rows, name=MARK)} | unchanged
            for primitive in primitives:
                primitive.setdefault("targets", []).append(dict(target))


def _name_lists(mesh: Json) -> list[list[Any]]:
    """VRM 0 files repeat the names on each primitive."""
    extras = (owner.get("extras") for owner in (mesh, *mesh["primitives"]))
    return [entry["targetNames"] for entry in extras if isinstance(entry, dict) and "targetNames" in entry]


def _default_weights(document: Document, mesh_number: int) -> list[list[float]]:
    owners = [document["meshes"][mesh_number], *(node for node in document["nodes"] if node.get("mesh") == mesh_number)]
    return [owner["weights"] for owner in owners if "weights" in owner]


def _weights_channel(document: Document, clip: Json, node: int) -> Json | None:
    pointers = (f"/nodes/{node}/weights", f"/meshes/{document['nodes'][node]['mesh']}/weights")
    for channel in clip["channels"]:
        target = channel["target"]
        pointer = target.get("extensions", {}).get("KHR_animation_pointer", {}).get("pointer")
        if pointer in pointers or (target.get("node"), target["path"]) == (node, "weights"):
            return channel
    return None


def _set_sampler(clip: Json, channel: Json, sampler: Json) -> None:
    if "sampler" in channel and sum(other.get("sampler") == channel["sampler"] for other in clip["channels"]) == 1:
        clip["samplers"][channel["sampler"]] |= sampler
    else:
        channel["sampler"] = len(clip["samplers"])
        clip["samplers"].append(sampler)


def _column(values: Array) -> Array:
    return values.reshape(-1, 1).astype(np.float32)


def _key_times(document: Document, sampler: Json) -> Array:
    """Those at which linear keys reproduce the sampler."""
    times, interpolation = document.read(sampler["input"])[:, 0], sampler.get("interpolation")
    if interpolation == "STEP":
        return np.concatenate([times, np.maximum(times[1:] - STEP_SECONDS, times[0])])
    if interpolation == "CUBICSPLINE":
        return np.concatenate([times, np.linspace(times[:-1], times[1:], 8, endpoint=False).ravel()])
    return times


def _evaluate(document: Document, sampler: Json, at: Array, width: int) -> Array:
    times, interpolation = document.read(sampler["input"])[:, 0], sampler.get("interpolation")
    values = document.read(sampler["output"]).reshape(len(times), -1, width)
    left = (np.searchsorted(times, at, "right") - 1).clip(0)
    right = np.minimum(left + 1, len(times) - 1)
    span = (times[right] - times[left])[:, None]
    t = ((at - times[left])[:, None] / np.where(span > 0, span, np.inf)).clip(0, 1)
    if interpolation == "STEP":
        return values[left, 0]
    if interpolation == "CUBICSPLINE":  # each key is an in-tangent, a value and an out-tangent
        ease = t * t * (3 - 2 * t)
        tangents = span * t * (1 - t) * ((1 - t) * values[left, 2] - t * values[right, 0])
        return (1 - ease) * values[left, 1] + ease * values[right, 1] + tangents
    return (1 - t) * values[left, 0] + t * values[right, 0]
