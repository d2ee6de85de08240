"""The native kernels as numpy functions. The sources are in native/."""

import ctypes
import functools
import os
from collections.abc import Callable
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from .arrays import Array

_Results = ctypes.c_int64 * 17  # their number, then the address and the size of each
FLOAT, INT = np.float32, np.int32


class Embedding(NamedTuple):
    """Each point as a blend of a triangle's corners."""

    corners: Array
    shares: Array

    def of(self, points: Array) -> "Embedding":
        return Embedding(self.corners[points], self.shares[points])

    def nearest_corners(self) -> Array:
        return self.corners[np.arange(len(self.corners)), self.shares.argmax(1)]

    def interpolate(self, values: Array) -> Array:
        return np.einsum("nk,nk...->n...", self.shares, values[self.corners])


class CutCellGraph(NamedTuple):
    nodes: Array  # the mesh's vertices come first
    edges: Array
    costs: Array
    seeds: Array  # rows of (bone, node)
    seed_costs: Array
    inside_shares: Array  # how much of each span lies inside the mesh


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(str(files("autoskin_native") / "kernels.bin"))
    library.autoskin_set_threads(None, usable_cores())
    return library


@functools.cache
def _free() -> Callable[[int], int]:
    """Keeps Python's lock, which is slow to get back."""
    return ctypes.PYFUNCTYPE(ctypes.c_int32, ctypes.c_void_p)(("autoskin_free", _library()))


class _Block:
    """A kernel's result, which is freed with the last array that views it."""

    def __init__(self, address: int, size: int) -> None:
        self._address, self._free = address, _free()
        self.__array_interface__ = {"data": (address, False), "shape": (size,), "typestr": "|u1", "version": 3}

    def __del__(self) -> None:
        self._free(self._address)


class Struct:
    """A kernel's struct of pointers and 64-bit integers."""

    def __init__(self, *fields: Array | int) -> None:
        self._fields = [_native(field) if isinstance(field, np.ndarray) else field for field in fields]
        values = [field.ctypes.data if isinstance(field, np.ndarray) else field for field in self._fields]
        self._as_parameter_ = (ctypes.c_int64 * len(values))(*values)


def _native(array: Array) -> Array:
    return np.ascontiguousarray(array, FLOAT if array.dtype.kind == "f" else INT)


def _parameter(argument: Array | Struct | int | float | None) -> Any:
    if isinstance(argument, np.ndarray):
        return ctypes.c_void_p(argument.ctypes.data)
    return ctypes.c_float(argument) if isinstance(argument, float) else argument


def call(name: str, result_types: tuple[Any, ...], *arguments: Any) -> list[Array]:
    """Arrays go in as float32 or int32, by their kind. The results are flat."""
    natives = [_native(argument) if isinstance(argument, np.ndarray) else argument for argument in arguments]
    failed = getattr(_library(), f"autoskin_{name}")(results := _Results(), *map(_parameter, natives))
    blocks = [_Block(*results[place : place + 2]) for place in range(1, 2 * results[0], 2)]
    if failed:
        raise MemoryError(f"no memory left for {name}")
    return [np.asarray(block).view(kind) for block, kind in zip(blocks, result_types, strict=True)]


def set_threads(count: int) -> None:
    call("set_threads", (), count)


def threads() -> int:
    return int(call("threads", (INT,))[0][0])


def weld(points: Array, tolerance: float) -> tuple[Array, Array]:
    """Each point's distinct position, and one point at each. The numbering ignores the input's order."""
    labels, firsts = call("weld", (INT, INT), points, len(points), float(tolerance))
    return labels, firsts


def components(count: int, cells: Array) -> Array:
    """The connected part of each point, given edges or triangles."""
    return call("components", (INT,), count, cells, *cells.shape)[0]


def orient(point_count: int, triangles: Array) -> tuple[Array, Array]:
    """Triangles turned to agree with their neighbours, and the agreeing patch that each belongs to."""
    turned, patches = call("orient", (INT, INT), point_count, triangles, len(triangles))
    return turned.reshape(-1, 3), patches


def cluster(points: Array, radii: Array, triangles: Array, budget: int = 2**31 - 1) -> tuple[Array, Array, Array]:
    """Each point's cluster, each cluster's seed, and the sorted triples of clusters that triangles span.

    The radii grow until the clusters, not counting those that are a whole part, fit the budget.
    """
    clusters, seeds, spans = call("cluster", (INT,) * 3, points, radii, len(points), triangles, len(triangles), budget)
    return clusters, seeds, spans.reshape(-1, 3)


def embed(points: Array, own_nodes: Array, nodes: Array, triangles: Array) -> Embedding:
    """Projects each point on the triangles around its own node."""
    corners, shares = call(
        "embed", (INT, FLOAT), points, own_nodes, len(points), nodes, len(nodes), triangles, len(triangles)
    )
    return Embedding(corners.reshape(-1, 3), shares.reshape(-1, 3))


def coarsen(points: Array, radii: Array, triangles: Array, budget: int = 2**31 - 1) -> tuple[Array, Array, Embedding]:
    """The points kept at about those spacings, the triples that join them, and all the points as blends of them."""
    clusters, seeds, spanning = cluster(points, radii, triangles, budget)
    return seeds, spanning, embed(points, clusters, points[seeds], spanning)


def closest_points(
    points: Array,
    triangles: Array,
    queries: Array,
    reach: float = np.inf,
    groups: tuple[Array, Array] | None = None,
    facings: Array | None = None,
) -> tuple[Embedding, Array]:
    """The closest surface points and their distances, which are infinite beyond `reach`.

    `groups` labels the points and the queries; a query then skips the surface of its own group. With `facings`,
    it skips the faces that are turned over 60 degrees from its own.
    """
    corners, shares, distances = call(
        "closest_points",
        (INT, FLOAT, FLOAT),
        *(points, triangles, len(triangles), queries, len(queries), float(reach)),
        *(groups or (None, None)),
        facings,
    )
    return Embedding(corners.reshape(-1, 3), shares.reshape(-1, 3)), distances


def cast_rays(points: Array, triangles: Array, origins: Array, rays: Array) -> tuple[Array, Array]:
    """The first triangle that each ray meets within its length, or -1, and how far along the ray that is."""
    met, fractions = call("cast_rays", (INT, FLOAT), points, triangles, len(triangles), origins, rays, len(rays))
    return met, fractions


def pierce(points: Array, triangles: Array, origins: Array, directions: Array, depth: int) -> Array:
    """(rays, depth): the triangles that each endless ray passes through, in order, padded with -1."""
    (met,) = call("pierce", (INT,), points, triangles, len(triangles), origins, directions, len(origins), depth)
    return met.reshape(-1, depth)


def winding_numbers(points: Array, triangles: Array, queries: Array) -> Array:
    return call("winding_numbers", (FLOAT,), points, triangles, len(triangles), queries, len(queries))[0]


def segment_distances(points: Array, segments: Array, owners: Array) -> Array:
    """(points, owners) distances to the nearest of each owner's (2, 3) segments."""
    count = int(owners.max()) + 1
    (distances,) = call("segment_distances", (FLOAT,), points, len(points), segments, owners, len(segments), count)
    return distances.reshape(-1, count)


def point_distances(points: Array, others: Array) -> Array:
    """(points, others)"""
    return segment_distances(points, np.stack([others, others], axis=1), np.arange(len(others)))


def radius_neighbours(points: Array, radius: float, width: int) -> Array:
    """Up to `width` other points within `radius`, spread from near to far; -1 pads a row."""
    return call("radius_neighbours", (INT,), points, len(points), float(radius), width)[0].reshape(-1, width)


def coincident_points(points: Array, queries: Array, tolerance: float) -> Array:
    """The point nearest to each query, or -1 if none is within the tolerance."""
    return call("coincident_points", (INT,), points, len(points), queries, len(queries), float(tolerance))[0]


def cut_cell_graph(
    points: Array, triangles: Array, edges: Array, spans: Array, span_bones: Array, resolution: int
) -> CutCellGraph:
    nodes, links, costs, seeds, seed_costs, inside = call(
        "cut_cell_graph",
        (FLOAT, INT, FLOAT, INT, FLOAT, FLOAT),
        *(points, len(points), triangles, len(triangles), edges, len(edges), spans, span_bones, len(spans), resolution),
    )
    return CutCellGraph(nodes.reshape(-1, 3), links.reshape(-1, 2), costs, seeds.reshape(-1, 2), seed_costs, inside)


def shortest_paths(
    count: int, edges: Array, costs: Array, seeds: Array, seed_costs: Array, shape: tuple[int, int]
) -> Array:
    """Distances from each source's seeds, which are rows of (source, node); infinite where there is no path.

    The result has `shape`: the graph's first so many nodes, by the sources.
    """
    (distances,) = call(
        "shortest_paths", (FLOAT,), count, edges, costs, len(edges), seeds, seed_costs, len(seeds), *shape
    )
    return distances.reshape(shape)


def solve_screened_poisson(
    edges: Array, cotan_weights: Array, screening: Array, targets: Array, tolerance: float = 3e-3, iterations: int = 60
) -> Array:
    """The smooth field nearest to `targets`: solves (Laplacian + screening) x = screening * targets."""
    (solution,) = call(
        "solve_screened_poisson",
        (FLOAT,),
        *(len(targets), edges, cotan_weights, len(edges), screening, targets, targets.shape[1], tolerance, iterations),
    )
    return solution.reshape(targets.shape)


def heaviest_influences(table: Array, least_share: float, kept: int) -> tuple[Array, Array]:
    """The columns and values of each row's heaviest, heaviest first, down to a share of the first."""
    bones, weights = call("heaviest_influences", (INT, FLOAT), table, *table.shape, float(least_share), kept)
    return bones.reshape(len(table), kept), weights.reshape(len(table), kept)


def nearness_shares(distances: Array, power: int, least_ratio: float) -> Array:
    """Rows that sum to 1, and fall with this power of the least distance over each."""
    (shares,) = call("nearness_shares", (FLOAT,), distances, *distances.shape, power, least_ratio)
    return shares.reshape(distances.shape)


def mix_influences(bones: Array, weights: Array, sources: Array, shares: Array, kept: int) -> tuple[Array, Array]:
    """Blends rows of sparse weights, and keeps the heaviest of each result, heaviest first."""
    mixed_bones, mixed_weights = call(
        "mix_influences", (INT, FLOAT), bones, weights, bones.shape[1], sources, shares, *sources.shape, kept
    )
    return mixed_bones.reshape(-1, kept), mixed_weights.reshape(-1, kept)


def combine(shares: Array, fields: Array) -> Array:
    """(rows, points, 3) sums of the (fields, points, 3) vectors."""
    return call("combine", (FLOAT,), shares, *shares.shape, fields, fields[0].size)[0].reshape(len(shares), -1, 3)


def prolong(embedding: Embedding, fields: Array) -> Array:
    """Interpolates (fields, corners, 3) vectors at the embedded points."""
    (fine,) = call("prolong", (FLOAT,), *embedding, len(embedding.corners), fields, *fields.shape[:2])
    return fine.reshape(len(fields), -1, 3)


def restrict(embedding: Embedding, fields: Array, corner_count: int) -> Array:
    """The transpose of `prolong`: shares out (fields, points, 3) vectors among the corners."""
    (coarse,) = call("restrict", (FLOAT,), *embedding, fields.shape[1], fields, len(fields), corner_count)
    return coarse.reshape(len(fields), -1, 3)
