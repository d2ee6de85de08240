"""What the solvers for cloth and for flesh are given, and what comes back."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..character import Character, PaintedMesh
from ..geometry.arrays import Array
from ..models import GARMENT_MODEL
from ..weights.influences import Influences

MAX_KEYS = 256


@dataclass(frozen=True)
class Fabric:
    """Relative to cotton."""

    stretch: float
    bend: float
    weight: float


FABRICS = {
    "COTTON": Fabric(1, 1, 1),
    "DENIM": Fabric(1.4, 2.5, 1.3),
    "LEATHER": Fabric(1.8, 6, 1),
    "SILK": Fabric(1, 0.35, 2.5),
}


@dataclass(frozen=True)
class ClothSettings:
    fabric: str = "COTTON"
    tightness: float = 0.5  # from 0, free to slide, to 1, clinging
    max_keys: int = 64
    refine: bool = True  # whether the solver improves on the network's answer
    steps: int = 0  # 0 suits them to the size of the garments
    device: str = "AUTO"  # or GPU, CPU
    model: Path = GARMENT_MODEL
    fit_weights: bool = False  # whether the solver may change the garments' weights too


@dataclass(frozen=True)
class FleshSettings:
    max_keys: int = 48
    steps: int = 0  # 0 suits them to the size of the body


@dataclass(frozen=True)
class Joints:
    """For each bone of the skeleton."""

    axes: Array  # (bones, 3, 3): the rest axes, as columns, in which its driver reads its rotation
    limits: Array  # (bones, 3, 2): the least and the greatest angle about each
    constrained: Array  # whether constraints move it


@dataclass(frozen=True)
class Poses:
    matrices: Array  # (poses, bones, 3, 4), from rest to posed
    turns: Array  # (poses, bones, 3): the x, y and z of each joint's quaternion
    labels: tuple[str, ...] = ()  # for recorded poses, the action and the frame of each

    def __getitem__(self, rows: slice | Array) -> "Poses":
        return Poses(self.matrices[rows], self.turns[rows])


@dataclass(frozen=True)
class Ramp:
    """A key's value: a joint's quaternion along a direction, taken from 0 at `start` to 1 at `end`, and held beyond."""

    bone: int
    direction: tuple[float, ...]  # a unit vector in the joint's axes
    start: float
    end: float
    power: int = 1
    two_sided: bool = False  # whether the opposite rotation counts alike

    def value(self, turns: Array) -> Array:
        along = turns[..., self.bone, :] @ np.array(self.direction)
        along = np.abs(along) if self.two_sided else along
        return ((along - self.start) / (self.end - self.start)).clip(0, 1) ** self.power


@dataclass(frozen=True)
class Corrective:
    ramp: Ramp
    offsets: Array  # (vertices, 3)


@dataclass(frozen=True)
class ClothJob:
    garments: Character
    weights: Influences
    pins: Array  # from 0 to 1 for each vertex
    joints: Joints
    recorded: Poses | None  # from the rig's actions
    painted: list[PaintedMesh]
    painted_is_body: bool = False
    settings: ClothSettings = ClothSettings()
    painted_keys: dict[str, list[Corrective]] = field(default_factory=dict)  # by the painted meshes' names
    fixed_weights: Array | None = None  # a mask of the vertices whose weights may not be fitted


@dataclass(frozen=True)
class ClothResult:
    keys: list[Corrective]
    weights: Influences | None  # if they were fitted
    body: list[str]
    # Before and after, in percent, on poses that the solver did not see.
    showing: tuple[float, float]
    strain: tuple[float, float]
    notes: list[str]


@dataclass(frozen=True)
class FleshJob:
    character: Character
    weights: Influences
    joints: Joints
    recorded: Poses | None
    settings: FleshSettings = FleshSettings()


@dataclass(frozen=True)
class FleshResult:
    keys: list[Corrective]
    collapse: tuple[float, float]  # before and after, in percent, on poses that the solver did not see
