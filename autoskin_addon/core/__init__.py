"""Arrays in, arrays out. Nothing here imports bpy; `pipeline.skin` is the place to start reading."""
