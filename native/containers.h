// Adjacency lists and disjoint sets.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

// A list of items for each key, stored contiguously.
template <class Item>
class Lists {
 public:
  // `each(add)` calls add(key, item) for every item. It runs twice: to count, then to fill.
  template <class Each>
  Lists(size_t keys, Each each) : starts_(keys + 2, 0) {
    each([&](int32_t key, const Item&) { ++starts_[key + 2]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    items_.resize(starts_.back());
    each([&](int32_t key, const Item& item) { items_[starts_[key + 1]++] = item; });
  }

  struct Range {
    const Item *first, *last;
    const Item* begin() const { return first; }
    const Item* end() const { return last; }
    size_t size() const { return last - first; }
  };
  Range operator[](size_t key) const { return {items_.data() + starts_[key], items_.data() + starts_[key + 1]}; }

 private:
  std::vector<uint32_t> starts_;
  std::vector<Item> items_;
};

// Each set's root is its lowest member, whatever the order of the joins.
class DisjointSets {
 public:
  explicit DisjointSets(size_t count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0); }
  int32_t root(int32_t item) {
    while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
    return item;
  }
  void join(int32_t a, int32_t b) {
    a = root(a), b = root(b);
    parents_[std::max(a, b)] = std::min(a, b);
  }
  // Sets numbered from 0 in the order of their roots.
  std::vector<int32_t> labels() {
    std::vector<int32_t> numbers(parents_.size());
    for (int32_t item = 0, next = 0; item < static_cast<int32_t>(numbers.size()); ++item)
      numbers[item] = root(item) == item ? next++ : numbers[root(item)];
    return numbers;
  }

 private:
  std::vector<int32_t> parents_;
};
