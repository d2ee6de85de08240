// Vectors, boxes and the point, ray and triangle tests that the kernels share.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Each of these is one instruction: Arm has fmin, and x86 has the comparison.
#ifdef __aarch64__
inline float least(float a, float b) { return std::fmin(a, b); }
inline float most(float a, float b) { return std::fmax(a, b); }
#else
inline float least(float a, float b) { return a < b ? a : b; }
inline float most(float a, float b) { return a > b ? a : b; }
#endif

struct Vec3 {
  float x, y, z;
  float& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  float operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
};
using Triangle = std::array<int32_t, 3>;
using Edge = std::array<int32_t, 2>;

inline Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vec3 operator*(Vec3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
inline void operator+=(Vec3& a, Vec3 b) { a = a + b; }
inline void operator-=(Vec3& a, Vec3 b) { a = a - b; }
inline float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Vec3 cross(Vec3 a, Vec3 b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
inline float squared(Vec3 a) { return dot(a, a); }
inline float length(Vec3 a) { return std::sqrt(dot(a, a)); }
inline Vec3 lowest(Vec3 a, Vec3 b) { return {least(a.x, b.x), least(a.y, b.y), least(a.z, b.z)}; }
inline Vec3 highest(Vec3 a, Vec3 b) { return {most(a.x, b.x), most(a.y, b.y), most(a.z, b.z)}; }

struct Box {
  Vec3 low{kInfinity, kInfinity, kInfinity}, high{-kInfinity, -kInfinity, -kInfinity};
  void add(Vec3 point) { low = lowest(low, point), high = highest(high, point); }
  float squared_distance(Vec3 point) const { return squared(point - lowest(highest(point, low), high)); }
  int longest_axis() const {
    const Vec3 size = high - low;
    return size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
  }
};

struct Segment {
  Vec3 start, end;
  Vec3 at(float along) const { return start + (end - start) * along; }
  float project(Vec3 point) const {
    return least(most(dot(point - start, end - start) * (1 / (squared(end - start) + 1e-30f)), 0), 1);
  }
  float squared_distance(Vec3 point) const { return squared(point - at(project(point))); }
};

struct Projection {
  Vec3 barycentric{1, 0, 0};
  float squared_distance = kInfinity;
};

// The closest point of a triangle, which may have collapsed to a segment or a point.
inline Projection project_on_triangle(Vec3 point, Vec3 a, Vec3 b, Vec3 c) {
  const Vec3 normal = cross(b - a, c - a), offset = point - a;
  const float scale = squared(normal);
  if (scale > 1e-30f) {
    const float v = dot(cross(offset, c - a), normal) / scale, w = dot(cross(b - a, offset), normal) / scale;
    if (v >= 0 && w >= 0 && v + w <= 1) return {{1 - v - w, v, w}, squared(offset - (b - a) * v - (c - a) * w)};
  }
  const Vec3 corners[3] = {a, b, c};
  Projection best;
  for (int side = 0; side < 3; ++side) {
    const Segment edge{corners[side], corners[(side + 1) % 3]};
    const float along = edge.project(point), distance = squared(point - edge.at(along));
    if (distance >= best.squared_distance) continue;
    best = {{0, 0, 0}, distance};
    best.barycentric[side] = 1 - along;
    best.barycentric[(side + 1) % 3] = along;
  }
  return best;
}

// Where a ray meets a triangle from either side, in multiples of `direction` (Moller and Trumbore 1997).
inline float intersect_triangle(Vec3 origin, Vec3 direction, Vec3 a, Vec3 b, Vec3 c) {
  constexpr float kSlack = 1e-5f;  // so that no ray slips between two triangles
  const Vec3 p = cross(direction, c - a), offset = origin - a, q = cross(offset, b - a);
  const float determinant = dot(b - a, p);
  if (std::abs(determinant) < 1e-20f) return kInfinity;
  const float u = dot(offset, p) / determinant, v = dot(direction, q) / determinant, t = dot(c - a, q) / determinant;
  return u >= -kSlack && v >= -kSlack && u + v <= 1 + kSlack && t >= 0 ? t : kInfinity;
}

// Within 2e-5 of std::atan2, and several times as quick (Abramowitz and Stegun 4.4.47).
inline float angle_of(float y, float x) {
  constexpr float kPi = 3.14159265f;
  const float run = std::abs(x), rise = std::abs(y), t = least(run, rise) / (most(run, rise) + 1e-37f), s = t * t;
  const float octant = t * (0.9998660f + s * (-0.3302995f + s * (0.1801410f + s * (-0.0851330f + s * 0.0208351f))));
  const float quadrant = rise > run ? kPi / 2 - octant : octant;
  return std::copysign(x < 0 ? kPi - quadrant : quadrant, y);
}

// The signed solid angle of a triangle seen from the origin (van Oosterom and Strackee 1983).
inline float solid_angle(Vec3 a, Vec3 b, Vec3 c) {
  const float la = length(a), lb = length(b), lc = length(c);
  return 2 * angle_of(dot(a, cross(b, c)), la * lb * lc + dot(a, b) * lc + dot(b, c) * la + dot(c, a) * lb);
}
