// Sparse skin weights.
#include "runtime.h"

// Row i of the result is the sum of `shares[i]` times the rows `sources[i]`, with repeated bones
// merged and the `kept` heaviest first. Unused slots have bone 0 and weight 0.
KERNEL autoskin_mix_influences(Allocate allocate, const int32_t* bones, const float* weights, int32_t width,
                               const int32_t* sources, const float* shares, int32_t count, int32_t terms,
                               int32_t kept) {
  return guarded([&] {
    auto* mixed_bones = result<int32_t>(allocate, static_cast<size_t>(count) * kept);
    auto* mixed_weights = result<float>(allocate, static_cast<size_t>(count) * kept);
    parallel_chunks(count, 2048, [&](int64_t begin, int64_t end) {
      std::vector<std::pair<float, int32_t>> row;
      for (int64_t i = begin; i < end; ++i) {
        row.clear();
        for (int64_t term = i * terms; term < (i + 1) * terms; ++term)
          for (int64_t slot = int64_t{sources[term]} * width, last = slot + width; slot < last; ++slot) {
            const float weight = shares[term] * weights[slot];
            if (!(weight > 0)) continue;
            const auto same = std::find_if(row.begin(), row.end(), [&](auto entry) { return entry.second == bones[slot]; });
            if (same == row.end()) row.emplace_back(weight, bones[slot]);
            else same->first += weight;
          }
        std::sort(row.rbegin(), row.rend());
        row.resize(kept);
        for (int32_t k = 0; k < kept; ++k) std::tie(mixed_weights[i * kept + k], mixed_bones[i * kept + k]) = row[k];
      }
    });
  });
}
