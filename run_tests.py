"""Sets up everything and runs the tests: the core, training, and the installed extension in real Blender."""

import argparse
import shutil
import sys

from build import build_extension
from tools.blender import blenders_to_test
from tools.environment import BUILD, PYTHON, ROOT, install, pip, requirements, run
from tools.native import PLATFORMS, install_core, this_platform
from tools.sanitise import SANITISERS, sanitise

SUITES = ("core", "training", "blender", "window", "packages", "sanitisers")
PYTEST_SUITES = ("core", "training", "window", "packages")
SANITISED_MESHES = 300
BLENDER_PYTEST = BUILD / "pytest"


def prepare_blenders() -> None:
    if not BLENDER_PYTEST.exists():
        pip("install", "--target", BLENDER_PYTEST, *requirements("blender-test"))
    if not shutil.which("xvfb-run") and shutil.which("apt-get"):
        run(
            "sh",
            "-c",
            "apt-get update -qq && apt-get install -qqy xvfb xauth || echo 'No Xvfb: window tests are skipped'",
        )
    extension = build_extension(this_platform())
    for blender in blenders_to_test():
        blender.install(extension)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to pytest.")
    parser.add_argument("--only", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument("--all-platforms", action="store_true", help="build and check every platform's zip")
    arguments, options = parser.parse_known_args()
    install("train", "blender-test", "test")
    install_core()
    for target in PLATFORMS.values() if arguments.all_platforms else ():
        build_extension(target)
    if {"blender", "window", "packages"} & set(arguments.only):
        prepare_blenders()
    for blender in blenders_to_test() if "blender" in arguments.only else ():
        # A Blender for each file: 4.3 can crash on loading a file late in one long run of them all.
        for file in sorted((ROOT / "tests/blender").glob("test_*.py")):
            blender.run_script(ROOT / "tests/run_in_blender.py", BLENDER_PYTEST, file, *options)
    if folders := [ROOT / "tests" / suite for suite in arguments.only if suite in PYTEST_SUITES]:
        run(PYTHON, "-m", "pytest", *folders, *options, OPENBLAS_NUM_THREADS="1")
    if "sanitisers" in arguments.only and sys.platform == "linux" and shutil.which("g++"):
        for kinds in SANITISERS:
            sanitise(kinds, SANITISED_MESHES)


if __name__ == "__main__":
    main()
