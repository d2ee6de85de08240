"""Settings: those saved with the file, and the operators' own."""

from dataclasses import replace

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Context, Object, PropertyGroup

from ...core.job import Settings
from ...core.limits import MAX_INFLUENCES
from ..scene.character import Options
from .corrective_properties import FRESH, ClothProperties
from .preferences import preferred_settings

# Files store an enum's number, so the numbers are spelled out and must never change.
METHODS = (
    ("NEURAL", "Neural", "Weights like an artist's, from the trained network", 0),
    ("GEODESIC", "Geodesic", "Smooth weights from distances through the body alone", 1),
)
RULE_KINDS = (
    ("RIGID", "Rigid", "Each loose part follows one bone and never bends", 0),
    ("FOLLOW", "Follow the Body", "Take the weights of the nearest skin, however far off", 1),
    ("BONES", "Only These Bones", "Use no bones but the listed ones", 2),
    ("EXCLUDE", "Not These Bones", "Use any bones but the listed ones", 3),
)
ENDS = (
    ("BOTH", "Both Ends", "Change the bone's whole border", 0),
    ("HEAD", "Head", "Change only the bone's own joint, such as the shoulder for an upper arm", 1),
    ("TAIL", "Tail", "Change only the border with the bone's children, such as the elbow for an upper arm", 2),
)


class SkinOptions:
    """Shared by the scene's settings and the operator."""

    method: EnumProperty(name="Method", description="How the weights are found", items=METHODS, options=FRESH)
    max_influences: IntProperty(
        name="Max Influences",
        description="The most bones that move one vertex. Game engines and glTF take four",
        default=Settings.max_influences,
        min=1,
        max=MAX_INFLUENCES,
        options=FRESH,
    )
    symmetry: BoolProperty(
        name="Symmetry",
        description="Give both sides the same weights wherever the mesh and the bones are symmetric",
        default=Settings.symmetry,
        options=FRESH,
    )
    follow_body: BoolProperty(
        name="Follow Body",
        description="Let clothes follow the weights of the already skinned meshes beneath them",
        default=Options.follow_body,
        options=FRESH,
    )
    correctives: BoolProperty(
        name="Correctives",
        description="Also give the garments corrective shape keys, with the settings under Garments",
        options=FRESH,
    )
    body_correctives: BoolProperty(
        name="Body Correctives",
        description="Also give the body driven shape keys that keep its volume at the joints",
        options=FRESH,
    )
    only_selected_vertices: BoolProperty(
        name="Selected Vertices", description="Change only the selected vertices", options=FRESH
    )
    only_selected_bones: BoolProperty(
        name="Selected Bones",
        description="Change only the selected bones' weights. The other bones keep their proportions",
        options=FRESH,
    )
    strength: FloatProperty(
        name="Strength",
        description="How far to move from the present weights to the new ones",
        default=Options.strength,
        min=0,
        max=1,
        subtype="FACTOR",
        options=FRESH,
    )
    border: IntProperty(
        name="Border",
        description="Edge rings inside the selection over which the new weights fade in",
        default=Options.border,
        min=0,
        max=100,
        soft_max=10,
        options=FRESH,
    )


class SceneSettings(SkinOptions, ClothProperties, PropertyGroup):
    body: PointerProperty(
        name="Body",
        description="The skinned mesh that clothes follow. If empty, the visible skinned meshes beneath them",
        type=Object,
        poll=lambda _settings, obj: obj.type == "MESH",
    )
    adjust_end: EnumProperty(
        name="End", description="Which of the bone's borders Reach and Softness change", items=ENDS, default="HEAD"
    )
    adjust_clothes: BoolProperty(
        name="Clothes", description="Let Reach and Softness also change the meshes worn over these", default=True
    )
    show_pins: BoolProperty(name="Show Pins", description="Draw the pins in Weight Paint and Edit Mode", default=True)


def _forget_first_name(bone: PropertyGroup, _context: Context) -> None:
    bone.first_name = ""


class RuleBone(PropertyGroup):
    """A script need only set its name."""

    name: StringProperty(update=_forget_first_name)
    first_name: StringProperty(options={"HIDDEN"})


class PartRule(PropertyGroup):
    kind: EnumProperty(name="Rule", description="What to do in place of the guess", items=RULE_KINDS)
    group: StringProperty(name="Part", description="The vertex group to apply the rule to. If empty, the whole mesh")
    bones: CollectionProperty(type=RuleBone)
    checksum: StringProperty(options={"HIDDEN"})  # of the vertices that its own group was made with
    assigned_count: IntProperty(options={"HIDDEN"})  # of the mesh's vertices, if Assign put them all on its bone


class ObjectSettings(PropertyGroup):
    rules: CollectionProperty(type=PartRule)


def options_from(operator: SkinOptions, body: str, context: Context) -> Options:
    chosen = {name: getattr(operator, name) for name in ("method", "max_influences", "symmetry")}
    selection = (operator.only_selected_vertices, operator.only_selected_bones, operator.strength, operator.border)
    return Options(replace(preferred_settings(context), **chosen), operator.follow_body, body, *selection)


def panel_options(context: Context, max_influences: int) -> Options:
    """For a repair that skins again as the panel's big button would."""
    panel = context.scene.auto_skin
    chosen = {"method": panel.method, "max_influences": max_influences, "symmetry": panel.symmetry}
    return Options(replace(preferred_settings(context), **chosen), body=panel.body.name if panel.body else "")
