"""Writes a document with the buffers and images that it links to."""

import base64
import filecmp
import mimetypes
import os
import re
import shutil
from pathlib import Path
from urllib.parse import quote

from ....core.errors import AutoSkinError
from .document import Document, Json, linked_file

VRM_EXTENSIONS = {"VRM", "VRMC_vrm"}
IMAGE_TYPES = {".ktx2": "image/ktx2", ".webp": "image/webp", ".dds": "image/vnd-ms.dds"}  # unknown to Python 3.11


def check_vrm(document: Document, source: Path, output: Path) -> None:
    wanted = output.suffix.lower() == ".vrm" != source.suffix.lower()
    if wanted and not VRM_EXTENSIONS & set(document.root.get("extensions", ())):
        raise AutoSkinError("It has no VRM data, so it cannot become a .vrm. Write a .glb.")


def linked_files(document: Document, source: Path) -> list[Path]:
    files = (linked_file(item, source.parent) for item in document["buffers"] + document["images"])
    return [file for file in files if file and file.is_file()]


def save(document: Document, source: Path, output: Path, stage: Path) -> None:
    """Puts into `stage` the files that belong in the output's folder."""
    binary = output.suffix.lower() != ".gltf"
    embed = binary and source.suffix.lower() == ".gltf"
    for image in document["images"]:
        if embed and (inline := re.match(r"data:(image/[^;]+);base64,", image.get("uri", ""))):
            _embed_image(document, image, base64.b64decode(image["uri"][inline.end() :]), inline[1])
        elif (file := linked_file(image, source.parent)) and file.is_file():
            if embed:
                kind = IMAGE_TYPES.get(file.suffix.lower()) or mimetypes.guess_type(file)[0] or "image/png"
                _embed_image(document, image, file.read_bytes(), kind)
            elif source.parent != output.parent:
                _carry_image(image, file, source, output, stage)
    if embed:
        document.merge_buffers()
    for number, (buffer, data) in enumerate(zip(document["buffers"], document.buffers, strict=True)):
        if buffer.get("uri", "").startswith("data:"):
            buffer["uri"] = f"{buffer['uri'].partition(',')[0]},{base64.b64encode(data).decode()}"
        elif "uri" in buffer or not binary:
            file = linked_file(buffer, Path())
            if not (source == output and file and file == Path(file.name)):  # in place, a buffer keeps its name
                file = Path(f"{output.stem}{f'-{number}' if number else ''}.bin")
                buffer["uri"] = quote(file.name)
            (stage / file).write_bytes(data)
    (stage / output.name).write_bytes(document.as_binary() if binary else document.as_text())


def _embed_image(document: Document, image: Json, data: bytes, kind: str) -> None:
    del image["uri"]
    image["bufferView"] = document.add_view(data)
    image.setdefault("mimeType", kind)


def _carry_image(image: Json, file: Path, source: Path, output: Path, stage: Path) -> None:
    """An image keeps its place beside the document, unless another file has it or it lies outside the folder."""
    name = Path(os.path.relpath(file, source.parent))
    place = output.parent / name
    if os.pardir in name.parts:
        name = Path(f"{output.stem}_textures", *(part.replace(os.pardir, "_") for part in name.parts))
    elif place.exists() and not filecmp.cmp(file, place, shallow=False):
        name = f"{output.stem}_textures" / name
    if output.parent / name != place:
        image["uri"] = quote(name.as_posix())
    (stage / name).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(file, stage / name)
