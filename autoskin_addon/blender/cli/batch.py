"""blender -c autoskin INPUT... -o OUTPUT"""

import argparse
import json
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import bpy

from ...core.errors import AutoSkinError
from ...worker import Worker, WorkerDiedError, serve, worker
from .arguments import make_parser, plan, recipe_from
from .conversion import Conversion, Outcome, Recipe, convert, convert_here
from .interrupts import Interrupted, Interrupts
from .outputs import Output, staging, writing
from .process import exit_now, is_command
from .suffixes import GLTF, READABLE
from .temporary import private_temporary_folder


def main(argv: list[str]) -> int:
    code = _run_command(argv)
    if is_command():
        exit_now(code, Path(bpy.app.tempdir))
    return code


def _run_command(argv: list[str]) -> int:
    parser = make_parser()
    try:
        arguments = parser.parse_args(argv)
        try:
            conversions, recipe = plan(arguments), recipe_from(arguments)
        except (AutoSkinError, OSError) as error:
            parser.error(str(error))
    except SystemExit as exit_request:  # Blender wants a return value
        return int(exit_request.code or 0)

    with Interrupts() as interrupts, private_temporary_folder():
        batch = Batch(conversions, recipe, arguments, interrupts)
        try:
            code = batch.run()
        except Interrupted as interruption:
            print("interrupted.", flush=True)
            code = interruption.exit_code
        finally:
            batch.stop()
        try:
            if arguments.report:
                with writing(arguments.report):
                    arguments.report.parent.mkdir(parents=True, exist_ok=True)
                    arguments.report.write_text(json.dumps({"files": batch.rows}, indent=2))
        except AutoSkinError as error:
            print(error, flush=True)
            return code or 1
    return code


class Batch:
    """Files are opened in a second Blender, so that one which crashes it fails alone."""

    def __init__(
        self, conversions: list[Conversion], recipe: Recipe, arguments: argparse.Namespace, interrupts: Interrupts
    ) -> None:
        self.rows: list[dict[str, Any]] = []
        self._conversions, self._recipe, self._arguments, self._interrupts = conversions, recipe, arguments, interrupts
        self._blender, self._recipe_digest = Worker(_blender_command), recipe.digest()

    def run(self) -> int:
        for number, conversion in enumerate(self._conversions, 1):
            print(f"[{number}/{len(self._conversions)}] {conversion.source}: ", end="", flush=True)
            start = time.perf_counter()
            try:
                status, message = self._attempt(conversion)
            except (AutoSkinError, OSError) as error:
                status, message = "failed", str(error)
            paths = {"input": str(conversion.source), "output": str(conversion.output)}
            seconds = round(time.perf_counter() - start, 3)
            self.rows.append(paths | {"status": status, "message": message, "seconds": seconds})
            print(f"{status}. {message}", flush=True)
        counts = Counter(row["status"] for row in self.rows)
        print(f"{counts['skinned']} skinned, {counts['skipped']} skipped, {counts['failed']} failed", flush=True)
        return int(counts["failed"] > 0)

    def stop(self) -> None:
        self._blender.stop()
        worker.stop()

    def _attempt(self, conversion: Conversion) -> tuple[str, str]:
        self._interrupts.check()
        source, path = conversion.source, conversion.output
        if not source.is_file():
            raise AutoSkinError("There is no such file.")
        if source.suffix.lower() not in READABLE:
            raise AutoSkinError(f"Only {', '.join(READABLE)} files can be read.")
        if path.suffix.lower() == ".vrm" and source.suffix.lower() not in GLTF:
            raise AutoSkinError("It has no VRM data, so it cannot become a .vrm. Write a .glb.")
        output = Output(path, source, self._recipe_digest, self._arguments.overwrite)
        if not self._arguments.force and output.is_finished():
            return "skipped", "This input and these options have already made the output; --force redoes it."
        for place in (path, conversion.preview) if self._recipe.preview else (path,):
            output.check_replaceable(place)
        with staging(path) as stage:
            with self._interrupts.allowed():
                outcome = self._convert(conversion, stage)
            with writing(path):
                output.publish(stage, outcome.inputs)
        return "skinned", " ".join(outcome.messages)

    def _convert(self, conversion: Conversion, stage: Path) -> Outcome:
        # Here Blender sees only checked arrays, and starting another would take longer than the rest of the work.
        if len(self._conversions) == 1 and conversion.is_within_gltf:
            return convert_here(conversion, self._recipe, stage)
        try:
            return self._blender.call(convert, conversion, self._recipe, stage)
        except WorkerDiedError:  # perhaps of what an earlier file left behind, so this one gets a fresh Blender
            shutil.rmtree(stage)
            stage.mkdir()
            return self._blender.call(convert, conversion, self._recipe, stage)


def serve_batch() -> None:
    """The second Blender's script."""
    bpy.context.preferences.filepaths.temporary_directory = tempfile.gettempdir()
    serve()


def _blender_command() -> list[str]:
    script = f"import importlib; importlib.import_module({__name__!r}).serve_batch()"
    return [bpy.app.binary_path, "--background", "--disable-autoexec", "--python-expr", script]
