// Solvers on weighted graphs: shortest paths and diffusion.
#include "containers.h"
#include "geometry.h"
#include "runtime.h"

namespace {
struct Arc {
  int32_t node;
  float weight;
};

Lists<Arc> arcs_of(int32_t count, const Edge* edges, const float* weights, int32_t edge_count) {
  return Lists<Arc>(count, [&](auto add) {
    for (int32_t i = 0; i < edge_count; ++i) {
      add(edges[i][0], Arc{edges[i][1], weights[i]});
      add(edges[i][1], Arc{edges[i][0], weights[i]});
    }
  });
}

// Dijkstra with buckets for a heap (Dial 1969). A node that improves within its bucket is visited
// again, so the distances are exact.
class BucketSearch {
 public:
  BucketSearch(const Lists<Arc>& arcs, int32_t count, float bucket_width)
      : distances(count), arcs_(arcs), buckets_(kBuckets), per_width_(1 / bucket_width) {}

  void run(Lists<Arc>::Range seeds) {
    std::fill(distances.begin(), distances.end(), kInfinity);
    nearest_seed_ = kInfinity;
    for (const Arc& seed : seeds) nearest_seed_ = std::min(nearest_seed_, seed.weight);
    for (const Arc& seed : seeds) reach(seed.node, seed.weight);
    for (auto& bucket : buckets_) {
      for (size_t i = 0; i < bucket.size(); ++i) {
        const auto [node, distance] = bucket[i];
        if (distance > distances[node]) continue;
        for (const Arc& arc : arcs_[node]) reach(arc.node, distance + arc.weight);
      }
      bucket.clear();
    }
  }

  std::vector<float> distances;

 private:
  static constexpr int kBuckets = 4096;
  void reach(int32_t node, float distance) {
    if (distance >= distances[node]) return;
    distances[node] = distance;
    const float bucket = std::min((distance - nearest_seed_) * per_width_, kBuckets - 1.f);
    buckets_[static_cast<size_t>(bucket)].push_back({node, distance});
  }
  const Lists<Arc>& arcs_;
  std::vector<std::vector<Arc>> buckets_;
  float per_width_, nearest_seed_ = 0;
};

// Eight columns solved together fill the vector registers.
constexpr int kLanes = 8;
using Lanes = float __attribute__((vector_size(4 * kLanes), aligned(4)));
struct Block {
  Lanes lanes;
};
}  // namespace

// (sources, kept) distances from each source's seeds, which are (source, node), to the first `kept` nodes.
KERNEL autoskin_shortest_paths(Allocate allocate, int32_t count, const Edge* edges, const float* costs,
                               int32_t edge_count, const Edge* seeds, const float* seed_costs, int32_t seed_count,
                               int32_t source_count, int32_t kept) {
  return guarded([&] {
    const Lists<Arc> arcs = arcs_of(count, edges, costs, edge_count);
    const Lists<Arc> starts(source_count, [&](auto add) {
      for (int32_t i = 0; i < seed_count; ++i) add(seeds[i][0], Arc{seeds[i][1], seed_costs[i]});
    });
    const double mean_cost = std::accumulate(costs, costs + edge_count, 1e-6) / std::max(edge_count, 1);
    float* distances = result<float>(allocate, static_cast<size_t>(source_count) * kept);
    parallel_chunks(source_count, 4, [&](int64_t begin, int64_t end) {
      BucketSearch search(arcs, count, static_cast<float>(mean_cost / 2));
      for (int64_t source = begin; source < end; ++source) {
        search.run(starts[source]);
        std::copy_n(search.distances.begin(), kept, distances + source * kept);
      }
    });
  });
}

// Solves (Laplacian + diag(screening)) x = screening * targets by Jacobi-preconditioned conjugate gradients.
KERNEL autoskin_solve_screened_poisson(Allocate allocate, int32_t count, const Edge* edges, const float* cotan_weights,
                        int32_t edge_count, const float* screening, const float* targets, int32_t columns,
                        float tolerance, int32_t most_iterations) {
  return guarded([&] {
    const Lists<Arc> arcs = arcs_of(count, edges, cotan_weights, edge_count);
    std::vector<float> inverse_diagonal(count);
    for (int32_t i = 0; i < count; ++i) {
      float diagonal = screening[i] + 1e-20f;
      for (const Arc& arc : arcs[i]) diagonal += arc.weight;
      inverse_diagonal[i] = 1 / diagonal;
    }
    float* solution = result<float>(allocate, static_cast<size_t>(count) * columns);
    parallel_chunks(columns, kLanes, [&](int64_t begin, int64_t end) {
      const size_t bytes = (end - begin) * sizeof(float);
      std::vector<Block> x(count), residual(count), direction(count), product(count);
      for (int64_t i = 0; i < count; ++i) std::memcpy(&x[i], targets + i * columns + begin, bytes);
      Lanes energy{};
      for (int32_t i = 0; i < count; ++i) {
        for (const Arc& arc : arcs[i]) residual[i].lanes += (x[arc.node].lanes - x[i].lanes) * arc.weight;
        direction[i].lanes = residual[i].lanes * inverse_diagonal[i];
        energy += residual[i].lanes * direction[i].lanes;
      }
      const Lanes goal = energy * (tolerance * tolerance);
      for (int32_t iteration = 0; iteration < most_iterations; ++iteration) {
        bool converged = true;
        for (int lane = 0; lane < kLanes; ++lane) converged &= energy[lane] <= goal[lane];
        if (converged) break;
        Lanes curvature{}, next_energy{};
        for (int32_t i = 0; i < count; ++i) {
          Lanes sum = direction[i].lanes * screening[i];
          for (const Arc& arc : arcs[i]) sum += (direction[i].lanes - direction[arc.node].lanes) * arc.weight;
          product[i].lanes = sum;
          curvature += sum * direction[i].lanes;
        }
        const Lanes step = energy / (curvature + 1e-30f);
        for (int32_t i = 0; i < count; ++i) {
          x[i].lanes += step * direction[i].lanes;
          residual[i].lanes -= step * product[i].lanes;
          next_energy += residual[i].lanes * residual[i].lanes * inverse_diagonal[i];
        }
        const Lanes carry = next_energy / (energy + 1e-30f);
        for (int32_t i = 0; i < count; ++i)
          direction[i].lanes = residual[i].lanes * inverse_diagonal[i] + carry * direction[i].lanes;
        energy = next_energy;
      }
      for (int64_t i = 0; i < count; ++i) std::memcpy(solution + i * columns + begin, &x[i], bytes);
    });
  });
}
