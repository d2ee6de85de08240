// The inner loops of gradient descent on fields of vectors.
#include "geometry.h"
#include "runtime.h"

// (rows, fields) shares times (fields, size) values. Most shares are zero, and some Blenders have no fast BLAS.
KERNEL autoskin_combine(Allocate allocate, const float* shares, int32_t row_count, int32_t field_count,
                        const float* fields, int32_t size) {
  return guarded([&] {
    float* rows = result<float>(allocate, static_cast<size_t>(row_count) * size);
    for (size_t row = 0; row < static_cast<size_t>(row_count); ++row) {
      float* sum = rows + row * size;
      std::fill_n(sum, size, 0.f);
      for (size_t field = 0; field < static_cast<size_t>(field_count); ++field)
        if (const float share = shares[row * field_count + field])
          for (int32_t i = 0; i < size; ++i) sum[i] += share * fields[field * size + i];
    }
  });
}

// Interpolates each of the (fields, coarse) vectors at the fine points.
KERNEL autoskin_prolong(Allocate allocate, const Triangle* corners, const Vec3* shares, int32_t fine_count,
                        const Vec3* coarse, int32_t field_count, int32_t coarse_count) {
  return guarded([&] {
    Vec3* fine = result<Vec3>(allocate, static_cast<size_t>(field_count) * fine_count);
    for (int32_t field = 0; field < field_count; ++field, coarse += coarse_count)
      for (int32_t i = 0; i < fine_count; ++i)
        *fine++ = coarse[corners[i][0]] * shares[i].x + coarse[corners[i][1]] * shares[i].y +
                  coarse[corners[i][2]] * shares[i].z;
  });
}

// The transpose of autoskin_prolong.
KERNEL autoskin_restrict(Allocate allocate, const Triangle* corners, const Vec3* shares, int32_t fine_count,
                         const Vec3* fine, int32_t field_count, int32_t coarse_count) {
  return guarded([&] {
    Vec3* coarse = result<Vec3>(allocate, static_cast<size_t>(field_count) * coarse_count);
    std::fill_n(coarse, static_cast<size_t>(field_count) * coarse_count, Vec3{});
    for (int32_t field = 0; field < field_count; ++field, coarse += coarse_count)
      for (int32_t i = 0; i < fine_count; ++i, ++fine)
        for (int k = 0; k < 3; ++k) coarse[corners[i][k]] += *fine * shares[i][k];
  });
}

// One step of Adam, in place. A vector's components share their scale, so no axis is favoured.
KERNEL autoskin_adam(Allocate, Vec3* values, Vec3* momenta, float* scales, const Vec3* gradients, const float* rates,
                     int32_t count, float rate, int32_t step) {
  return guarded([&] {
    constexpr float kMomentum = 0.9f, kMemory = 0.99f;
    const float unbiased = rate * std::sqrt(1 - std::pow(kMemory, 1.f * step)) / (1 - std::pow(kMomentum, 1.f * step));
    parallel_for(count, 65536, [&](int32_t i) {
      if (rates[i] == 0) return;
      momenta[i] = momenta[i] * kMomentum + gradients[i] * (1 - kMomentum);
      scales[i] = scales[i] * kMemory + squared(gradients[i]) * (1 - kMemory);
      values[i] -= momenta[i] * (unbiased * rates[i] / std::sqrt(scales[i] + 1e-16f));
    });
  });
}
