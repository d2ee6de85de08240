// A bounding volume hierarchy for rays, closest points and winding numbers. Each step tests four boxes or triangles.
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

  // Follows the points to new places.
  void refit(const Vec3* points);
  // Gives each triangle the group of its first corner, for `closest` to skip.
  void set_groups(const int32_t* point_groups);
  // With `facing`, only the faces within 60 degrees of that direction count.
  SurfacePoint closest(Vec3 point, float reach, int32_t skipped_group = kNoGroup, const Vec3* facing = nullptr) const;
  RayHit first_hit(Vec3 origin, Vec3 direction, float reach) const;
  // Fills `hits`, nearest first. Triangles that an endless ray meets at one place count once.
  void first_hits(Vec3 origin, Vec3 direction, std::vector<RayHit>& hits) const;

  // Barill et al. 2018, "Fast Winding Numbers for Soups and Clouds": far nodes count as one dipole.
  void sum_dipoles();
  float winding_number(Vec3 point) const;

  static constexpr int32_t kNoGroup = -2;

 private:
  static constexpr int32_t kMixedGroups = -1;
  // Spare lanes repeat the first triangle.
  struct Leaf {
    Vectors a, b, c;
    Mask triangles, used, groups;
  };
  // A child is a later node, or the complement of a leaf's number. Spare lanes repeat the first child.
  struct Node {
    Vectors low, high;
    Mask children, used, groups;
  };
  struct Dipoles {
    Vectors centres, area_normals;
    Lanes areas, squared_radii;
  };
  struct Centroid {
    Vec3 sum;  // of the corners
    int32_t triangle;
  };
  static Centroid* split(Centroid* begin, Centroid* end);
  int32_t add_node(Centroid* begin, Centroid* end);
  int32_t add_leaf(const Centroid* begin, const Centroid* end);
  template <class Measure, class Visit>
  void search(const float& bound, Measure measure, Visit visit) const;
  template <class Hit>
  void trace(Vec3 origin, Vec3 direction, const float& reach, Hit hit) const;

  const Triangle* triangles_;
  std::vector<Leaf> leaves_;
  std::vector<Node> nodes_;
  std::vector<Dipoles> dipoles_;
};
