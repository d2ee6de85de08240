// The few bones among which the network shares out each node's weight. Released models fix every number here.
#include "elementary.h"
#include "geometry.h"
#include "runtime.h"

namespace {
constexpr float kLongestDetour = 4;      // times the straight distance; artists also paint across folds
constexpr float kParentHandicap = 1.5f;  // a parent ranks as if it were at most this much further than its child
// Ranks for each factor of e in distance. Coarse, so that rounding noise does not reorder bones that meet at a joint.
constexpr float kRanksPerE = 97.3f, kRankStep = 1.011f, kLeastDistance = 0.003f;
}  // namespace

// Each node's `width` nearest bones, nearest first. `links` are (bone, parent), deepest first.
KERNEL autoskin_nearest_bones(Results* results, const float* geodesics, const float* straights,
                              const int32_t* reachable, int32_t count, int32_t bone_count, const Edge* links,
                              int32_t link_count, int32_t width) {
  return guarded([&] {
    int32_t* nearest = result<int32_t>(results, static_cast<size_t>(count) * width);
    parallel_chunks(count, 256, [&](int64_t begin, int64_t end) {
      std::vector<float> distances(bone_count), lowest(width);
      std::vector<int64_t> keys;
      for (int64_t node = begin; node < end; ++node) {
        for (int64_t bone = 0, cell = node * bone_count; bone < bone_count; ++bone, ++cell) {
          const float geodesic = geodesics[cell], cap = reachable[cell] ? kLongestDetour * straights[cell] : kInfinity;
          distances[bone] = root(geodesic * least(geodesic, cap));
        }
        for (const Edge* link = links; link < links + link_count; ++link)
          distances[(*link)[1]] = least(distances[(*link)[1]], kParentHandicap * distances[(*link)[0]]);
        std::fill(lowest.begin(), lowest.end(), kInfinity);
        for (float distance : distances)
          for (float& kept : lowest) std::tie(kept, distance) = std::pair{least(kept, distance), most(kept, distance)};
        keys.clear();
        for (int32_t bone = 0; bone < bone_count; ++bone)
          if (!(distances[bone] > kRankStep * lowest.back()))
            keys.push_back(static_cast<int64_t>(logarithm(distances[bone] / kLeastDistance) * kRanksPerE) << 32 | bone);
        std::sort(keys.begin(), keys.end());
        for (int32_t slot = 0; slot < width; ++slot)
          nearest[node * width + slot] = static_cast<int32_t>(keys[slot % keys.size()]);
      }
    });
  });
}
