// A bounding volume hierarchy for rays, closest points and winding numbers.
#pragma once

#include <vector>

#include "geometry.h"

struct SurfacePoint {
  int32_t triangle = -1;
  Projection projection;
};

struct RayHit {
  int32_t triangle = -1;
  float distance;
};

class TriangleTree {
 public:
  TriangleTree(const Vec3* points, const Triangle* triangles, int32_t count);

  // Follows the points to new places. Winding numbers are then out of date.
  void refit(const Vec3* points);
  // Gives each triangle the group of its first corner, for `closest` to skip.
  void set_groups(const int32_t* point_groups);
  // With `facing`, only the faces within 60 degrees of that direction count.
  SurfacePoint closest(Vec3 point, float reach, int32_t skipped_group = kNoGroup, const Vec3* facing = nullptr) const;
  RayHit first_hit(Vec3 origin, Vec3 direction, float reach) const;
  // Barill et al. 2018, "Fast Winding Numbers for Soups and Clouds": far nodes count as one dipole.
  float winding_number(Vec3 point) const;

  static constexpr int32_t kNoGroup = -2;

 private:
  static constexpr int32_t kMixedGroups = -1;
  struct Face {
    Vec3 a, b, c;
    int32_t index, group;
  };
  // The first child follows its parent. A leaf has no second child.
  struct Node {
    Box box;
    int32_t begin, end, second_child, group;
    Vec3 centre, area_normal;
    float squared_radius;
  };
  struct Centroid {
    Vec3 sum;  // of the corners
    int32_t index;
  };
  int32_t split(std::vector<Centroid>& centroids, int32_t begin, int32_t end);
  void sum_dipoles();

  const Triangle* triangles_;
  std::vector<Face> faces_;
  std::vector<Node> nodes_;
};
