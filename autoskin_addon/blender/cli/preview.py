"""A picture of skinned characters in a test pose, coloured by bone. It spoils the scene, so it comes last."""

import colorsys
import math
import random
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Context, Object, Scene
from mathutils import Matrix, Vector

from ...core.geometry.arrays import Array, transform
from ..scene.preview_armature import PreviewArmature
from ..scene.read import bone_numbers, read_attribute, read_weights
from ..scene.targets import Targets
from .characters import show_here

TEST_SWING = math.radians(22)
DISPLAY_GAMMA = 2.2


def render_preview(context: Context, characters: list[Targets], path: Path) -> None:
    rng = random.Random(1)
    show_here(context, [obj for targets in characters for obj in (targets.armature, *targets.meshes)])
    for targets in characters:
        preview = PreviewArmature(context, targets.armature)
        swings = {joint: rng.uniform(-TEST_SWING, TEST_SWING) for joint in preview.joints}
        preview.pose({joint: Matrix.Rotation(swing, 3, rng.choice("XZ")) for joint, swing in swings.items()})
        for obj in targets.meshes:
            colour_by_bone(obj, targets.armature)
    render(context, [obj for targets in characters for obj in targets.meshes], path)


def colour_by_bone(obj: Object, armature: Object) -> None:
    numbers = bone_numbers(armature)
    palette = np.array([(*colorsys.hsv_to_rgb(number * 0.382 % 1, 0.8, 0.8), 1) for number in numbers.values()])
    weights = read_weights(obj, numbers).normalised()
    colours = np.einsum("nk,nkc->nc", weights.weights, palette[weights.bones])
    attribute = obj.data.color_attributes.new("Bones", "FLOAT_COLOR", "POINT")
    attribute.data.foreach_set("color", colours.astype(np.float32).ravel())
    material = bpy.data.materials.new("Bones")
    if not material.node_tree:  # before Blender 5.0
        material.use_nodes = True
    nodes = material.node_tree.nodes
    source = nodes.new("ShaderNodeVertexColor")
    source.layer_name = attribute.name
    shader = next(node for node in nodes if node.type == "BSDF_PRINCIPLED")
    material.node_tree.links.new(source.outputs["Color"], shader.inputs["Base Color"])
    obj.data.materials.clear()
    obj.data.materials.append(material)


def render(
    context: Context, meshes: list[Object], path: Path, size: tuple[int, int] = (720, 720), turn: float = 25
) -> None:
    """Renders the meshes as they are now deformed, in a scene of their own. Cycles needs no display or GPU."""
    scene, graph, points = bpy.data.scenes.new("Preview"), context.evaluated_depsgraph_get(), []
    for obj in meshes:
        evaluated = obj.evaluated_get(graph)
        frozen = bpy.data.objects.new(obj.name, bpy.data.meshes.new_from_object(evaluated))
        frozen.matrix_world = evaluated.matrix_world
        scene.collection.objects.link(frozen)
        points.append(
            transform(np.array(frozen.matrix_world), read_attribute(frozen.data.vertices, "co", np.float32, 3))
        )
    view = Matrix.Rotation(math.radians(turn), 3, "Z") @ Matrix.Rotation(math.radians(82), 3, "X")
    scene.camera = _camera(np.vstack(points), view, size)
    sun = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy = 2.5
    sun.rotation_euler = (view @ Matrix.Rotation(-0.6, 3, (1, 1, 0))).to_euler()
    for obj in (scene.camera, sun):
        scene.collection.objects.link(obj)
    scene.world = bpy.data.worlds.new("Preview")
    scene.world.color = (0.6, 0.6, 0.6)
    if scene.world.node_tree:
        background = next(node for node in scene.world.node_tree.nodes if node.type == "BACKGROUND")
        background.inputs["Color"].default_value = (*scene.world.color, 1)
    scene.render.engine = "CYCLES"
    scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.use_denoising = 12, 1, False
    scene.render.resolution_x, scene.render.resolution_y = size
    bpy.ops.render.render(scene=scene.name)
    path.parent.mkdir(parents=True, exist_ok=True)
    _save_as_srgb(scene, path)


def _save_as_srgb(scene: Scene, path: Path) -> None:
    """Past colour management, since an OCIO configuration may have any view transforms, under any names."""
    scene.render.image_settings.file_format = "OPEN_EXR"
    linear_path = str(Path(bpy.app.tempdir, "preview.exr"))
    bpy.data.images["Render Result"].save_render(linear_path, scene=scene)
    linear = bpy.data.images.load(linear_path)
    linear.colorspace_settings.is_data = True
    pixels = np.empty(len(linear.pixels), np.float32)
    linear.pixels.foreach_get(pixels)
    picture = bpy.data.images.new("Preview", *linear.size)
    picture.pixels.foreach_set(pixels.clip(0, 1) ** (1 / DISPLAY_GAMMA))
    picture.pack()
    path.write_bytes(picture.packed_file.data)


def _camera(points: Array, view: Matrix, size: tuple[int, int]) -> Object:
    seen = points @ np.array(view)
    extent, middle = np.ptp(seen, axis=0), (seen.min(0) + seen.max(0)) / 2
    camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    camera.data.type = "ORTHO"
    camera.data.ortho_scale = 1.08 * (extent[:2] / size).max() * max(size)
    camera.data.clip_start, camera.data.clip_end = extent.max() / 100, 4 * extent.max()
    camera.matrix_world = Matrix.Translation(view @ Vector(middle + np.array([0, 0, extent.max()]))) @ view.to_4x4()
    return camera
