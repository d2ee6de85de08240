// A triangle mesh's edges, and its normals and areas.
#include <utility>

#include "containers.h"
#include "geometry.h"
#include "runtime.h"

namespace {
// In doubles, so that it does not matter which corner comes first.
Vec3 area_normal(const Vec3* points, Triangle corners) {
  const auto at = [&](int k) {
    const Vec3 point = points[corners[k]];
    return Vector<double>{point.x, point.y, point.z};
  };
  const auto [x, y, z] = cross(at(1) - at(0), at(2) - at(0)) * 0.5;
  return {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
}
}  // namespace

// Each edge once, lower index first, sorted.
KERNEL autoskin_edges(Results* results, int32_t point_count, const Triangle* triangles, int32_t count) {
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
    give(results, edges);
  });
}

// The edge opposite each corner of each triangle, among the sorted edges.
KERNEL autoskin_side_edges(Results* results, int32_t point_count, const Triangle* triangles, int32_t count,
                           const Edge* edges, int32_t edge_count) {
  return guarded([&] {
    std::vector<int32_t> starts(point_count + 1);
    for (int32_t i = 0; i < edge_count; ++i) ++starts[edges[i][0] + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    auto* sides = result<Triangle>(results, count);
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

// As long as each face's area.
KERNEL autoskin_area_normals(Results* results, const Vec3* points, const Triangle* triangles, int32_t count) {
  return guarded([&] {
    auto* normals = result<Vec3>(results, count);
    parallel_for(count, 16384, [&](int32_t t) { normals[t] = area_normal(points, triangles[t]); });
  });
}

// The triangles whose height is over this share of their length.
KERNEL autoskin_drop_slivers(Results* results, const Vec3* points, const Triangle* triangles, int32_t count,
                             float least_height) {
  return guarded([&] {
    std::vector<Triangle> kept;
    kept.reserve(count);
    std::copy_if(triangles, triangles + count, std::back_inserter(kept), [&](Triangle corners) {
      const Vec3 a = points[corners[0]], b = points[corners[1]], c = points[corners[2]];
      const float longest = most(most(squared(a - b), squared(b - c)), squared(c - a));
      return 2 * length(area_normal(points, corners)) > least_height * longest;
    });
    give(results, kept);
  });
}

// The triangles that have the same corners as an earlier one, in whatever order.
KERNEL autoskin_repeated_faces(Results* results, int32_t point_count, const Triangle* triangles, int32_t count) {
  return guarded([&] {
    const Lists<int32_t> by_lowest(point_count, [&](auto add) {
      for (int32_t t = 0; t < count; ++t) add(std::min({triangles[t][0], triangles[t][1], triangles[t][2]}), t);
    });
    std::vector<int32_t> repeated;
    std::vector<std::pair<int64_t, int32_t>> fan;
    for (int32_t point = 0; point < point_count; ++point) {
      fan.clear();
      for (int32_t t : by_lowest[point]) {
        const auto [a, b, c] = triangles[t];
        fan.emplace_back((int64_t{a} + b + c - point) << 31 | std::max({a, b, c}), t);
      }
      std::sort(fan.begin(), fan.end());
      for (size_t k = 1; k < fan.size(); ++k)
        if (fan[k].first == fan[k - 1].first) repeated.push_back(fan[k].second);
    }
    give(results, repeated);
  });
}

// For each edge, half the sum of the cotangents opposite it. `sides` are the edges opposite each corner.
KERNEL autoskin_cotangents(Results* results, const Vec3* points, const Triangle* triangles, const Triangle* sides,
                           int32_t count, int32_t edge_count) {
  return guarded([&] {
    auto* sums = result<float>(results, edge_count);
    std::fill_n(sums, edge_count, 0.f);
    for (int32_t t = 0; t < count; ++t) {
      const float scale = 1 / (4 * length(area_normal(points, triangles[t])) + 1e-20f);
      const auto corner = [&](int k) { return points[triangles[t][k % 3]]; };
      for (int k = 0; k < 3; ++k)
        sums[sides[t][k]] += scale * dot(corner(k + 1) - corner(k), corner(k + 2) - corner(k));
    }
  });
}

// Each point's normal and area. A strand too thin for triangles has some area from its edges.
KERNEL autoskin_normals_and_areas(Results* results, const Vec3* points, int32_t count, const Triangle* triangles,
                                  int32_t triangle_count, const Edge* edges, int32_t edge_count) {
  return guarded([&] {
    struct Sums {
      Vec3 normal;
      float faces, strands;
    };
    std::vector<Sums> sums(count);
    for (int32_t t = 0; t < triangle_count; ++t) {
      const Vec3 normal = area_normal(points, triangles[t]);
      for (int32_t corner : triangles[t]) sums[corner].normal += normal, sums[corner].faces += length(normal);
    }
    for (int32_t i = 0; i < edge_count; ++i)
      for (int32_t end : edges[i]) sums[end].strands += squared(points[edges[i][0]] - points[edges[i][1]]);
    auto* normals = result<Vec3>(results, count);
    auto* areas = result<float>(results, count);
    for (int32_t i = 0; i < count; ++i)
      normals[i] = unit(sums[i].normal), areas[i] = most(sums[i].faces / 3, 0.01f * sums[i].strands) + 1e-10f;
  });
}
