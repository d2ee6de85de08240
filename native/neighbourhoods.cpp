// The lists along which the network's messages travel. A pair is a node with one of its candidate bones.
#include "containers.h"
#include "runtime.h"

// How many earlier items have the same owner.
KERNEL autoskin_ranks(Results* results, const int32_t* owners, int32_t count, int32_t owner_count) {
  return guarded([&] {
    std::vector<int32_t> seen(owner_count);
    std::transform(owners, owners + count, result<int32_t>(results, count), [&](int32_t own) { return seen[own]++; });
  });
}

// (width, owners) members, spread evenly, and how many each owner has. One with none gets its fallback.
KERNEL autoskin_fixed_lists(Results* results, const int32_t* owners, const int32_t* members, int32_t count,
                            const int32_t* fallbacks, int32_t owner_count, int32_t width) {
  return guarded([&] {
    const Lists<int32_t> all(owner_count, [&](auto add) {
      for (int32_t i = 0; i < count; ++i) add(owners[i], members[i]);
    });
    auto* lists = result<int32_t>(results, static_cast<size_t>(width) * owner_count);
    auto* degrees = result<int32_t>(results, owner_count);
    for (int32_t owner = 0; owner < owner_count; ++owner) {
      const auto own = all[owner];
      for (int64_t slot = 0; slot < width; ++slot)
        lists[slot * owner_count + owner] =
            own.size() ? own.first[(2 * slot + 1) * own.size() / (2 * width)] : fallbacks[owner];
      degrees[owner] = std::max<int32_t>(own.size(), 1);
    }
  });
}

// (lists + 2, pairs). For each list of a node for each node, or -1, the usable pair there with the same bone.
// Then, at the node itself, the usable pair with the bone's parent, and the first with a child.
KERNEL autoskin_related_pairs(Results* results, const int32_t* candidates, const int32_t* usable, int32_t count,
                              int32_t width, const int32_t* parents, int32_t bone_count, const int32_t* lists,
                              int32_t list_count) {
  return guarded([&] {
    const int32_t none = count * width;
    auto* related = result<int32_t>(results, static_cast<size_t>(list_count + 2) * none);
    parallel_for(list_count + 2, 1, [&](int64_t list) {
      std::vector<int32_t> table(bone_count + 1, none);
      int32_t* pair_of = table.data() + 1;  // a root's parent is -1
      const bool to_parent = list == list_count, to_child = list > list_count;
      const auto key = [&](int32_t pair) { return to_child ? parents[candidates[pair]] : candidates[pair]; };
      for (int32_t node = 0; node < count; ++node) {
        const int32_t other = list < list_count ? lists[list * count + node] : node;
        const int32_t first = other * width, last = other < 0 ? first : first + width;
        for (int32_t pair = last; pair-- > first;)
          if (to_child || usable[pair]) pair_of[key(pair)] = pair;
        for (int32_t pair = node * width; pair < (node + 1) * width; ++pair)
          related[list * none + pair] = pair_of[to_parent ? parents[candidates[pair]] : candidates[pair]];
        for (int32_t pair = first; pair < last; ++pair) pair_of[key(pair)] = none;
      }
    });
  });
}
