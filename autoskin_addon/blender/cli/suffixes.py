"""The character files that the command line and training take."""

READABLE = (".blend", ".glb", ".gltf", ".vrm", ".fbx")
WRITABLE = (".blend", ".glb", ".gltf", ".fbx")
