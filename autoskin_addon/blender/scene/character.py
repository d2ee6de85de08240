"""Turns the scene and the user's options into a job for the core."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from bpy.types import Context, Object

from ...core import limits
from ...core.character import Character, PaintedMesh, join_meshes, named_meshes
from ...core.errors import AutoSkinError
from ...core.geometry.arrays import Array, unit
from ...core.job import Edit, Job, Lock, Rule, Settings, XSymmetry
from ...core.weights.influences import Influences
from . import read
from .mirrors import WholeMesh, flipped_bones, read_whole_mesh
from .rules import bones_of, group_of, whole_mesh_of
from .selection import hidden_vertices
from .skeleton import read_skeleton
from .targets import Targets, bound_meshes, rest_matrices

PIN_GROUP = "Auto Skin Pins"


@dataclass(frozen=True)
class Options:
    settings: Settings = field(default_factory=Settings)
    follow_body: bool = True
    body: str = ""
    only_selected_vertices: bool = False
    only_selected_bones: bool = False
    strength: float = 1.0
    border: int = 2


@dataclass(frozen=True)
class Gathered:
    """The selected meshes as one character."""

    targets: Targets
    meshes: list[WholeMesh]
    character: Character

    @cached_property
    def rows(self) -> list[Array]:
        """Each mesh's vertices in the character."""
        return np.split(np.arange(len(self.character.vertices)), np.cumsum([len(m.vertices) for m in self.meshes])[:-1])

    def each(self) -> list[tuple[Object, WholeMesh, Array]]:
        return list(zip(self.targets.meshes, self.meshes, self.rows, strict=True))

    def read_weights(self) -> Influences:
        armature = self.targets.armature
        numbers = read.bone_numbers(armature)
        return Influences.stack(
            [mesh.repeat_weights(read.read_weights(obj, numbers), armature) for obj, mesh, _ in self.each()]
        )


def gather_character(context: Context, targets: Targets) -> Gathered:
    limits.check_size(sum(len(obj.data.vertices) for obj in targets.meshes))
    meshes = _read_meshes(context, targets.armature, targets.meshes)  # first, as it brings the armature up to date
    skeleton = read_skeleton(targets.armature)
    limits.check_skeleton(targets.armature.name, skeleton)
    return Gathered(targets, meshes, Character(*join_meshes([(m.vertices, m.triangles) for m in meshes]), skeleton))


def gather_job(context: Context, gathered: Gathered, options: Options) -> Job:
    painted = gather_painted(context, gathered.targets, options.body) if options.follow_body else []
    rules, edit = gather_rules(gathered), _gather_edit(gathered, options)
    named = named_meshes([obj.name for obj in gathered.targets.meshes], list(map(len, gathered.rows)))
    return Job(gathered.character, options.settings, painted, bool(options.body), rules, edit, named)


def gather_painted(context: Context, targets: Targets, body_name: str) -> list[PaintedMesh]:
    """The picked body, or else every visible mesh that is already weighted to the armature and not selected."""
    armature = targets.armature
    if body_name:
        body = context.scene.objects.get(body_name)
        if not body or body.type != "MESH":
            raise AutoSkinError(f'The body "{body_name}" is not a mesh in this scene. Pick another, or none.')
        objects = [body]
    else:
        # Animators hide props by scaling them to nothing.
        objects = [obj for obj in bound_meshes(context, armature) if any(obj.matrix_world.to_scale())]
    selected = set(targets.meshes)
    objects = [obj for obj in objects if obj not in selected]
    numbers, painted = read.bone_numbers(armature), []
    for obj, mesh in zip(objects, _read_meshes(context, armature, objects), strict=True):
        weights = read.read_weights(obj, numbers)
        if weights.weights.any():
            painted.append(PaintedMesh(obj.name, mesh.vertices, mesh.triangles, mesh.repeat_weights(weights, armature)))
        elif body_name:
            raise AutoSkinError(f'The body "{obj.name}" has no weights for "{armature.name}". Skin it first.')
    return painted


def _read_meshes(context: Context, armature: Object, objects: list[Object]) -> list[WholeMesh]:
    meshes = list(map(read_whole_mesh, objects, rest_matrices(context, armature, objects)))
    for obj, mesh in zip(objects, meshes, strict=True):
        limits.check_mesh(obj.name, mesh.vertices, mesh.triangles)
    return meshes


def _with_twins(armature: Object, bones: Array, flips: list[bool]) -> list[Array]:
    return [bones[flipped_bones(armature)] if flip else bones for flip in flips]


def gather_rules(gathered: Gathered) -> list[Rule]:
    armature, deform, rules = gathered.targets.armature, gathered.character.skeleton.deform, []
    for obj, mesh, rows in gathered.each():
        for rule in obj.auto_skin.rules:
            where = f'A rule of mesh "{obj.name}"'
            if (group := group_of(obj, rule, armature)) is None:
                continue
            if group and group not in obj.vertex_groups:
                raise AutoSkinError(f'{where} uses the missing vertex group "{group}". Fix or remove the rule.')
            names = set(bones_of(rule, armature)) if rule.kind != "FOLLOW" else set()
            # A bone that is gone, or no longer deforms, is excluded anyway.
            missing = names - {bone.name for bone in armature.data.bones if bone.use_deform}
            if missing and rule.kind != "EXCLUDE":
                raise AutoSkinError(f'{where} names "{min(missing)}", which is no deform bone. Set its bones again.')
            if rule.kind == "BONES" and not names:
                raise AutoSkinError(f"{where} has no bones. Select some and set them, or remove the rule.")
            members = read.read_group_mask(obj, group) if group else whole_mesh_of(obj, rule, armature)
            kind, listed = rule.kind, read.bone_mask(armature, names) if names else deform
            if kind == "EXCLUDE":
                kind, listed = "BONES", deform & ~read.bone_mask(armature, names)
                if not listed.any():
                    raise AutoSkinError(f"{where} excludes every deform bone. Set its bones again, or remove it.")
            allowed = _with_twins(armature, listed, mesh.flips())
            for copy, bones in zip(np.split(rows, len(allowed)), allowed, strict=True):
                if members.any() and (bones & deform).any():
                    rules.append(Rule(copy[members], kind, bones))
    return rules


def _gather_edit(gathered: Gathered, options: Options) -> Edit | None:
    armature, deform, meshes = gathered.targets.armature, gathered.character.skeleton.deform, gathered.each()
    partial, locks = options.only_selected_vertices or options.only_selected_bones or options.strength < 1, []
    if not (partial or any(obj.vertex_groups for obj in gathered.targets.meshes)):
        return None
    for obj, _, rows in meshes:
        locked = read.bone_mask(armature, {group.name for group in obj.vertex_groups if group.lock_weight}) & deform
        if (locked == deform).all():
            raise AutoSkinError(f'Every bone\'s group on mesh "{obj.name}" is locked. Unlock some, or deselect it.')
        if locked.any():
            locks.append(Lock(rows, locked))
    pinned = np.concatenate([mesh.repeat(read.read_group_mask(obj, PIN_GROUP)) for obj, mesh, _ in meshes])
    if not (locks or partial or pinned.any()):
        return None

    vertices, bones = np.ones_like(pinned), deform
    if options.only_selected_vertices:
        vertices = np.concatenate([mesh.repeat(read.read_selection(obj)) for obj, mesh, _ in meshes])
        if not vertices.any():
            raise AutoSkinError("No vertices are selected. Select some, or turn off Selected Vertices.")
    if options.only_selected_bones:
        bones = read.bone_mask(armature, read.selected_bone_names(armature)) & deform
        if not bones.any():
            raise AutoSkinError(
                f'No deform bone of "{armature.name}" is selected. Select some, or turn off Selected Bones.'
            )
    world = np.array(armature.matrix_world)
    mirrored = np.concatenate([mesh.repeat(~hidden_vertices(obj)) & obj.use_mesh_mirror_x for obj, mesh, _ in meshes])
    symmetry = XSymmetry(unit(world[:3, 0]), world[:3, 3], mirrored) if partial and mirrored.any() else None
    return Edit(gathered.read_weights(), vertices, bones, pinned, locks, options.strength, options.border, symmetry)
