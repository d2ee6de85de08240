#include "triangle_tree.h"

namespace {
constexpr int kStackSize = 256;       // splits no worse than 1 to 4 keep the depth under 50
constexpr float kDipoleRadii = 2.0f;  // how far away a node must be to count as a dipole
constexpr float kPi = 3.14159265f;

Lanes squared_distances(Vectors point, Vectors a, Vectors b, Vectors c) {
  const Vectors normal = cross(b - a, c - a), offset = point - a;
  const Lanes scale = squared(normal), v = dot(cross(offset, c - a), normal), w = dot(cross(b - a, offset), normal);
  const auto to_side = [&](Vectors start, Vectors end) { return SegmentOf<Lanes>{start, end}.squared_distance(point); };
  const Mask over = (scale > 1e-30f) & (v >= 0) & (w >= 0) & (v + w <= scale);
  return over ? squared(offset - (b - a) * (v / scale) - (c - a) * (w / scale))
              : least(least(to_side(a, b), to_side(b, c)), to_side(c, a));
}

// Where a ray meets each triangle from either side, in multiples of `direction` (Moller and Trumbore 1997).
Lanes intersections(Vectors origin, Vectors direction, Vectors a, Vectors b, Vectors c) {
  constexpr float kSlack = 1e-5f;  // so that no ray slips between two triangles
  const Vectors p = cross(direction, c - a), offset = origin - a, q = cross(offset, b - a);
  const Lanes determinant = dot(b - a, p), inverse = 1 / determinant;
  const Lanes u = dot(offset, p) * inverse, v = dot(direction, q) * inverse, t = dot(c - a, q) * inverse;
  const Mask met = (magnitude(determinant) >= 1e-20f) & (u >= -kSlack) & (v >= -kSlack) & (u + v <= 1 + kSlack);
  return (met & (t >= 0)) ? t : all(kInfinity);
}

// Within 2e-5 of std::atan2 (Abramowitz and Stegun 4.4.47).
Lanes angles_of(Lanes y, Lanes x) {
  const Lanes run = magnitude(x), rise = magnitude(y), t = least(run, rise) / (most(run, rise) + 1e-37f), s = t * t;
  const Lanes octant = t * (0.9998660f + s * (-0.3302995f + s * (0.1801410f + s * (-0.0851330f + s * 0.0208351f))));
  const Lanes quadrant = rise > run ? kPi / 2 - octant : octant, half = x < 0 ? kPi - quadrant : quadrant;
  return y < 0 ? -half : half;
}

// The signed solid angles of triangles seen from the origin (van Oosterom and Strackee 1983).
Lanes solid_angles(Vectors a, Vectors b, Vectors c) {
  const Lanes la = length(a), lb = length(b), lc = length(c);
  return 2 * angles_of(dot(a, cross(b, c)), la * lb * lc + dot(a, b) * lc + dot(b, c) * la + dot(c, a) * lb);
}

Vec3 lowest_of(Vectors a) { return {least_of(a.x), least_of(a.y), least_of(a.z)}; }
Vec3 highest_of(Vectors a) { return lowest_of(a * all(-1)) * -1; }
template <class Each>
Vectors in_lanes(Each each) {
  const Vec3 a = each(0), b = each(1), c = each(2), d = each(3);
  return {Lanes{a.x, b.x, c.x, d.x}, Lanes{a.y, b.y, c.y, d.y}, Lanes{a.z, b.z, c.z, d.z}};
}

Vec3 total_of(Vectors a) { return {sum_of(a.x), sum_of(a.y), sum_of(a.z)}; }
}  // namespace

TriangleTree::TriangleTree(const Vec3* points, const Triangle* triangles, int32_t count) : triangles_(triangles) {
  std::vector<Centroid> centroids(count);
  for (int32_t i = 0; i < count; ++i)
    centroids[i] = {points[triangles[i][0]] + points[triangles[i][1]] + points[triangles[i][2]], i};
  leaves_.reserve(count * 2 / 5 + 1), nodes_.reserve(count / 5 + 1);
  if (count) add_node(centroids.data(), centroids.data() + count);
  refit(points);
}

// At the mean along the longest side, which takes one pass with no branches. The median is for when that is lopsided.
TriangleTree::Centroid* TriangleTree::split(Centroid* begin, Centroid* end) {
  Lanes low = all(kInfinity), high = -low, total{};
  for (const Centroid* each = begin; each < end; ++each) {
    const Lanes sum{each->sum.x, each->sum.y, each->sum.z, 0};
    low = least(low, sum), high = most(high, sum), total += sum;
  }
  const int axis = Box{{low[0], low[1], low[2]}, {high[0], high[1], high[2]}}.longest_axis();
  const auto along = std::array{&Vec3::x, &Vec3::y, &Vec3::z}[axis];
  const float mean = total[axis] / (end - begin);
  Centroid* middle = begin;
  for (Centroid* each = begin; each < end; ++each) {
    const bool below = each->sum.*along < mean;
    std::swap(*each, *middle);
    middle += below;
  }
  if (5 * std::min(middle - begin, end - middle) >= end - begin) return middle;
  middle = begin + (end - begin) / 2;
  std::nth_element(begin, middle, end,
                   [along](const Centroid& p, const Centroid& q) { return p.sum.*along < q.sum.*along; });
  return middle;
}

int32_t TriangleTree::add_node(Centroid* begin, Centroid* end) {
  std::array<std::pair<Centroid*, Centroid*>, kLanes> ranges{{{begin, end}}};
  int count = 1;
  for (; count < kLanes; ++count) {
    auto& [first, last] = *std::max_element(ranges.begin(), ranges.begin() + count,
                                            [](auto p, auto q) { return p.second - p.first < q.second - q.first; });
    if (last - first <= kLanes) break;
    ranges[count] = {split(first, last), last};
    last = ranges[count].first;
  }
  const auto index = static_cast<int32_t>(nodes_.size());
  Node& added = nodes_.emplace_back();
  added.used = Mask{0, 1, 2, 3} < count, added.groups = Mask{} + kMixedGroups;
  Mask children{};
  for (int lane = 0; lane < kLanes; ++lane) {
    const auto [first, last] = ranges[lane];
    children[lane] = lane >= count           ? children[0]
                     : last - first > kLanes ? add_node(first, last)
                                             : ~add_leaf(first, last);
  }
  nodes_[index].children = children;
  return index;
}

int32_t TriangleTree::add_leaf(const Centroid* begin, const Centroid* end) {
  const auto count = static_cast<int32_t>(end - begin);
  Leaf& added = leaves_.emplace_back();
  added.used = Mask{0, 1, 2, 3} < count, added.groups = Mask{} + kMixedGroups;
  for (int lane = 0; lane < kLanes; ++lane) added.triangles[lane] = begin[lane < count ? lane : 0].triangle;
  return static_cast<int32_t>(leaves_.size()) - 1;
}

void TriangleTree::refit(const Vec3* points) {
  for (Leaf& leaf : leaves_) {
    const auto corners = [&](int k) {
      return in_lanes([&](int lane) { return points[triangles_[leaf.triangles[lane]][k]]; });
    };
    leaf.a = corners(0), leaf.b = corners(1), leaf.c = corners(2);
  }
  for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
    node->low = in_lanes([&](int lane) {
      const int32_t child = node->children[lane];
      return lowest_of(child < 0 ? lowest(leaves_[~child].a, lowest(leaves_[~child].b, leaves_[~child].c))
                                 : nodes_[child].low);
    });
    node->high = in_lanes([&](int lane) {
      const int32_t child = node->children[lane];
      return highest_of(child < 0 ? highest(leaves_[~child].a, highest(leaves_[~child].b, leaves_[~child].c))
                                  : nodes_[child].high);
    });
  }
}

void TriangleTree::set_groups(const int32_t* point_groups) {
  for (Leaf& leaf : leaves_)
    for (int lane = 0; lane < kLanes; ++lane) leaf.groups[lane] = point_groups[triangles_[leaf.triangles[lane]][0]];
  for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node)
    for (int lane = 0; lane < kLanes; ++lane) {
      const int32_t child = node->children[lane];
      const Mask groups = child < 0 ? leaves_[~child].groups : nodes_[child].groups;
      node->groups[lane] = any(groups != groups[0]) ? kMixedGroups : groups[0];
    }
}

// Visits the leaves whose boxes `measure` puts under `bound`, which the visits may lower. Nearer boxes come first.
template <class Measure, class Visit>
void TriangleTree::search(const float& bound, Measure measure, Visit visit) const {
  struct Entry {
    int32_t child;
    float distance;
  } stack[kStackSize];
  stack[0] = {0, -kInfinity};
  for (int size = !nodes_.empty(); size;) {
    const auto [child, distance] = stack[--size];
    if (distance >= bound) continue;
    if (child < 0) {
      visit(leaves_[~child]);
      continue;
    }
    const Node& node = nodes_[child];
    const Lanes distances = measure(node);
    const Mask within = node.used & (distances < bound);
    const int first = size;
    for (int lane = 0; lane < kLanes; ++lane)
      stack[size] = {node.children[lane], distances[lane]}, size -= within[lane];
    for (int k = first; k < size - 1; ++k)
      if (stack[k].distance < stack[size - 1].distance) std::swap(stack[k], stack[size - 1]);
  }
}

SurfacePoint TriangleTree::closest(Vec3 point, float reach, int32_t skipped_group, const Vec3* facing) const {
  const Vectors query = all(point);
  const Leaf* best = nullptr;
  int best_lane = 0;
  float bound = reach * reach;
  const auto to_boxes = [&](const Node& node) {
    return node.groups == skipped_group ? all(kInfinity) : squared(query - lowest(highest(query, node.low), node.high));
  };
  search(bound, to_boxes, [&](const Leaf& leaf) {
    Mask counted = leaf.groups != skipped_group;
    if (facing) {
      const Vectors normals = cross(leaf.b - leaf.a, leaf.c - leaf.a);
      counted &= dot(normals, all(*facing)) > length(normals) / 2;
    }
    const Lanes distances = counted ? squared_distances(query, leaf.a, leaf.b, leaf.c) : all(kInfinity);
    if (!any(distances < bound)) return;
    for (int lane = 0; lane < kLanes; ++lane)
      if (distances[lane] < bound) best = &leaf, best_lane = lane, bound = distances[lane];
  });
  if (!best) return {};
  const Vec3 a = lane_of(best->a, best_lane), b = lane_of(best->b, best_lane), c = lane_of(best->c, best_lane);
  return {best->triangles[best_lane], project_on_triangle(point, a, b, c)};
}

// Calls hit(RayHit) for the triangles within `reach`, which the calls may lower.
template <class Hit>
void TriangleTree::trace(Vec3 origin, Vec3 direction, const float& reach, Hit hit) const {
  const auto inverse = [](float step) { return all(std::abs(step) > 1e-20f ? 1 / step : 1e20f); };
  const Vectors from = all(origin), way = all(direction),
                per{inverse(direction.x), inverse(direction.y), inverse(direction.z)};
  const auto along_ray = [&](Vectors offset) { return Vectors{offset.x * per.x, offset.y * per.y, offset.z * per.z}; };
  const auto to_boxes = [&](const Node& node) {
    const Vectors a = along_ray(node.low - from), b = along_ray(node.high - from), in = lowest(a, b),
                  out = highest(a, b);
    const Lanes enter = 0.99999f * most(most(in.x, in.y), most(in.z, all(0)));
    return enter <= least(least(out.x, out.y), out.z) ? enter : all(kInfinity);
  };
  search(reach, to_boxes, [&](const Leaf& leaf) {
    const Lanes distances = intersections(from, way, leaf.a, leaf.b, leaf.c);
    if (!any(distances < reach)) return;
    for (int lane = 0; lane < kLanes; ++lane)
      if (distances[lane] < reach) hit(RayHit{leaf.triangles[lane], distances[lane]});
  });
}

RayHit TriangleTree::first_hit(Vec3 origin, Vec3 direction, float reach) const {
  RayHit best{-1, reach};
  trace(origin, direction, best.distance, [&](RayHit hit) { best = hit; });
  return best;
}

void TriangleTree::first_hits(Vec3 origin, Vec3 direction, std::vector<RayHit>& hits) const {
  std::fill(hits.begin(), hits.end(), RayHit{-1, kInfinity});
  trace(origin, direction, hits.back().distance, [&](RayHit hit) {
    const float slack = 1e-4f * hit.distance + 1e-6f;
    const auto place =
        std::find_if(hits.begin(), hits.end(), [&](RayHit other) { return other.distance > hit.distance - slack; });
    if (place->distance < hit.distance + slack) return;
    std::move_backward(place, hits.end() - 1, hits.end());
    *place = hit;
  });
}

void TriangleTree::sum_dipoles() {
  const auto of_triangles = [](const Leaf& leaf) {
    const Vectors normals = cross(leaf.b - leaf.a, leaf.c - leaf.a) * (leaf.used ? all(0.5f) : all(0));
    return Dipoles{(leaf.a + leaf.b + leaf.c) * all(1 / 3.f), normals, length(normals) + 1e-20f, {}};
  };
  dipoles_ = std::vector<Dipoles>(nodes_.size());
  for (auto index = static_cast<int32_t>(nodes_.size()) - 1; index >= 0; --index) {
    const Node& node = nodes_[index];
    Dipoles& own = dipoles_[index];
    for (int lane = 0; lane < kLanes && node.used[lane]; ++lane) {
      const int32_t child = node.children[lane];
      const Dipoles below = child < 0 ? of_triangles(leaves_[~child]) : dipoles_[child];
      own.areas[lane] = sum_of(below.areas);
      set_lane(own.area_normals, lane, total_of(below.area_normals));
      set_lane(own.centres, lane, total_of(below.centres * (below.areas / own.areas[lane])));
    }
    own.squared_radii = squared(highest(node.high - own.centres, own.centres - node.low));
  }
}

float TriangleTree::winding_number(Vec3 point) const {
  const Vectors query = all(point);
  Lanes total{};
  int32_t stack[kStackSize];
  stack[0] = 0;
  for (int size = !nodes_.empty(); size;) {
    const int32_t child = stack[--size];
    if (child < 0) {
      const Leaf& leaf = leaves_[~child];
      total += leaf.used ? solid_angles(leaf.a - query, leaf.b - query, leaf.c - query) : all(0);
      continue;
    }
    const Dipoles& dipoles = dipoles_[child];
    const Vectors offsets = dipoles.centres - query;
    const Lanes distances = squared(offsets);
    const Mask distant = distances > kDipoleRadii * kDipoleRadii * dipoles.squared_radii + 1e-20f;
    total += distant ? dot(offsets, dipoles.area_normals) / (distances * root(distances)) : all(0);
    const Mask opened = nodes_[child].used & ~distant;
    for (int lane = 0; lane < kLanes; ++lane) stack[size] = nodes_[child].children[lane], size -= opened[lane];
  }
  return sum_of(total) / (4 * kPi);
}
