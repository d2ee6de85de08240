"""A binary FBX document as a tree of elements, read and written by Blender's own parser and encoder."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ....core.errors import AutoSkinError
from ....core.geometry.arrays import Array

ENCODERS = {
    "B": "bool", "C": "char", "Z": "int8", "Y": "int16", "I": "int32", "L": "int64", "F": "float32", "D": "float64",
    "R": "bytes", "S": "string", "b": "bool_array", "c": "byte_array", "i": "int32_array", "l": "int64_array",
    "f": "float32_array", "d": "float64_array",
}  # fmt: skip
OLDEST_VERSION = 7100
CLASS_SEPARATOR = b"\0\1"


class Element(NamedTuple):
    """As the parser gives them."""

    id: bytes
    props: list[Any]
    props_type: bytes  # a letter of ENCODERS for each
    elems: list["Element"]


def element(name: bytes, types: bytes = b"", *props: Any, children: Iterable[Element] = ()) -> Element:
    return Element(name, list(props), types, list(children))


def child(parent: Element, name: bytes) -> Element | None:
    return next((entry for entry in parent.elems if entry.id == name), None)


def value_of(parent: Element | None, name: bytes, default: Any = None) -> Any:
    found = parent and child(parent, name)
    return found.props[0] if found else default


def setting(owner: Element, name: bytes, default: Any) -> Any:
    settings = child(owner, b"Properties70")
    return next((entry.props[4:] for entry in (settings.elems if settings else ()) if entry.props[0] == name), default)


def name_of(thing: Element) -> str:
    return thing.props[1].partition(CLASS_SEPARATOR)[0].decode(errors="replace")


def matrix_element(name: bytes, matrix: Array) -> Element:
    return element(name, b"d", matrix.T.astype(np.float64).ravel())


def matrix_of(parent: Element, name: bytes) -> Array:
    return np.reshape(value_of(parent, name, np.eye(4)), (4, 4)).T


class Document:
    def __init__(self, root: Element, version: int) -> None:
        self.root, self.version = root, version
        if version < OLDEST_VERSION:
            raise AutoSkinError("It is older than FBX 2011, which Blender cannot read. Export it again.")
        objects, connections = child(root, b"Objects"), child(root, b"Connections")
        if not objects or not connections:
            raise ValueError("it has no objects or no connections")
        self._objects, self.connections = objects.elems, connections.elems
        self._index()
        self._free_ids = (number for number in count(1_000_000) if number not in self.objects)

    @classmethod
    def load(cls, path: Path) -> "Document":
        from io_scene_fbx import parse_fbx  # only FBX files should pay for the import

        try:
            return cls(*parse_fbx.parse(str(path)))
        except (AutoSkinError, PermissionError):
            raise
        except Exception as error:  # the parser has no error of its own
            raise AutoSkinError(f"It is damaged or is not a binary FBX file: {error}.") from error

    def save(self, path: Path) -> None:
        from io_scene_fbx import encode_bin

        def encoded(source: Element) -> Any:
            target = encode_bin.FBXElem(source.id)
            for kind, value in zip(source.props_type.decode(), source.props, strict=True):
                getattr(target, f"add_{ENCODERS[kind]}")(value)
            target.elems = list(map(encoded, source.elems))
            return target

        encode_bin.write(str(path), encoded(self.root), self.version)

    def of_kind(self, name: bytes, subclass: bytes | None = None) -> list[Element]:
        return _matching(self.objects.values(), name, subclass)

    def sources(self, thing: Element, name: bytes, subclass: bytes | None = None) -> list[Element]:
        """What is connected to it, such as a skin's clusters."""
        numbers = dict.fromkeys(self._sources[thing.props[0]])
        return _matching((self.objects[n] for n in numbers if n in self.objects), name, subclass)

    def add(self, name: bytes, title: str, kind: bytes, subclass: bytes, *children: Element) -> Element:
        full_name = title.encode() + CLASS_SEPARATOR + kind
        thing = element(name, b"LSS", next(self._free_ids), full_name, subclass, children=children)
        self._objects.append(thing)
        self.objects[thing.props[0]] = thing
        self._count(name, 1)
        return thing

    def connect(self, source: Element, target: Element | None, attribute: bytes = b"") -> None:
        """To the scene's root if there is no target."""
        ends = (source.props[0], target.props[0] if target else 0)
        link = (b"SLLS", b"OP", *ends, attribute) if attribute else (b"SLL", b"OO", *ends)
        self.connections.append(element(b"C", *link))
        self._sources[ends[1]].append(ends[0])

    def remove(self, things: Iterable[Element]) -> None:
        gone = {thing.props[0]: thing.id for thing in things}
        self._objects[:] = [thing for thing in self._objects if thing.props[0] not in gone]
        self.connections[:] = [link for link in self.connections if gone.keys().isdisjoint(_ends(link))]
        for name, removed in Counter(gone.values()).items():
            self._count(name, -removed)
        self._index()

    def _index(self) -> None:
        self.objects = {thing.props[0]: thing for thing in self._objects}
        self._sources: defaultdict[int, list[int]] = defaultdict(list)
        for source, target in map(_ends, self.connections):
            self._sources[target].append(source)

    def _count(self, name: bytes, change: int) -> None:
        """Autodesk's reader goes by these counts."""
        if definitions := child(self.root, b"Definitions"):
            entry = next((entry for entry in definitions.elems if entry.props == [name]), None)
            if not entry:
                definitions.elems.append(entry := element(b"ObjectType", b"S", name))
                entry.elems.append(element(b"Count", b"I", 0))
            for counter in filter(None, (child(definitions, b"Count"), child(entry, b"Count"))):
                counter.props[0] += change


def _ends(link: Element) -> list[int]:
    return [value for value in link.props if isinstance(value, int)]


def _matching(things: Iterable[Element], name: bytes, subclass: bytes | None) -> list[Element]:
    return [thing for thing in things if thing.id == name and subclass in (None, thing.props[2])]
