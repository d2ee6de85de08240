// The energy of a skinned surface with offsets, and its gradient, for a batch of poses. A posed surface is
// skin(rest + offsets), as in DeePSD (Bertiche et al. 2021). correctives/shell.py explains the records.
#include <memory>
#include <mutex>

#include "contacts.h"
#include "runtime.h"

namespace {
constexpr int kInfluences = 8;
// Lengths are in a space where the character is 2 across.
constexpr float kContactWidth = 0.004f, kHoldWidth = 0.004f, kTetherWidth = 0.008f, kAnchorWidth = 0.15f;
constexpr float kStrainGrowth = 0.25f;  // the quadratic part, which spreads strain out
constexpr float kInsideDepth = 0.001f;
constexpr float kFacing = 0.25f;  // the least cosine between skin and the cloth that covers it
constexpr float kDistant = 0.035f;
// Skin shows where there is cloth this far beneath it, and neither cloth nor skin this far over it.
constexpr float kPokeDepth = 0.06f, kClothOver = 0.12f, kSkinOver = 0.03f;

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
  float anchor, hold;
};
struct Spring {
  Edge ends;
  float rest_length, stiffness, width;
};
struct Hinge {
  Edge ends, wings;
  float rest_cosine, rest_sine, stiffness, width;
};
struct Chord {
  int32_t node;
  Triangle corners;
  Vec3 shares;
  float rest_length, stiffness;
};
struct Clearance {
  int32_t point, triangle, behind;  // at rest
  float margin, stiffness, reach;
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

// Quadratic within `width` of zero and linear beyond, so that a pinch that cannot be fixed does not dominate.
struct Huber {
  float value, slope;
  Huber(float x, float width) {
    const float root = std::sqrt(x * x + width * width);
    value = root - width, slope = x / root;
  }
};

// Tables of records, one after another.
struct Tables {
  const int32_t *words, *counts;
  template <class T>
  std::vector<T> next() {
    std::vector<T> items(*counts++);
    if (!items.empty()) std::memcpy(items.data(), words, items.size() * sizeof(T));
    words += items.size() * sizeof(T) / sizeof(int32_t);
    return items;
  }
};

struct Mesh {
  std::vector<Vec3> rest;
  Topology topology;
  TriangleTree tree;
  explicit Mesh(Tables& tables)
      : rest(tables.next<Vec3>()), topology{tables.next<Triangle>(), tables.next<float>()},
        tree(rest.data(), topology.triangles.data(), static_cast<int32_t>(topology.triangles.size())) {}
};

struct Shell {
  std::vector<Node> nodes;
  std::vector<Spring> springs;
  std::vector<Hinge> hinges;
  std::vector<Chord> chords;
  std::vector<Layering> layerings;
  std::vector<Clearance> over_skin, under_cloth, between_layers;
  Mesh cloth, skin;
  explicit Shell(Tables t)
      : nodes(t.next<Node>()), springs(t.next<Spring>()), hinges(t.next<Hinge>()), chords(t.next<Chord>()),
        layerings(t.next<Layering>()), over_skin(t.next<Clearance>()), under_cloth(t.next<Clearance>()),
        between_layers(t.next<Clearance>()), cloth(t), skin(t) {}
  size_t contact_count() const { return over_skin.size() + under_cloth.size() + between_layers.size(); }
};

struct Pose {
  const Affine* matrices;
  const Vec3 *skin, *skin_normals;
  Contact* contacts;
  bool search;       // whether to look for new contacts, and for skin that shows
  int32_t* showing;  // for each record of `under_cloth`
};

// One thread's working space.
class Poser {
 public:
  explicit Poser(const Shell& shell)
      : shell_(shell), cloth_tree_(shell.cloth.tree), skin_tree_(shell.skin.tree), blends_(shell.nodes.size()),
        posed_(shell.nodes.size()), normals_(shell.nodes.size()), forces_(shell.nodes.size()) {}

  Figures evaluate(const SkinnedPoint* points, const Pose& pose, const Vec3* offsets, Vec3* gradient) {
    figures_ = {}, energy_ = 0;
    for (size_t i = 0; i < posed_.size(); ++i) {
      blends_[i] = points[i].blend(pose.matrices);
      posed_[i] = blends_[i].apply(points[i].rest + offsets[i]);
      forces_[i] = gradient[i] = {};
    }
    stretch();
    bend();
    keep_thickness();
    if (shell_.contact_count()) collide(pose);
    keep_linings(offsets, gradient);
    for (size_t i = 0; i < posed_.size(); ++i) {
      const Node& node = shell_.nodes[i];
      const float size = squared(offsets[i]);
      const float anchored = std::sqrt(size + kAnchorWidth * kAnchorWidth);
      const float held = std::sqrt(size + kHoldWidth * kHoldWidth);
      // The modelled shape has already sagged, so only the change in gravity's direction counts.
      const Vec3 pull = blends_[i].pull_back(node.gravity) - node.gravity;
      energy_ += node.anchor * (anchored - kAnchorWidth) + node.hold * (held - kHoldWidth) - dot(pull, offsets[i]);
      gradient[i] += blends_[i].pull_back(forces_[i]) + offsets[i] * (node.anchor / anchored + node.hold / held) - pull;
    }
    figures_.energy = static_cast<float>(energy_);
    return figures_;
  }

  // The last pose's gradient for each point's weights.
  void weight_gradient(const SkinnedPoint* points, const Affine* matrices, const Vec3* offsets, float* gradient) const {
    for (size_t i = 0; i < posed_.size(); ++i, gradient += kInfluences)
      for (int k = 0; k < kInfluences; ++k) {
        const SkinnedPoint& point = points[i];
        gradient[k] = point.weights[k] > 0
                          ? dot(forces_[i], matrices[point.bones[k]].apply(point.rest + offsets[i]) - posed_[i])
                          : 0;
      }
  }

 private:
  void stretch() {
    float strains = 0;
    for (const Spring& spring : shell_.springs) {
      const Vec3 edge = posed_[spring.ends[1]] - posed_[spring.ends[0]];
      const float size = length(edge) + 1e-12f, strain = size / spring.rest_length - 1;
      const Huber loss(strain, spring.width);
      energy_ += spring.stiffness * (loss.value + kStrainGrowth * strain * strain / 2);
      const Vec3 force =
          edge * (spring.stiffness * (loss.slope + kStrainGrowth * strain) / (size * spring.rest_length));
      forces_[spring.ends[1]] += force, forces_[spring.ends[0]] -= force;
      strains += std::abs(strain);
    }
    figures_.strain = strains / std::max<size_t>(shell_.springs.size(), 1);
  }

  // The loss is on the chord 2 sin(change / 2) of the dihedral angle's change, which needs no arctangent.
  void bend() {
    for (const Hinge& hinge : shell_.hinges) {
      const Vec3 origin = posed_[hinge.ends[0]], edge = posed_[hinge.ends[1]] - origin;
      const Vec3 left = posed_[hinge.wings[0]] - origin, right = posed_[hinge.wings[1]] - origin;
      const Vec3 first = cross(edge, left), second = cross(right, edge);
      const float size = length(edge), first_area = squared(first), second_area = squared(second);
      // A crushed face has no direction, and its gradient would be unbounded.
      if (std::min(first_area, second_area) < 1e-4f * size * size * size * size + 1e-18f) continue;
      const float scale = 1 / std::sqrt(first_area * second_area), per_size = 1 / size;
      const float cosine = dot(first, second) * scale, sine = dot(cross(first, second), edge) * scale * per_size;
      const float chord = most(2 - 2 * (cosine * hinge.rest_cosine + sine * hinge.rest_sine), 0.f);
      const float root = std::sqrt(chord + hinge.width * hinge.width);
      energy_ += hinge.stiffness * (root - hinge.width);
      const float torque =
          hinge.stiffness * (cosine * hinge.rest_sine - sine * hinge.rest_cosine) / root * size * scale;
      const Vec3 on_left = first * (torque * (second_area * scale));
      const Vec3 on_right = second * (torque * (first_area * scale));
      const Vec3 on_end = (on_left * dot(left, edge) + on_right * dot(right, edge)) * (-per_size * per_size);
      forces_[hinge.wings[0]] += on_left, forces_[hinge.wings[1]] += on_right;
      forces_[hinge.ends[1]] += on_end, forces_[hinge.ends[0]] -= on_left + on_right + on_end;
    }
  }

  void keep_thickness() {
    for (const Chord& chord : shell_.chords) {
      const Vec3 across = posed_[chord.node] - interpolate(posed_.data(), chord.corners, chord.shares);
      const float size = length(across) + 1e-12f, strain = size / chord.rest_length - 1;
      energy_ += chord.stiffness * strain * strain / 2;
      const Vec3 force = across * (chord.stiffness * strain / (size * chord.rest_length));
      forces_[chord.node] += force;
      spread(force * -1, chord.corners, chord.shares);
    }
  }

  void spread(Vec3 force, const Triangle& corners, Vec3 shares) {
    forces_[corners[0]] += force * shares.x, forces_[corners[1]] += force * shares.y;
    forces_[corners[2]] += force * shares.z;
  }

  // The gradient for the surface that the point is too close to. The point's own is the opposite.
  Vec3 push(const Clearance& clearance, const Touch& touch) {
    if (touch.height >= clearance.margin) return {};
    const Huber loss(clearance.margin - touch.height, kContactWidth);
    energy_ += clearance.stiffness * loss.value;
    return touch.outwards * (clearance.stiffness * loss.slope);
  }

  void collide(const Pose& pose) {
    const std::vector<Triangle>& faces = shell_.cloth.topology.triangles;
    vertex_normals(posed_.data(), posed_.size(), faces.data(), faces.size(), normals_.data());
    if (pose.search) cloth_tree_.refit(posed_.data()), skin_tree_.refit(pose.skin);
    Contact* contact = pose.contacts;
    for (const Clearance& clearance : shell_.over_skin) keep_over_skin(clearance, *contact++, pose);
    int32_t* showing = pose.showing;
    for (const Clearance& clearance : shell_.under_cloth) *showing++ = keep_under_cloth(clearance, *contact++, pose);
    for (const Clearance& clearance : shell_.between_layers) {
      const Touch touch =
          shell_.cloth.topology.slide(*contact++, posed_[clearance.point], posed_.data(), normals_.data());
      const Vec3 force = push(clearance, touch);
      forces_[clearance.point] -= force;
      spread(force, touch.corners, touch.shares);
    }
  }

  void keep_over_skin(const Clearance& clearance, Contact& contact, const Pose& pose) {
    if (contact.distant && !pose.search) return;
    const Mesh& skin = shell_.skin;
    const Vec3 point = posed_[clearance.point];
    Touch touch = skin.topology.slide(contact, point, pose.skin, pose.skin_normals);
    if (pose.search) {
      const SurfacePoint hit = skin_tree_.closest(point, 0.95f * least(std::abs(touch.height), clearance.reach));
      // A hand that passes through the hip is the animator's to fix, not the trousers'.
      if (hit.triangle >= 0 && length(skin.rest[skin.topology.triangles[hit.triangle][0]] -
                                      shell_.cloth.rest[clearance.point]) < clearance.reach) {
        contact.triangle = hit.triangle;
        touch = skin.topology.slide(contact, point, pose.skin, pose.skin_normals);
      }
    }
    contact.distant = touch.height > kDistant;
    figures_.inside += (touch.height < -kInsideDepth && clearance.margin >= 0) / static_cast<float>(posed_.size());
    forces_[clearance.point] -= push(clearance, touch);
  }

  // Whether a search found the point showing.
  bool keep_under_cloth(const Clearance& clearance, Contact& contact, const Pose& pose) {
    if (contact.distant && !pose.search) return false;
    const Mesh& cloth = shell_.cloth;
    const Vec3 point = pose.skin[clearance.point], normal = pose.skin_normals[clearance.point];
    Touch touch = cloth.topology.slide(contact, point, posed_.data(), normals_.data());
    // Cloth that faces the other way has folded over, or is the far side of a rolled hem.
    const auto facing = [&] { return dot(touch.normal, normal) < -kFacing; };
    const bool plainly_covered = touch.height > 0 && touch.height < kDistant && facing();
    contact.distant = touch.height > kDistant && touch.height < kInfinity;
    bool showing = false;
    if (pose.search && (!plainly_covered || touch.height < clearance.margin)) {
      // Skin in a fold, or inside another limb, is out of sight. Covering it would only drive the cloth into the body.
      if (skin_tree_.first_hit(point + normal * 2e-4f, normal, kSkinOver).triangle >= 0) {
        contact.distant = true;
        return false;
      }
      const int32_t pierced = plainly_covered ? -1 : pierced_triangle(point, normal);
      const int32_t corner = cloth.topology.triangles[pierced < 0 ? 0 : pierced][0];
      showing = pierced >= 0;
      if (showing && length(cloth.rest[corner] - shell_.skin.rest[clearance.point]) < clearance.reach) {
        contact = {pierced, dot(normals_[corner], normal) > 0, false};
        touch = cloth.topology.slide(contact, point, posed_.data(), normals_.data());
      }
    }
    if (touch.height < clearance.margin && facing()) spread(push(clearance, touch), touch.corners, touch.shares);
    return showing;
  }

  // The cloth that a point of the skin has come out through, or -1.
  int32_t pierced_triangle(Vec3 point, Vec3 normal) const {
    const int32_t beneath = cloth_tree_.first_hit(point, normal * -1, kPokeDepth).triangle;
    return beneath >= 0 && cloth_tree_.first_hit(point, normal, kClothOver).triangle < 0 ? beneath : -1;
  }

  void keep_linings(const Vec3* offsets, Vec3* gradient) {
    for (const Layering& pair : shell_.layerings) {
      const Triangle& t = pair.corners;
      const Vec3 apart = posed_[pair.node] - interpolate(posed_.data(), t, pair.shares);
      const Vec3 slip = offsets[pair.node] - interpolate(offsets, t, pair.shares);
      const Vec3 normal = normalised(cross(posed_[t[1]] - posed_[t[0]], posed_[t[2]] - posed_[t[0]]));
      const Huber overlap(most(pair.margin - dot(apart, normal), 0.f), kContactWidth);
      const float slipped = std::sqrt(squared(slip) + kTetherWidth * kTetherWidth);
      energy_ += pair.stiffness * overlap.value + pair.tether * (slipped - kTetherWidth);
      const Vec3 force = normal * (pair.stiffness * overlap.slope), pull = slip * (pair.tether / slipped);
      forces_[pair.node] -= force, gradient[pair.node] += pull;
      spread(force, t, pair.shares);
      for (int k = 0; k < 3; ++k) gradient[t[k]] -= pull * pair.shares[k];
    }
  }

  const Shell& shell_;
  TriangleTree cloth_tree_, skin_tree_;
  std::vector<Affine> blends_;
  std::vector<Vec3> posed_, normals_, forces_;
  Figures figures_{};
  double energy_ = 0;
};

// Keeps the threads' working spaces from one call to the next.
class Solver {
 public:
  explicit Solver(Tables tables) : shell(tables) {}
  std::unique_ptr<Poser> borrow() {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (idle_.empty()) return std::make_unique<Poser>(shell);
    auto poser = std::move(idle_.back());
    idle_.pop_back();
    return poser;
  }
  void give_back(std::unique_ptr<Poser> poser) {
    const std::lock_guard<std::mutex> lock(mutex_);
    idle_.push_back(std::move(poser));
  }
  const Shell shell;

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Poser>> idle_;
};

Solver* solver_at(const int32_t* handle) {
  Solver* solver;
  std::memcpy(&solver, handle, sizeof solver);
  return solver;
}
}  // namespace

// Gives a handle, to be closed with autoskin_shell_close, and the contacts of the rest pose.
KERNEL autoskin_shell_open(Results* results, const int32_t* words, const int32_t* counts) {
  return guarded([&] {
    auto solver = std::make_unique<Solver>(Tables{words, counts});
    const Shell& shell = solver->shell;
    Contact* contact = result<Contact>(results, shell.contact_count());
    for (const auto* table : {&shell.over_skin, &shell.under_cloth, &shell.between_layers})
      for (const Clearance& clearance : *table) *contact++ = {clearance.triangle, clearance.behind != 0, false};
    Solver** handle = result<Solver*>(results, 1);
    *handle = solver.release();
  });
}

KERNEL autoskin_shell_close(Results*, const int32_t* handle) {
  delete solver_at(handle);
  return 0;
}

// (poses, points) positions and normals. `offsets` may be null.
KERNEL autoskin_pose_surface(Results* results, const SkinnedPoint* points, int32_t count, const Triangle* triangles,
                             int32_t triangle_count, const Affine* matrices, int32_t pose_count, int32_t bone_count,
                             const Vec3* offsets) {
  return guarded([&] {
    Vec3* posed = result<Vec3>(results, static_cast<size_t>(pose_count) * count);
    Vec3* normals = result<Vec3>(results, static_cast<size_t>(pose_count) * count);
    parallel_for(pose_count, 4, [&](size_t pose) {
      const size_t first = pose * count;
      for (int32_t i = 0; i < count; ++i)
        posed[first + i] = points[i].blend(matrices + pose * bone_count)
                               .apply(points[i].rest + (offsets ? offsets[first + i] : Vec3{}));
      vertex_normals(posed + first, count, triangles, triangle_count, normals + first);
    });
  });
}

// `matrices`, `skins`, `skin_normals` and `contacts` have a row for each pose of a pool, and the contacts are updated.
// `searches`, `offsets` and the results have one for each of the batch's.
KERNEL autoskin_shell_gradient(Results* results, const int32_t* handle, const SkinnedPoint* points,
                               const Affine* matrices, int32_t bone_count, const Vec3* skins, const Vec3* skin_normals,
                               Contact* contacts, const int32_t* batch, int32_t batch_size, const int32_t* searches,
                               const Vec3* offsets, int32_t for_weights) {
  return guarded([&] {
    Solver& solver = *solver_at(handle);
    const Shell& shell = solver.shell;
    const size_t count = shell.nodes.size(), skin_count = shell.skin.rest.size(), covered = shell.under_cloth.size();
    auto* gradient = result<Vec3>(results, batch_size * count);
    auto* by_weights = result<float>(results, for_weights ? batch_size * count * kInfluences : 0);
    auto* figures = result<Figures>(results, batch_size);
    auto* showing = result<int32_t>(results, batch_size * covered);
    parallel_for(batch_size, 1, [&](size_t i) {
      const size_t row = batch[i];
      const Pose pose{matrices + row * bone_count, skins + row * skin_count, skin_normals + row * skin_count,
                      contacts + row * shell.contact_count(), searches[i] != 0, showing + i * covered};
      auto poser = solver.borrow();
      figures[i] = poser->evaluate(points, pose, offsets + i * count, gradient + i * count);
      if (for_weights)
        poser->weight_gradient(points, pose.matrices, offsets + i * count, by_weights + i * count * kInfluences);
      solver.give_back(std::move(poser));
    });
  });
}
