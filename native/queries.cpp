// Batches of spatial queries.
#include "containers.h"
#include "runtime.h"
#include "triangle_tree.h"

KERNEL autoskin_winding_numbers(Results* results, const Vec3* points, const Triangle* triangles,
                                int32_t triangle_count, const Vec3* queries, int32_t count) {
  return guarded([&] {
    TriangleTree tree(points, triangles, triangle_count);
    tree.sum_dipoles();
    float* numbers = result<float>(results, count);
    parallel_for(count, 128, [&](int32_t i) { numbers[i] = tree.winding_number(queries[i]); });
  });
}

// With groups, each query skips the triangles of its own; with facings, those that face another way.
KERNEL autoskin_closest_points(Results* results, const Vec3* points, const Triangle* triangles, int32_t triangle_count,
                               const Vec3* queries, int32_t count, float reach, const int32_t* point_groups,
                               const int32_t* query_groups, const Vec3* facings) {
  return guarded([&] {
    TriangleTree tree(points, triangles, triangle_count);
    if (point_groups) tree.set_groups(point_groups);
    auto* corners = result<Triangle>(results, count);
    auto* shares = result<Vec3>(results, count);
    auto* distances = result<float>(results, count);
    parallel_for(count, 128, [&](int32_t i) {
      const int32_t group = point_groups ? query_groups[i] : TriangleTree::kNoGroup;
      const SurfacePoint hit = tree.closest(queries[i], reach, group, facings ? facings + i : nullptr);
      corners[i] = hit.triangle < 0 ? Triangle{0, 0, 0} : triangles[hit.triangle];
      shares[i] = hit.projection.barycentric;
      distances[i] = std::sqrt(hit.projection.squared_distance);
    });
  });
}

// The first triangle that each ray meets within its length, or -1, and how far along the ray that is.
KERNEL autoskin_cast_rays(Results* results, const Vec3* points, const Triangle* triangles, int32_t triangle_count,
                          const Vec3* origins, const Vec3* rays, int32_t count) {
  return guarded([&] {
    const TriangleTree tree(points, triangles, triangle_count);
    auto* met = result<int32_t>(results, count);
    auto* fractions = result<float>(results, count);
    parallel_for(count, 128, [&](int32_t i) {
      const RayHit hit = tree.first_hit(origins[i], rays[i], 1);
      met[i] = hit.triangle, fractions[i] = hit.distance;
    });
  });
}

// The first `depth` triangles that each endless ray passes through, in order; -1 pads a row.
KERNEL autoskin_pierce(Results* results, const Vec3* points, const Triangle* triangles, int32_t triangle_count,
                       const Vec3* origins, const Vec3* directions, int32_t count, int32_t depth) {
  return guarded([&] {
    const TriangleTree tree(points, triangles, triangle_count);
    auto* met = result<int32_t>(results, static_cast<size_t>(count) * depth);
    parallel_chunks(count, 128, [&](int64_t begin, int64_t end) {
      std::vector<RayHit> hits(depth);
      for (int64_t i = begin; i < end; ++i) {
        tree.first_hits(origins[i], directions[i], hits);
        for (int32_t k = 0; k < depth; ++k) met[i * depth + k] = hits[k].triangle;
      }
    });
  });
}

// (points, owners) distances to the nearest of each owner's segments.
KERNEL autoskin_segment_distances(Results* results, const Vec3* points, int32_t count, const Segment* segments,
                                  const int32_t* owners, int32_t segment_count, int32_t owner_count) {
  return guarded([&] {
    float* distances = result<float>(results, static_cast<size_t>(count) * owner_count);
    // A block of points at a time, one array for each axis, so that the inner loop uses vector instructions.
    constexpr int kBlock = 256;
    parallel_chunks(count, 16 * kBlock, [&](int64_t first, int64_t end) {
      std::vector<std::array<float, kBlock>> nearest(owner_count);
      for (int64_t begin = first; begin < end; begin += kBlock) {
        const int64_t size = std::min<int64_t>(kBlock, end - begin);
        float x[kBlock] = {}, y[kBlock] = {}, z[kBlock] = {};
        for (int i = 0; i < size; ++i)
          x[i] = points[begin + i].x, y[i] = points[begin + i].y, z[i] = points[begin + i].z;
        for (auto& row : nearest) row.fill(kInfinity);
        for (int32_t s = 0; s < segment_count; ++s) {
          const Segment segment = segments[s];
          float* row = nearest[owners[s]].data();
          for (int i = 0; i < kBlock; ++i) row[i] = least(row[i], segment.squared_distance({x[i], y[i], z[i]}));
        }
        for (int i = 0; i < size; ++i)
          for (int32_t owner = 0; owner < owner_count; ++owner)
            distances[(begin + i) * owner_count + owner] = std::sqrt(nearest[owner][i]);
      }
    });
  });
}

// Up to `width` other points within `radius`, spread evenly from near to far; -1 pads a row.
KERNEL autoskin_radius_neighbours(Results* results, const Vec3* points, int32_t count, float radius, int32_t width) {
  return guarded([&] {
    int32_t* neighbours = result<int32_t>(results, static_cast<size_t>(count) * width);
    Box box;
    for (int32_t i = 0; i < count; ++i) box.add(points[i]);
    const int axis = box.longest_axis();
    std::vector<int32_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](int32_t a, int32_t b) { return points[a][axis] < points[b][axis]; });
    std::vector<Vec3> swept(count);
    std::vector<float> heights(count);
    for (int32_t rank = 0; rank < count; ++rank) swept[rank] = points[order[rank]], heights[rank] = swept[rank][axis];
    parallel_chunks(count, 256, [&](int64_t begin, int64_t end) {
      std::vector<uint64_t> found;
      std::vector<float> shares;
      for (int64_t rank = begin; rank < end; ++rank) {
        const auto first = std::lower_bound(heights.begin(), heights.end(), heights[rank] - radius) - heights.begin();
        shares.resize(std::upper_bound(heights.begin(), heights.end(), heights[rank] + radius) - heights.begin() -
                      first);
        const Vec3 point = swept[rank];
        for (size_t i = 0; i < shares.size(); ++i) shares[i] = squared(swept[first + i] - point) / (radius * radius);
        shares[rank - first] = kInfinity;
        found.clear();
        // Coarse distances, so that rounding noise does not reorder the ties of a regular mesh.
        for (size_t i = 0; i < shares.size(); ++i)
          if (shares[i] < 1) found.push_back(static_cast<uint64_t>(shares[i] * 61.7f) << 32 | order[first + i]);
        const size_t kept = std::min<size_t>(width, found.size());
        int32_t* row = neighbours + static_cast<size_t>(order[rank]) * width;
        std::fill_n(row, width, -1);
        auto nearer = found.begin();
        for (size_t k = 0; k < kept; ++k) {
          const auto chosen = found.begin() + (2 * k + 1) * found.size() / (2 * kept);
          std::nth_element(nearer, chosen, found.end());
          row[k] = static_cast<int32_t>(*chosen), nearer = chosen + 1;
        }
      }
    });
  });
}

// The point nearest to each query, or -1 if none is within `tolerance`, which is small beside the points' spacing.
KERNEL autoskin_coincident_points(Results* results, const Vec3* points, int32_t count, const Vec3* queries,
                                  int32_t query_count, float tolerance) {
  return guarded([&] {
    // A hashed grid, whose cells are so wide that most queries need only their own.
    const float per_cell = 1 / (24 * tolerance);
    const auto cell_of = [&](Vec3 point, float shift) {
      const auto along = [&](float x) { return static_cast<int64_t>(std::floor((x + shift) * per_cell + 0.37f)); };
      return std::array<int64_t, 3>{along(point.x), along(point.y), along(point.z)};
    };
    const uint32_t keys = count / 2 + 1;
    const auto key_of = [&](uint64_t x, uint64_t y, uint64_t z) {
      return static_cast<int32_t>(static_cast<uint32_t>(x + y * 19349663 + z * 83492791) % keys);
    };
    const Lists<std::pair<Vec3, int32_t>> cells(keys, [&](auto add) {
      for (int32_t i = 0; i < count; ++i) {
        const auto [x, y, z] = cell_of(points[i], 0);
        add(key_of(x, y, z), std::pair{points[i], i});
      }
    });
    int32_t* nearest = result<int32_t>(results, query_count);
    parallel_for(query_count, 4096, [&](int32_t i) {
      const auto low = cell_of(queries[i], -tolerance), high = cell_of(queries[i], tolerance);
      float bound = tolerance * tolerance;
      nearest[i] = -1;
      for (auto z = low[2]; z <= high[2]; ++z)
        for (auto y = low[1]; y <= high[1]; ++y)
          for (auto x = low[0]; x <= high[0]; ++x)
            for (const auto& [point, index] : cells[key_of(x, y, z)])
              if (squared(point - queries[i]) < bound) bound = squared(point - queries[i]), nearest[i] = index;
    });
  });
}
