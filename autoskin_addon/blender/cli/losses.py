"""Names what a file has that another format, or the way there through Blender, cannot hold."""

import bpy
from bpy.types import ID, Material, Object

from .fbx.document import Document, child
from .gltf.document import Json

# Prefixes of the extensions that reach a .blend, and of those that also reach an .fbx.
IN_FBX = (
    "KHR_draco",
    "KHR_mesh_",
    "KHR_lights",
    "EXT_mesh",
    "KHR_meshopt",
    "EXT_texture_webp",
    "KHR_texture_transform",
)
IN_BLEND = (*IN_FBX, "KHR_materials_", "KHR_animation_pointer")
PLAIN_NODES = {
    "OUTPUT_MATERIAL",
    "BSDF_PRINCIPLED",
    "TEX_IMAGE",
    "NORMAL_MAP",
    "UVMAP",
    "MAPPING",
    "TEX_COORD",
    "FRAME",
}
GLTF_NODES = PLAIN_NODES | {"REROUTE", "VERTEX_COLOR", "SEPARATE_COLOR", "EMISSION", "BACKGROUND"}
SIMULATIONS = {"CLOTH", "SOFT_BODY", "PARTICLE_SYSTEM", "DYNAMIC_PAINT", "FLUID"}


def describe(lost: list[str], suffix: str) -> list[str]:
    return [f"The {suffix} cannot hold: {'; '.join(dict.fromkeys(lost))}."] if lost else []


def lost_from_gltf(root: Json, suffix: str) -> list[str]:
    """Once it has been imported."""
    fbx = suffix == ".fbx"
    extensions = [name for name in root.get("extensionsUsed", ()) if not name.startswith(IN_FBX if fbx else IN_BLEND)]
    attributes = {name for mesh in root.get("meshes", ()) for p in mesh["primitives"] for name in p["attributes"]}
    custom = sorted(name for name in attributes if name.startswith("_"))
    return _present({
        f"the extensions {', '.join(extensions)}": extensions,
        "the copyright notice": root["asset"].get("copyright"),
        "the asset's extras": root["asset"].get("extras") or root.get("extras"),
        "stored tangents, which are computed anew": "TANGENT" in attributes,
        f"the custom attributes {', '.join(custom)}": fbx and custom,
        "separate scenes, which are merged": len(root.get("scenes", ())) > (1 if fbx else len(bpy.data.scenes)),
    })  # fmt: skip


def lost_from_fbx(document: Document) -> list[str]:
    meshes, takes = document.of_kind(b"Geometry", b"Mesh"), document.of_kind(b"AnimationStack")
    channels = document.of_kind(b"Deformer", b"BlendShapeChannel")
    return _present({
        "stored tangents, which are computed anew": any(child(mesh, b"LayerElementTangent") for mesh in meshes),
        "blending between animation layers": any(len(document.sources(t, b"AnimationLayer")) > 1 for t in takes),
        "in-between blend shapes": any(len(document.sources(channel, b"Geometry")) > 1 for channel in channels),
        "FBX constraints": document.of_kind(b"Constraint"),
        "NURBS": document.of_kind(b"Geometry", b"NurbsCurve") or document.of_kind(b"Geometry", b"NurbsSurface"),
    })  # fmt: skip


def lost_from_scene(suffix: str) -> list[str]:
    """On the way to glTF or FBX."""
    fbx, objects = suffix == ".fbx", [obj for obj in bpy.data.objects if obj.users_scene]
    meshes = [obj for obj in objects if obj.type == "MESH"]
    bones = [bone for obj in objects if obj.pose for bone in obj.pose.bones]
    modifiers = [modifier for obj in objects for modifier in obj.modifiers]
    driven = [owner for owner in (*objects, *bpy.data.shape_keys) if owner.animation_data]
    custom = sorted({name for obj in meshes for name in _custom_attributes(obj) if fbx or not name.startswith("_")})
    materials = {slot.material for obj in meshes for slot in obj.material_slots if slot.material}
    shading = [*materials, *(material.node_tree for material in materials if material.node_tree), *bpy.data.lights]
    bone_names = {bone.name for bone in bones}
    return _present({
        "constraints, which are baked": any(owner.constraints for owner in (*objects, *bones)),
        "drivers, which are baked": any(owner.animation_data.drivers for owner in driven),
        "animated materials and lights": any(_is_animated(owner) for owner in shading),
        "bendy bones": any(bone.bone.use_deform and bone.bone.bbone_segments > 1 for bone in bones),
        "Preserve Volume": any(m.type == "ARMATURE" and m.use_deform_preserve_volume for m in modifiers),
        "simulations and particles": any(modifier.type in SIMULATIONS for modifier in modifiers),
        "hair curves": any(obj.type == "CURVES" for obj in objects),
        "live modifiers": any(modifier.type not in {"ARMATURE", *SIMULATIONS} for modifier in modifiers),
        "vertex groups that are no bone's": any(set(obj.vertex_groups.keys()) - bone_names for obj in meshes),
        f"the custom attributes {', '.join(custom)}": custom,
        "shader nodes beyond images on a Principled BSDF": any(_is_procedural(m, fbx) for m in materials),
        "quads, which become triangles": not fbx and any(len(o.data.loops) > 3 * len(o.data.polygons) for o in meshes),
        "separate scenes, which are merged": fbx and sum(bool(scene.objects) for scene in bpy.data.scenes) > 1,
    })  # fmt: skip


def _present(findings: dict[str, object]) -> list[str]:
    return [name for name, found in findings.items() if found]


def _is_animated(owner: ID) -> bool:
    return bool(owner.animation_data and (owner.animation_data.action or owner.animation_data.nla_tracks))


def _custom_attributes(obj: Object) -> set[str]:
    mesh = obj.data
    usual = {"position", "material_index", "sharp_face", "sharp_edge", "custom_normal", "uv_seam"}
    names = {attribute.name for attribute in mesh.attributes if not attribute.name.startswith(".")}  # as Auto Skin's do
    return names - usual - set(mesh.uv_layers.keys()) - set(mesh.color_attributes.keys())


def _is_procedural(material: Material, fbx: bool) -> bool:
    nodes = material.node_tree.nodes if material.node_tree else ()
    return any(node.type not in (PLAIN_NODES if fbx else GLTF_NODES) for node in nodes)
