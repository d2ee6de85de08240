// Sparse skin weights.
#include <numeric>

#include "geometry.h"
#include "runtime.h"

namespace {
using Row = std::vector<std::pair<float, int32_t>>;  // weights and their bones

// Gives the `kept` heaviest of what fill(i, row) puts in each row, heaviest first. Unused slots have bone 0 and weight
// 0.
template <class Fill>
void give_heaviest(Results* results, int32_t count, int32_t kept, Fill fill) {
  auto* bones = result<int32_t>(results, static_cast<size_t>(count) * kept);
  auto* weights = result<float>(results, static_cast<size_t>(count) * kept);
  parallel_chunks(count, 1024, [&](int64_t begin, int64_t end) {
    Row row;
    for (int64_t i = begin; i < end; ++i) {
      row.clear();
      fill(i, row);
      std::fill_n(weights + i * kept, kept, 0.f), std::fill_n(bones + i * kept, kept, 0);
      // On rows this short, counting the heavier entries is quicker than sorting, since it has no branches.
      if (row.size() > 2u * kept)
        std::nth_element(row.begin(), row.begin() + kept, row.end(), std::greater()), row.resize(kept);
      for (const auto& [weight, bone] : row) {
        int32_t rank = 0;
        for (const auto& other : row)
          rank += (other.first > weight) | ((other.first == weight) & (other.second > bone));
        if (rank < kept) weights[i * kept + rank] = weight, bones[i * kept + rank] = bone;
      }
    }
  });
}
}  // namespace

// From a table with a column for each bone. Weights under `least_share` of their row's heaviest are left out.
KERNEL autoskin_heaviest_influences(Results* results, const float* table, int32_t count, int32_t bone_count,
                                    float least_share, int32_t kept) {
  return guarded([&] {
    give_heaviest(results, count, kept, [&](int64_t i, Row& row) {
      const float* weights = table + i * bone_count;
      const float floor = least_share * std::accumulate(weights, weights + bone_count, 0.f,
                                                        [](float a, float b) { return most(a, b); });
      for (int32_t bone = 0; bone < bone_count; ++bone)
        if (weights[bone] > floor) row.emplace_back(weights[bone], bone);
    });
  });
}

// Row i of the result is the sum of `shares[i]` times the rows `sources[i]`, with repeated bones merged.
KERNEL autoskin_mix_influences(Results* results, const int32_t* bones, const float* weights, int32_t width,
                               const int32_t* sources, const float* shares, int32_t count, int32_t terms,
                               int32_t kept) {
  return guarded([&] {
    give_heaviest(results, count, kept, [&](int64_t i, Row& row) {
      for (int64_t term = i * terms; term < (i + 1) * terms; ++term)
        for (int64_t slot = int64_t{sources[term]} * width, last = slot + width; slot < last; ++slot) {
          const float weight = shares[term] * weights[slot];
          if (!(weight > 0)) continue;
          const auto same =
              std::find_if(row.begin(), row.end(), [&](auto entry) { return entry.second == bones[slot]; });
          if (same == row.end()) row.emplace_back(weight, bones[slot]);
          else same->first += weight;
        }
    });
  });
}

// Shares that fall with a power of the distance over the row's least. Ratios below `least_ratio` count as that.
KERNEL autoskin_nearness_shares(Results* results, const float* distances, int32_t count, int32_t bone_count,
                                int32_t power, float least_ratio) {
  return guarded([&] {
    float* table = result<float>(results, static_cast<size_t>(count) * bone_count);
    parallel_chunks(count, 256, [&](int64_t begin, int64_t end) {
      std::vector<Lanes> row((bone_count + kLanes - 1) / kLanes);
      for (int64_t i = begin; i < end; ++i) {
        row.back() = all(kInfinity);
        std::memcpy(row.data(), distances + i * bone_count, bone_count * sizeof(float));
        Lanes nearest = all(kInfinity), total{};
        for (Lanes lanes : row) nearest = least(nearest, lanes);
        for (Lanes& lanes : row) {
          Lanes factor = most(least_of(nearest) / lanes, all(least_ratio));
          lanes = lanes < kInfinity ? all(1) : all(0);
          for (int32_t bits = power; bits; bits >>= 1, factor *= factor) lanes *= bits & 1 ? factor : all(1);
          total += lanes;
        }
        for (Lanes& lanes : row) lanes /= sum_of(total);
        std::memcpy(table + i * bone_count, row.data(), bone_count * sizeof(float));
      }
    });
  });
}
