"""The correctives' settings."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ...core.correctives.job import MAX_KEYS, ClothSettings
from ..jobs.correctives import ClothOptions

# A script gets the defaults for what it leaves out, never the values of the last click.
FRESH = {"SKIP_SAVE"}
FABRICS = (
    ("COTTON", "Cotton", "Everyday cloth", 0),
    ("DENIM", "Denim", "Stiffer, and stretches less", 1),
    ("LEATHER", "Leather", "Holds its shape, and folds broadly", 2),
    ("SILK", "Silk", "Folds readily, and hangs", 3),
)


class ClothProperties:
    """Shared by the scene's settings and the operators."""

    fabric: EnumProperty(
        name="Fabric", description="How the cloth stretches, folds and hangs", items=FABRICS, options=FRESH
    )
    tightness: FloatProperty(
        name="Tightness",
        description="Low lets the cloth slide and hang; high keeps it where the weights put it",
        default=ClothSettings.tightness,
        min=0,
        max=1,
        subtype="FACTOR",
        options=FRESH,
    )
    refine: BoolProperty(
        name="Refine",
        description="Improve the network's answer with the solver, which takes many seconds",
        default=ClothSettings.refine,
        options=FRESH,
    )
    max_keys: IntProperty(
        name="Max Keys",
        description="The most shape keys that a garment gets",
        default=ClothSettings.max_keys,
        min=1,
        max=MAX_KEYS,
        options=FRESH,
    )
    pin_group: StringProperty(name="Pin", description="A vertex group that the keys do not move", options=FRESH)
    use_actions: BoolProperty(
        name="Use Actions",
        description="Fit mostly to the poses in the rig's actions, where it has any",
        default=ClothOptions.use_actions,
        options=FRESH,
    )
    apply_mirror: BoolProperty(
        name="Apply Mirror",
        description="Apply a garment's Mirror modifier, so that each side can have keys of its own",
        options=FRESH,
    )


CLOTH_PROPERTIES = tuple(ClothProperties.__annotations__)


def cloth_options_from(source: Any, body: str, device: str) -> ClothOptions:
    """From an operator or parsed arguments, which name them alike."""
    settings = ClothSettings(source.fabric, source.tightness, source.max_keys, source.refine, device=device)
    return ClothOptions(settings, body, source.pin_group, source.use_actions, source.apply_mirror)
