"""Puts finished files in place, and records what they were made from.

A hidden record lies beside each output, so that machines which share a folder agree on what is done.
"""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ...core.errors import AutoSkinError


def digest(path: Path) -> str:
    """Empty if there is no such file."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def writing(output: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AutoSkinError(f'"{output}" cannot be written: {error.strerror or error}.') from error


@contextmanager
def staging(output: Path) -> Iterator[Path]:
    """A hidden folder beside the output, from which files can be renamed into place."""
    stage = output.with_name(f".autoskin-{uuid.uuid4().hex}")
    try:
        with writing(output):
            stage.mkdir(parents=True)  # on Windows, files made in one of tempfile's folders would stay private
        yield stage
    finally:
        shutil.rmtree(stage, ignore_errors=True)
        for leftover in (stage.with_suffix(".blend"), stage.with_suffix(".blend@")):
            with suppress(OSError):
                leftover.unlink()


def staged_files(stage: Path, output: Path) -> dict[Path, Path]:
    """Each file and its place. The output comes last, so that whatever it links to is there before it."""
    files = sorted((file for file in stage.rglob("*") if file.is_file()), key=lambda file: file == stage / output.name)
    return {file: output.parent / file.relative_to(stage) for file in files}


def move_into_place(files: dict[Path, Path]) -> None:
    for file, place in files.items():
        with file.open("r+b") as written:
            os.fsync(written.fileno())  # a network drive may only now report that it is full
        if place.is_file():
            shutil.copymode(place, file)
        place.parent.mkdir(parents=True, exist_ok=True)
    for file, place in files.items():
        file.replace(place)


@dataclass(frozen=True)
class Record:
    """The tables give digests by path, relative to the output's folder."""

    recipe: str = ""  # a digest of the options, the model and the version
    inputs: dict[str, str] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)
    replaced: dict[str, str] = field(default_factory=dict)  # ours too, in case the run ended before they were replaced


class Output:
    """One output, with its side files."""

    def __init__(self, path: Path, source: Path, recipe: str, overwrite: bool) -> None:
        self._path, self._source, self._recipe, self._overwrite = path, source, recipe, overwrite
        self._record_path = path.with_name(f".{path.name}.autoskin")
        try:
            self._record = Record(**json.loads(self._record_path.read_bytes()))
        except (OSError, ValueError, TypeError):
            self._record = Record()

    def is_finished(self) -> bool:
        record = self._record
        if record.recipe != self._recipe or self._name(self._source) not in record.inputs:
            return False
        return all(
            digest(self._path.parent / name) == known for name, known in (record.inputs | record.outputs).items()
        )

    def check_replaceable(self, place: Path) -> None:
        if place.is_dir():
            raise AutoSkinError(f'"{place}" is a folder. Choose another output.')
        if self._overwrite or not place.exists() or not place.stat().st_size or self._is_ours(place):
            return
        recorded = self._name(place) in self._record.outputs
        cause = "has been changed since Auto Skin wrote it" if recorded else "exists, and Auto Skin did not write it"
        raise AutoSkinError(f'"{place}" {cause}. Choose another output, or add --overwrite.')

    def publish(self, stage: Path, inputs: dict[Path, str]) -> None:
        """All the staged files or none. `inputs` has the digest of each file that was read."""
        files = staged_files(stage, self._path)
        digests = {place: digest(file) for file, place in files.items()}
        files = {file: place for file, place in files.items() if place == self._path or digest(place) != digests[place]}
        in_place = self._path.exists() and self._path.samefile(self._source)
        for place in files.values():
            if not in_place and place.exists() and any(file.exists() and place.samefile(file) for file in inputs):
                raise AutoSkinError(f'It would replace "{place}", which the input needs. Choose another output.')
            self.check_replaceable(place)
        record = Record(
            self._recipe,
            {self._name(file): known for file, known in inputs.items()},
            {self._name(place): known for place, known in digests.items()},
            {self._name(place): digest(place) for place in files.values() if self._is_ours(place)},
        )
        (stage / self._record_path.name).write_text(json.dumps(asdict(record), indent=2))
        move_into_place({stage / self._record_path.name: self._record_path} | files)

    def _is_ours(self, place: Path) -> bool:
        known = [table.get(self._name(place)) for table in (self._record.outputs, self._record.replaced)]
        return any(known) and digest(place) in known

    def _name(self, path: Path) -> str:
        with suppress(ValueError):  # on Windows, no relative path leads to another drive
            path = Path(os.path.relpath(path.parent.resolve() / path.name, self._path.parent.resolve()))
        return path.as_posix()
