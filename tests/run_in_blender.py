"""blender -b --python run_in_blender.py -- FOLDER_WITH_PYTEST PYTEST_ARGUMENTS..."""

import importlib
import sys

library, *arguments = sys.argv[sys.argv.index("--") + 1 :]
sys.path.append(library)
if code := importlib.import_module("pytest").main(arguments):
    raise RuntimeError(f"pytest ended with {code!r}")
