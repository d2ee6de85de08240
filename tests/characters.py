"""The shapes as the core's characters."""

from pathlib import Path

import numpy as np
from shapes import LIMB

from autoskin_addon.core.character import Character, Skeleton
from autoskin_addon.core.job import Job, Settings
from autoskin_addon.core.pipeline import skin

RELEASED = Path(__file__).with_name("released")  # files as earlier releases wrote them


def skeleton_of(bones=LIMB, deform=None):
    _, heads, tails, parents = map(np.array, zip(*bones, strict=True))
    return Skeleton(heads.astype(float), tails.astype(float), parents, np.array(deform or [True] * len(bones)))


def weights_of(mesh, bones=LIMB, deform=None, **settings):
    job = Job(Character(*mesh, skeleton_of(bones, deform)), Settings(device="CPU", **settings))
    return skin(job).weights.dense(len(bones))


def save_record(path, mesh, weights, bones=LIMB, named=False):
    skeleton = skeleton_of(bones)
    np.savez(
        path,
        vertices=mesh[0],
        triangles=mesh[1],
        bone_heads=skeleton.heads,
        bone_tails=skeleton.tails,
        bone_parents=skeleton.parents,
        bone_deform=skeleton.deform,
        weights=weights,
        **({"bone_names": [bone[0] for bone in bones]} if named else {}),
    )
