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

// Dijkstra with buckets for a heap (Dial 1969), from a source in each lane. Bones with consecutive numbers mostly lie
// close together, so their fronts travel as one. A node that improves is visited again, so the distances are exact.
class BucketSearch {
 public:
  BucketSearch(const Lists<Arc>& arcs, int32_t count, float bucket_width)
      : distances(count), arcs_(arcs), waiting_in_(count, kBuckets), per_width_(1 / bucket_width) {}

  void run(const Lists<Arc>& seeds, int64_t first, int lanes) {
    std::fill(distances.begin(), distances.end(), all(kInfinity));
    current_ = 0, nearest_seed_ = kInfinity, visits_.clear(), firsts_.fill(-1);
    for (int lane = 0; lane < lanes; ++lane)
      for (const Arc& seed : seeds[first + lane]) nearest_seed_ = std::min(nearest_seed_, seed.weight);
    for (int lane = 0; lane < lanes; ++lane)
      for (const Arc& seed : seeds[first + lane]) {
        Lanes distance = all(kInfinity);
        distance[lane] = seed.weight;
        reach(seed.node, distance);
      }
    for (; current_ < kBuckets; ++current_)
      for (int32_t visit = firsts_[current_]; visit >= 0; visit = visits_[visit].next) {
        const int32_t node = visits_[visit].node;
        if (waiting_in_[node] != current_) continue;
        waiting_in_[node] = kBuckets;
        const Lanes distance = distances[node];
        for (const Arc& arc : arcs_[node]) reach(arc.node, distance + arc.weight);
      }
  }

  std::vector<Lanes> distances;

 private:
  static constexpr int kBuckets = 4096;
  struct Visit {
    int32_t node, next;
  };

  void reach(int32_t node, Lanes distance) {
    if (any(distance < distances[node])) improve(node, distance);
  }

  void improve(int32_t node, Lanes distance) {
    distances[node] = least(distances[node], distance);
    const float place = least((least_of(distances[node]) - nearest_seed_) * per_width_, kBuckets - 1);
    const int32_t bucket = std::max(static_cast<int32_t>(place), current_),
                  visit = static_cast<int32_t>(visits_.size());
    if (bucket >= waiting_in_[node]) return;
    waiting_in_[node] = bucket;
    visits_.push_back({node, -1});
    (firsts_[bucket] < 0 ? firsts_[bucket] : visits_[lasts_[bucket]].next) = visit;
    lasts_[bucket] = visit;
  }

  const Lists<Arc>& arcs_;
  std::vector<Visit> visits_;  // a linked list for each bucket
  std::array<int32_t, kBuckets> firsts_, lasts_;
  std::vector<int32_t> waiting_in_;
  int32_t current_ = 0;
  float per_width_, nearest_seed_ = 0;
};

// Eight columns solved together fill the vector registers.
constexpr int kColumns = 8;
using Columns = float __attribute__((vector_size(4 * kColumns), aligned(4)));
struct Block {
  Columns lanes;
};
}  // namespace

// (kept, sources) distances to the first `kept` nodes from each source's seeds, which are (source, node).
KERNEL autoskin_shortest_paths(Results* results, int32_t count, const Edge* edges, const float* costs,
                               int32_t edge_count, const Edge* seeds, const float* seed_costs, int32_t seed_count,
                               int32_t kept, int32_t source_count) {
  return guarded([&] {
    const Lists<Arc> arcs = arcs_of(count, edges, costs, edge_count);
    const Lists<Arc> starts(source_count, [&](auto add) {
      for (int32_t i = 0; i < seed_count; ++i) add(seeds[i][0], Arc{seeds[i][1], seed_costs[i]});
    });
    const double mean_cost = std::accumulate(costs, costs + edge_count, 1e-6) / std::max(edge_count, 1);
    float* distances = result<float>(results, static_cast<size_t>(source_count) * kept);
    parallel_chunks(source_count, kLanes, [&](int64_t begin, int64_t end) {
      BucketSearch search(arcs, count, static_cast<float>(mean_cost / 2));
      search.run(starts, begin, static_cast<int>(end - begin));
      for (int64_t node = 0; node < kept; ++node)
        for (int64_t source = begin; source < end; ++source)
          distances[node * source_count + source] = search.distances[node][source - begin];
    });
  });
}

// Solves (Laplacian + diag(screening)) x = screening * targets by Jacobi-preconditioned conjugate gradients.
KERNEL autoskin_solve_screened_poisson(Results* results, int32_t count, const Edge* edges, const float* cotan_weights,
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
    float* solution = result<float>(results, static_cast<size_t>(count) * columns);
    parallel_chunks(columns, kColumns, [&](int64_t begin, int64_t end) {
      const size_t bytes = (end - begin) * sizeof(float);
      std::vector<Block> x(count), residual(count), direction(count), product(count);
      for (int64_t i = 0; i < count; ++i) std::memcpy(&x[i], targets + i * columns + begin, bytes);
      Columns energy{};
      for (int32_t i = 0; i < count; ++i) {
        for (const Arc& arc : arcs[i]) residual[i].lanes += (x[arc.node].lanes - x[i].lanes) * arc.weight;
        direction[i].lanes = residual[i].lanes * inverse_diagonal[i];
        energy += residual[i].lanes * direction[i].lanes;
      }
      const Columns goal = energy * (tolerance * tolerance);
      for (int32_t iteration = 0; iteration < most_iterations; ++iteration) {
        bool converged = true;
        for (int lane = 0; lane < kColumns; ++lane) converged &= energy[lane] <= goal[lane];
        if (converged) break;
        Columns curvature{}, next_energy{};
        for (int32_t i = 0; i < count; ++i) {
          Columns sum = direction[i].lanes * screening[i];
          for (const Arc& arc : arcs[i]) sum += (direction[i].lanes - direction[arc.node].lanes) * arc.weight;
          product[i].lanes = sum;
          curvature += sum * direction[i].lanes;
        }
        const Columns step = energy / (curvature + 1e-30f);
        for (int32_t i = 0; i < count; ++i) {
          x[i].lanes += step * direction[i].lanes;
          residual[i].lanes -= step * product[i].lanes;
          next_energy += residual[i].lanes * residual[i].lanes * inverse_diagonal[i];
        }
        const Columns carry = next_energy / (energy + 1e-30f);
        for (int32_t i = 0; i < count; ++i)
          direction[i].lanes = residual[i].lanes * inverse_diagonal[i] + carry * direction[i].lanes;
        energy = next_energy;
      }
      for (int64_t i = 0; i < count; ++i) std::memcpy(solution + i * columns + begin, &x[i], bytes);
    });
  });
}
