"""The command line: `blender -c autoskin`."""

from .process import start_worker_early

start_worker_early()  # here, since registration imports this package before anything slow
