"""Reads and writes a document's skin clusters: one for each bone of a mesh, with its weights and bind matrices."""

import numpy as np

from ....core.geometry.arrays import Array
from ....core.weights.influences import Influences
from .document import Document, Element, child, element, matrix_element, matrix_of, name_of, value_of


def geometry_of(document: Document, model: Element) -> Element:
    return document.sources(model, b"Geometry", b"Mesh")[0]


def bind_matrices(document: Document) -> dict[int, Array]:
    """Each model's global matrix in the bind pose, where the file records it."""
    nodes = [node for pose in document.of_kind(b"Pose", b"BindPose") for node in pose.elems if node.id == b"PoseNode"]
    matrices = {value_of(node, b"Node"): matrix_of(node, b"Matrix") for node in nodes}
    for cluster in document.of_kind(b"Deformer", b"Cluster"):
        for bone in document.sources(cluster, b"Model") if child(cluster, b"TransformLink") else ():
            matrices[bone.props[0]] = matrix_of(cluster, b"TransformLink")
    return matrices


def write_weights(
    document: Document, model: Element, weights: Influences, bones: dict[int, Array], placement: Array
) -> None:
    """`bones` has the id and bind matrix of each bone that the weights number. `placement` serves an unbound mesh."""
    geometry = geometry_of(document, model)
    skin, clusters = None, {}
    for candidate in document.sources(geometry, b"Deformer", b"Skin"):
        for cluster in document.sources(candidate, b"Deformer", b"Cluster"):
            for bone in document.sources(cluster, b"Model"):
                if bone.props[0] in bones:
                    skin, clusters[bone.props[0]] = candidate, cluster
                    placement = bones[bone.props[0]] @ matrix_of(cluster, b"Transform")
                    cluster.elems[:] = [entry for entry in cluster.elems if entry.id not in (b"Indexes", b"Weights")]
    if not skin:
        skin = document.add(b"Deformer", name_of(model), b"Deformer", b"Skin", element(b"Version", b"I", 101))
        skin.elems.append(element(b"Link_DeformAcuracy", b"D", 50.0))
        document.connect(skin, geometry)
    known = len(clusters)
    for number, (bone_id, bind) in enumerate(bones.items()):
        vertices, slots = np.nonzero((weights.bones == number) & (weights.weights > 0))
        if len(vertices):
            if bone_id not in clusters:
                clusters[bone_id] = _add_cluster(document, skin, document.objects[bone_id], bind, placement)
            entries = clusters[bone_id].elems
            place = next((place for place, entry in enumerate(entries) if entry.id == b"Transform"), len(entries))
            entries[place:place] = [
                element(b"Indexes", b"i", vertices.astype(np.int32)),
                element(b"Weights", b"d", weights.weights[vertices, slots].astype(np.float64)),
            ]
    if len(clusters) > known:
        _complete_bind_pose(document, model, {model.props[0]: placement} | bones)


def _add_cluster(document: Document, skin: Element, bone: Element, bind: Array, placement: Array) -> Element:
    cluster = document.add(b"Deformer", name_of(bone), b"SubDeformer", b"Cluster", element(b"Version", b"I", 100))
    cluster.elems.append(element(b"UserData", b"SS", b"", b""))
    cluster.elems.append(matrix_element(b"Transform", np.linalg.pinv(bind) @ placement))  # stored in the bone's space
    cluster.elems.append(matrix_element(b"TransformLink", bind))
    document.connect(cluster, skin)
    document.connect(bone, cluster)
    return cluster


def _complete_bind_pose(document: Document, model: Element, matrices: dict[int, Array]) -> None:
    """Maya and Unreal warn of a bone that is missing from its mesh's bind pose."""

    def members(pose: Element) -> set[int]:
        return {value_of(node, b"Node") for node in pose.elems if node.id == b"PoseNode"}

    pose = next((pose for pose in document.of_kind(b"Pose", b"BindPose") if model.props[0] in members(pose)), None)
    if not pose:
        header = element(b"Type", b"S", b"BindPose"), element(b"Version", b"I", 100), element(b"NbPoseNodes", b"I", 0)
        pose = document.add(b"Pose", name_of(model), b"Pose", b"BindPose", *header)
    for number in sorted(matrices.keys() - members(pose)):
        entries = element(b"Node", b"L", number), matrix_element(b"Matrix", matrices[number])
        pose.elems.append(element(b"PoseNode", children=entries))
    if counter := child(pose, b"NbPoseNodes"):
        counter.props[0] = len(members(pose))
