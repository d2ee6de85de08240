// Vectors, boxes and the point, ray and triangle tests that the kernels share.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#include "lanes.h"

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Of numbers, or of lanes for four vectors at once.
template <class T>
struct Vector {
  T x, y, z;
  T& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  T operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }

  friend Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  friend Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  friend Vector operator*(Vector a, T s) { return {a.x * s, a.y * s, a.z * s}; }
  friend void operator+=(Vector& a, Vector b) { a = a + b; }
  friend void operator-=(Vector& a, Vector b) { a = a - b; }
  friend T dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
  friend Vector cross(Vector a, Vector b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
  }
  friend T squared(Vector a) { return dot(a, a); }
  friend T length(Vector a) { return root(dot(a, a)); }
  friend Vector unit(Vector a) { return a * (1 / (length(a) + 1e-12f)); }
  friend Vector lowest(Vector a, Vector b) { return {least(a.x, b.x), least(a.y, b.y), least(a.z, b.z)}; }
  friend Vector highest(Vector a, Vector b) { return {most(a.x, b.x), most(a.y, b.y), most(a.z, b.z)}; }
};
using Vec3 = Vector<float>;
using Vectors = Vector<Lanes>;
using Triangle = std::array<int32_t, 3>;
using Edge = std::array<int32_t, 2>;

inline Vectors all(Vec3 a) { return {all(a.x), all(a.y), all(a.z)}; }
inline Vec3 lane_of(const Vectors& a, int lane) { return {a.x[lane], a.y[lane], a.z[lane]}; }
inline void set_lane(Vectors& a, int lane, Vec3 value) {
  a.x[lane] = value.x, a.y[lane] = value.y, a.z[lane] = value.z;
}

struct Box {
  Vec3 low{kInfinity, kInfinity, kInfinity}, high{-kInfinity, -kInfinity, -kInfinity};
  void add(Vec3 point) { low = lowest(low, point), high = highest(high, point); }
  int longest_axis() const {
    const Vec3 size = high - low;
    return size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
  }
};

template <class T>
struct SegmentOf {
  Vector<T> start, end;
  Vector<T> at(T along) const { return start + (end - start) * along; }
  T project(Vector<T> point) const {
    return saturated(dot(point - start, end - start) * (1 / (squared(end - start) + 1e-30f)));
  }
  T squared_distance(Vector<T> point) const { return squared(point - at(project(point))); }
};
using Segment = SegmentOf<float>;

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
