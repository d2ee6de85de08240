"""What the garment solver is given, and what comes back."""

from dataclasses import dataclass
from pathlib import Path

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


@dataclass(frozen=True)
class Joints:
    """For each bone of the skeleton."""

    axes: Array  # (bones, 3, 3): the rest axes, as columns, in which its driver reads its turn
    limits: Array  # (bones, 3, 2): the least and the greatest angle about each
    constrained: Array  # whether constraints move it


@dataclass(frozen=True)
class Poses:
    matrices: Array  # (poses, bones, 3, 4), from rest to posed
    turns: Array  # (poses, bones, 3): the x, y and z of each joint's quaternion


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


@dataclass(frozen=True)
class Ramp:
    """A component of a joint's quaternion, taken from 0 at `start` to 1 at `end`, and held beyond.

    A ramp that starts at 0 may go on down to `floor`, so that one key serves both directions.
    """

    bone: int
    axis: int
    start: float
    end: float
    floor: float = 0

    def value(self, turns: Array) -> Array:
        return ((turns[..., self.bone, self.axis] - self.start) / (self.end - self.start)).clip(self.floor, 1)


@dataclass(frozen=True)
class Corrective:
    ramp: Ramp
    offsets: Array  # (vertices, 3)


@dataclass(frozen=True)
class ClothResult:
    keys: list[Corrective]
    body: list[str]
    # Before and after, in percent, on poses that the solver did not see.
    strain: tuple[float, float]
    inside: tuple[float, float]
    notes: list[str]
