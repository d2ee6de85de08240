"""The joints that a range-of-motion test visits, in which order, and how far each one rotates."""

import re
from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, dot, norm, unit
from ..skeleton.rig import Rig
from ..skeleton.roles import named, roles_of, telling_names
from ..skeleton.symmetry import Mirror

# Degrees of bend and of twist for each role, in the order of the visit: where weights most often go wrong comes first.
RANGES = {
    "upperarm": (80, 60),
    "shoulder": (25, 0),
    "clavicle": (25, 0),
    "forearm": (120, 0),
    "thigh": (80, 40),
    "leg": (80, 0),
    "shin": (120, 0),
    "spine": (25, 25),
    "chest": (25, 25),
    "hips": (25, 25),
    "neck": (35, 45),
    "head": (35, 60),
    "hand": (60, 80),
    "foot": (40, 20),
    "toe": (40, 0),
    "thumb": (50, 0),
    "finger": (80, 0),
    "jaw": (20, 0),
}
OTHER_RANGE = (50, 50)
HINGES = ("forearm", "shin", "finger")
NOT_JOINTS = ("root", "control", "end", "socket", "twist", "helper", "jiggle", "palm")
FACE = ("eye", "iris", "lid", "brow", "lip", "face", "tongue", "teeth", "ear")
STRAIGHT = np.radians(2)  # a joint that is bent by less at rest does not show which way it folds


@dataclass(frozen=True)
class Exercise:
    """One joint, or a pair that moves as mirror images."""

    bones: list[int]
    axes: Array  # (motions, bones, 3)
    ranges: Array  # (motions, 2): the least and the greatest angle, in radians


def plan_exercises(rig: Rig, mirror: Mirror, frames: Array, limits: Array, chosen: Array) -> list[Exercise]:
    """For the bones of a mask, or for the main joints if it is empty.

    `frames` has each bone's own axes as columns, and `limits` the (3, 2) angles that the rig allows about them.
    """
    names = telling_names(rig.names, rig.parents)
    roles = [next((role for role in RANGES if role in roles_of(name)), "") for name in names]
    roles = ["head" if role == "spine" and skull else role for role, skull in zip(roles, rig.skulls, strict=True)]
    thighs = np.array(roles) == "thigh"  # Mixamo's "leg" is the shin
    roles = ["shin" if role == "leg" and thighs[up] else role for role, up in zip(roles, rig.parents, strict=True)]
    if not chosen.any():
        chosen = _main_joints(rig)
    # Among bones of one role, those that swing the most of the skeleton come first.
    reaches = np.einsum("ab,a->b", rig.is_ancestor, norm(rig.tails - rig.heads))
    ranks = [[*RANGES, ""].index(role) for role in roles]
    exercises: list[Exercise] = []
    for bone in np.lexsort((-reaches, ranks)).tolist():
        twin = int(mirror.partners[bone])
        if not chosen[bone] or any(bone in exercise.bones for exercise in exercises):
            continue
        axes, ranges = _motions(rig, bone, roles[bone], frames[bone], limits[bone])
        images = 2 * (axes @ mirror.normal)[:, None] * mirror.normal - axes
        bones = [bone, twin] if twin != bone and chosen[twin] else [bone]
        exercises.append(Exercise(bones, np.stack([axes, images][: len(bones)], axis=1), ranges))
    return exercises


def _main_joints(rig: Rig) -> Array:
    """Without the face's small bones, the helpers, and the second halves into which Rigify cuts a limb's bones."""
    names, axes = rig.names, unit(rig.tails - rig.heads)
    stems = [re.sub(r"\.\d{3}$", "", name) for name in names]
    halves = np.array([parent >= 0 and stem == names[parent] for stem, parent in zip(stems, rig.parents, strict=True)])
    halves &= np.not_equal(stems, names)  # guessed names have no numbers
    halves &= (dot(axes, axes[rig.parents]) > np.cos(STRAIGHT)) & named(names, *RANGES) & ~named(names, "spine")
    minor = named(names, *NOT_JOINTS, *FACE) | halves | (rig.parents < 0)
    # A face rig has many bones along the jaw, and one that opens it.
    jaws = named(names, "jaw")
    minor |= jaws & (np.arange(len(rig)) != (jaws * norm(rig.tails - rig.heads)).argmax())
    return ~minor if not minor.all() else np.ones_like(minor)


def _motions(rig: Rig, bone: int, role: str, frame: Array, limits: Array) -> tuple[Array, Array]:
    bend, twist = np.radians(RANGES.get(role, OTHER_RANGE))
    parent, along = rig.parents[bone], unit(rig.tails[bone] - rig.heads[bone])
    fold = np.cross(unit(rig.heads[bone] - rig.heads[parent]), along)
    if role in HINGES and parent >= 0 and norm(fold) > np.sin(STRAIGHT) and np.abs(limits).min() > bend:
        return unit(fold)[None], np.array([(0, max(bend - np.arcsin(norm(fold).clip(max=1)), bend / 2))])
    # An imported bone's own axes may point anywhere, so the twist is about the one that lies along the limb.
    order = np.argsort(np.abs(along @ frame), kind="stable")
    ranges = np.clip(np.array([bend, bend, twist])[:, None] * (-1, 1), limits[order, :1], limits[order, 1:])
    moving = ranges[:, 1] > ranges[:, 0]
    return (frame.T[order][moving], ranges[moving]) if moving.any() else (frame.T[order][:1], np.array([(-bend, bend)]))
