// A surface that deforms, and contacts that slide over it from one visit to the next.
#pragma once

#include <numeric>
#include <vector>

#include "triangle_tree.h"

inline Vec3 normalised(Vec3 vector) { return vector * (1 / (length(vector) + 1e-20f)); }

template <class T>
T interpolate(const T* values, const Triangle& corners, Vec3 shares) {
  return values[corners[0]] * shares.x + values[corners[1]] * shares.y + values[corners[2]] * shares.z;
}

inline void vertex_normals(const Vec3* points, size_t count, const Triangle* triangles, size_t triangle_count,
                           Vec3* normals) {
  std::fill_n(normals, count, Vec3{});
  for (const Triangle* t = triangles; t < triangles + triangle_count; ++t) {
    const Vec3 normal = cross(points[(*t)[1]] - points[(*t)[0]], points[(*t)[2]] - points[(*t)[0]]);
    for (int32_t corner : *t) normals[corner] += normal;
  }
  for (size_t i = 0; i < count; ++i) normals[i] = normalised(normals[i]);
}

// The triangle that a point last lay against, and whether the point belongs behind it.
struct Contact {
  int32_t triangle : 30;
  uint32_t behind : 1;
  uint32_t distant : 1;  // too far off to touch, or out of sight, until the next search
};
static_assert(sizeof(Contact) == sizeof(int32_t));

// A point's place beside a surface.
struct Touch {
  Triangle corners;
  Vec3 shares, normal, outwards;  // the last two point to the side where the point belongs
  float height;                   // infinite past an open edge
};

class Topology {
 public:
  Topology(std::vector<Triangle> faces, std::vector<float> on_border)
      : triangles(std::move(faces)), on_border_(std::move(on_border)), fan_starts_(on_border_.size() + 1),
        fans_(3 * triangles.size()) {
    for (const Triangle& t : triangles)
      for (int32_t corner : t) ++fan_starts_[corner];
    std::partial_sum(fan_starts_.begin(), fan_starts_.end(), fan_starts_.begin());
    for (size_t face = 0; face < triangles.size(); ++face)
      for (int32_t corner : triangles[face]) fans_[--fan_starts_[corner]] = static_cast<int32_t>(face);
  }

  // Walks the contact downhill to the nearest point. Unlike a search, that never jumps to the other leg.
  Touch slide(Contact& contact, Vec3 point, const Vec3* points, const Vec3* normals) const {
    const auto project = [&](int32_t face) {
      const Triangle& t = triangles[face];
      return project_on_triangle(point, points[t[0]], points[t[1]], points[t[2]]);
    };
    Projection best = project(contact.triangle);
    for (int32_t from = -1; from != contact.triangle;) {
      from = contact.triangle;
      int32_t ends[3] = {triangles[from][0]}, count = 0;
      for (int k = 0; k < 3; ++k)
        if (best.barycentric[k] > 0) ends[count++] = triangles[from][k];
      if (count == 3) break;
      for (int32_t i = fan_starts_[ends[0]]; i < fan_starts_[ends[0] + 1]; ++i) {
        const Triangle& t = triangles[fans_[i]];
        if (fans_[i] == from || (count == 2 && t[0] != ends[1] && t[1] != ends[1] && t[2] != ends[1])) continue;
        const Projection next = project(fans_[i]);
        if (next.squared_distance < 0.9999f * best.squared_distance) best = next, contact.triangle = fans_[i];
      }
    }
    const Triangle& corners = triangles[contact.triangle];
    const Vec3 shares = best.barycentric, apart = point - interpolate(points, corners, shares);
    const Vec3 normal = interpolate(normals, corners, shares) * (contact.behind ? -1.f : 1.f);
    const float distance = std::sqrt(best.squared_distance), height = std::copysign(distance, dot(apart, normal));
    const bool past_edge =
        shares.x * shares.y * shares.z == 0 && interpolate(on_border_.data(), corners, shares) > 0.999f;
    return {corners, shares, normal, distance > 1e-5f ? apart * (1 / height) : normal, past_edge ? kInfinity : height};
  }

  const std::vector<Triangle> triangles;

 private:
  std::vector<float> on_border_;
  std::vector<int32_t> fan_starts_, fans_;  // the triangles around each point
};
