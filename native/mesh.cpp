// Mesh clean-up and reduction: welding, connected parts, orientation, clustering, and the way back.
#include <unordered_map>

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

namespace {
struct Clustering {
  std::vector<int32_t> clusters, seeds;
  int32_t joined = 0;  // the clusters that touch another
};

// Poisson-disc clusters that grow along edges only, so that no cluster spans a gap.
Clustering grow_clusters(const Vec3* points, const float* radii, float growth, int32_t count,
                         const Lists<int32_t>& neighbours) {
  Clustering result{std::vector<int32_t>(count, -1), {}};
  std::vector<float> distances(count, kInfinity);
  std::vector<int32_t> queue;
  for (int32_t seed = 0; seed < count; ++seed) {
    if (result.clusters[seed] >= 0) continue;
    const auto cluster = static_cast<int32_t>(result.seeds.size());
    result.seeds.push_back(seed);
    result.clusters[seed] = cluster, distances[seed] = 0;
    queue.assign(1, seed);
    bool joined = false;
    for (size_t next = 0; next < queue.size(); ++next)
      for (int32_t point : neighbours[queue[next]]) {
        if (result.clusters[point] == cluster) continue;
        const float distance = squared(points[point] - points[seed]), radius = growth * least(radii[seed], radii[point]);
        // The margin keeps a tie with its first seed whatever the rounding.
        if (distance >= radius * radius || distance >= 0.99f * distances[point]) {
          joined = true;
          continue;
        }
        result.clusters[point] = cluster, distances[point] = distance;
        queue.push_back(point);
      }
    result.joined += joined;
  }
  return result;
}

// The sorted triples of clusters that triangles span. A link that no such triangle covers is (a, a, b).
std::vector<Triangle> spanning_triples(const std::vector<int32_t>& clusters, const Triangle* triangles, int32_t count) {
  std::vector<Triangle> triples;
  std::unordered_map<uint64_t, bool> covered;
  const auto key = [](int32_t a, int32_t b) { return static_cast<uint64_t>(a) << 32 | b; };
  for (int32_t t = 0; t < count; ++t) {
    const int32_t p = clusters[triangles[t][0]], q = clusters[triangles[t][1]], r = clusters[triangles[t][2]];
    const int32_t a = std::min({p, q, r}), c = std::max({p, q, r}), b = p ^ q ^ r ^ a ^ c;
    if (a != b && b != c) {
      triples.push_back({a, b, c});
      covered[key(a, b)] = covered[key(b, c)] = covered[key(a, c)] = true;
    } else if (a != c) {
      covered.try_emplace(key(a, c), false);
    }
  }
  for (const auto& [link, in_triangle] : covered) {
    const auto a = static_cast<int32_t>(link >> 32);
    if (!in_triangle) triples.push_back({a, a, static_cast<int32_t>(link)});
  }
  std::sort(triples.begin(), triples.end());
  triples.erase(std::unique(triples.begin(), triples.end()), triples.end());
  return triples;
}
}  // namespace

// Grows the radii until the clusters fit the budget. Gives each point's cluster, the seeds, and the triples.
KERNEL autoskin_cluster(Allocate allocate, const Vec3* points, const float* radii, int32_t count,
                        const Triangle* triangles, int32_t triangle_count, int32_t budget) {
  return guarded([&] {
    const Lists<int32_t> neighbours(count, [&](auto add) {
      for (int32_t t = 0; t < triangle_count; ++t)
        for (int side = 0; side < 3; ++side) {
          add(triangles[t][side], triangles[t][(side + 1) % 3]);
          add(triangles[t][(side + 1) % 3], triangles[t][side]);
        }
    });
    float growth = 1;
    Clustering result = grow_clusters(points, radii, growth, count, neighbours);
    for (int round = 0; round < 16 && result.joined > budget; ++round) {
      // The count falls with the radius squared on a dense mesh, and more slowly where edges are long already.
      growth *= std::min(1.06f * std::pow(static_cast<float>(result.joined) / budget, 0.6f), 2.f);
      result = grow_clusters(points, radii, growth, count, neighbours);
    }
    give(allocate, result.clusters);
    give(allocate, result.seeds);
    give(allocate, spanning_triples(result.clusters, triangles, triangle_count));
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
