// Mesh clean-up and reduction: welding, connected parts, orientation, clustering, and the way back.
#include "containers.h"
#include "geometry.h"
#include "runtime.h"

namespace {
struct Ranked {
  float height;
  int32_t index;
};

// A stable radix sort. A float's bits rise with its value once the negative ones are inverted.
void sort_by_height(std::vector<Ranked>& items) {
  constexpr int kBits = 11;
  std::vector<Ranked> sorted(items.size());
  for (int shift = 0; shift < 32; shift += kBits) {
    const auto digit = [shift](Ranked item) {
      uint32_t bits;
      std::memcpy(&bits, &item.height, sizeof bits);
      return (bits >> 31 ? ~bits : bits | 1u << 31) >> shift & ((1 << kBits) - 1);
    };
    std::array<uint32_t, (1 << kBits) + 1> starts{};
    for (Ranked item : items) ++starts[digit(item) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (Ranked item : items) sorted[starts[digit(item)]++] = item;
    items.swap(sorted);
  }
}
}  // namespace

// Numbers the distinct positions along an oblique direction, so the numbering ignores the input's order.
KERNEL autoskin_weld(Results* results, const Vec3* points, int32_t count, float tolerance) {
  return guarded([&] {
    constexpr Vec3 kSweep{0.2718282f, 0.4142136f, 0.8686406f};
    std::vector<Ranked> order(count);
    for (int32_t i = 0; i < count; ++i) order[i] = {dot(points[i], kSweep), i};
    sort_by_height(order);
    std::vector<Vec3> swept(count);
    parallel_for(count, 16384, [&](int32_t rank) { swept[rank] = points[order[rank].index]; });
    int32_t* labels = result<int32_t>(results, count);
    std::vector<int32_t> firsts;
    std::vector<std::pair<float, Vec3>> kept;
    firsts.reserve(count), kept.reserve(count);
    for (int32_t rank = 0; rank < count; ++rank) {
      const auto [height, i] = order[rank];
      auto match = static_cast<int32_t>(kept.size()) - 1;
      const auto in_reach = [&, h = height] { return match >= 0 && h - kept[match].first <= tolerance; };
      while (in_reach() && squared(kept[match].second - swept[rank]) > tolerance * tolerance) --match;
      if (!in_reach()) {
        match = static_cast<int32_t>(kept.size());
        kept.emplace_back(height, swept[rank]);
        firsts.push_back(i);
      }
      labels[i] = match;
    }
    give(results, firsts);
  });
}

// `cells` are rows of `width` points that belong together: edges or triangles.
KERNEL autoskin_components(Results* results, int32_t count, const int32_t* cells, int32_t cell_count, int32_t width) {
  return guarded([&] {
    DisjointSets sets(count);
    for (size_t cell = 0; cell < static_cast<size_t>(cell_count); ++cell)
      for (int32_t k = 1; k < width; ++k) sets.join(cells[cell * width], cells[cell * width + k]);
    give(results, sets.labels());
  });
}

// Turns triangles to agree across each edge that exactly two share. Gives them, and each one's patch.
KERNEL autoskin_orient(Results* results, int32_t point_count, const Triangle* input, int32_t count) {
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
    give(results, triangles);
    give(results, patches);
  });
}

namespace {
struct Clustering {
  std::vector<int32_t> clusters, seeds;
  int32_t joined = 0;  // the clusters that touch another
};

// Poisson-disc clusters that grow along edges only, so that no cluster spans a gap.
Clustering grow_clusters(const Vec3* points, const float* radii, float growth, int32_t count,
                         const Lists<Edge>& opposites) {
  Clustering result{std::vector<int32_t>(count, -1), {}};
  std::vector<float> distances(count, kInfinity);
  std::vector<int32_t> queue, offered(count, -1);
  for (int32_t seed = 0; seed < count; ++seed) {
    if (result.clusters[seed] >= 0) continue;
    const auto cluster = static_cast<int32_t>(result.seeds.size());
    result.seeds.push_back(seed);
    result.clusters[seed] = offered[seed] = cluster, distances[seed] = 0;
    queue.assign(1, seed);
    bool joined = false;
    const auto offer = [&](int32_t point) {
      if (offered[point] == cluster) return;
      offered[point] = cluster;
      const float distance = squared(points[point] - points[seed]), radius = growth * least(radii[seed], radii[point]);
      // The margin keeps a tie with its first seed whatever the rounding.
      if (distance >= radius * radius || distance >= 0.99f * distances[point]) {
        joined = true;
        return;
      }
      result.clusters[point] = cluster, distances[point] = distance;
      queue.push_back(point);
    };
    for (size_t next = 0; next < queue.size(); ++next)
      for (const Edge& edge : opposites[queue[next]]) offer(edge[0]), offer(edge[1]);
    result.joined += joined;
  }
  return result;
}

// The sorted triples of clusters that triangles span. A link that no such triangle covers is (a, a, b).
std::vector<Triangle> spanning_triples(const Clustering& clustering, const Triangle* triangles, int32_t count) {
  std::vector<Triangle> spanned;
  for (int32_t t = 0; t < count; ++t) {
    const auto& of = clustering.clusters;
    const int32_t p = of[triangles[t][0]], q = of[triangles[t][1]], r = of[triangles[t][2]];
    const int32_t a = std::min({p, q, r}), c = std::max({p, q, r}), b = p ^ q ^ r ^ a ^ c;
    const Triangle triple{a, b == c ? a : b, c};
    if (a != c && (spanned.empty() || spanned.back() != triple)) spanned.push_back(triple);
  }
  const auto clusters = static_cast<int32_t>(clustering.seeds.size());
  const Lists<Edge> rests(clusters, [&](auto add) {
    for (const auto [a, b, c] : spanned) add(a, Edge{b, c});
  });
  const Lists<int32_t> sides(clusters, [&](auto add) {
    for (const auto [a, b, c] : spanned)
      if (a != b) add(a, b), add(a, c), add(b, c);
  });
  std::vector<Triangle> triples;
  std::vector<int32_t> covered_from(clusters, -1);
  for (int32_t a = 0; a < clusters; ++a) {
    const auto first = static_cast<std::ptrdiff_t>(triples.size());
    for (int32_t other : sides[a]) covered_from[other] = a;
    for (const auto [b, c] : rests[a])
      if (b != a || covered_from[c] != a) triples.push_back({a, b, c});
    std::sort(triples.begin() + first, triples.end());
    triples.erase(std::unique(triples.begin() + first, triples.end()), triples.end());
  }
  return triples;
}
}  // namespace

// Grows the radii until the clusters fit the budget. Gives each point's cluster, the seeds, and the triples.
KERNEL autoskin_cluster(Results* results, const Vec3* points, const float* radii, int32_t count,
                        const Triangle* triangles, int32_t triangle_count, int32_t budget) {
  return guarded([&] {
    const Lists<Edge> opposites(count, [&](auto add) {
      for (int32_t t = 0; t < triangle_count; ++t) {
        const auto [a, b, c] = triangles[t];
        add(a, Edge{b, c}), add(b, Edge{c, a}), add(c, Edge{a, b});
      }
    });
    float growth = 1;
    Clustering result = grow_clusters(points, radii, growth, count, opposites);
    for (int round = 0; round < 16 && result.joined > budget; ++round) {
      // The count falls with the radius squared on a dense mesh, and more slowly where edges are long already.
      growth *= std::min(1.06f * std::pow(static_cast<float>(result.joined) / budget, 0.6f), 2.f);
      result = grow_clusters(points, radii, growth, count, opposites);
    }
    give(results, result.clusters);
    give(results, result.seeds);
    give(results, spanning_triples(result, triangles, triangle_count));
  });
}

// Each point as a blend of three nodes: its projection on the triangles around its own node.
KERNEL autoskin_embed(Results* results, const Vec3* points, const int32_t* own_nodes, int32_t count, const Vec3* nodes,
                      int32_t node_count, const Triangle* triangles, int32_t triangle_count) {
  return guarded([&] {
    const Lists<Triangle> around(node_count, [&](auto add) {
      for (int32_t t = 0; t < triangle_count; ++t)
        for (int32_t corner : triangles[t]) add(corner, triangles[t]);
    });
    auto* corners = result<Triangle>(results, count);
    auto* shares = result<Vec3>(results, count);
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
