"""blender -b --python run_in_blender.py -- FOLDER_WITH_PYTEST PYTEST_ARGUMENTS..."""

import importlib
import sys

library, *arguments = sys.argv[sys.argv.index("--") + 1 :]
sys.path.append(library)
pytest = importlib.import_module("pytest")
if (code := pytest.main(arguments)) not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
    raise RuntimeError(f"pytest ended with {code!r}")
