"""The part of a document that skinning needs, for Blender's importer."""

from ..exchange import SOURCE_ID
from .document import CLASS_SEPARATOR, Document, Element, child, element

ORIGIN = "origin"  # the source of an added empty, which shows how the importer has turned and scaled the file
RIG = {b"Model", b"NodeAttribute", b"Geometry", b"Deformer", b"Pose"}
MORPHS = {b"Shape", b"BlendShape", b"BlendShapeChannel"}
MOTION = {b"AnimationStack", b"AnimationLayer", b"AnimationCurveNode", b"AnimationCurve"}


def extract(document: Document, with_clips: bool) -> Document:
    """Each model names its source in a custom property, and takes are named by their ids."""
    plain = Document(_copy(document.root, depth=3), document.version)
    kept = RIG | MOTION if with_clips else RIG
    plain.remove([thing for thing in plain.objects.values() if thing.id not in kept or thing.props[2] in MORPHS])
    for model in plain.of_kind(b"Model"):
        _tag(model, str(model.props[0]))
    for cluster in plain.of_kind(b"Deformer", b"Cluster"):
        for model in plain.sources(cluster, b"Model"):
            model.props[2] = b"LimbNode"  # anything can be a bone in 3ds Max, but Blender only skins to limbs
    for take in plain.of_kind(b"AnimationStack"):
        take.props[1] = str(take.props[0]).encode() + CLASS_SEPARATOR + b"AnimStack"
    origin = plain.add(b"Model", "Auto Skin Origin", b"Model", b"Null")
    _tag(origin, ORIGIN)
    plain.connect(origin, None)
    return plain


def _copy(source: Element, depth: int) -> Element:
    children = [_copy(entry, depth - 1) for entry in source.elems] if depth else list(source.elems)
    return Element(source.id, list(source.props), source.props_type, children)


def _tag(model: Element, source: str) -> None:
    if not (settings := child(model, b"Properties70")):
        model.elems.append(settings := element(b"Properties70"))
    settings.elems.append(element(b"P", b"SSSSS", SOURCE_ID.encode(), b"KString", b"", b"U", source.encode()))
