"""A glTF document as plain JSON and bytes, so that whatever is not understood is kept."""

import base64
import json
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from ....core.errors import AutoSkinError
from ....core.geometry.arrays import Array

Json = dict[str, Any]

COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
COMPONENT_CODES = {np.dtype(kind): code for code, kind in COMPONENTS.items()}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}
TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
VERTEX_BUFFER = 34962
MAGIC, JSON_CHUNK, BINARY_CHUNK = b"glTF", b"JSON", b"BIN\0"
MESHOPT = {"EXT_meshopt_compression", "KHR_meshopt_compression"}


def compression_error(kind: str) -> AutoSkinError:
    return AutoSkinError(
        f"Its meshes are compressed with {kind}, so their weights cannot be replaced. "
        "Skin the uncompressed file, and compress the result."
    )


@contextmanager
def reading() -> Iterator[None]:
    """A damaged document shows as a missing key, or as a number out of range."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError, struct.error) as error:
        detail = f"{error} is missing" if isinstance(error, KeyError) else error
        raise AutoSkinError(f"It is damaged or is not a glTF 2.0 file: {detail}.") from error


def split_container(data: bytes) -> tuple[Json, list[tuple[bytes, bytes]]]:
    """The JSON, and the type and contents of each further chunk."""
    if not data.startswith(MAGIC):
        return json.loads(data), []
    chunks, start, (length,) = [], 12, struct.unpack_from("<I", data, 8)
    if length > len(data):
        raise ValueError(f"it is cut off after {len(data):,} of {length:,} bytes")
    while start < length:
        size, kind = struct.unpack_from("<I4s", data, start)
        chunks.append((kind, data[start + 8 : start + 8 + size]))
        start += 8 + size
    return json.loads(chunks[0][1].rstrip(b"\0")), chunks[1:]


def linked_file(item: Json, folder: Path) -> Path | None:
    """The file that holds a buffer or an image, unless it is embedded."""
    uri = item.get("uri", "data:")
    return None if uri.startswith("data:") else folder / unquote(uri)


class Document:
    """Numbers of nodes, accessors and views never change, and bytes never move: extensions refer to them."""

    def __init__(self, root: Json, buffers: list[bytearray], chunks: list[tuple[bytes, bytes]] | None = None) -> None:
        self.root, self.buffers, self._other_chunks = root, buffers, chunks or []

    @classmethod
    def load(cls, path: Path) -> "Document":
        root, chunks = split_container(path.read_bytes())
        if not str(root["asset"]["version"]).startswith("2."):
            raise ValueError(f"its version is {root['asset']['version']}")
        if MESHOPT & set(root.get("extensionsUsed", ())):
            raise compression_error("meshopt")
        buffers = []
        for buffer in root.get("buffers", ()):
            if file := linked_file(buffer, path.parent):
                if not file.is_file():
                    raise AutoSkinError(f'Its buffer "{file}" is missing.')
                data = file.read_bytes()
            elif "uri" in buffer:
                data = base64.b64decode(buffer["uri"].partition(",")[2])
            else:
                data = dict(chunks)[BINARY_CHUNK][: buffer["byteLength"]]
            if len(data) < buffer["byteLength"]:
                raise ValueError(f"a buffer is cut off after {len(data):,} of {buffer['byteLength']:,} bytes")
            buffers.append(bytearray(data))
        return cls(root, buffers, [chunk for chunk in chunks if chunk[0] != BINARY_CHUNK])

    def __getitem__(self, kind: str) -> list[Json]:
        return self.root.get(kind, [])

    def add(self, kind: str, item: Json) -> int:
        self.root.setdefault(kind, []).append(item)
        return len(self[kind]) - 1

    def read(self, number: int) -> Array:
        """An accessor's rows, with normalised integers as fractions."""
        accessor = self["accessors"][number]
        kind, width = COMPONENTS[accessor["componentType"]], WIDTHS[accessor["type"]]
        stored = "bufferView" in accessor
        rows = self._stored(accessor).copy() if stored else np.zeros((accessor["count"], width), kind)
        if sparse := accessor.get("sparse"):
            indices = self._rows(sparse["indices"], sparse["count"], COMPONENTS[sparse["indices"]["componentType"]], 1)
            rows[indices[:, 0]] = self._rows(sparse["values"], sparse["count"], kind, width)
        return np.maximum(rows / np.iinfo(kind).max, -1) if accessor.get("normalized") else rows

    def append(self, rows: Array, bounds: bool = False, target: int | None = None, **fields: Any) -> int:
        """A new accessor."""
        accessor = _describe(rows, bounds) | fields | {"bufferView": self.add_view(rows.tobytes(), target)}
        return self.add("accessors", accessor)

    def append_mostly_zeros(self, rows: Array, **fields: Any) -> int:
        """A new accessor for a vertex attribute, with bounds, which is sparse if that is smaller."""
        used = np.flatnonzero(rows.any(1)).astype(np.uint32)
        if used.nbytes + rows[used].nbytes >= rows.nbytes:
            return self.append(rows, bounds=True, target=VERTEX_BUFFER, **fields)
        if len(used):
            indices = {"bufferView": self.add_view(used.tobytes()), "componentType": COMPONENT_CODES[used.dtype]}
            values = {"bufferView": self.add_view(rows[used].tobytes())}
            fields["sparse"] = {"count": len(used), "indices": indices, "values": values}
        return self.add("accessors", _describe(rows, bounds=True) | fields)

    def replace(self, number: int, rows: Array) -> None:
        """Gives a vertex attribute's accessor new rows, over the old bytes where they fit."""
        accessor = self["accessors"][number]
        description = _describe(rows, "min" in accessor)
        same_layout = all(accessor[key] == description[key] for key in ("componentType", "type", "count"))
        if not (same_layout and "bufferView" in accessor and self._overwrite(number, rows)):
            accessor["bufferView"] = self.add_view(rows.tobytes(), VERTEX_BUFFER)
            accessor.pop("byteOffset", None)
        accessor.pop("sparse", None)
        accessor.update(description)

    def add_view(self, data: bytes, target: int | None = None) -> int:
        view = {"buffer": 0, "byteOffset": self._extend(data), "byteLength": len(data)}
        return self.add("bufferViews", view | ({"target": target} if target else {}))

    def merge_buffers(self) -> None:
        """Into one without a URI, which a binary file embeds."""
        starts = [0, *map(self._extend, self.buffers[1:])]
        for view in self["bufferViews"]:
            if view["buffer"]:
                view.update(buffer=0, byteOffset=view.get("byteOffset", 0) + starts[view["buffer"]])
        del self.buffers[1:], self["buffers"][1:]
        self["buffers"][0].pop("uri", None)

    def as_text(self) -> bytes:
        return json.dumps(self.root, indent=2).encode()

    def as_binary(self) -> bytes:
        text = json.dumps(self.root, separators=(",", ":")).encode()
        chunks = [(JSON_CHUNK, text + b" " * (-len(text) % 4))]
        if "uri" not in self["buffers"][0]:
            chunks.append((BINARY_CHUNK, bytes(self.buffers[0]) + bytes(-len(self.buffers[0]) % 4)))
        body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks + self._other_chunks)
        return struct.pack("<4sII", MAGIC, 2, 12 + len(body)) + body

    def _extend(self, data: bytes | bytearray) -> int:
        buffer = self.buffers[0]
        buffer += bytes(-len(buffer) % 4) + data
        self["buffers"][0]["byteLength"] = len(buffer)
        return len(buffer) - len(data)

    def _rows(self, place: Json, count: int, kind: str, width: int) -> Array:
        view, size = self["bufferViews"][place["bufferView"]], np.dtype(kind).itemsize
        data = memoryview(self.buffers[view["buffer"]])[view.get("byteOffset", 0) :][: view["byteLength"]]
        stride = view.get("byteStride") or size * width
        return np.ndarray((count, width), kind, data, place.get("byteOffset", 0), (stride, size))

    def _stored(self, accessor: Json) -> Array:
        return self._rows(accessor, accessor["count"], COMPONENTS[accessor["componentType"]], WIDTHS[accessor["type"]])

    def _overwrite(self, number: int, rows: Array) -> bool:
        """False if another accessor reads the same bytes. Interleaved neighbours do not."""
        view, spans = self["accessors"][number]["bufferView"], self._view_spans
        buffer, start, end = spans[view]
        touching = set(np.flatnonzero((spans[:, 0] == buffer) & (spans[:, 1] < end) & (spans[:, 2] > start)).tolist())
        neighbours = [
            self._stored(other)
            for index, other in enumerate(self["accessors"])
            if other.get("bufferView") in touching and index != number
        ]
        stored = self._stored(self["accessors"][number])
        if any(np.shares_memory(stored, other) for other in neighbours):
            return False
        stored[:] = rows
        return True

    @cached_property
    def _view_spans(self) -> Array:
        """Each view's buffer, start and end. Those added later overlap nothing."""
        spans = np.array([(v["buffer"], v.get("byteOffset", 0), v["byteLength"]) for v in self["bufferViews"]])
        spans[:, 2] += spans[:, 1]
        return spans


def _describe(rows: Array, bounds: bool) -> Json:
    description = {"componentType": COMPONENT_CODES[rows.dtype], "type": TYPES[rows.shape[1]], "count": len(rows)}
    return description | ({"min": rows.min(0).tolist(), "max": rows.max(0).tolist()} if bounds else {})
