"""blender -b --python run_in_blender.py -- FOLDER_WITH_PYTEST PYTEST_ARGUMENTS..."""

import importlib
import sys


class Deselection:
    """Running no test is a failure, unless an option such as -k left them all out."""

    happened = False

    def pytest_deselected(self, items):
        self.happened |= bool(items)


library, *arguments = sys.argv[sys.argv.index("--") + 1 :]
sys.path.append(library)
pytest, deselection = importlib.import_module("pytest"), Deselection()
code = pytest.main(arguments, plugins=[deselection])
if code != pytest.ExitCode.OK and not (code == pytest.ExitCode.NO_TESTS_COLLECTED and deselection.happened):
    raise RuntimeError(f"pytest ended with {code!r}")
