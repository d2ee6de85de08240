"""Reads and changes Blender's data."""
