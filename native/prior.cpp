// The bone heat's distances, from each node to each bone.
#include "geometry.h"
#include "runtime.h"

// The geodesic distance made longer where the skin does not face away from the bone, and the way through the flesh's
// middle. `depths` lead to that middle, and `overshoots` are each bone's extra cost of the way past its tail.
KERNEL autoskin_heat_distances(Results* results, const Vec3* points, const Vec3* normals, const float* depths,
                               int32_t count, const Segment* bones, const float* overshoots, int32_t bone_count,
                               const float* geodesics, const float* straights, const float* from_middles) {
  return guarded([&] {
    std::vector<Vec3> axes(bone_count);
    std::vector<float> lengths(bone_count);
    for (int32_t b = 0; b < bone_count; ++b)
      axes[b] = unit(bones[b].end - bones[b].start), lengths[b] = length(bones[b].end - bones[b].start);
    auto* facing = result<float>(results, static_cast<size_t>(count) * bone_count);
    auto* medial = result<float>(results, static_cast<size_t>(count) * bone_count);
    parallel_for(count, 128, [&](int64_t node) {
      for (int64_t b = 0, cell = node * bone_count; b < bone_count; ++b, ++cell) {
        const Vec3 from_head = points[node] - bones[b].start;
        const float along = dot(from_head, axes[b]), past_tail = most(along - lengths[b], 0);
        const float height = dot(from_head - axes[b] * least(most(along, 0), lengths[b]), normals[node]);
        const float detour = geodesics[cell] - straights[cell];
        facing[cell] = geodesics[cell] / (0.52f + 0.5f * least(most(height / straights[cell], -1), 1));
        medial[cell] = depths[node] + from_middles[cell] + detour + overshoots[b] * past_tail + 1e-3f;
      }
    });
  });
}
