"""Keeps a document's links to its textures when it is written to another folder."""

import os
from contextlib import suppress
from pathlib import Path

from .document import Document, child, value_of


def follow_textures(document: Document, old_folder: Path, new_folder: Path) -> None:
    """Only a relative path that led to a file, and would no longer, is changed."""
    videos = document.of_kind(b"Video")
    embedded = {value_of(video, b"RelativeFilename") for video in videos if value_of(video, b"Content")}
    for thing in videos + document.of_kind(b"Texture"):
        if (link := child(thing, b"RelativeFilename")) and link.props[0] not in embedded:
            name = link.props[0].decode(errors="replace").replace("\\", "/")
            with suppress(ValueError, OSError):  # on Windows, no relative path leads to another drive
                if (old_folder / name).is_file() and not (new_folder / name).is_file():
                    link.props[0] = os.path.relpath(old_folder / name, new_folder).encode()
