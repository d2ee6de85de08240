#include "triangle_tree.h"

namespace {
constexpr int kLeafSize = 4;
constexpr int kMaxDepth = 64;
constexpr float kDipoleRadii = 2.0f;  // how far away a node must be to count as a dipole
constexpr float kFullSolidAngle = 12.566370614f;

bool ray_meets(const Box& box, Vec3 origin, Vec3 inverse_direction, float reach) {
  const auto scaled = [&](Vec3 v) {
    return Vec3{v.x * inverse_direction.x, v.y * inverse_direction.y, v.z * inverse_direction.z};
  };
  const Vec3 a = scaled(box.low - origin), b = scaled(box.high - origin), enter = lowest(a, b), leave = highest(a, b);
  return most(most(enter.x, enter.y), most(enter.z, 0)) <= least(least(leave.x, leave.y), least(leave.z, reach)) * 1.00001f;
}
}  // namespace

TriangleTree::TriangleTree(const Vec3* points, const Triangle* triangles, int32_t count) : triangles_(triangles) {
  std::vector<Centroid> centroids(count);
  for (int32_t i = 0; i < count; ++i)
    centroids[i] = {points[triangles[i][0]] + points[triangles[i][1]] + points[triangles[i][2]], i};
  nodes_.reserve(count);
  if (count) split(centroids, 0, count);
  faces_.reserve(count);
  for (const Centroid& centroid : centroids) faces_.push_back({{}, {}, {}, centroid.index, kMixedGroups});
  refit(points);
  sum_dipoles();
}

int32_t TriangleTree::split(std::vector<Centroid>& centroids, int32_t begin, int32_t end) {
  const auto index = static_cast<int32_t>(nodes_.size());
  nodes_.push_back({{}, begin, end, 0, kMixedGroups, {}, {}, 0});
  if (end - begin <= kLeafSize) return index;
  Box box;
  for (int32_t i = begin; i < end; ++i) box.add(centroids[i].sum);
  const auto along = std::array{&Vec3::x, &Vec3::y, &Vec3::z}[box.longest_axis()];
  const int32_t middle = begin + (end - begin) / 2;
  std::nth_element(centroids.begin() + begin, centroids.begin() + middle, centroids.begin() + end,
                   [along](const Centroid& p, const Centroid& q) { return p.sum.*along < q.sum.*along; });
  split(centroids, begin, middle);
  const int32_t second = split(centroids, middle, end);
  nodes_[index].second_child = second;
  return index;
}

void TriangleTree::sum_dipoles() {
  std::vector<float> areas(nodes_.size());
  for (auto index = static_cast<int32_t>(nodes_.size()) - 1; index >= 0; --index) {
    Node& node = nodes_[index];
    const auto add = [&](Vec3 area_normal, Vec3 centre, float area) {
      node.area_normal += area_normal, node.centre += centre * area, areas[index] += area;
    };
    if (node.second_child) {
      for (int32_t child : {index + 1, node.second_child}) add(nodes_[child].area_normal, nodes_[child].centre, areas[child]);
    } else {
      for (int32_t i = node.begin; i < node.end; ++i) {
        const Face& face = faces_[i];
        const Vec3 normal = cross(face.b - face.a, face.c - face.a) * 0.5f;
        add(normal, (face.a + face.b + face.c) * (1 / 3.f), length(normal) + 1e-20f);
      }
    }
    node.centre = node.centre * (1 / areas[index]);
    node.squared_radius = squared(highest(node.box.high - node.centre, node.centre - node.box.low));
  }
}

void TriangleTree::refit(const Vec3* points) {
  for (Face& face : faces_) {
    const Triangle& corners = triangles_[face.index];
    face.a = points[corners[0]], face.b = points[corners[1]], face.c = points[corners[2]];
  }
  for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
    node->box = {};
    if (node->second_child) {
      for (const Box& child : {(&*node + 1)->box, nodes_[node->second_child].box})
        node->box.add(child.low), node->box.add(child.high);
    } else {
      for (int32_t i = node->begin; i < node->end; ++i)
        for (Vec3 corner : {faces_[i].a, faces_[i].b, faces_[i].c}) node->box.add(corner);
    }
  }
}

void TriangleTree::set_groups(const int32_t* point_groups) {
  for (Face& face : faces_) face.group = point_groups[triangles_[face.index][0]];
  for (Node& node : nodes_) {
    const int32_t group = faces_[node.begin].group;
    const bool uniform = std::all_of(faces_.begin() + node.begin, faces_.begin() + node.end,
                                     [group](const Face& face) { return face.group == group; });
    node.group = uniform ? group : kMixedGroups;
  }
}

SurfacePoint TriangleTree::closest(Vec3 point, float reach, int32_t skipped_group, const Vec3* facing) const {
  SurfacePoint best;
  float bound = reach * reach;
  int32_t stack[kMaxDepth] = {0};
  for (int size = !nodes_.empty(); size;) {
    const int32_t index = stack[--size];
    const Node& node = nodes_[index];
    if (node.group == skipped_group || node.box.squared_distance(point) >= bound) continue;
    if (node.second_child) {
      int32_t nearer = index + 1, farther = node.second_child;
      if (nodes_[farther].box.squared_distance(point) < nodes_[nearer].box.squared_distance(point))
        std::swap(nearer, farther);
      stack[size++] = farther, stack[size++] = nearer;
      continue;
    }
    for (int32_t i = node.begin; i < node.end; ++i) {
      const Face& face = faces_[i];
      const Box box{lowest(face.a, lowest(face.b, face.c)), highest(face.a, highest(face.b, face.c))};
      if (face.group == skipped_group || box.squared_distance(point) >= bound) continue;
      if (facing) {
        const Vec3 normal = cross(face.b - face.a, face.c - face.a);
        if (dot(normal, *facing) <= length(normal) / 2) continue;
      }
      const Projection projection = project_on_triangle(point, face.a, face.b, face.c);
      if (projection.squared_distance < bound) best = {face.index, projection}, bound = projection.squared_distance;
    }
  }
  return best;
}

RayHit TriangleTree::first_hit(Vec3 origin, Vec3 direction, float reach) const {
  RayHit best{-1, reach};
  Vec3 inverse;
  for (int axis = 0; axis < 3; ++axis) inverse[axis] = std::abs(direction[axis]) > 1e-20f ? 1 / direction[axis] : 1e20f;
  int32_t stack[kMaxDepth] = {0};
  for (int size = !nodes_.empty(); size;) {
    const int32_t index = stack[--size];
    const Node& node = nodes_[index];
    if (!ray_meets(node.box, origin, inverse, best.distance)) continue;
    if (node.second_child) {
      int32_t nearer = index + 1, farther = node.second_child;
      if (dot(nodes_[farther].centre - nodes_[nearer].centre, direction) < 0) std::swap(nearer, farther);
      stack[size++] = farther, stack[size++] = nearer;
      continue;
    }
    for (int32_t i = node.begin; i < node.end; ++i) {
      const float distance = intersect_triangle(origin, direction, faces_[i].a, faces_[i].b, faces_[i].c);
      if (distance < best.distance) best = {faces_[i].index, distance};
    }
  }
  return best;
}

float TriangleTree::winding_number(Vec3 point) const {
  float total = 0;
  int32_t stack[kMaxDepth] = {0};
  for (int size = !nodes_.empty(); size;) {
    const int32_t index = stack[--size];
    const Node& node = nodes_[index];
    const Vec3 offset = node.centre - point;
    const float distance = squared(offset);
    if (distance > kDipoleRadii * kDipoleRadii * node.squared_radius + 1e-20f) {
      total += dot(offset, node.area_normal) / (distance * std::sqrt(distance));
    } else if (node.second_child) {
      stack[size++] = node.second_child, stack[size++] = index + 1;
    } else {
      for (int32_t i = node.begin; i < node.end; ++i)
        total += solid_angle(faces_[i].a - point, faces_[i].b - point, faces_[i].c - point);
    }
  }
  return total / kFullSolidAngle;
}
