// The inner loops of gradient descent on fields of vectors.
#include "geometry.h"
#include "runtime.h"

// (rows, fields) shares times (fields, size) values. Most shares are zero, and some Blenders have no fast BLAS.
KERNEL autoskin_combine(Results* results, const float* shares, int32_t row_count, int32_t field_count,
                        const float* fields, int32_t size) {
  return guarded([&] {
    float* rows = result<float>(results, static_cast<size_t>(row_count) * size);
    // A block at a time, so that the fields stay in the cache for all the rows.
    parallel_chunks(size, 1024, [&](int64_t begin, int64_t end) {
      for (size_t row = 0; row < static_cast<size_t>(row_count); ++row)
        std::fill(rows + row * size + begin, rows + row * size + end, 0.f);
      for (size_t field = 0; field < static_cast<size_t>(field_count); ++field) {
        const float* values = fields + field * size;
        if (std::all_of(values + begin, values + end, [](float value) { return value == 0; })) continue;
        for (size_t row = 0; row < static_cast<size_t>(row_count); ++row)
          if (const float share = shares[row * field_count + field])
            for (int64_t i = begin; i < end; ++i) rows[row * size + i] += share * values[i];
      }
    });
  });
}

// Interpolates each of the (fields, coarse) vectors at the fine points.
KERNEL autoskin_prolong(Results* results, const Triangle* corners, const Vec3* shares, int32_t fine_count,
                        const Vec3* coarse, int32_t field_count, int32_t coarse_count) {
  return guarded([&] {
    Vec3* fine = result<Vec3>(results, static_cast<size_t>(field_count) * fine_count);
    for (int32_t field = 0; field < field_count; ++field, coarse += coarse_count)
      for (int32_t i = 0; i < fine_count; ++i)
        *fine++ = coarse[corners[i][0]] * shares[i].x + coarse[corners[i][1]] * shares[i].y +
                  coarse[corners[i][2]] * shares[i].z;
  });
}

// The transpose of autoskin_prolong.
KERNEL autoskin_restrict(Results* results, const Triangle* corners, const Vec3* shares, int32_t fine_count,
                         const Vec3* fine, int32_t field_count, int32_t coarse_count) {
  return guarded([&] {
    Vec3* coarse = result<Vec3>(results, static_cast<size_t>(field_count) * coarse_count);
    std::fill_n(coarse, static_cast<size_t>(field_count) * coarse_count, Vec3{});
    for (int32_t field = 0; field < field_count; ++field, coarse += coarse_count)
      for (int32_t i = 0; i < fine_count; ++i, ++fine)
        for (int k = 0; k < 3; ++k) coarse[corners[i][k]] += *fine * shares[i][k];
  });
}

// One step of Adam on (keys, points) vectors, in place, from the (poses, points) gradients and (poses, keys) shares of
// their blends. A vector's components have one scale, so no axis is favoured.
KERNEL autoskin_adam(Results*, Vec3* values, Vec3* momenta, float* scales, const float* rates, int32_t key_count,
                     int32_t count, const Vec3* gradients, const float* shares, int32_t pose_count, float rate,
                     int32_t step) {
  return guarded([&] {
    constexpr float kMomentum = 0.8f, kMemory = 0.98f;
    constexpr int kBlock = 128;
    const float unbiased = rate * std::sqrt(1 - std::pow(kMemory, 1.f * step)) / (1 - std::pow(kMomentum, 1.f * step));
    parallel_chunks(count, 4 * kBlock, [&](int64_t chunk, int64_t end) {
      for (int64_t begin = chunk; begin < end; begin += kBlock)
        for (int64_t key = 0; key < key_count; ++key) {
          const int64_t size = std::min<int64_t>(kBlock, end - begin), first = key * count + begin;
          if (std::all_of(rates + first, rates + first + size, [](float own) { return own == 0; })) continue;
          float sums[3 * kBlock] = {};
          for (int64_t pose = 0; pose < pose_count; ++pose)
            if (const float share = shares[pose * key_count + key]) {
              const auto* row = reinterpret_cast<const float*>(gradients + pose * count + begin);
              for (int64_t i = 0; i < 3 * size; ++i) sums[i] += share * row[i];
            }
          for (int64_t i = 0, at = first; i < size; ++i, ++at) {
            const Vec3 gradient{sums[3 * i], sums[3 * i + 1], sums[3 * i + 2]};
            momenta[at] = momenta[at] * kMomentum + gradient * (1 - kMomentum);
            scales[at] = scales[at] * kMemory + squared(gradient) * (1 - kMemory);
            values[at] -= momenta[at] * (unbiased * rates[at] / std::sqrt(scales[at] + 1e-16f));
          }
        }
    });
  });
}
