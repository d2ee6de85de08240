"""Bodies to dress: from the `anny` body model and from records, stood upright and measured without bone names."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.random import Generator

from autoskin_addon.core.geometry import kernels
from autoskin_addon.core.geometry.arrays import Array, norm, unit
from autoskin_addon.core.geometry.proxy import face_outwards
from autoskin_addon.core.geometry.surface import Surface
from autoskin_addon.core.skeleton.rig import Rig, prepare_rig
from autoskin_addon.core.skeleton.symmetry import find_mirror
from autoskin_addon.core.weights.influences import Influences

from ..records import Record

HEIGHT = 1.7
ANNY_RIGS = ("game_engine", "mixamo")


@dataclass(frozen=True)
class Body:
    record: Record
    skin: Surface
    arm_reach: Array  # for each point, from 0 at the shoulder to 1 at the fingertips; negative off the arms
    hips: float  # heights
    shoulders: float
    forwards: Array  # on the floor


def anny_record(rng: Generator) -> Record:
    model = _anny(str(rng.choice(ANNY_RIGS)))
    shape = {name: rng.uniform(0.3 if name == "age" else 0, 1) for name in model.phenotype_labels}
    with torch.no_grad():
        rest = model(phenotype_kwargs=shape)
    vertices, heads, tails = (rest[f"rest_{name}"][0].numpy() for name in ("vertices", "bone_heads", "bone_tails"))
    weights = Influences(model.vertex_bone_indices.numpy(), model.vertex_bone_weights.numpy()).dense(len(heads))
    parents, deform = np.array(model.bone_parents), weights.max(0) > 0
    return Record(vertices, model.faces.numpy(), heads, tails, parents, deform, weights)


@functools.cache
def _anny(rig: str) -> Any:
    import anny

    return anny.Anny(rig=rig, skinning_method="lbs").to(dtype=torch.float32)


def as_biped(record: Record) -> Body | None:
    """None unless the character is one skin with two pairs of limbs. A quadruped is stood on its hind legs."""
    parts = kernels.components(len(record.vertices), record.triangles)
    areas = np.bincount(parts, Surface.of(record.vertices, record.triangles).areas)
    record = record.with_faces(parts[record.triangles[:, 0]] == areas.argmax())
    rig = prepare_rig(record.character.skeleton, np.zeros(3), 1)
    if areas.max() < 0.6 * areas.sum() or not (mirror := find_mirror(rig)):
        return None
    sided = mirror.partners != np.arange(len(rig))
    roots = np.flatnonzero(sided & ((rig.is_ancestor & sided).sum(1) == 1))
    carried = record.weights[:, rig.bones] @ rig.is_ancestor[:, roots]
    reaches = ((carried > 0.5) * norm(record.vertices[:, None] - rig.heads[roots])).max(0)
    if len(roots) < 4 or np.sort(reaches)[-4] < 0.15 * np.ptp(record.vertices, axis=0).max():
        return None
    limbs = np.argsort(-reaches)[:4]
    limbs = limbs[np.argsort(rig.is_ancestor[roots[limbs]].sum(1), kind="stable")]
    return _stood_up(record, rig, roots[limbs[:2]], roots[limbs[2:]], carried[:, limbs[2:]])


def _stood_up(record: Record, rig: Rig, legs: Array, arms: Array, on_arms: Array) -> Body | None:
    spine = rig.heads[arms].mean(0) - rig.heads[legs].mean(0)
    up = np.eye(3)[np.abs(spine).argmax()] * np.sign(spine[np.abs(spine).argmax()])
    side = unit(np.cross(np.cross(up, rig.heads[legs[0]] - rig.heads[legs[1]]), up))
    if unit(spine) @ up < 0.8 or np.ptp(record.vertices @ up) < 0.7 * np.ptp(record.vertices, axis=0).max():
        return None
    frame = np.column_stack([side, np.cross(up, side), up]) * HEIGHT / np.ptp(record.vertices @ up)
    floor = np.array([0, 0, (record.vertices @ frame)[:, 2].min()])
    vertices, heads, tails, joints = (
        (points @ frame - floor).astype(np.float32)
        for points in (record.vertices, record.heads, record.tails, rig.heads)
    )
    area = Surface.of(vertices, record.triangles).areas.sum()
    if not (0.25 < joints[legs, 2].mean() / HEIGHT < 0.65 and 1 < area < 5):
        return None
    triangles = face_outwards(vertices, record.triangles, np.stack([heads, tails], 1))
    from_shoulder = np.where(on_arms.sum(1) > 0.6, norm(vertices - joints[arms[on_arms.argmax(1)]]), -1)
    return Body(
        replace(record, vertices=vertices, triangles=triangles, heads=heads, tails=tails),
        Surface.of(vertices, triangles),
        from_shoulder / from_shoulder.max(),
        float(joints[legs, 2].mean()),
        float(joints[arms, 2].mean()),
        np.array([0, np.copysign(1, _toes(vertices))]),
    )


def _toes(vertices: Array) -> float:
    """How far the soles lie ahead of the shins."""
    heights = vertices[:, 2]
    return float(vertices[heights < 0.05, 1].mean() - vertices[heights < 0.4, 1].mean())
