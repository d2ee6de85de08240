"""The only code that imports bpy."""
