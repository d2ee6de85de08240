"""The character files that the command line and training take."""

GLTF = (".glb", ".gltf", ".vrm")
READABLE = (".blend", *GLTF, ".fbx")
