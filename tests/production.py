"""The person and the face that the tests of production characters share."""

import numpy as np
import pytest
from people import Person, ball, grid, skin_of
from shapes import join

from sample.figure import EYES

PERSON = Person()
BODY = PERSON.meshes["Body"][0]
CHIN = ((0, -0.02, 1.64), (0, -0.13, 1.585), 0.04, 0.028)
with_and_without_names = pytest.mark.parametrize("named", [True, False], ids=["named", "nameless"])
RIGIFY_SPINE = {"hips": "spine", "spine": "spine.001", "chest": "spine.003", "neck": "spine.004", "head": "spine.006"}
BY_JOINT = {  # as in Maya
    f"{name}.{side}": f"{joint}_{side}"
    for name, joint in {"shoulder": "Scapula", "upper_arm": "Shoulder", "forearm": "Elbow"}.items()
    | {"thigh": "Hip", "shin": "Knee", "foot": "Ankle"}.items()
    for side in "LR"
}
with_either_spine = pytest.mark.parametrize("names", [{}, RIGIFY_SPINE], ids=["plain", "rigify"])


def with_face(person):
    person = person.with_bone("jaw", "head", *CHIN[:2]).wearing(Body=skin_of(extra=(CHIN,)))
    for side, eye in zip("RL", EYES, strict=True):
        person = person.with_bone(f"eye.{side}", "head", eye, np.add(eye, (0, -0.02, 0)))
        brow = np.array([eye[0], -0.105, 1.755])
        person = person.with_bone(f"brow.{side}", "head", brow + (0, 0.015, 0), brow)
    return person.wearing(RightEye=ball(EYES[0], 0.022), LeftEye=ball(EYES[1], 0.022))


def teeth_row(height):
    angles = np.linspace(-1.2, 1.2, 7)
    return join(*(ball((0.022 * np.sin(a), -0.06 - 0.025 * np.cos(a), height), 0.004) for a in angles))


def with_irises(person):
    for side, eye in zip("RL", EYES, strict=True):
        person = person.with_bone(f"iris.{side}", f"eye.{side}", np.add(eye, (0, -0.02, 0)), np.add(eye, (0, -0.04, 0)))
    return person


def lashes(curl=0.5):
    xs, rises = np.mgrid[-0.02:0.02:9j, 0:0.012:3j]
    return join(*(grid(eye + np.dstack([xs, -0.022 - rises, 0.004 + curl * rises])) for eye in EYES))
