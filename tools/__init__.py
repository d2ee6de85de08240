"""Development tools: the environment, the native build, and a Blender to run."""
