"""Adds correctives to a document, as blend shapes and the curves that animate them."""

import numpy as np

from ....core.geometry.arrays import Array
from ..exchange import Morphs
from .document import Document, Element, child, element, name_of, value_of

DEFORMER = "Auto Skin Correctives"  # by which a later run replaces them
TICKS, TICKS_SINCE_2019 = 46_186_158_000, 141_120_000  # in a second
PERCENT = b"d|DeformPercent"
LINEAR_KEY = 0x4  # the flag for a key's interpolation
DEFAULT_TANGENTS = np.array([0, 0, 0x0D050D05, 0], np.int32).view(np.float32)  # two slopes, then packed weights of 1/3


def replace_morphs(document: Document, geometry: Element, morphs: Morphs) -> None:
    _remove_morphs(document, geometry)
    deformer = document.add(b"Deformer", DEFORMER, b"Deformer", b"BlendShape", element(b"Version", b"I", 100))
    document.connect(deformer, geometry)
    for number, (name, offsets) in enumerate(zip(morphs.names, morphs.offsets, strict=True)):
        moved, default = np.flatnonzero(offsets.any(1)), 100 * float(morphs.defaults[number])
        shape = document.add(
            *(b"Geometry", name, b"Geometry", b"Shape"),
            element(b"Version", b"I", 100),
            element(b"Indexes", b"i", moved.astype(np.int32)),
            element(b"Vertices", b"d", offsets[moved].astype(np.float64).ravel()),
            element(b"Normals", b"d", np.zeros(3 * len(moved))),
        )
        channel = document.add(
            *(b"Deformer", name, b"SubDeformer", b"BlendShapeChannel"),
            element(b"Version", b"I", 100),
            element(b"DeformPercent", b"D", default),
            element(b"FullWeights", b"d", np.array([100.0])),
        )
        document.connect(channel, deformer)
        document.connect(shape, channel)
        for take, (seconds, values) in morphs.clips.items():
            layer = document.sources(document.objects[int(take)], b"AnimationLayer")[0]
            _add_curve(document, layer, channel, seconds, 100 * values[:, number])


def _remove_morphs(document: Document, geometry: Element) -> None:
    found = [entry for entry in document.sources(geometry, b"Deformer", b"BlendShape") if name_of(entry) == DEFORMER]
    for thing in found:
        for kind in (b"Deformer", b"Geometry", b"AnimationCurveNode", b"AnimationCurve"):
            found += document.sources(thing, kind)
    if found:
        document.remove(found)


def _add_curve(document: Document, layer: Element, channel: Element, seconds: Array, percents: Array) -> None:
    default = element(b"P", b"SSSSD", PERCENT, b"Number", b"", b"A", float(percents[0]))
    settings = element(b"Properties70", children=[default])
    node = document.add(b"AnimationCurveNode", "DeformPercent", b"AnimCurveNode", b"", settings)
    curve = document.add(
        *(b"AnimationCurve", "", b"AnimCurve", b""),
        element(b"Default", b"D", float(percents[0])),
        element(b"KeyVer", b"I", 4008),
        element(b"KeyTime", b"l", np.rint(seconds.astype(float) * _ticks(document)).astype(np.int64)),
        element(b"KeyValueFloat", b"f", percents.astype(np.float32)),
        element(b"KeyAttrFlags", b"i", [LINEAR_KEY]),
        element(b"KeyAttrDataFloat", b"f", DEFAULT_TANGENTS),
        element(b"KeyAttrRefCount", b"i", [len(seconds)]),
    )
    document.connect(node, layer)
    document.connect(node, channel, b"DeformPercent")
    document.connect(curve, node, PERCENT)


def _ticks(document: Document) -> int:
    header = child(document.root, b"FBXHeaderExtension")
    opted_in = value_of(header and child(header, b"OtherFlags"), b"TCDefinition") == 0
    return TICKS_SINCE_2019 if opted_in else TICKS
