// A triangle mesh's edges, and its normals and areas.
#include <utility>

#include "containers.h"
#include "geometry.h"
#include "runtime.h"

// Each edge once, lower index first, sorted.
KERNEL autoskin_edges(Allocate allocate, int32_t point_count, const Triangle* triangles, int32_t count) {
  return guarded([&] {
    const Lists<int32_t> higher(point_count, [&](auto add) {
      for (int32_t t = 0; t < count; ++t)
        for (int side = 0; side < 3; ++side) {
          const int32_t from = triangles[t][side], to = triangles[t][(side + 1) % 3];
          add(std::min(from, to), std::max(from, to));
        }
    });
    std::vector<Edge> edges;
    std::vector<int32_t> reached_from(point_count, -1);
    edges.reserve(count * size_t{3} / 2);
    for (int32_t point = 0; point < point_count; ++point) {
      const auto first = static_cast<std::ptrdiff_t>(edges.size());
      reached_from[point] = point;
      for (int32_t other : higher[point])
        if (std::exchange(reached_from[other], point) != point) edges.push_back({point, other});
      std::sort(edges.begin() + first, edges.end(), [](Edge a, Edge b) { return a[1] < b[1]; });
    }
    give(allocate, edges);
  });
}

// The edge opposite each corner of each triangle, among the sorted edges.
KERNEL autoskin_side_edges(Allocate allocate, int32_t point_count, const Triangle* triangles, int32_t count,
                           const Edge* edges, int32_t edge_count) {
  return guarded([&] {
    std::vector<int32_t> starts(point_count + 1);
    for (int32_t i = 0; i < edge_count; ++i) ++starts[edges[i][0] + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    auto* sides = result<Triangle>(allocate, count);
    parallel_for(count, 2048, [&](int32_t t) {
      for (int corner = 0; corner < 3; ++corner) {
        const int32_t from = triangles[t][(corner + 1) % 3], to = triangles[t][(corner + 2) % 3],
                      low = std::min(from, to);
        const auto before = [&](Edge edge) { return edge[1] < std::max(from, to); };
        sides[t][corner] =
            static_cast<int32_t>(std::partition_point(edges + starts[low], edges + starts[low + 1], before) - edges);
      }
    });
  });
}

// Each point's normal and area. A strand too thin for triangles has some area from its edges.
KERNEL autoskin_normals_and_areas(Allocate allocate, const Vec3* points, int32_t count, const Triangle* triangles,
                                  int32_t triangle_count, const Edge* edges, int32_t edge_count) {
  return guarded([&] {
    struct Sums {
      Vec3 normal;
      float faces, strands;
    };
    std::vector<Sums> sums(count);
    for (int32_t t = 0; t < triangle_count; ++t) {
      const auto [a, b, c] = triangles[t];
      const Vec3 normal = cross(points[b] - points[a], points[c] - points[a]) * 0.5f;
      for (int32_t corner : triangles[t]) sums[corner].normal += normal, sums[corner].faces += length(normal);
    }
    for (int32_t i = 0; i < edge_count; ++i)
      for (int32_t end : edges[i]) sums[end].strands += squared(points[edges[i][0]] - points[edges[i][1]]);
    auto* normals = result<Vec3>(allocate, count);
    auto* areas = result<float>(allocate, count);
    for (int32_t i = 0; i < count; ++i)
      normals[i] = unit(sums[i].normal), areas[i] = most(sums[i].faces / 3, 0.01f * sums[i].strands) + 1e-10f;
  });
}
