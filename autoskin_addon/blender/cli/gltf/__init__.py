"""Replaces the weights inside a glTF document. Only `adapter` needs Blender."""
