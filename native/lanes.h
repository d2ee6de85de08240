// Four floats at a time, in the compiler's own vector type, which is SSE on x86 and NEON on Arm.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __aarch64__
#include <arm_neon.h>
#else
#include <xmmintrin.h>
#endif

constexpr int kLanes = 4;
using Lanes = float __attribute__((vector_size(4 * kLanes)));
using Mask = int32_t __attribute__((vector_size(4 * kLanes)));  // what a comparison gives: -1 where it holds

inline Lanes all(float value) { return Lanes{value, value, value, value}; }

// Most of these are one instruction.
#ifdef __aarch64__
inline float least(float a, float b) { return std::fmin(a, b); }
inline float most(float a, float b) { return std::fmax(a, b); }
inline Lanes least(Lanes a, Lanes b) { return vminnmq_f32(a, b); }
inline Lanes most(Lanes a, Lanes b) { return vmaxnmq_f32(a, b); }
inline Lanes root(Lanes a) { return vsqrtq_f32(a); }
inline bool any(Mask mask) { return vminvq_s32(mask); }
inline float least_of(Lanes a) { return vminnmvq_f32(a); }
#else
inline float least(float a, float b) { return a < b ? a : b; }
inline float most(float a, float b) { return a > b ? a : b; }
inline Lanes least(Lanes a, Lanes b) { return _mm_min_ps(a, b); }
inline Lanes most(Lanes a, Lanes b) { return _mm_max_ps(a, b); }
inline Lanes root(Lanes a) { return _mm_sqrt_ps(a); }
inline bool any(Mask mask) { return _mm_movemask_ps((Lanes)mask); }
inline float least_of(Lanes a) { return least(least(a[0], a[1]), least(a[2], a[3])); }
#endif

inline float root(float a) { return std::sqrt(a); }
inline float saturated(float a) { return least(most(a, 0), 1); }
inline Lanes saturated(Lanes a) { return least(most(a, all(0)), all(1)); }
inline Lanes magnitude(Lanes a) { return most(a, -a); }
inline float sum_of(Lanes a) { return (a[0] + a[1]) + (a[2] + a[3]); }
