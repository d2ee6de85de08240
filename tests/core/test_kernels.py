"""The native kernels against independent references."""

import igl
import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.sparse.linalg import spsolve
from scipy.spatial import KDTree
from shapes import join, sweep, tube

from autoskin_addon.core.geometry import kernels
from autoskin_addon.core.geometry.proxy import face_outwards
from autoskin_addon.core.geometry.surface import Surface, area_normals, edges_of
from autoskin_addon.core.geometry.welding import WeldedMesh, without_doubled_faces

AXIS = np.array([[(0, 0, 0.1), (0, 0, 1.1)]], float)


def graph_of(mesh, spans=AXIS, resolution=48):
    return kernels.cut_cell_graph(*mesh, edges_of(mesh[1]), spans, np.arange(len(spans)), resolution)


def distances_in(graph, count, bones=1):
    return kernels.shortest_paths(
        len(graph.nodes), graph.edges, graph.costs, graph.seeds, graph.seed_costs, (count, bones)
    )


def random_queries(count=500):
    return np.random.default_rng(0).uniform((-0.3, -0.3, -0.2), (0.3, 0.3, 1.4), (count, 3))


@pytest.mark.parametrize("mesh", [tube(), tube(capped=False), join(tube(), tube(0.2, (0, 0, 0.4), (0, 0, 0.8)))])
def test_winding_numbers_match_libigl(mesh):
    queries = random_queries()
    errors = np.abs(kernels.winding_numbers(*mesh, queries) - igl.winding_number(*mesh, queries))
    assert errors.max() < 0.07  # the dipoles' error, far from the 0.5 that decides inside or outside
    assert errors.mean() < 0.02


def test_closest_points_match_libigl():
    (points, faces), queries = tube(), random_queries()
    hits, distances = kernels.closest_points(points, faces, queries)
    assert distances == pytest.approx(np.sqrt(igl.point_mesh_squared_distance(queries, points, faces)[0]), abs=1e-5)
    assert np.linalg.norm(hits.interpolate(points) - queries, axis=1) == pytest.approx(distances, abs=1e-5)


def test_closest_points_skip_their_own_group_and_stop_at_their_reach():
    points, faces = join(tube(0.1, capped=False), tube(0.15, capped=False))
    groups = np.arange(len(points)) // (len(points) // 2)
    assert kernels.closest_points(points, faces, points, 1, (groups, groups))[1] == pytest.approx(0.05, abs=2e-3)
    assert np.isinf(kernels.closest_points(points, faces, points, 0.04, (groups, groups))[1]).all()


def test_shortest_paths_match_scipy():
    graph = graph_of(join(tube(), tube(0.05, (0.5, 0, 0), (0.5, 0, 1))), np.vstack([AXIS, AXIS + (0.5, 0, -0.05)]), 24)
    count = len(graph.nodes)
    ends = np.vstack([graph.edges, graph.edges[:, ::-1], graph.seeds + np.array([count, 0])])
    costs = np.concatenate([graph.costs, graph.costs, graph.seed_costs]) + 1e-12
    order = np.argsort(costs)
    ends, cheapest = np.unique(ends[order], axis=0, return_index=True)
    matrix = sparse.csr_array((costs[order][cheapest], tuple(ends.T)), (count + 2, count + 2))
    assert distances_in(graph, count, 2) == pytest.approx(
        dijkstra(matrix, indices=[count, count + 1])[:, :count].T, abs=1e-5
    )


def test_distances_from_a_cylinders_axis_are_its_radius():
    points, faces = tube(0.2, sides=24)
    distances = distances_in(graph_of((points, faces)), len(points))[:, 0]
    beside = (points[:, 2] > 0.2) & (points[:, 2] < 1)
    assert distances[beside].min() >= 0.199
    assert distances[beside].max() <= 0.2 * 1.2


def test_distances_go_round_a_horseshoe_and_not_across_its_gap():
    angles = np.linspace(0.02, 2 * np.pi - 0.02, 90)  # the gap is a third of a cell
    points, faces = sweep(np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)]), 0.08)
    graph = graph_of((points, faces), np.array([[(0.998, 0, 0.06), (0.995, 0, 0.08)]]), 16)
    far_end = distances_in(graph, len(points))[-1, 0]
    assert 0.92 * 6.15 < far_end < 1.1 * 6.2


def test_the_graphs_inner_edges_stay_inside():
    mesh = join(tube(0.2), tube(0.05, (0.26, 0, 0), (0.26, 0, 1.2)))
    graph = graph_of(mesh, np.vstack([AXIS, AXIS + (0.26, 0, 0)]))
    middles = graph.nodes[graph.edges].mean(1).astype(float)
    off_surface = igl.point_mesh_squared_distance(middles, *mesh)[0] > 1e-8
    assert off_surface.sum() > 1000
    assert (igl.winding_number(*mesh, middles[off_surface]) > 0.5).all()


def test_a_bone_outside_the_mesh_pays_for_the_gap():
    points, faces = tube()
    graph = graph_of((points, faces), AXIS + (0.31, 0, 0))
    assert graph.inside_shares[0] == 0
    assert distances_in(graph, len(points)).min() == pytest.approx(2 * 0.2, abs=0.01)


def test_faces_end_up_outwards_however_they_came():
    points, faces = tube()
    mixed = np.where(np.random.default_rng(0).random((len(faces), 1)) < 0.5, faces, faces[:, ::-1])
    assert area_normals(points, face_outwards(points, mixed, AXIS)) == pytest.approx(area_normals(points, faces))


def test_diffusion_matches_a_direct_solve():
    surface, rng = Surface.of(*tube()), np.random.default_rng(0)
    count = len(surface.points)
    stiffness, targets = rng.uniform(0.01, 1, count), rng.random((count, 11))
    links = sparse.csr_array((surface.cotan_weights, tuple(surface.edges.T)), (count, count))
    system = sparse.csgraph.laplacian(links + links.T) + sparse.diags_array(stiffness)
    solved = kernels.solve_screened_poisson(surface.edges, surface.cotan_weights, stiffness, targets, 1e-6, 500)
    assert solved == pytest.approx(spsolve(system.tocsc(), stiffness[:, None] * targets), abs=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_welding_and_components_match_scipy(seed):
    rng = np.random.default_rng(seed)
    sites = rng.integers(0, 60, 300)
    labels, firsts = kernels.weld(rng.random((60, 3))[sites] + rng.uniform(-1e-6, 1e-6, (300, 3)), 1e-5)
    assert ((labels[:, None] == labels) == (sites[:, None] == sites)).all()
    assert (labels[firsts] == np.arange(len(firsts))).all()
    edges = rng.integers(0, 100, (70, 2))
    expected = connected_components(sparse.csr_array((np.ones(70), tuple(edges.T)), (100, 100)), directed=False)[1]
    assert (kernels.components(100, edges) == expected).all()


def test_radius_neighbours_match_scipy():
    points = np.random.default_rng(0).random((400, 3))
    found = kernels.radius_neighbours(points, 0.15, 5)
    for point, (row, expected) in enumerate(zip(found, KDTree(points).query_ball_point(points, 0.15), strict=True)):
        assert set(row[row >= 0]) <= set(expected) - {point}
        assert len(set(row[row >= 0])) == min(5, len(expected) - 1)


@pytest.mark.parametrize("seed", range(3))
def test_coincident_points_match_scipy(seed):
    rng = np.random.default_rng(seed)
    points = np.float32(rng.uniform(-0.1, 0.1, (3000, 3)))
    queries = np.float32(points[rng.integers(0, 3000, 2000)] + rng.normal(0, 7e-4, (2000, 3)))
    distances, nearest = KDTree(points).query(queries)
    assert 0.2 < (distances < 1e-3).mean() < 0.8
    assert (kernels.coincident_points(points, queries, 1e-3) == np.where(distances < 1e-3, nearest, -1)).all()


def test_the_heaviest_influences_match_a_sort():
    table = np.random.default_rng(0).random((200, 9), np.float32) ** 8
    bones, weights = kernels.heaviest_influences(table, 0.01, 5)
    expected = -np.sort(-table, axis=1)[:, :5]
    assert (weights == np.where(expected > 0.01 * expected[:, :1], expected, 0)).all()
    assert (np.take_along_axis(table, bones, 1) == weights)[weights > 0].all()


def test_results_do_not_depend_on_the_number_of_threads():
    results = []
    for threads in (1, 5, kernels.usable_cores()):
        kernels.set_threads(threads)
        results.append(distances_in(graph_of(tube(), np.repeat(AXIS, 9, axis=0)), 300, 9))
    assert (results[0] == results[1]).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_first_of_each_doubled_face_stays_as_in_numpy(seed):
    rng = np.random.default_rng(seed)
    faces = rng.integers(12, size=(300, 3))
    _, firsts = np.unique(np.sort(faces, axis=1), axis=0, return_index=True)
    kept = without_doubled_faces(WeldedMesh.of(rng.random((12, 3)), faces)).triangles
    assert np.array_equal(kept, faces[np.sort(firsts)])
