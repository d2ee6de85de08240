"""The Blender side of the garment correctives."""
