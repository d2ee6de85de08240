// What SkinningNet is told of each node with each of its candidate bones. Released models fix every number here.
#include "elementary.h"
#include "geometry.h"
#include "runtime.h"

namespace {
constexpr float kSoftening = 0.003f;

float squash(float ratio) { return ratio / (1 + std::abs(ratio) / 2); }
float log_length(float length) { return logarithm(length + kSoftening) / 1.5f + 1.7f; }
float quick_tanh(float x) { return 1 - 2 / (exponential(2 * x) + 1); }

struct Joint {
  Vec3 head, axis;
  float length;
};

// A pair is a node with one of its candidates. A group is the pairs of one bone on one loose part.
struct Pairs {
  const Vec3 *points, *normals;
  const float *areas, *part_areas;
  const Joint* joints;
  const int32_t *parents, *candidates, *groups;
  const uint32_t* ancestors;  // for each bone, a bit for itself and for each that it hangs from
  int64_t count, width, bone_count, group_count;

  int64_t words() const { return (bone_count + 31) / 32; }
  bool descends(int32_t bone, int32_t from) const { return ancestors[bone * words() + from / 32] >> from % 32 & 1; }
  float pick(const float* table, int64_t node, int32_t bone) const { return table[node * bone_count + bone]; }

  int hops(int32_t first, int32_t second) const {
    int total = 0;
    for (int64_t word = 0; word < words(); ++word)
      total += __builtin_popcount(ancestors[first * words() + word] ^ ancestors[second * words() + word]);
    return total;
  }

  // Calls body(node, bone, pair) on each, in order.
  template <class Body>
  void each(Body body) const {
    for (int64_t node = 0; node < count; ++node)
      for (int64_t pair = node * width; pair < (node + 1) * width; ++pair) body(node, candidates[pair], pair);
  }

  // Gives `columns` values for each pair. body(node, its candidates, put) puts a node's, candidate by candidate.
  template <class Body>
  void give_rows(Results* results, int columns, Body body) const {
    float* rows = result<float>(results, count * width * columns);
    parallel_for(count, 64, [&](int64_t node) {
      float* next = rows + node * width * columns;
      body(node, candidates + node * width, [&](auto... values) { ((*next++ = static_cast<float>(values)), ...); });
    });
  }
};

// Each candidate's closeness beside the nearest's, split into those in a bone's branch and those outside it.
struct Contest {
  float inner = 0, outer = 0;
  void add(bool in_branch, float closeness) {
    inner = most(inner, in_branch ? closeness : 0), outer = most(outer, in_branch ? 0 : closeness);
  }
};

float least_in_row(const float* row, int64_t count) {
  float lowest = kInfinity;
  for (int64_t i = 0; i < count; ++i) lowest = least(lowest, row[i]);
  return lowest;
}
}  // namespace

// Where the node lies against the bone, its joints and its neighbours in the hierarchy. Tables are (nodes, bones).
KERNEL autoskin_placement_features(Results* results, const Pairs* given, const float* geodesics,
                                   const float* straights, const float* sharp, const float* smooth,
                                   const float* reachable, const float* carried, const Vec3* inflows,
                                   const Vec3* bisectors, const float* girths, const float* masses,
                                   const int32_t* beneath, const int32_t* rings, int32_t ring_width) {
  return guarded([&] {
    const Pairs& p = *given;
    const auto position_of = [&](int64_t node, const Joint& joint) {
      return squash(2 * dot(p.points[node] - joint.head, joint.axis) / (joint.length + kSoftening) - 1);
    };
    const auto facing_of = [&](int64_t node, int32_t bone) {
      const auto [head, axis, reach] = p.joints[bone];
      const Vec3 from_head = p.points[node] - head, foot = axis * std::clamp(dot(from_head, axis), 0.f, reach);
      return dot(from_head - foot, p.normals[node]) / p.pick(straights, node, bone);
    };
    struct OverPart {
      double seen, share, position, squared_position, solid_angle;
    };
    std::vector<OverPart> parts(p.group_count);
    p.each([&](int64_t node, int32_t bone, int64_t pair) {
      const double area = p.areas[node], position = position_of(node, p.joints[bone]);
      const float straight = p.pick(straights, node, bone);
      OverPart& part = parts[p.groups[pair]];
      part.seen += area, part.share += area * p.pick(smooth, node, bone);
      part.position += area * position, part.squared_position += area * position * position;
      part.solid_angle += area * (facing_of(node, bone) / (straight * straight));
    });

    p.give_rows(results, 49, [&](int64_t node, const int32_t* bones, auto put) {
      const Vec3 point = p.points[node], normal = p.normals[node];
      const int32_t first = bones[0];
      float nearest = kInfinity, straightest = kInfinity;
      for (int64_t slot = 0; slot < p.width; ++slot) {
        nearest = least(nearest, p.pick(geodesics, node, bones[slot]));
        straightest = least(straightest, p.pick(straights, node, bones[slot]));
      }
      for (int64_t slot = 0, pair = node * p.width; slot < p.width; ++slot, ++pair) {
        const int32_t bone = bones[slot], parent = p.parents[bone];
        const auto [head, axis, reach] = p.joints[bone];
        const float geodesic = p.pick(geodesics, node, bone), straight = p.pick(straights, node, bone);
        const float share = p.pick(smooth, node, bone), girth = girths[bone];
        const Vec3 from_head = point - head;
        const float to_head = length(from_head) + kSoftening, along = dot(from_head, axis), past_tail = along - reach;
        const float radial = root(most(to_head * to_head - along * along, 0)) + kSoftening;
        const float past_joint = dot(from_head, bisectors[bone]);

        // Where the edge loops on either side lie: an artist's blend runs from loop to loop.
        float back = 0, forth = 0;
        for (int32_t k = 0; k < ring_width; ++k) {
          const float step = dot(p.points[rings[k * p.count + node]] - point, axis);
          back = least(back, step), forth = most(forth, step);
        }
        const float pitch = (forth - back) / 2 + kSoftening;
        Contest contest;
        for (int64_t other = 0; other < p.width; ++other)
          contest.add(p.descends(bones[other], bone), nearest / p.pick(geodesics, node, bones[other]));
        const OverPart& part = parts[p.groups[pair]];
        const double middle = part.position / part.seen;

        put(log_length(geodesic), least(logarithm(geodesic / nearest), 3), nearest / geodesic, straightest / straight);
        put(least(logarithm(geodesic / straight), 2), !reachable[pair], 2 * p.pick(sharp, node, bone), 2 * share);
        put(logarithm(share + 1e-3f) / 3 + 1, 2 * carried[pair] - 1, position_of(node, p.joints[bone]), middle);
        put(root(most(static_cast<float>(part.squared_position / part.seen - middle * middle), 0)));
        put(quick_tanh(along / pitch), quick_tanh(past_tail / pitch), squash(back / girth), squash(forth / girth));
        put(squash(pitch / (reach + kSoftening)), squash(along / radial), squash(past_tail / radial));
        put(quick_tanh(3 * along / girth), quick_tanh(3 * past_tail / girth), quick_tanh(along / 0.04f));
        put(squash(past_joint / girth), quick_tanh(4 * past_joint / to_head), dot(from_head, inflows[bone]) / to_head);
        put(log_length(radial), log_length(to_head), std::clamp(logarithm(radial / girth), -2.f, 2.f));
        put(std::clamp(logarithm(geodesic / girth), -2.f, 3.f), nearest / most(to_head, nearest / 2));
        put(facing_of(node, bone), dot(normal, axis), dot(normal, from_head) / to_head);
        put(parent < 0 ? 0 : std::clamp(logarithm(p.pick(geodesics, node, parent) / geodesic), -2.f, 2.f));
        put(contest.inner, contest.outer, quick_tanh(5 * (contest.inner - contest.outer)));
        put(bone == first, bone == p.parents[first], parent == first, p.descends(first, bone), p.descends(bone, first));
        put(std::min(p.hops(first, bone), 6) / 3.f, 2 * part.share / p.part_areas[node],
            part.share / (masses[bone] + 1e-9f));
        // The solid angle that the part covers as the bone sees it: whether it wraps the bone.
        put(squash(static_cast<float>(part.solid_angle) / 12), part.seen / p.part_areas[node]);
        put(beneath[node] < 0 ? 0 : 2 * p.pick(smooth, beneath[node], bone));
      }
    });
  });
}

// How much of the node's heat comes from the bone, and where the node lies in the skin that the bone heats.
KERNEL autoskin_heating_features(Results* results, const Pairs* given, const float* soft, const float* narrow,
                                 const float* like_blender, const float* medial, const float* facing,
                                 const float* radii) {
  return guarded([&] {
    const Pairs& p = *given;
    struct Skin {
      double area, x, y, z, squares;
    };
    std::vector<Skin> skins(p.bone_count);
    std::vector<double> owned_of_part(p.group_count);
    p.each([&](int64_t node, int32_t bone, int64_t pair) {
      const double owned = p.areas[node] * p.pick(soft, node, bone) + 1e-12;
      const auto [x, y, z] = p.points[node] - p.joints[bone].head;
      Skin& skin = skins[bone];
      skin.area += owned, skin.x += owned * x, skin.y += owned * y, skin.z += owned * z;
      skin.squares += owned * (1.0 * x * x + 1.0 * y * y + 1.0 * z * z);
      owned_of_part[p.groups[pair]] += owned;
    });
    struct Shape {
      Vec3 centre;
      float spread, along, off_axis;
    };
    std::vector<Shape> shapes;
    for (auto [area, x, y, z, squares] : skins) {
      area += 1e-20, x /= area, y /= area, z /= area;
      const Vec3 centre{float(x), float(y), float(z)}, axis = p.joints[shapes.size()].axis;
      const float spread = root(most(float(squares / area - x * x - y * y - z * z), 0)) + 5e-3f;
      shapes.push_back(
          {centre, spread, quick_tanh(dot(centre, axis) / spread), quick_tanh(length(cross(centre, axis)) / spread)});
    }

    p.give_rows(results, 20, [&](int64_t node, const int32_t* bones, auto put) {
      const float *heats[] = {soft, narrow, like_blender}, *distances[] = {medial, facing};
      float nearest[2];
      for (int k = 0; k < 2; ++k) nearest[k] = least_in_row(distances[k] + node * p.bone_count, p.bone_count);
      for (int64_t slot = 0; slot < p.width; ++slot) {
        const int32_t bone = bones[slot];
        float carried[3] = {};
        Contest contests[2];
        for (int64_t other = 0; other < p.width; ++other) {
          const bool in_branch = other < p.bone_count && p.descends(bones[other], bone);
          for (int k = 0; k < 3; ++k) carried[k] += in_branch * p.pick(heats[k], node, bones[other]);
          for (int k = 0; k < 2; ++k) contests[k].add(in_branch, nearest[k] / p.pick(distances[k], node, bones[other]));
        }
        for (int k = 0; k < 3; ++k) {
          const float weight = p.pick(heats[k], node, bone);
          put(2 * weight, logarithm(weight + 3e-3f) / 3 + 1, 2 * carried[k] - 1);
        }
        for (int k = 0; k < 2; ++k) {
          const float closeness = nearest[k] / p.pick(distances[k], node, bone),
                      cubed = closeness * closeness * closeness;
          put(closeness, cubed * cubed, quick_tanh(4 * (contests[k].inner - contests[k].outer)));
        }
        const Shape& shape = shapes[bone];
        const Vec3 from_head = p.points[node] - p.joints[bone].head, middle = from_head - p.normals[node] * radii[node];
        put(quick_tanh(length(from_head - shape.centre) / shape.spread / 2) * 2 - 1, shape.along, shape.off_axis);
        put(quick_tanh(dot(middle, p.joints[bone].axis) / (radii[node] + 5e-3f)));
        put(2 * owned_of_part[p.groups[node * p.width + slot]] / p.part_areas[node]);
      }
    });
  });
}

// Which side of the bone the node is on. Each bone has three `sideways`, and two sets of distances over the skin.
KERNEL autoskin_side_features(Results* results, const Pairs* given, const Vec3 (*sideways)[3], const float* paths,
                              const float* straights) {
  return guarded([&] {
    const Pairs& p = *given;
    p.give_rows(results, 16, [&](int64_t node, const int32_t* bones, auto put) {
      for (int64_t slot = 0; slot < p.width; ++slot) {
        const int32_t bone = bones[slot];
        const Joint &own = p.joints[bone], &above = p.joints[p.parents[bone] < 0 ? bone : p.parents[bone]];
        const Vec3 from_head = p.points[node] - own.head;
        const float to_head = length(from_head) + kSoftening, reach = own.length + kSoftening;
        for (const Vec3 way : sideways[bone])
          put(dot(from_head, way) / to_head, squash(2 * dot(from_head, way) / reach), dot(p.normals[node], way));
        put(dot(from_head, above.axis) / to_head);
        put(squash(dot(p.points[node] - above.head, above.axis) / (above.length + kSoftening)));
        put(std::clamp(logarithm(reach / (above.length + kSoftening)), -3.f, 3.f) / 1.5f);
        for (int64_t cell = 2 * (node * p.bone_count + bone), last = cell + 2; cell < last; ++cell) {
          const float path = paths[cell] + kSoftening, straight = straights[cell] + kSoftening;
          put(least(logarithm(path / straight), 1.5f) * 2 - 1, 2 * exponential(-path / (reach + 0.02f)));
        }
      }
    });
  });
}
