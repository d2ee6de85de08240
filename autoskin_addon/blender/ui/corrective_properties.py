"""The correctives' settings."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ...core.correctives.job import MAX_KEYS, ClothSettings, FleshSettings
from ..jobs.correctives import ClothOptions, FleshOptions

# A script gets the defaults for what it leaves out, never the values of the last click.
FRESH = {"SKIP_SAVE"}
FABRICS = (
    ("COTTON", "Cotton", "Everyday cloth", 0),
    ("DENIM", "Denim", "Stiffer, and stretches less", 1),
    ("LEATHER", "Leather", "Holds its shape, and folds broadly", 2),
    ("SILK", "Silk", "Folds readily, and hangs", 3),
)


class SharedProperties:
    use_actions: BoolProperty(
        name="Use Actions",
        description="Fit mostly to the poses in the rig's actions, where it has any",
        default=ClothOptions.use_actions,
        options=FRESH,
    )
    apply_mirror: BoolProperty(
        name="Apply Mirror",
        description="Apply a Mirror modifier, so that each side can have keys of its own",
        options=FRESH,
    )


class BodyProperties:
    max_body_keys: IntProperty(
        name="Max Keys",
        description="The most shape keys that the body gets",
        default=FleshSettings.max_keys,
        min=1,
        max=MAX_KEYS,
        options=FRESH,
    )


class GarmentProperties:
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
        description="Run the solver at length, which takes several seconds and leaves less strain",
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
    fit_weights: BoolProperty(
        name="Fit Weights",
        description="Change the garments' weights along with the keys, for less strain. Pins and locked groups stay",
        options=FRESH,
    )


class ClothProperties(GarmentProperties, BodyProperties, SharedProperties):
    """All of them, for the scene's settings and for the one click that does everything."""


GARMENT_PROPERTIES = (*GarmentProperties.__annotations__, *SharedProperties.__annotations__)
BODY_PROPERTIES = (*BodyProperties.__annotations__, *SharedProperties.__annotations__)
CLOTH_PROPERTIES = (*GARMENT_PROPERTIES, *BodyProperties.__annotations__)


def cloth_options_from(source: Any, body: str, device: str) -> ClothOptions:
    """From an operator or parsed arguments, which name them alike."""
    settings = ClothSettings(
        source.fabric, source.tightness, source.max_keys, source.refine, device=device, fit_weights=source.fit_weights
    )
    return ClothOptions(settings, body, source.pin_group, source.use_actions, source.apply_mirror)


def flesh_options_from(source: Any) -> FleshOptions:
    return FleshOptions(FleshSettings(source.max_body_keys), source.use_actions, source.apply_mirror)
