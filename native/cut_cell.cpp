// The cut-cell graph. Its nodes are the mesh's vertices, then the grid points inside the mesh and the
// points where grid lines cross the surface. Its edges stay inside, so they never bridge a gap.
#include "containers.h"
#include "runtime.h"
#include "triangle_tree.h"

namespace {
constexpr float kInside = 0.5f;        // the winding number above which a point is inside
constexpr float kGapCost = 2.0f;       // the cost of crossing empty space, for each unit of length
constexpr float kContactSlack = 0.25f;  // in cells: a loose part touches wherever it is this near to its closest
constexpr int kRaysPerSample = 10;

struct Seed {
  int32_t bone, node;
};

struct Crossing {
  float position;
  int32_t triangle;
  bool operator<(const Crossing& other) const {
    return position < other.position || (position == other.position && triangle < other.triangle);
  }
};

class Grid {
 public:
  Grid(const Box& box, int32_t resolution) {
    cell = std::max((box.high - box.low)[box.longest_axis()], 1e-6f) / resolution;
    // Odd offsets keep the lines off the vertices and flat sides of regular meshes.
    origin = box.low - Vec3{0.4371f, 0.5813f, 0.4729f} * cell;
    for (int axis = 0; axis < 3; ++axis) size[axis] = static_cast<int32_t>((box.high - origin)[axis] / cell) + 2;
    stride = {1, size[0], size[0] * size[1]};
  }
  int32_t count() const { return stride[2] * size[2]; }
  int32_t step_of(int32_t index, int axis) const { return index / stride[axis] % size[axis]; }
  Vec3 point(int32_t index) const {
    return origin + Vec3{1.f * step_of(index, 0), 1.f * step_of(index, 1), 1.f * step_of(index, 2)} * cell;
  }
  Vec3 in_cells(Vec3 point) const { return (point - origin) * (1 / cell); }

  // Lines along an axis are numbered across the two other axes.
  int32_t line_count(int axis) const { return count() / size[axis]; }
  int32_t line_start(int axis, int32_t line) const {
    const int u = (axis + 1) % 3, v = (axis + 2) % 3;
    return line % size[u] * stride[u] + line / size[u] * stride[v];
  }

  float cell;
  Vec3 origin;
  std::array<int32_t, 3> size, stride;
};

class GraphBuilder {
 public:
  GraphBuilder(const Vec3* points, int32_t count, const Triangle* triangles, int32_t triangle_count, const Grid& grid)
      : nodes(points, points + count),
        vertex_count_(count),
        triangle_count_(triangle_count),
        triangles_(triangles),
        grid_(grid),
        tree_(points, triangles, triangle_count),
        grid_nodes_(grid.count(), -1),
        open_steps_(grid.count(), 0) {
    tree_.sum_dipoles();
  }

  void link(int32_t a, int32_t b, float cost_per_length = 1) {
    edges.push_back({a, b});
    costs.push_back(cost_per_length * length(nodes[a] - nodes[b]));
  }

  void fill_interior() {
    std::array<std::vector<std::vector<Crossing>>, 3> lines;
    parallel_for(3, 1, [&](int axis) { lines[axis] = cast_lines(axis); });
    add_grid_points(lines);
    for (int axis = 0; axis < 3; ++axis) link_along(axis, lines[axis]);
    link_diagonals();
  }

  // Joins each span of a bone to what it sees from inside, or to the nearest surface from outside.
  void seed_bones(const Segment* spans, const int32_t* span_bones, int32_t span_count) {
    struct Entry {
      int32_t node;
      float cost;
      bool from_inside;
    };
    std::vector<std::vector<Entry>> entries(span_count);
    inside_shares.assign(span_count, 0);
    parallel_for(span_count, 4, [&](int32_t s) {
      const Segment span = spans[s];
      const int samples = static_cast<int>(std::clamp(length(span.end - span.start) / grid_.cell * 1.5f, 5.f, 64.f));
      for (int sample = 0; sample < samples; ++sample) {
        const Vec3 point = span.at((sample + 0.5f) / samples);
        const bool inside = is_inside(point);
        const auto enter = [&](int32_t node, float gap) {
          entries[s].push_back({node, std::sqrt(span.squared_distance(nodes[node])) + (kGapCost - 1) * gap, inside});
        };
        const SurfacePoint nearest = tree_.closest(point, kInfinity);
        if (nearest.triangle >= 0)
          for (int32_t corner : triangles_[nearest.triangle])
            enter(corner, inside ? 0 : std::sqrt(nearest.projection.squared_distance));
        if (!inside) continue;
        inside_shares[s] += 1.f / samples;
        each_visible_node(point, sample, [&](int32_t node) { enter(node, 0); });
      }
    });
    for (int32_t s = 0; s < span_count; ++s)
      for (const Entry& entry : entries[s]) {
        seeds.push_back({span_bones[s], entry.node});
        seed_costs.push_back(entry.cost);
        if (entry.from_inside) nodes_beside_bones_.push_back(entry.node);
      }
  }

  // Ties every island that holds no bone to the surface it rests on, in rounds, until none is left.
  void attach_loose_parts() {
    DisjointSets sets(nodes.size());
    for (const Edge& edge : edges) sets.join(edge[0], edge[1]);
    for (bool attached = true; attached;) {
      attached = false;
      const std::vector<int32_t> islands = sets.labels();
      std::vector<char> holds_bone(nodes.size(), false);
      for (int32_t node : nodes_beside_bones_) holds_bone[islands[node]] = true;
      tree_.set_groups(islands.data());
      std::vector<SurfacePoint> nearest(vertex_count_);
      parallel_for(vertex_count_, 256, [&](int32_t v) {
        if (!holds_bone[islands[v]]) nearest[v] = tree_.closest(nodes[v], kInfinity, islands[v]);
      });
      const auto gap = [&](int32_t v) { return std::sqrt(nearest[v].projection.squared_distance); };
      std::vector<float> least_gap(nodes.size(), kInfinity);
      for (int32_t v = 0; v < vertex_count_; ++v) least_gap[islands[v]] = std::min(least_gap[islands[v]], gap(v));
      for (int32_t v = 0; v < vertex_count_; ++v) {
        if (nearest[v].triangle < 0 || gap(v) > 1.25f * least_gap[islands[v]] + kContactSlack * grid_.cell) continue;
        for (int32_t corner : triangles_[nearest[v].triangle]) {
          link(v, corner);
          costs.back() += (kGapCost - 1) * gap(v);
          sets.join(v, corner);
        }
        attached = true;
      }
    }
  }

  std::vector<Vec3> nodes;
  std::vector<Edge> edges;
  std::vector<float> costs, seed_costs, inside_shares;
  std::vector<Seed> seeds;

 private:
  bool is_inside(Vec3 point) const { return tree_.winding_number(point) > kInside; }

  // All of an axis's rays at once, by rasterising the triangles. Positions are in cells.
  std::vector<std::vector<Crossing>> cast_lines(int axis) const {
    const int u = (axis + 1) % 3, v = (axis + 2) % 3;
    std::vector<std::vector<Crossing>> lines(grid_.line_count(axis));
    for (int32_t t = 0; t < triangle_count_; ++t) {
      const Vec3 a = grid_.in_cells(nodes[triangles_[t][0]]), b = grid_.in_cells(nodes[triangles_[t][1]]),
                 c = grid_.in_cells(nodes[triangles_[t][2]]);
      const Vec3 low = lowest(a, lowest(b, c)), high = highest(a, highest(b, c));
      for (auto j = static_cast<int32_t>(std::ceil(low[v])); j <= high[v]; ++j)
        for (auto i = static_cast<int32_t>(std::ceil(low[u])); i <= high[u]; ++i) {
          // In doubles a shared edge gives its two triangles opposite signs, so a line never slips through.
          const auto side = [&](Vec3 p, Vec3 q) {
            return (1.0 * p[u] - i) * (1.0 * q[v] - j) - (1.0 * p[v] - j) * (1.0 * q[u] - i);
          };
          const double wa = side(b, c), wb = side(c, a), wc = side(a, b), sum = wa + wb + wc;
          if (sum == 0 || wa * sum < 0 || wb * sum < 0 || wc * sum < 0) continue;
          const double position = (wa * a[axis] + wb * b[axis] + wc * c[axis]) / sum;
          lines[i + j * grid_.size[u]].push_back({static_cast<float>(position), t});
        }
    }
    for (auto& line : lines) std::sort(line.begin(), line.end());
    return lines;
  }

  void add_grid_points(const std::array<std::vector<std::vector<Crossing>>, 3>& lines) {
    // Only a point with surface on both sides along some axis is worth a winding number.
    std::vector<char> inside(grid_.count(), false);
    for (int axis = 0; axis < 3; ++axis)
      for (int32_t line = 0; line < grid_.line_count(axis); ++line) {
        const auto& crossings = lines[axis][line];
        if (crossings.empty()) continue;
        for (auto step = static_cast<int32_t>(crossings.front().position) + 1; step < crossings.back().position; ++step)
          inside[grid_.line_start(axis, line) + step * grid_.stride[axis]] = true;
      }
    parallel_for(grid_.count(), 1024, [&](int32_t i) { inside[i] = inside[i] && is_inside(grid_.point(i)); });
    for (int32_t i = 0; i < grid_.count(); ++i)
      if (inside[i]) grid_nodes_[i] = add_node(grid_.point(i));
  }

  int32_t add_node(Vec3 point) {
    nodes.push_back(point);
    return static_cast<int32_t>(nodes.size()) - 1;
  }

  // Walks each line from stop to stop. A stretch that ends at a grid point is inside if that point is;
  // one between two crossings is inside if its midpoint is.
  void link_along(int axis, const std::vector<std::vector<Crossing>>& lines) {
    std::vector<Edge> between_crossings;
    for (int32_t line = 0; line < grid_.line_count(axis); ++line) {
      const int32_t start = grid_.line_start(axis, line);
      auto crossing = lines[line].begin();
      for (int32_t step = 0; step + 1 < grid_.size[axis]; ++step) {
        const int32_t index = start + step * grid_.stride[axis];
        int32_t previous = grid_nodes_[index];
        bool cut = false;
        for (; crossing != lines[line].end() && crossing->position < step + 1; ++crossing) {
          Vec3 point = grid_.point(start);
          point[axis] += crossing->position * grid_.cell;
          const int32_t node = add_node(point);
          for (int32_t corner : triangles_[crossing->triangle]) link(node, corner);
          if (cut) between_crossings.push_back({previous, node});
          else if (previous >= 0) link(previous, node);
          previous = node, cut = true;
        }
        const int32_t next = grid_nodes_[index + grid_.stride[axis]];
        if (previous < 0 || next < 0) continue;
        link(previous, next);
        if (!cut) open_steps_[index] |= 1 << axis;
      }
    }
    std::vector<char> inside(between_crossings.size());
    parallel_for(inside.size(), 256, [&](int32_t i) {
      inside[i] = is_inside((nodes[between_crossings[i][0]] + nodes[between_crossings[i][1]]) * 0.5f);
    });
    for (size_t i = 0; i < inside.size(); ++i)
      if (inside[i]) link(between_crossings[i][0], between_crossings[i][1]);
  }

  // Without the diagonals of uncut squares, an oblique path would measure up to 73% too long.
  void link_diagonals() {
    for (int32_t index = 0; index < grid_.count(); ++index)
      for (int u = 0; u < 3 && open_steps_[index]; ++u) {
        const int v = (u + 1) % 3;
        const int32_t along_u = index + grid_.stride[u], along_v = index + grid_.stride[v];
        const auto open = [&](int32_t at, int axis) { return open_steps_[at] >> axis & 1; };
        if (!open(index, u) || !open(index, v) || !open(along_u, v) || !open(along_v, u)) continue;
        link(grid_nodes_[index], grid_nodes_[along_u + grid_.stride[v]]);
        link(grid_nodes_[along_u], grid_nodes_[along_v]);
      }
  }

  // The corners of the point's cell, and of the triangles that a fan of rays meets: a finger is
  // thinner than a cell, so the grid alone would miss its bones.
  template <class Visit>
  void each_visible_node(Vec3 point, int sample, Visit visit) const {
    constexpr float kGoldenAngle = 2.39996323f;
    for (int ray = 0; ray < kRaysPerSample; ++ray) {
      const float z = 1 - (2 * ray + 1.f) / kRaysPerSample, ring = std::sqrt(1 - z * z);
      const float angle = kGoldenAngle * (ray + 0.37f * sample);
      const Vec3 direction{ring * std::cos(angle), ring * std::sin(angle), z};
      const RayHit hit = tree_.first_hit(point, direction, kInfinity);
      if (hit.triangle < 0) continue;
      const Triangle& corners = triangles_[hit.triangle];
      // A ray that left through a hole meets other surfaces from the front, and from outside.
      const Vec3 normal = cross(nodes[corners[1]] - nodes[corners[0]], nodes[corners[2]] - nodes[corners[0]]);
      if (dot(normal, direction) < 0 && !is_inside(point + direction * (0.9f * hit.distance))) continue;
      for (int32_t corner : corners) visit(corner);
    }
    const Vec3 cells = grid_.in_cells(point);
    int32_t base = 0;
    for (int axis = 0; axis < 3; ++axis) {
      if (cells[axis] < 0 || cells[axis] >= grid_.size[axis] - 1) return;
      base += static_cast<int32_t>(cells[axis]) * grid_.stride[axis];
    }
    for (int corner = 0; corner < 8; ++corner) {
      const int32_t node =
          grid_nodes_[base + (corner & 1) + (corner >> 1 & 1) * grid_.stride[1] + (corner >> 2) * grid_.stride[2]];
      if (node >= 0 && tree_.first_hit(point, nodes[node] - point, 1).triangle < 0) visit(node);
    }
  }

  int32_t vertex_count_, triangle_count_;
  const Triangle* triangles_;
  Grid grid_;
  TriangleTree tree_;
  std::vector<int32_t> grid_nodes_, nodes_beside_bones_;
  std::vector<uint8_t> open_steps_;  // a bit for each axis along which the next grid point is reached uncut
};
}  // namespace

KERNEL autoskin_cut_cell_graph(Results* results, const Vec3* points, int32_t count, const Triangle* triangles,
                               int32_t triangle_count, const Edge* edges, int32_t edge_count, const Segment* spans,
                               const int32_t* span_bones, int32_t span_count, int32_t resolution) {
  return guarded([&] {
    Box box;
    for (int32_t i = 0; i < count; ++i) box.add(points[i]);
    GraphBuilder graph(points, count, triangles, triangle_count, Grid(box, resolution));
    for (int32_t i = 0; i < edge_count; ++i) graph.link(edges[i][0], edges[i][1]);
    graph.fill_interior();
    graph.seed_bones(spans, span_bones, span_count);
    graph.attach_loose_parts();
    give(results, graph.nodes);
    give(results, graph.edges);
    give(results, graph.costs);
    give(results, graph.seeds);
    give(results, graph.seed_costs);
    give(results, graph.inside_shares);
  });
}
