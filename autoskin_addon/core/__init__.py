"""Arrays in, arrays out. Nothing here imports bpy; `skinning.skin` is the place to start reading."""
