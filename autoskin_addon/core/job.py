"""What to skin and how, and what comes back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from .character import Character, NamedMesh, PaintedMesh
from .geometry.arrays import Array
from .models import SKINNING_MODEL
from .weights.influences import Influences

Progress = Callable[[float, str], None]


def no_progress(_fraction: float, _stage: str) -> None:
    pass


@dataclass(frozen=True)
class Settings:
    method: str = "NEURAL"  # or GEODESIC
    max_influences: int = 4
    symmetry: bool = True
    device: str = "AUTO"  # or GPU, CPU
    model: Path = SKINNING_MODEL


@dataclass(frozen=True)
class Rule:
    """Overrides the guess for some vertices."""

    vertices: Array  # indices
    kind: str  # RIGID, FOLLOW or BONES
    bones: Array  # a mask of the bones that RIGID and BONES may use


@dataclass(frozen=True)
class Lock:
    """Bones whose weights stay as they are on some vertices."""

    vertices: Array  # indices
    bones: Array  # mask


@dataclass(frozen=True)
class XSymmetry:
    normal: Array  # the armature's X axis
    origin: Array
    vertices: Array  # a mask of those that are selected along with their images


@dataclass(frozen=True)
class Edit:
    """Hand work to keep. The arrays are masks."""

    current: Influences
    selected_vertices: Array
    selected_bones: Array
    pinned: Array
    locks: list[Lock] = field(default_factory=list)
    strength: float = 1.0
    border: int = 2  # edge rings over which the new weights fade in
    symmetry: XSymmetry | None = None


@dataclass(frozen=True)
class Job:
    character: Character
    settings: Settings = Settings()
    painted: list[PaintedMesh] = field(default_factory=list)
    painted_is_body: bool = False  # the user picked it, so there is no need to ask what lies beneath
    rules: list[Rule] = field(default_factory=list)
    edit: Edit | None = None
    named: list[NamedMesh] = field(default_factory=list)  # their names hint at what bends, and at whose bone


@dataclass(frozen=True)
class Result:
    weights: Influences  # without those of locked bones, and of no use where nothing changes
    changed: Array  # a mask of the vertices to write
    device: str
    body: list[str]  # the painted meshes that were followed
    notes: list[str]
