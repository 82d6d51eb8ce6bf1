#include "scatter/host/scans.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <utility>
#include <vector>

namespace kograd::impl::host_scatter {
namespace {

/// The elements of one tensor, in chunks that threads share.
class Scan {
 public:
  enum class Order : std::uint8_t { row_major, any };

  Scan(const Step& step, const Tensor& tensor, const Order order)
      : problem_(problem_of(tensor)),
        box_(problem_, frame_of(problem_, order), Box::Numbering::offsets, step),
        elements_{0, box_.point_rows()},
        chunk_length_(max(step.tuning.piece_elements, elements_.count / (16 * ample_items))),
        team_(step.team(elements_.count)) {}

  std::int64_t chunk_count() const { return elements_.parts(chunk_length_); }

  template <class Visit>
  void for_each_chunk(const char* const label, const Visit& visit) const {
    team_.for_each(label, chunk_count(), [&](const auto chunk, int /*worker*/) { visit(chunk); });
  }

  /// Calls `visit(array, positions)`.
  template <class T, class Visit>
  void for_each_block(const std::int64_t chunk, const Visit& visit) const {
    const Site site(box_, {}, {0, 1});
    Table table;
    Block<T> staged;
    site.for_each_block(elements_.part(chunk, chunk_length_), block_size, [&](const Range block) {
      visit(staged.read(site.places(part::x, block, table)), block);
    });
  }

 private:
  static ScatterProblem problem_of(const Tensor& tensor) {
    ScatterProblem problem;
    problem.shape = tensor.shape;
    problem.x = {tensor.data, tensor.type};
    std::copy_n(tensor.strides, max_axes, problem.x.strides);
    return problem;
  }

  static Frame frame_of(const ScatterProblem& problem, const Order order) {
    Frame frame{point_axes(problem), {}};
    if (order == Order::any) {
      frame.rows.sort_by_stride(part::x);
    }
    return frame;
  }

  ScatterProblem problem_;
  Box box_;
  Range elements_;
  std::int64_t chunk_length_;
  Team team_;
};

/// The sign bit is set if `index` is bad. Baseline x86-64 has no comparison of 64-bit vectors.
std::uint64_t badness(const std::int64_t index, const std::int64_t extent) {
  const auto folded = static_cast<std::uint64_t>(index ^ (index >> 63));
  return ~(folded - extent);
}

std::optional<BadIndex> first_bad_in(const Scan& scan, const std::int64_t extent) {
  std::mutex mutex;
  std::optional<BadIndex> first;
  scan.for_each_chunk("kograd::scatter::check", [&](const std::int64_t chunk) {
    bool is_found = false;
    scan.for_each_block<std::int64_t>(chunk, [&](const std::int64_t* const indices, Range block) {
      std::uint64_t any = 0;
      for (std::int64_t i = 0; i < block.count; ++i) {
        any |= badness(indices[i], extent);
      }
      if (is_found || any >> 63 == 0) {
        return;
      }
      is_found = true;
      const std::int64_t* const bad =
          std::find_if(indices, indices + block.count,
                       [&](const std::int64_t index) { return badness(index, extent) >> 63 != 0; });
      const std::int64_t position = block.first + (bad - indices);
      const std::lock_guard<std::mutex> lock(mutex);
      if (!first || position < first->position) {
        first = {position, *bad};
      }
    });
  });
  return first;
}

std::int64_t count_in_chunk(const Scan& scan, const std::int64_t chunk) {
  std::int64_t total = 0;
  scan.for_each_block<std::int8_t>(chunk, [&](const std::int8_t* const mask, const Range block) {
    std::uint16_t count = 0;
    for (std::int64_t i = 0; i < block.count; ++i) {
      count += mask[i] != 0 ? 1 : 0;
    }
    total += count;
  });
  return total;
}

/// Lists the positions of the true elements of a block, eight elements at a time.
std::int64_t find_true(const std::int8_t* const mask, const Range block,
                       std::int64_t* const positions) {
  static constexpr CompressOrders<8> orders;
  std::uint8_t flags[block_size + 8];
  std::transform(mask, mask + block.count, flags, [](const std::int8_t byte) { return byte != 0; });
  std::fill_n(flags + block.count, 8, 0);
  constexpr std::uint64_t ones = 0x0101010101010101;
  std::int64_t count = 0;
  for_each_part({0, block.count}, 256, [&](const Range group) {
    std::uint8_t places[256 + 8];
    std::int64_t found = 0;
    for (std::int64_t first = 0; first < group.count; first += 8) {
      const std::uint8_t* const eight = flags + group.first + first;
      const auto byte = [eight](const int i) { return std::uint64_t{eight[i]} << (8 * i); };
      const std::uint64_t bytes =
          byte(0) | byte(1) | byte(2) | byte(3) | byte(4) | byte(5) | byte(6) | byte(7);
      // These products gather the eight flags, and their sum, in the highest byte.
      std::uint64_t order = 0;
      std::memcpy(&order, orders.of[bytes * 0x0102040810204080 >> 56], sizeof(order));
      order += first * ones;
      std::memcpy(places + found, &order, sizeof(order));
      found += static_cast<std::int64_t>(bytes * ones >> 56);
    }
    std::transform(
        places, places + found, positions + count,
        [first = block.first + group.first](const std::uint8_t place) { return first + place; });
    count += found;
  });
  return count;
}

/// Splits row-major positions into coordinates.
class Coordinates {
 public:
  explicit Coordinates(const MaskList& list) : list_(list) {
    for (int part = 1; part < list.parts.rank; ++part) {
      extents_[part] = Divisor(list.parts.extents[part]);
    }
  }

  /// Overwrites `positions`.
  void store(std::int64_t* const positions, const Range entries) const {
    for (int part = list_.parts.rank - 1; part > 0; --part) {
      const Divisor extent = extents_[part];
      std::int64_t* const coordinates = list_.lists + part * list_.count + entries.first;
      for (std::int64_t i = 0; i < entries.count; ++i) {
        const std::int64_t outer = extent.quotient(positions[i]);
        coordinates[i] = positions[i] - outer * extent.value();
        positions[i] = outer;
      }
    }
    if (list_.parts.rank > 0) {
      std::copy_n(positions, entries.count, list_.lists + entries.first);
    }
  }

 private:
  const MaskList& list_;
  Divisor extents_[max_axes];
};

}  // namespace

std::optional<BadIndex> first_bad_index(const Step& step, const IndexCheck& check) {
  // The first element along a broadcast axis stands for all. Most tensors have no bad index, which
  // is seen fastest in the order of memory.
  Tensor distinct = check.index;
  for (int axis = 0; axis < distinct.shape.rank; ++axis) {
    if (distinct.strides[axis] == 0) {
      distinct.shape.extents[axis] = 1;
    }
  }
  if (!first_bad_in(Scan(step, distinct, Scan::Order::any), check.extent)) {
    return std::nullopt;
  }
  std::optional<BadIndex> bad =
      first_bad_in(Scan(step, distinct, Scan::Order::row_major), check.extent);
  if (bad) {
    std::int64_t rest = std::exchange(bad->position, 0);
    std::int64_t weight = 1;
    for (int axis = distinct.shape.rank - 1; axis >= 0; --axis) {
      bad->position += rest % distinct.shape.extents[axis] * weight;
      rest /= distinct.shape.extents[axis];
      weight *= check.index.shape.extents[axis];
    }
  }
  return bad;
}

std::int64_t count_true(const Step& step, const Tensor& mask) {
  const Scan scan(step, mask, Scan::Order::any);
  std::atomic<std::int64_t> total{0};
  scan.for_each_chunk("kograd::scatter::count",
                      [&](const std::int64_t chunk) { total += count_in_chunk(scan, chunk); });
  return total;
}

std::optional<std::int64_t> list_true(const Step& step, const MaskList& list) {
  const Scan scan(step, list.mask, Scan::Order::row_major);
  std::vector<std::int64_t> starts(scan.chunk_count() + 1);
  scan.for_each_chunk("kograd::scatter::count", [&](const std::int64_t chunk) {
    starts[chunk + 1] = count_in_chunk(scan, chunk);
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const std::int64_t total = starts.back();
  if (total != list.count && !(list.may_stretch && total == 1)) {
    std::fill_n(list.lists, list.parts.rank * list.count, 0);
    return total;
  }
  if (list.count == 0) {
    return std::nullopt;
  }

  const Coordinates coordinates(list);
  scan.for_each_chunk("kograd::scatter::list", [&](const std::int64_t chunk) {
    std::int64_t next = starts[chunk];
    scan.for_each_block<std::int8_t>(chunk, [&](const std::int8_t* const mask, const Range block) {
      if (next == starts[chunk + 1]) {
        return;
      }
      std::int64_t positions[block_size];
      const std::int64_t count = find_true(mask, block, positions);
      coordinates.store(positions, {next, count});
      next += count;
    });
  });
  for (int part = 0; part < list.parts.rank && total < list.count; ++part) {
    std::int64_t* const stretched = list.lists + part * list.count;
    std::fill_n(stretched + 1, list.count - 1, *stretched);
  }
  return std::nullopt;
}

}  // namespace kograd::impl::host_scatter
