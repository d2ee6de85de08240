"""Small glTF documents as other tools write them, made and read here without the add-on."""

import base64
import json
import struct
from urllib.parse import unquote

import numpy as np
from shapes import tube

CODES = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
KNEE = 0.6


def y_up(mesh):
    points, faces = (np.asarray(part) for part in mesh)
    triangles = np.vstack([faces[:, (0, corner, corner + 1)] for corner in range(1, faces.shape[1] - 1)])
    return points[:, (0, 2, 1)] * (1, 1, -1), triangles


def translation(*offset):
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


class Gltf:
    def __init__(self, root, data):
        self.root, self.data = root, bytearray(data)

    @classmethod
    def limb(cls, mesh=None):
        """Node 3 is a tube along Y that wrongly follows "upper" alone."""
        nodes = [{"name": "Rig", "children": [1]}, {"name": "upper", "children": [2]}]
        nodes.append({"name": "lower", "translation": [0, KNEE, 0]})
        self = cls({"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": nodes}, b"")
        self.add_skin([1, 2], [np.eye(4), translation(0, -KNEE, 0)])
        self.add_mesh("Limb", mesh or tube(), skin=0)
        return self

    @classmethod
    def load(cls, path):
        data = path.read_bytes()
        if path.suffix != ".gltf":
            length, size = struct.unpack_from("<II", data, 8)
            assert length == len(data)
            return cls(json.loads(data[20 : 20 + size]), data[28 + size :])
        root = json.loads(data)
        uri = root["buffers"][0]["uri"]
        inline = uri.startswith("data:")
        return cls(
            root, base64.b64decode(uri.partition(",")[2]) if inline else (path.parent / unquote(uri)).read_bytes()
        )

    def save(self, path, uri=None):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.data += bytes(-len(self.data) % 4)
        self.root["buffers"] = [{"byteLength": len(self.data)}]
        if path.suffix == ".gltf":
            inline = f"data:application/octet-stream;base64,{base64.b64encode(self.data).decode()}"
            self.root["buffers"][0]["uri"] = uri or inline
            if uri:
                (path.parent / unquote(uri)).write_bytes(self.data)
            path.write_text(json.dumps(self.root))
            return path
        text = json.dumps(self.root).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.data), b"BIN") + self.data
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
        return path

    def add(self, kind, item):
        self.root.setdefault(kind, []).append(item)
        return len(self.root[kind]) - 1

    def add_view(self, data, **fields):
        self.data += bytes(-len(self.data) % 4) + data
        view = {"buffer": 0, "byteOffset": len(self.data) - len(data), "byteLength": len(data)}
        return self.add("bufferViews", view | fields)

    def add_accessor(self, rows, kind="float32", **fields):
        rows = np.asarray(rows).astype(kind).reshape(len(rows), -1)
        layout = {"componentType": CODES[kind], "type": TYPES[rows.shape[1]], "count": len(rows)}
        bounds = {"min": rows.min(0).tolist(), "max": rows.max(0).tolist()}
        return self.add("accessors", layout | bounds | {"bufferView": self.add_view(rows.tobytes())} | fields)

    def add_skin(self, joints, inverse_binds):
        columns = self.add_accessor(np.transpose(inverse_binds, (0, 2, 1)))
        return self.add("skins", {"joints": joints, "inverseBindMatrices": columns})

    def add_mesh(self, name, mesh, **node):
        points, triangles = y_up(mesh)
        attributes = {"POSITION": self.add_accessor(points)}
        if "skin" in node:
            attributes["JOINTS_0"] = self.add_accessor(np.zeros((len(points), 4)), "uint8")
            attributes["WEIGHTS_0"] = self.add_accessor(np.tile((1, 0, 0, 0), (len(points), 1)))
        primitive = {"attributes": attributes, "indices": self.add_accessor(triangles.ravel(), "uint16")}
        number = self.add("nodes", {"name": name, "mesh": self.add("meshes", {"primitives": [primitive]})} | node)
        self.root["scenes"][0]["nodes"].append(number)
        return number

    def add_clip(self, name, *channels):
        """Each channel is a node, a path, times, values and an interpolation."""
        clip = {"name": name, "channels": [], "samplers": []}
        for number, (node, path, times, values, interpolation) in enumerate(channels):
            clip["channels"].append({"sampler": number, "target": {"node": node, "path": path}})
            ends = {"input": self.add_accessor(times), "output": self.add_accessor(values)}
            clip["samplers"].append(ends | {"interpolation": interpolation})
        self.add("animations", clip)

    def primitives(self, node=3):
        return self.root["meshes"][self.root["nodes"][node]["mesh"]]["primitives"]

    def read(self, number):
        accessor = self.root["accessors"][number]
        kind = np.dtype(next(name for name, code in CODES.items() if code == accessor["componentType"]))
        shape = accessor["count"], next(width for width, name in TYPES.items() if name == accessor["type"])
        if "bufferView" not in accessor:
            rows = np.zeros(shape)
            if sparse := accessor.get("sparse"):
                where, what = (self.root["bufferViews"][sparse[part]["bufferView"]] for part in ("indices", "values"))
                indices = np.frombuffer(bytes(self.data), "<u4", sparse["count"], where["byteOffset"])
                rows[indices] = np.ndarray((len(indices), shape[1]), kind, bytes(self.data), what["byteOffset"])
            return rows
        view = self.root["bufferViews"][accessor["bufferView"]]
        start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        strides = view.get("byteStride", kind.itemsize * shape[1]), kind.itemsize
        rows = np.ndarray(shape, kind, bytes(self.data), start, strides)
        return rows / np.iinfo(kind).max if accessor.get("normalized") else rows

    def weights(self, node=3, primitive=0):
        """A column for each joint of the node's skin."""
        attributes, skin = self.primitives(node)[primitive]["attributes"], self.root["nodes"][node]["skin"]
        table = np.zeros((len(self.read(attributes["POSITION"])), len(self.root["skins"][skin]["joints"])))
        for name in (name for name in attributes if name.startswith("JOINTS_")):
            shares = self.read(attributes[name.replace("JOINTS", "WEIGHTS")])
            np.add.at(table, (np.arange(len(table))[:, None], self.read(attributes[name])), shares)
        return table

    def skinned_points(self, node, joint_matrices, morph_values=()):
        """By the glTF specification's formula, given each joint node's global matrix."""
        primitive, skin = self.primitives(node)[0], self.root["skins"][self.root["nodes"][node]["skin"]]
        points = self.read(primitive["attributes"]["POSITION"]).astype(float)
        for value, target in zip(morph_values, primitive.get("targets", ()), strict=False):
            points = points + value * self.read(target["POSITION"])
        inverse_binds = self.read(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
        matrices = np.array([joint_matrices[joint] for joint in skin["joints"]]) @ inverse_binds
        return np.einsum("vj,jab,vb->va", self.weights(node), matrices, np.c_[points, np.ones(len(points))])[:, :3]
