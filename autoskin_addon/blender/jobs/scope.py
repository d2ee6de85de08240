"""What a repair is to work on: which meshes, which of their vertices, and within what limit."""

from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Context, Object

from ...core.errors import AutoSkinError
from ...core.geometry.arrays import Array
from ..scene.character import Gathered, gather_character
from ..scene.mirrors import live_mirrors
from ..scene.read import selected_bone_names
from ..scene.regions import Placed
from ..scene.selection import hidden_vertices, selected_vertices, shows_selection
from ..scene.shape_keys import our_keys
from ..scene.targets import Targets, bound_meshes, check_editable, find_targets, is_linked, quoted


@dataclass(frozen=True)
class Scope:
    targets: Targets
    masked: bool  # only the selected vertices count
    max_influences: int
    group: str = ""  # the active vertex group
    group_in_sight: bool = False  # it then wins over bones that were selected before it was picked
    editing: bool = False  # an undo in Edit Mode takes back only the edited meshes, so no other may change
    hides: bool = False  # hidden vertices are out of sight in this mode, and so are left alone
    vertices: Array | None = None  # a mask of the only mesh's vertices, which stands in for its selection

    @classmethod
    def of(cls, context: Context, max_influences: int, only_selected_vertices: bool = False) -> "Scope":
        """Call it before leaving Edit Mode. The mesh that is being painted or edited is the one that is meant."""
        targets = find_targets(context)
        meshes = [obj for obj in targets.meshes if obj.mode != "OBJECT"] or targets.meshes
        meshes = list({obj.data: obj for obj in meshes}.values())  # objects that share a mesh share its weights
        check_editable(meshes)
        masked = only_selected_vertices or any(map(shows_selection, meshes))
        active = context.object if context.object in meshes else meshes[0]
        group, armature = active.vertex_groups.active, targets.armature
        in_sight = active.mode != "OBJECT" or not (armature.select_get() or armature.mode != "OBJECT")
        name, editing, hides = group.name if group else "", active.mode == "EDIT", active.mode != "OBJECT"
        return cls(replace(targets, meshes=meshes), masked, max_influences, name, in_sight, editing, hides)

    def bones(self, name: str = "", required: bool = True) -> list[str]:
        """The named deform bone, or else the selected ones, or else the active group's."""
        armature = self.targets.armature
        deform = {bone.name for bone in armature.data.bones if bone.use_deform}
        if name and name not in deform:
            raise AutoSkinError(f'Armature "{armature.name}" has no deform bone "{name}". Pick another bone.')
        if name:
            return [name]
        selected, active = sorted(selected_bone_names(armature) & deform), [self.group] * (self.group in deform)
        if active and self.group_in_sight and not (armature.mode == "POSE" and self.group in selected):
            return active
        # In Pose Mode no group is in sight, and the user would not know which bone had changed.
        if selected or (active and (self.group_in_sight or armature.mode == "OBJECT")) or not required:
            return selected or active
        raise AutoSkinError(f'No deform bone of "{armature.name}" is selected. Select one, or make its group active.')

    @property
    def symmetry(self) -> bool:
        return any(obj.use_mesh_mirror_x or live_mirrors(obj) for obj in self.targets.meshes)

    def place(self, context: Context, others: list[Object] | None = None) -> Placed:
        return Placed(gather_character(context, replace(self.targets, meshes=self.targets.meshes + (others or []))))

    def other_meshes(self, context: Context, linked: bool = False) -> list[Object]:
        """The armature's other visible meshes. `linked` ones can only be read."""
        meshes, own = bound_meshes(context, self.targets.armature), {obj.data for obj in self.targets.meshes}
        local = [obj for obj in meshes if linked or not is_linked(obj, obj.data)]
        return list(
            {obj.data: obj for obj in local if obj.data not in own and any(obj.matrix_world.to_scale())}.values()
        )

    def selection(self, gathered: Gathered, required: bool = True) -> Array:
        """A mask of the vertices that may change. Those of the other meshes are left out."""
        masks = [
            mesh.repeat(selected_vertices(obj) if self.vertices is None else self.vertices)
            if self.masked and obj in self.targets.meshes
            else np.full(len(rows), obj in self.targets.meshes)
            for obj, mesh, rows in gathered.each()
        ]
        if required and not any(mask.any() for mask in masks):
            raise AutoSkinError(f"No vertices of {quoted(self.targets.meshes)} are selected. Select some first.")
        return np.concatenate(masks)

    def hidden(self, gathered: Gathered) -> Array:
        """A mask of the vertices that the user has put out of harm's way."""
        hiding = self.targets.meshes if self.hides else []
        return np.concatenate([mesh.repeat(hidden_vertices(obj)) & (obj in hiding) for obj, mesh, _ in gathered.each()])


def describe_change(verb: str, counts: dict[Object, int]) -> str:
    if not counts:
        return "No weights changed: there was nothing to do, or locks, pins or rules hold them."
    corrected = [obj for obj in counts if our_keys(obj)]
    note = f" The correctives of {quoted(corrected)} were fitted to the old weights." if corrected else ""
    return f"{verb} {count_vertices(sum(counts.values()))} of {quoted(list(counts))}.{note}"


def count_vertices(count: int) -> str:
    return "1 vertex" if count == 1 else f"{count:,} vertices"
