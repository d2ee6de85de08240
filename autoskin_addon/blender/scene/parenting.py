"""Makes a mesh its armature's child, unless its present parent moves or shapes it."""

from collections.abc import Collection, Iterator

from bpy.types import Constraint, Object
from mathutils import Matrix

from ...core.errors import AutoSkinError
from .actions import animated_paths
from .targets import armatures_of, deformed_by_parent, is_superseded_by

TRANSFORM_PATHS = ("location", "rotation", "scale", "delta_", "matrix_")


def keeps_parent(obj: Object, armature: Object, skinned: Collection[Object]) -> bool:
    """Whether the mesh would lose motion or shape with its parent. `skinned` are the meshes of this click."""
    posed = own_motion = False
    shared = {armature, *_ancestors(armature)}  # these will still move it, through the armature
    child = obj
    for parent in _ancestors(obj):
        if parent.type == "ARMATURE" and (parent == armature or is_superseded_by(parent, armature)):
            posed |= child.parent_type == "BONE"
            break
        if child.parent_type.startswith("VERTEX") and (parent in skinned or armature in armatures_of(parent)):
            posed = True  # the weights take over from the skin that it rides on
            own_motion |= bool(animated_paths(parent.data.shape_keys))
        elif parent in shared:
            own_motion |= deformed_by_parent(child)
        else:
            own_motion |= child.parent_type != "OBJECT" or (parent.type == "CURVE" and parent.data.use_path)
            posed |= deformed_by_parent(child) and armature in armatures_of(parent)
        if parent in shared:
            break
        constraints = [constraint for constraint in parent.constraints if constraint.enabled]
        posed |= any(_follows_bone_of(constraint, armature) for constraint in constraints)
        own_motion |= not all(_follows_bone_of(constraint, armature) for constraint in constraints)
        own_motion |= bool(parent.rigid_body) or any(p.startswith(TRANSFORM_PATHS) for p in animated_paths(parent))
        child = parent
    if posed and own_motion:
        raise AutoSkinError(
            f'The parent "{obj.parent.name}" already moves mesh "{obj.name}" with a bone, and adds motion or shape '
            "that weights cannot replace. Clear the parent, or deselect the mesh."
        )
    # Parenting to a lattice with Ctrl-P makes a modifier, and the shape holds only while the two move together.
    in_cage = obj.parent not in shared and any(m.type == "LATTICE" and m.object == obj.parent for m in obj.modifiers)
    return own_motion or (in_cage and bool(obj.parent) and not posed)


def reparent(obj: Object, armature: Object, rest_matrix: Matrix) -> None:
    """The mesh stays where it is."""
    if obj.parent == armature and obj.parent_type == "OBJECT":
        return
    if any(c.type == "CHILD_OF" and c.enabled and c.target == armature for c in obj.constraints):
        return
    if obj in _ancestors(armature):
        return
    # The object's own channels stay as they are, so that its animation and constraints still hold.
    if not obj.parent:
        frame = Matrix.Identity(4)
    elif obj.constraints and obj.parent_type == "OBJECT":
        frame = obj.parent.matrix_world @ obj.matrix_parent_inverse
    else:
        frame = rest_matrix @ obj.matrix_basis.inverted_safe()
    obj.parent, obj.parent_type = armature, "OBJECT"
    obj.matrix_parent_inverse = armature.matrix_world.inverted_safe() @ frame


def _ancestors(obj: Object) -> Iterator[Object]:
    while obj := obj.parent:
        yield obj


def _follows_bone_of(constraint: Constraint, armature: Object) -> bool:
    links = getattr(constraint, "targets", [constraint])
    return any(getattr(link, "target", None) == armature and getattr(link, "subtarget", "") for link in links)
