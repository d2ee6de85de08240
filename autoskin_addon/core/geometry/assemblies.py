"""An assembly is some loose parts that touch, such as a sword's blade, guard, grip and pommel."""

from dataclasses import replace

import numpy as np

from . import kernels
from .arrays import Array, mask_of
from .figures import Figure
from .meshes import all_in
from .welding import WeldedMesh

TOUCH, PROBE_SPACING = 0.007, 0.012  # where the character is 2 across
MOST_PROBES = 100_000


def find_assemblies(mesh: WeldedMesh, pieces: Array) -> Array:
    """Each part's assembly, numbered from 0. Only the parts of the mask are joined."""
    surface, chosen = mesh.full_surface, pieces[mesh.parts]
    edges = np.flatnonzero(all_in(surface.edges, chosen))
    if pieces.sum() < 2 or not len(edges):
        return np.arange(mesh.part_count)
    # Along the edges, since a plain shaft passes through its guard far from any vertex.
    ends = np.cumsum(surface.edge_lengths[edges], dtype=float)
    places = np.arange(0, ends[-1], max(PROBE_SPACING, ends[-1] / MOST_PROBES))
    probed = np.searchsorted(ends, places)
    first, second = surface.edges[edges[probed]].T
    shares = (ends[probed] - places) / surface.edge_lengths[edges[probed]]
    probes = mesh.points[second] + shares[:, None] * (mesh.points[first] - mesh.points[second])
    faces, owners = surface.triangles[chosen[surface.triangles[:, 0]]], mesh.parts[first]
    hits, gaps = kernels.closest_points(mesh.points, faces, probes, TOUCH, (mesh.parts, owners))
    links = np.column_stack([owners, mesh.parts[hits.corners[:, 0]]])[np.isfinite(gaps)]
    return kernels.components(mesh.part_count, links)


def assembled(figure: Figure, assemblies: Array) -> Figure:
    """The same figure, with each assembly as one part."""
    count = int(assemblies.max()) + 1
    return replace(
        figure,
        mesh=figure.mesh.with_parts(assemblies[figure.mesh.parts]),
        enclosures=replace(figure.enclosures, parts=assemblies[figure.enclosures.parts]),
        body=mask_of(assemblies[figure.body], count),
        scenery=mask_of(assemblies[figure.scenery], count),
        pieces=np.bincount(assemblies),
        hints=None,
        lid_shells=None,
        gear=None if figure.gear is None else mask_of(assemblies[figure.gear], count),
    )
