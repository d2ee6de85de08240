"""Sets up everything and runs the tests, on every core: the core, training, and the extension in real Blender."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from build import build_extension, build_small_extensions
from tools import emulation
from tools.blender import blenders_to_test
from tools.environment import (
    BUILD,
    PYTHON,
    ROOT,
    can_install_system_packages,
    group,
    install,
    install_system_packages,
    pip,
)
from tools.native import PLATFORMS, build_wheel, install_core, this_platform
from tools.sanitise import SANITISERS

SUITES = ("sanitisers", "training", "core", "packages", "window", "linux-x64", "blender")  # the longest jobs first
SLOW_SUITES = ("windows", "bpy")
IN_BLENDER = {"blender", "window", "packages"}
SANITISED_MESHES = 300
BLENDER_PYTEST = BUILD / "pytest"
TESTS = ROOT / "tests"


@dataclass(frozen=True)
class Job:
    name: str
    command: list[str | Path]
    environment: dict[str, str] = field(default_factory=dict)

    def run(self) -> bool:
        start = time.perf_counter()
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "TMPDIR": folder} | self.environment
            result = subprocess.run(
                self.command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
            )
        verdict, output = "FAILED" if result.returncode else "passed", result.stdout.decode(errors="replace")
        print(f"== {self.name}: {verdict} in {time.perf_counter() - start:.0f} s\n{output}", flush=True)
        return not result.returncode


def side_by_side(steps: list[Callable[[], object]], width: int) -> list[object]:
    with ThreadPoolExecutor(width) as pool:
        return list(pool.map(lambda step: step(), steps))


def prepare(suites: set[str], all_platforms: bool) -> None:
    """Downloading and compiling overlap."""
    install("build")
    programs = {"xvfb-run": "xvfb", "xauth": "xauth"} if "window" in suites else {}
    install_system_packages(programs | (emulation.PROGRAMS if suites & {"linux-x64", *SLOW_SUITES} else {}))
    targets = set(PLATFORMS.values()) if all_platforms else {this_platform()}
    targets |= {emulation.LINUX} if suites & {"linux-x64", "bpy"} else set()
    targets |= {emulation.WINDOWS} if "windows" in suites else set()
    if "packages" in suites:  # which checks every zip that is there, so none may be stale
        targets |= {target for target in PLATFORMS.values() if any(ROOT.glob(f"dist/*-{target.name}.zip"))}
    blenders = blenders_to_test() if suites & IN_BLENDER else []
    steps: list[Callable[[], object]] = [partial(install, "train", "blender-test", "test")]
    steps += [partial(build_wheel, target) for target in targets]
    steps += [partial(blender.run, "--version") for blender in blenders]
    side_by_side(steps, len(steps))
    install_core()
    extensions = {target: build_extension(target) for target in targets}
    for target in targets if "packages" in suites else ():
        build_small_extensions(target)
    if blenders and not BLENDER_PYTEST.exists():
        pip("install", "--target", BLENDER_PYTEST, group("blender-test"))
    for blender in blenders:
        blender.install(extensions[this_platform()])


def jobs_of(suite: str, options: list[str]) -> Iterator[Job]:
    # A Blender for each file: 4.3 can crash on loading a file late in one long run of them all.
    files = sorted((TESTS / "blender").rglob("test_*.py"), key=lambda path: -path.stat().st_size)
    if suite == "blender":
        for file in files:
            for blender in blenders_to_test():
                command = blender.script_command(TESTS / "run_in_blender.py", BLENDER_PYTEST, file, *options)
                yield Job(f"{file.name} in {blender.name}", command, blender.environment)
    elif suite == "bpy":
        python, profile = emulation.bpy_python(), BUILD / "profiles/bpy"
        shutil.rmtree(profile, ignore_errors=True)
        profile.mkdir(parents=True)
        command, environment = [*python.command, TESTS / "run_in_bpy.py"], {"BLENDER_USER_RESOURCES": str(profile)}
        if not Job("installing in bpy", [*command, build_extension(emulation.LINUX)], environment).run():
            sys.exit(1)
        yield from (Job(f"{file.name} in bpy", [*command, file, *options], environment) for file in files)
    elif suite == "sanitisers":
        for kinds in SANITISERS if sys.platform == "linux" and shutil.which("g++") else ():
            yield Job(f"sanitisers: {kinds}", [PYTHON, "-m", "tools.sanitise", str(SANITISED_MESHES), kinds])
    else:
        tests = f"platforms/test_{suite.replace('-', '_')}.py" if suite in ("linux-x64", "windows") else suite
        yield Job(suite, [PYTHON, "-m", "pytest", TESTS / tests, *options])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to pytest.")
    usual = [suite for suite in SUITES if suite != "linux-x64" or can_install_system_packages()]
    parser.add_argument("--only", nargs="+", choices=SUITES + SLOW_SUITES, default=usual)
    parser.add_argument("--all-platforms", action="store_true", help="build and check every platform's zips")
    parser.add_argument("--jobs", type=int, default=min(os.cpu_count() or 1, 4), help="how many run at once")
    arguments, options = parser.parse_known_args()
    prepare(set(arguments.only), arguments.all_platforms)
    jobs = [job for suite in arguments.only for job in jobs_of(suite, options)]
    results = side_by_side([job.run for job in jobs], arguments.jobs)
    if failed := [job.name for job, passed in zip(jobs, results, strict=True) if not passed]:
        sys.exit(f"Failed: {'; '.join(failed)}")
    print(f"All {len(jobs)} jobs passed.")


if __name__ == "__main__":
    main()
