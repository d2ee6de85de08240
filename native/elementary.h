// The logarithm and the exponential, good to a few roundings. Those that the compiler links take four times as long.
#pragma once

#include "lanes.h"

constexpr float kLogOfTwo = 0.693147181f;
constexpr int kFractionBits = 23;

// For x above 0. The fraction is taken between the roots of 1/2 and 2, where the series for artanh is short.
inline float logarithm(float x) {
  constexpr int32_t kRootOfHalf = 0x3f3504f3;
  const int32_t bits = __builtin_bit_cast(int32_t, x), power = (bits - kRootOfHalf) >> kFractionBits;
  const float fraction = __builtin_bit_cast(float, bits - power * (1 << kFractionBits));
  const float s = (fraction - 1) / (fraction + 1), square = s * s;
  return power * kLogOfTwo + s * (2 + square * (2.f / 3 + square * (2.f / 5 + square * (2.f / 7))));
}

// A power of 2, times Padé's approximant of the rest.
inline float exponential(float x) {
  x = least(most(x, -80), 80);
  const int32_t biased = static_cast<int32_t>(x * (1 / kLogOfTwo) + 127.5f);
  const float rest = x - (biased - 127) * kLogOfTwo, square = rest * rest;
  const float even = 120 + 12 * square, odd = rest * (60 + square);
  return (even + odd) / (even - odd) * __builtin_bit_cast(float, biased << kFractionBits);
}
