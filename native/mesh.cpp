// Mesh clean-up and reduction: welding, connected parts, orientation, clustering, and the way back.
#include "containers.h"
#include "geometry.h"
#include "runtime.h"

// Numbers the distinct positions along an oblique direction, so the numbering ignores the input's order.
KERNEL autoskin_weld(Allocate allocate, const Vec3* points, int32_t count, float tolerance) {
  return guarded([&] {
    constexpr Vec3 kSweep{0.2718282f, 0.4142136f, 0.8686406f};
    std::vector<std::pair<float, int32_t>> order(count);
    for (int32_t i = 0; i < count; ++i) order[i] = {dot(points[i], kSweep), i};
    std::sort(order.begin(), order.end());
    int32_t* labels = result<int32_t>(allocate, count);
    std::vector<int32_t> firsts;
    std::vector<std::pair<float, Vec3>> kept;
    for (const auto& [height, i] : order) {
      auto match = static_cast<int32_t>(kept.size()) - 1;
      const auto in_reach = [&, h = height] { return match >= 0 && h - kept[match].first <= tolerance; };
      while (in_reach() && squared(kept[match].second - points[i]) > tolerance * tolerance) --match;
      if (!in_reach()) {
        match = static_cast<int32_t>(kept.size());
        kept.emplace_back(height, points[i]);
        firsts.push_back(i);
      }
      labels[i] = match;
    }
    give(allocate, firsts);
  });
}

// `cells` are rows of `width` points that belong together: edges or triangles.
KERNEL autoskin_components(Allocate allocate, int32_t count, const int32_t* cells, int32_t cell_count, int32_t width) {
  return guarded([&] {
    DisjointSets sets(count);
    for (size_t cell = 0; cell < static_cast<size_t>(cell_count); ++cell)
      for (int32_t k = 1; k < width; ++k) sets.join(cells[cell * width], cells[cell * width + k]);
    give(allocate, sets.labels());
  });
}

// Turns triangles to agree across each edge that exactly two share. Gives them, and each one's patch.
KERNEL autoskin_orient(Allocate allocate, int32_t point_count, const Triangle* input, int32_t count) {
  return guarded([&] {
    std::vector<Triangle> triangles(input, input + count);
    const Lists<int32_t> around(point_count, [&](auto add) {
      for (int32_t t = 0; t < count; ++t)
        for (int32_t corner : input[t]) add(corner, t);
    });
    std::vector<int32_t> patches(count, -1), queue;
    for (int32_t first = 0, patch = 0; first < count; ++first) {
      if (patches[first] >= 0) continue;
      patches[first] = patch++;
      queue.assign(1, first);
      for (size_t next = 0; next < queue.size(); ++next) {
        const int32_t t = queue[next];
        for (int side = 0; side < 3; ++side) {
          const int32_t from = triangles[t][side], to = triangles[t][(side + 1) % 3];
          int32_t across = -1, sharers = 0;
          for (int32_t other : around[from])
            if (other != t && std::count(input[other].begin(), input[other].end(), to)) across = other, ++sharers;
          if (sharers != 1 || patches[across] >= 0) continue;
          Triangle& other = triangles[across];
          const auto corner = std::find(other.begin(), other.end(), from) - other.begin();
          if (other[(corner + 1) % 3] == to) std::swap(other[1], other[2]);
          patches[across] = patches[t];
          queue.push_back(across);
        }
      }
    }
    give(allocate, triangles);
    give(allocate, patches);
  });
}

// Poisson-disc clusters that grow along edges only, so that no cluster spans a gap.
// Gives each point's cluster, each cluster's seed, and the triangles that span clusters, renumbered.
KERNEL autoskin_cluster(Allocate allocate, const Vec3* points, const float* radii, int32_t count,
                        const Triangle* triangles, int32_t triangle_count) {
  return guarded([&] {
    const Lists<int32_t> neighbours(count, [&](auto add) {
      for (int32_t t = 0; t < triangle_count; ++t)
        for (int side = 0; side < 3; ++side) {
          add(triangles[t][side], triangles[t][(side + 1) % 3]);
          add(triangles[t][(side + 1) % 3], triangles[t][side]);
        }
    });
    std::vector<int32_t> clusters(count, -1), seeds, queue;
    std::vector<float> distances(count, kInfinity);
    std::vector<char> covered(count, false);
    for (int32_t seed = 0; seed < count; ++seed) {
      if (covered[seed]) continue;
      const auto cluster = static_cast<int32_t>(seeds.size());
      seeds.push_back(seed);
      clusters[seed] = cluster, distances[seed] = 0, covered[seed] = true;
      queue.assign(1, seed);
      for (size_t next = 0; next < queue.size(); ++next)
        for (int32_t point : neighbours[queue[next]]) {
          const float distance = squared(points[point] - points[seed]), radius = std::min(radii[seed], radii[point]);
          // The margin keeps a tie with its first seed whatever the rounding.
          if (distance >= radius * radius || distance >= 0.99f * distances[point]) continue;
          clusters[point] = cluster, distances[point] = distance, covered[point] = true;
          queue.push_back(point);
        }
    }
    std::vector<Triangle> spanning;
    for (int32_t t = 0; t < triangle_count; ++t) {
      Triangle corners{clusters[triangles[t][0]], clusters[triangles[t][1]], clusters[triangles[t][2]]};
      std::sort(corners.begin(), corners.end());
      if (corners[0] != corners[2]) spanning.push_back(corners);
    }
    std::sort(spanning.begin(), spanning.end());
    spanning.erase(std::unique(spanning.begin(), spanning.end()), spanning.end());
    give(allocate, clusters);
    give(allocate, seeds);
    give(allocate, spanning);
  });
}

// Each point as a blend of three nodes: its projection on the triangles around its own node.
KERNEL autoskin_embed(Allocate allocate, const Vec3* points, const int32_t* own_nodes, int32_t count, const Vec3* nodes,
                      int32_t node_count, const Triangle* triangles, int32_t triangle_count) {
  return guarded([&] {
    const Lists<Triangle> around(node_count, [&](auto add) {
      for (int32_t t = 0; t < triangle_count; ++t)
        for (int32_t corner : triangles[t]) add(corner, triangles[t]);
    });
    auto* corners = result<Triangle>(allocate, count);
    auto* shares = result<Vec3>(allocate, count);
    parallel_for(count, 2048, [&](int32_t i) {
      const int32_t node = own_nodes[i];
      Projection best{{1, 0, 0}, squared(points[i] - nodes[node])};
      corners[i] = {node, node, node};
      for (const Triangle& t : around[node]) {
        const Projection projection = project_on_triangle(points[i], nodes[t[0]], nodes[t[1]], nodes[t[2]]);
        if (projection.squared_distance < best.squared_distance) best = projection, corners[i] = t;
      }
      shares[i] = best.barycentric;
    });
  });
}
