"""A figure is one character on the rig, with all that it wears, in a space where its body is 2 across.

So a crowd is many separate solves, and a floor or a far prop changes no one's weights.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ..character import Character
from ..limits import check_parts
from ..skeleton.lost_bones import gather_lost_bones
from ..skeleton.nameless_eyes import with_eyes_named
from ..skeleton.purposes import chains_among, find_purposes, hinted_bones
from ..skeleton.rig import Rig, prepare_rig
from ..skeleton.roles import FACE_ROLES, leaf_bones, named, telling_names
from ..skeleton.symmetry import Mirror, find_mirror
from ..weights.influences import Influences
from . import kernels
from .arrays import Array, mask_of, mean_by, norm, normalise_rows, reduce_by, sum_by
from .kernels import Embedding
from .lid_shells import find_lid_shells
from .parts import ENCLOSED, Enclosures, find_body, find_enclosures
from .proxy import frame_around, frame_of, spacings
from .seams import find_stitches, sew
from .welding import WeldedMesh, weld

DENSE = 16_000  # points in one part, above which it is thinned before anything else looks at it
THINNED_SPACING = 0.5  # of the proxy's
SEGMENTED = 0.35  # of the body's area, for its largest part
APART = 0.05  # of a figure's size: the least gap to another
MINOR_SIZE, MINOR_BONES = 0.4, 8  # a piece that is smaller than this, or has fewer bones, belongs to a figure in reach


@dataclass(frozen=True)
class Hints:
    """What the meshes' names add to the part network's scores."""

    stiffness: Array  # for each part, against bending
    weapons: Array  # a mask of the parts
    meshes: Array  # each part's row in `claims`
    claims: Array  # (meshes, bones), for riding on each

    def biases(self, parts: Array, choices: Array) -> Array:
        return np.column_stack([self.claims[self.meshes[parts, None], choices], -self.stiffness[parts]])


@dataclass(frozen=True)
class Figure:
    rows: Array  # its points among the character's
    points: Array
    mesh: WeldedMesh  # the same, with dense parts thinned; all below is about this
    seeds: Array  # each of its points among `points`
    embedding: Embedding | None  # of `points`, if any were thinned out
    rig: Rig
    enclosures: Enclosures
    body: Array  # a mask of the parts
    scenery: Array  # another
    body_bones: Array  # a mask of the bones that may carry the body
    live_bones: Array  # and of those that may carry anything
    pieces: Array | None = None  # how many loose parts make up each part, where assemblies count as one
    hints: Hints | None = None
    gear: Array | None = None  # a mask of the parts that no chain may carry
    lid_shells: Array | None = None  # each part's lid, or -1; such a bone carries nothing else

    @cached_property
    def mirror(self) -> Mirror | None:
        """A bone that may carry nothing is no image of one that may."""
        if not (mirror := find_mirror(self.rig)):
            return None
        alike = self.live_bones == self.live_bones[mirror.partners]
        partners = np.where(alike, mirror.partners, np.arange(len(alike)))
        return replace(mirror, partners=partners, matched=mirror.matched & alike)

    @cached_property
    def chain_bones(self) -> Array:
        return chains_among(self.rig, ~self.body_bones)

    @property
    def on_body(self) -> Array:
        return self.body[self.mesh.parts]

    @cached_property
    def skin_faces(self) -> Array:
        return self.mesh.faces_of(self.body)

    @property
    def worn(self) -> Array:
        """A mask of the accessories' points."""
        return ~(self.body | self.scenery)[self.mesh.parts]

    @property
    def stiffness(self) -> Array:
        """What its mesh's name says of each part: above 0 for a solid, and below for cloth."""
        return self.hints.stiffness if self.hints else np.zeros(self.mesh.part_count)

    def barred_from(self, bones: Array) -> Array:
        """A mask of the parts whose meshes' names keep them off some of these bones, as hair's does off the trunk."""
        hints = self.hints
        return hints.claims[:, bones].min(1, initial=0)[hints.meshes] < 0 if hints else np.zeros_like(self.body)

    @property
    def stand_ins(self) -> Array:
        """Each bone itself or, for one that may carry nothing, the body's main bone that is nearest to its branch."""
        rig, bones = self.rig, np.arange(len(self.rig))
        dead, main = bones[~self.live_bones], self.body_bones & ~named(rig.names, *FACE_ROLES)
        if len(dead) and main.any():
            sums = rig.carried(np.vstack([rig.heads.T, np.ones(len(rig))]) * (self.live_bones + 1e-6)).T[dead]
            middles, near = sums[:, :3] / sums[:, 3:], rig.subset(main)
            bones[dead] = bones[main][kernels.segment_distances(middles, near.spans, near.span_bones).argmin(1)]
        return bones

    @property
    def segmented(self) -> bool:
        """Whether the body is a robot's or a puppet's."""
        areas = self.mesh.areas_by_part[self.body]
        return bool(areas.max() < SEGMENTED * areas.sum())

    def holding(self, bones: Array, least: float = ENCLOSED) -> Array:
        """A mask of the parts that enclose any bone of a mask, and so stop more than this share of its rays."""
        rays = self.enclosures
        return mask_of(rays.parts[(rays.met > least) & bones[rays.bones]], self.mesh.part_count)

    def enclosure_table(self, parts: Array) -> Array:
        """(parts, bones): the share of each bone's rays that each of the sorted parts stops."""
        rays, table = self.enclosures, np.zeros((len(parts), len(self.rig)), np.float32)
        rows = np.isin(rays.parts, parts)
        np.maximum.at(table, (np.searchsorted(parts, rays.parts[rows]), rays.bones[rows]), rays.met[rows])
        return table

    def part_shares(self, weights: Influences, bones: Array) -> Array:
        """Each part's mean weight on the bones of a mask."""
        mesh = self.mesh
        return mean_by(mesh.parts, weights.only(bones).totals, mesh.full_surface.areas, mesh.part_count)

    def part_table(self, weights: Influences) -> Array:
        """(parts, bones) mean weights."""
        mesh = self.mesh
        totals = weights.scaled(mesh.full_surface.areas[:, None]).summed_by(mesh.parts, mesh.part_count, len(self.rig))
        return normalise_rows(totals)

    def nearest_skin(self, weights: Influences, places: Array) -> tuple[Influences, Array]:
        """The weights of the body's closest point to each place, and its distance."""
        hits, gaps = kernels.closest_points(self.mesh.points, self.skin_faces, places)
        return weights.mixed(*hits), gaps

    def skin_shares(self, weights: Influences) -> Array:
        """Each bone's share of the body's area, given the weights of all the points."""
        areas = weights.weights * (self.mesh.full_surface.areas * self.on_body)[:, None]
        return normalise_rows(sum_by(weights.bones.ravel(), areas.ravel(), len(self.rig)))


def weld_character(character: Character) -> tuple[WeldedMesh, Rig]:
    """In the skeleton's frame, which does not depend on what is selected."""
    skeleton = gather_lost_bones(character.skeleton)
    joints = np.vstack([skeleton.heads[skeleton.deform], skeleton.tails[skeleton.deform]])
    centre, scale = frame_around(joints) if np.ptp(joints, axis=0).any() else frame_of(character)
    mesh = weld(((character.vertices - centre) * scale).astype(np.float32), character.triangles)
    check_parts(mesh.part_count)
    mesh = sew(mesh, find_stitches(mesh))
    return mesh, prepare_rig(replace(skeleton, names=telling_names(skeleton.names, skeleton.parents)), centre, scale)


def find_figures(mesh: WeldedMesh, rig: Rig, painted_bones: Array | np.bool_ = np.False_) -> list[Figure]:
    if rig.as_imported:
        rig = rig.subset(~leaf_bones(rig.names, rig.parents) | painted_bones)
    whole = _survey(mesh, rig, np.arange(len(mesh.points)))
    part_figures, bone_figures = _group(whole)
    if not part_figures.any():
        return [_framed(whole)]
    figures = []
    for number in range(part_figures.max() + 1):
        chosen, bones = part_figures[mesh.parts] == number, rig.apart(bone_figures == number)
        centre, scale = frame_around(np.vstack([bones.heads, bones.tails]))
        own = mesh.within(chosen)
        own = replace(own, points=(own.points - centre) * scale)
        figures.append(_framed(_survey(own, bones.reframed(centre, scale), np.flatnonzero(chosen))))
    return figures


def _survey(mesh: WeldedMesh, rig: Rig, rows: Array) -> Figure:
    thinned, seeds, embedding = mesh, np.arange(len(rows)), None
    if (dense := np.bincount(mesh.parts) > DENSE).any():
        radii = THINNED_SPACING * spacings(mesh.points, rig) * dense[mesh.parts]
        seeds, spanning, embedding = kernels.coarsen(mesh.points, radii, mesh.triangles)
        thinned = WeldedMesh.of(mesh.points[seeds], spanning)
    return _sorted_out(partial(Figure, rows, mesh.points, thinned, seeds, embedding), thinned, rig)


def _sorted_out(figure_with: Callable[..., Figure], mesh: WeldedMesh, rig: Rig) -> Figure:
    """Tells the body from the rest, and what each bone is for. `figure_with` takes the fields from `rig` on."""
    if mesh.part_count == 1 and not hinted_bones(rig).any():  # a bare body, with nothing to tell apart
        body, bones, none = np.ones(1, bool), np.ones(len(rig), bool), np.zeros(0, int)
        return figure_with(rig, Enclosures(*[none] * 5), body, ~body, bones, bones)
    rays = find_enclosures(mesh, rig)
    body, scenery = find_body(mesh, rig, rays)
    rig = with_eyes_named(mesh, rig, body)
    shells = find_lid_shells(mesh, rig, body)
    body_bones, live_bones = (bones & ~mask_of(shells, len(rig)) for bones in find_purposes(mesh, rig, rays, body))
    figure = figure_with(rig, rays, body, scenery, body_bones, live_bones)
    return replace(figure, lid_shells=shells) if (shells >= 0).any() else figure


def with_bones_renamed(figure: Figure, names: dict[int, str]) -> Figure:
    """The figure as it would have been found with these names."""
    rig = figure.rig.renamed(names).reframed(np.zeros(3), 1)
    figure_with = partial(Figure, figure.rows, figure.points, figure.mesh, figure.seeds, figure.embedding)
    return _framed(_sorted_out(figure_with, figure.mesh, rig))


def _framed(figure: Figure) -> Figure:
    mesh = figure.mesh
    faced = np.zeros(len(mesh.points), bool)
    faced[mesh.triangles] = True
    centre, scale = frame_around(mesh.points[figure.on_body & (faced | ~faced.any())])
    points = (figure.points - centre) * scale
    mesh = WeldedMesh.of(points[figure.seeds], mesh.triangles)
    return replace(figure, points=points, mesh=mesh, rig=figure.rig.reframed(centre, scale))


def _group(whole: Figure) -> tuple[Array, Array]:
    """The figure of each part and of each bone."""
    mesh, rig, rays = whole.mesh, whole.rig, whole.enclosures
    holds = rays.enclosing & whole.body[rays.parts]
    bones, parts = rays.bones[holds], rays.parts[holds]
    alone = np.zeros(mesh.part_count, int), np.zeros(len(rig), int)
    if (parts == parts[:1]).all():
        return alone
    # Bones and the parts around them hang together, but not through a common root that nothing encloses.
    # A spine between a breastplate and a backplate is enclosed too, though by no one part.
    held = mask_of(bones, len(rig)) | rays.surrounded_by(whole.body, len(rig))
    parents = rig.subset(held).parents
    joints = np.flatnonzero(held)[np.column_stack([np.arange(len(parents)), parents])[parents >= 0]]
    labels = kernels.components(
        len(rig) + mesh.part_count, np.vstack([joints, np.column_stack([bones, len(rig) + parts])])
    )
    groups = np.unique(labels[bones], return_inverse=True)[1]
    lows, highs = (
        reduce_by(extreme, groups, reduce_by(extreme, mesh.parts, mesh.points)[parts])
        for extreme in (np.minimum, np.maximum)
    )
    sizes, gaps = norm(highs - lows), norm(np.maximum(np.maximum(lows[:, None] - highs, lows - highs[:, None]), 0))
    minor = (sizes < MINOR_SIZE * sizes[:, None]) | (np.bincount(groups) < MINOR_BONES)
    together = gaps < sizes[:, None] * np.where(minor, 1, APART)
    figures = kernels.components(len(sizes), np.argwhere(together))[groups]
    if not figures.any():
        return alone

    spans = np.stack([rig.heads, rig.tails], axis=1)
    bone_figures = kernels.segment_distances(spans.mean(1), spans[bones], figures).argmin(1)
    bone_figures[bones] = figures
    for bone in np.argsort(rig.is_ancestor.sum(1), kind="stable"):
        if not held[bone] and held[rig.is_ancestor[bone]].any():
            bone_figures[bone] = bone_figures[rig.parents[bone]]
    part_figures = reduce_by(np.minimum, mesh.parts, kernels.segment_distances(mesh.points, spans, bone_figures))
    part_figures = part_figures.argmin(1)
    part_figures[parts] = figures
    return part_figures, bone_figures
