"""What passes between a glTF or FBX document and the scene that is made from it."""

from dataclasses import dataclass

from ...core.geometry.arrays import Array

SOURCE_ID = "auto_skin_source"  # a custom property: the node that a mesh or bone came from, since names can repeat


@dataclass(frozen=True)
class Morphs:
    """Correctives as a file holds them: without drivers, and with their values baked for each clip."""

    names: list[str]
    offsets: Array  # (keys, vertices, 3)
    defaults: Array  # (keys,), the values while no clip plays
    clips: dict[str, tuple[Array, Array]]  # the times in seconds, and (times, keys) values
