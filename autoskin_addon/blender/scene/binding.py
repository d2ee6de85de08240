"""Binds a mesh to its armature: one Armature modifier, in its place in the stack."""

from collections.abc import Collection

from bpy.types import Constraint, Modifier, Object

from ...core.errors import AutoSkinError
from .carriers import find_carrier
from .shape_keys import follow_rig
from .targets import armatures_of, bone_constraints, is_superseded_by

# These put the surface far from the mesh's own vertices, which are all that can have weights.
REPEATING = {"ARRAY", "SCREW", "CURVE"}
# These make the rest shape or its weights, so the armature comes after them, and before all the others.
SHAPING = REPEATING | {"ARMATURE", "MIRROR", "BOOLEAN", "LATTICE", "SHRINKWRAP", "SIMPLE_DEFORM"}
SIMULATING = {"CLOTH", "SOFT_BODY"}


def check_not_carried(obj: Object, armature: Object, skinned: Collection[Object]) -> None:
    """`skinned` are the meshes of this click."""
    if carrier := find_carrier(obj, armature, skinned):
        raise _moves_twice(carrier)


def _moves_twice(carrier: Constraint | Modifier) -> AutoSkinError:
    kind = "Constraint" if isinstance(carrier, Constraint) else "Modifier"
    return AutoSkinError(
        f'{kind} "{carrier.name}" already moves mesh "{carrier.id_data.name}" with a bone, so weights would move it '
        f"twice. Apply or remove the {kind.lower()}, or deselect the mesh."
    )


def check_bindable(obj: Object, armature: Object) -> None:
    for constraint in bone_constraints(obj):
        if any(link.target == armature for link in getattr(constraint, "targets", [constraint])):
            raise _moves_twice(constraint)
    if any(rule.kind == "RIGID" and not rule.group for rule in obj.auto_skin.rules):
        return
    for modifier in obj.modifiers:
        if modifier.type == "ARMATURE":
            return
        if modifier.type in REPEATING and modifier.show_viewport:
            raise AutoSkinError(
                f'Modifier "{modifier.name}" of mesh "{obj.name}" makes a shape that cannot have weights of its own. '
                "Apply it, or give the mesh a Rigid rule."
            )


def bind(obj: Object, armature: Object) -> None:
    stack = obj.modifiers
    existing = [m for m in stack if m.type == "ARMATURE" and _is_superseded(m, armature)]
    modifier = max(existing, key=lambda m: (m.object == armature, m.object is not None), default=None)
    if modifier:
        if modifier.object != armature:
            modifier.show_viewport = modifier.show_render = True
        modifier.use_vertex_groups, modifier.use_bone_envelopes = True, False
    modifier = modifier or stack.new("Armature", "ARMATURE")
    modifier.object = armature
    follow_rig(obj, armature)
    if len(stack) == 1:
        return
    earliest = 0
    for place, other in enumerate(m for m in stack if m != modifier):
        if _needs_the_pose(other, armature):
            break
        # A modifier that the user placed stays, unless a mirror would copy its deformation to the other side.
        if other.type == "MIRROR" or (not existing and _shapes_the_rest_pose(other)):
            earliest = place + 1
    if stack.find(modifier.name) < earliest or not existing:
        # Only a pinned modifier can follow a pinned one.
        if any(other.use_pin_to_last for other in [m for m in stack if m != modifier][:earliest]):
            modifier.use_pin_to_last = True
        stack.move(stack.find(modifier.name), earliest)


def _is_superseded(modifier: Modifier, armature: Object) -> bool:
    if modifier.object in (armature, None):
        return True
    return not modifier.vertex_group and is_superseded_by(modifier.object, armature)


def _shapes_the_rest_pose(modifier: Modifier) -> bool:
    moves_weights = modifier.type.startswith("VERTEX_WEIGHT") or getattr(modifier, "use_vert_data", False)
    return modifier.type in SHAPING or moves_weights


def _needs_the_pose(modifier: Modifier, armature: Object) -> bool:
    target = getattr(modifier, "target", None)
    return modifier.type in SIMULATING or (
        modifier.type == "SHRINKWRAP" and bool(target) and armature in armatures_of(target)
    )
