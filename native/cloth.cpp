// DeePSD's unsupervised losses (Bertiche et al. 2021) and their gradient, for a batch of poses.
// A posed garment is skin(rest + offsets). garments/physics.py fills the records and explains the terms.
#include <memory>

#include "runtime.h"
#include "triangle_tree.h"

namespace {
constexpr int kInfluences = 8;

struct Affine {
  float m[12];
  Vec3 apply(Vec3 p) const {
    return {m[0] * p.x + m[1] * p.y + m[2] * p.z + m[3], m[4] * p.x + m[5] * p.y + m[6] * p.z + m[7],
            m[8] * p.x + m[9] * p.y + m[10] * p.z + m[11]};
  }
  Vec3 pull_back(Vec3 v) const {
    return {m[0] * v.x + m[4] * v.y + m[8] * v.z, m[1] * v.x + m[5] * v.y + m[9] * v.z,
            m[2] * v.x + m[6] * v.y + m[10] * v.z};
  }
};

struct SkinnedPoint {
  Vec3 rest;
  int32_t bones[kInfluences];
  float weights[kInfluences];  // heaviest first
  Affine blend(const Affine* matrices) const {
    Affine sum{};
    for (int k = 0; k < kInfluences && weights[k] > 0; ++k)
      for (int i = 0; i < 12; ++i) sum.m[i] += weights[k] * matrices[bones[k]].m[i];
    return sum;
  }
};

struct Node {
  Vec3 gravity;
  float anchor, contact, margin, reach;
  Triangle skin;  // the closest point of the body at rest
  Vec3 skin_shares;
};
struct Spring {
  Edge ends;
  float rest_length, stiffness;
};
struct Hinge {
  Edge ends, wings;
  float rest_cosine, rest_sine, stiffness;
};
struct Layering {
  int32_t node;
  Triangle corners;  // ordered so that the node is in front
  Vec3 shares;
  float margin, stiffness, tether;
};
struct Figures {
  float energy, strain, inside;
};

// Quadratic within `width` of zero and linear beyond, so that a pinch that cannot be mended does not dominate.
struct Huber {
  float value, slope;
  Huber(float x, float width) {
    const float root = std::sqrt(x * x + width * width);
    value = root - width, slope = x / root;
  }
};
constexpr float kStrainWidth = 0.03f, kBendWidth = 0.1f, kContactWidth = 0.008f, kAnchorWidth = 0.15f;
constexpr float kStrainGrowth = 0.25f;  // the quadratic part, which spreads strain out
constexpr float kInsideDepth = 0.001f;

template <class T>
std::vector<T> records(const int32_t* words, int32_t count) {
  std::vector<T> items(count);
  if (count) std::memcpy(items.data(), words, count * sizeof(T));
  return items;
}

struct Cloth {
  std::vector<SkinnedPoint> points, body;
  std::vector<Node> nodes;
  std::vector<Spring> springs;
  std::vector<Hinge> hinges;
  std::vector<Layering> layerings;
  std::vector<Triangle> body_triangles;
  std::unique_ptr<TriangleTree> body_tree;
};

// One thread's working space.
class Poser {
 public:
  explicit Poser(const Cloth& cloth)
      : cloth_(cloth), tree_(*cloth.body_tree), blends_(cloth.points.size()), posed_(cloth.points.size()),
        forces_(cloth.points.size()), body_(cloth.body.size()), body_normals_(cloth.body.size()) {}

  Figures evaluate(const Affine* matrices, const Vec3* offsets, Vec3* gradient) {
    figures_ = {}, energy_ = 0;
    for (size_t i = 0; i < posed_.size(); ++i) {
      blends_[i] = cloth_.points[i].blend(matrices);
      posed_[i] = blends_[i].apply(cloth_.points[i].rest + offsets[i]);
      forces_[i] = gradient[i] = {};
    }
    pose_body(matrices);
    stretch();
    bend();
    collide();
    keep_layers(offsets, gradient);
    for (size_t i = 0; i < posed_.size(); ++i) {
      const Node& node = cloth_.nodes[i];
      const float distance = std::sqrt(squared(offsets[i]) + kAnchorWidth * kAnchorWidth);
      // The modelled shape has already sagged, so only the change in gravity's direction counts.
      const Vec3 pull = blends_[i].pull_back(node.gravity) - node.gravity;
      energy_ += node.anchor * (distance - kAnchorWidth) - dot(pull, offsets[i]);
      gradient[i] += blends_[i].pull_back(forces_[i]) + offsets[i] * (node.anchor / distance) - pull;
    }
    figures_.energy = static_cast<float>(energy_);
    return figures_;
  }

 private:
  void pose_body(const Affine* matrices) {
    for (size_t i = 0; i < body_.size(); ++i)
      body_[i] = cloth_.body[i].blend(matrices).apply(cloth_.body[i].rest), body_normals_[i] = {};
    for (const Triangle& t : cloth_.body_triangles) {
      const Vec3 normal = cross(body_[t[1]] - body_[t[0]], body_[t[2]] - body_[t[0]]);
      for (int32_t corner : t) body_normals_[corner] += normal;
    }
    for (Vec3& normal : body_normals_) normal = normal * (1 / (length(normal) + 1e-20f));
    tree_.refit(body_.data());
  }

  void stretch() {
    for (const Spring& spring : cloth_.springs) {
      const Vec3 edge = posed_[spring.ends[1]] - posed_[spring.ends[0]];
      const float size = length(edge) + 1e-12f, strain = size / spring.rest_length - 1;
      const Huber loss(strain, kStrainWidth);
      energy_ += spring.stiffness * (loss.value + kStrainGrowth * strain * strain / 2);
      const Vec3 force = edge * (spring.stiffness * (loss.slope + kStrainGrowth * strain) / (size * spring.rest_length));
      forces_[spring.ends[1]] += force, forces_[spring.ends[0]] -= force;
      figures_.strain += std::abs(strain) / cloth_.springs.size();
    }
  }

  // The loss is on the chord 2 sin(change / 2) of the dihedral angle's change, which needs no arctangent.
  void bend() {
    for (const Hinge& hinge : cloth_.hinges) {
      const Vec3 origin = posed_[hinge.ends[0]], edge = posed_[hinge.ends[1]] - origin;
      const Vec3 left = posed_[hinge.wings[0]] - origin, right = posed_[hinge.wings[1]] - origin;
      const Vec3 first = cross(edge, left), second = cross(right, edge);
      const float size = length(edge), first_area = squared(first), second_area = squared(second);
      // A crushed face has no direction, and its gradient would be unbounded.
      if (std::min(first_area, second_area) < 1e-4f * size * size * size * size + 1e-24f) continue;
      const float scale = 1 / (std::sqrt(first_area) * std::sqrt(second_area));
      const float cosine = dot(first, second) * scale, sine = dot(cross(first, second), edge) * scale / size;
      const float chord = std::max(2 - 2 * (cosine * hinge.rest_cosine + sine * hinge.rest_sine), 0.f);
      const float root = std::sqrt(chord + kBendWidth * kBendWidth);
      energy_ += hinge.stiffness * (root - kBendWidth);
      const float torque = hinge.stiffness * (sine * hinge.rest_cosine - cosine * hinge.rest_sine) / root;
      const Vec3 on_left = first * (-torque * size / first_area), on_right = second * (-torque * size / second_area);
      const Vec3 on_end = (on_left * dot(left, edge) + on_right * dot(right, edge)) * (-1 / (size * size));
      forces_[hinge.wings[0]] += on_left, forces_[hinge.wings[1]] += on_right;
      forces_[hinge.ends[1]] += on_end, forces_[hinge.ends[0]] -= on_left + on_right + on_end;
    }
  }

  void collide() {
    for (size_t i = 0; i < posed_.size(); ++i) {
      const Node& node = cloth_.nodes[i];
      if (node.contact == 0) continue;
      // The skin that was closest at rest bounds the search.
      Vec3 own{};
      for (int k = 0; k < 3; ++k) own += body_[node.skin[k]] * node.skin_shares[k];
      const SurfacePoint hit = tree_.closest(posed_[i], 1.001f * length(posed_[i] - own) + 1e-6f);
      if (hit.triangle < 0) continue;
      const Triangle& corners = cloth_.body_triangles[hit.triangle];
      Vec3 point{}, normal{};
      for (int k = 0; k < 3; ++k) {
        point += body_[corners[k]] * hit.projection.barycentric[k];
        normal += body_normals_[corners[k]] * hit.projection.barycentric[k];
      }
      // A hand that passes through the hip is the animator's to mend, not the trousers'.
      if (length(cloth_.body[corners[0]].rest - cloth_.points[i].rest) > node.reach) continue;
      const float distance = std::sqrt(hit.projection.squared_distance), along = dot(posed_[i] - point, normal);
      if (along < 0 && -along < 0.3f * distance) continue;  // past an open end of the body
      const float height = std::copysign(distance, along);
      figures_.inside += (height < -kInsideDepth && node.margin >= 0) / static_cast<float>(posed_.size());
      if (height >= node.margin) continue;
      const Huber loss(node.margin - height, kContactWidth);
      energy_ += node.contact * loss.value;
      const Vec3 outwards = distance > 1e-5f ? (posed_[i] - point) * (1 / height) : normal;
      forces_[i] -= outwards * (node.contact * loss.slope);
    }
  }

  void keep_layers(const Vec3* offsets, Vec3* gradient) {
    for (const Layering& pair : cloth_.layerings) {
      const Triangle& t = pair.corners;
      Vec3 apart = posed_[pair.node], slip = offsets[pair.node];
      for (int k = 0; k < 3; ++k) apart -= posed_[t[k]] * pair.shares[k], slip -= offsets[t[k]] * pair.shares[k];
      Vec3 normal = cross(posed_[t[1]] - posed_[t[0]], posed_[t[2]] - posed_[t[0]]);
      normal = normal * (1 / (length(normal) + 1e-20f));
      const Huber overlap(std::max(pair.margin - dot(apart, normal), 0.f), kContactWidth);
      const float slipped = std::sqrt(squared(slip) + kContactWidth * kContactWidth);
      energy_ += pair.stiffness * overlap.value + pair.tether * (slipped - kContactWidth);
      const Vec3 push = normal * (pair.stiffness * overlap.slope), pull = slip * (pair.tether / slipped);
      forces_[pair.node] -= push, gradient[pair.node] += pull;
      for (int k = 0; k < 3; ++k) forces_[t[k]] += push * pair.shares[k], gradient[t[k]] -= pull * pair.shares[k];
    }
  }

  const Cloth& cloth_;
  TriangleTree tree_;
  std::vector<Affine> blends_;
  std::vector<Vec3> posed_, forces_, body_, body_normals_;
  Figures figures_{};
  double energy_ = 0;
};

Cloth* cloth_at(const int32_t* handle) {
  Cloth* cloth;
  std::memcpy(&cloth, handle, sizeof cloth);
  return cloth;
}
}  // namespace

// Gives a handle, to be closed with autoskin_cloth_close.
KERNEL autoskin_cloth_open(Allocate allocate, const int32_t* points, int32_t point_count, const int32_t* body,
                           int32_t body_count, const int32_t* nodes, int32_t node_count, const int32_t* springs,
                           int32_t spring_count, const int32_t* hinges, int32_t hinge_count, const int32_t* layerings,
                           int32_t layering_count, const int32_t* triangles, int32_t triangle_count) {
  return guarded([&] {
    auto cloth = std::make_unique<Cloth>(Cloth{
        records<SkinnedPoint>(points, point_count), records<SkinnedPoint>(body, body_count),
        records<Node>(nodes, node_count), records<Spring>(springs, spring_count), records<Hinge>(hinges, hinge_count),
        records<Layering>(layerings, layering_count), records<Triangle>(triangles, triangle_count), nullptr});
    std::vector<Vec3> rest;
    for (const SkinnedPoint& point : cloth->body) rest.push_back(point.rest);
    cloth->body_tree = std::make_unique<TriangleTree>(rest.data(), cloth->body_triangles.data(), triangle_count);
    Cloth** handle = result<Cloth*>(allocate, 1);
    *handle = cloth.release();
  });
}

KERNEL autoskin_cloth_close(Allocate, const int32_t* handle) {
  delete cloth_at(handle);
  return 0;
}

// `offsets` and the gradient are (poses, nodes); `matrices` is (poses, bones).
KERNEL autoskin_cloth_gradient(Allocate allocate, const int32_t* handle, const Affine* matrices, int32_t pose_count,
                               int32_t bone_count, const Vec3* offsets) {
  return guarded([&] {
    const Cloth& cloth = *cloth_at(handle);
    const size_t count = cloth.points.size();
    auto* gradient = result<Vec3>(allocate, pose_count * count);
    auto* figures = result<Figures>(allocate, pose_count);
    parallel_chunks(pose_count, (pose_count + thread_count - 1) / thread_count, [&](int64_t begin, int64_t end) {
      Poser poser(cloth);
      for (int64_t pose = begin; pose < end; ++pose)
        figures[pose] = poser.evaluate(matrices + pose * bone_count, offsets + pose * count, gradient + pose * count);
    });
  });
}
