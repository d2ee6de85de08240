"""Sets up everything and runs the tests: the core, training, and the installed extension in real Blender."""

import argparse
import shutil

from build import build_extension
from tools.blender import blenders_to_test
from tools.environment import BUILD, PYTHON, ROOT, install, pip, requirements, run
from tools.native import install_core, this_platform

SUITES = ("core", "training", "blender", "window")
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
    arguments, options = parser.parse_known_args()
    install("train", "blender-test", "test")
    install_core()
    if {"blender", "window"} & set(arguments.only):
        prepare_blenders()
    for blender in blenders_to_test() if "blender" in arguments.only else ():
        # A Blender for each file: 4.3 can crash on loading a file late in one long run of them all.
        for file in sorted((ROOT / "tests/blender").glob("test_*.py")):
            blender.run_script(ROOT / "tests/run_in_blender.py", BLENDER_PYTEST, file, *options)
    if folders := [ROOT / "tests" / suite for suite in arguments.only if suite != "blender"]:
        run(PYTHON, "-m", "pytest", *folders, *options, OPENBLAS_NUM_THREADS="1")


if __name__ == "__main__":
    main()
