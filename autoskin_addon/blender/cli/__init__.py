"""The command line: `blender -c autoskin`."""
