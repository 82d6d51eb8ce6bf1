#include "scatter/host/masks.hpp"

#include "scatter/host/tensor_reader.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>

namespace kograd::impl::scatter::host {
namespace {

std::int64_t count_in_block(const std::int8_t* const mask, const Range block,
                            const Lookahead ahead) {
  for (std::int64_t i = 0; i < block.count; i += cache_line_bytes) {
    ahead(i);
  }
  std::uint16_t count = 0;
  for (std::int64_t i = 0; i < block.count; ++i) {
    count += mask[i] != 0 ? 1 : 0;
  }
  return count;
}

std::int64_t count_in_chunk(const TensorReader& reader, const std::int64_t chunk) {
  std::int64_t total = 0;
  reader.for_each_block<std::int8_t>(
      chunk, [&](const auto... block) { total += count_in_block(block...); });
  return total;
}

/// Lists the positions of the true elements of a block, eight elements at a time.
void find_true(const std::int8_t* const mask, const Range block, std::int64_t* const positions) {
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

/// Some elements of an operand, which lie `stride` apart.
StridedBlock elements_of(const Operand& operand, const std::int64_t stride, const Range elements) {
  return StridedBlock{static_cast<std::byte*>(operand.data), operand.type, false, 0, 1, stride}
      .part(elements);
}

/// Calls `visit(i, entry)` for each element of a block of a mask, where `entry` counts the true
/// elements before it.
template <class Word, std::size_t Streams, class Visit>
void for_each_entry(const std::int8_t* const mask, const std::int64_t count,
                    const Lookahead (&targets)[Streams], const Lookahead points,
                    const Visit visit) {
  constexpr std::int64_t line = cache_line_bytes / sizeof(Word);
  std::uint8_t flags[block_size];
  std::transform(mask, mask + count, flags, [](const std::int8_t byte) { return byte != 0; });
  std::int64_t entry = 0;
  std::int64_t first = 0;
  for (; first + line <= count; first += line) {
    for (const Lookahead& stream : targets) {
      stream(first);
    }
    points(entry);
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < line; ++i) {
      visit(first + i, entry);
      entry += flags[first + i];
    }
  }
  for (; first < count; entry += flags[first++]) {
    visit(first, entry);
  }
}

template <class Word>
void compress(const std::int8_t* const mask, const StridedBlock& x, const StridedBlock& result) {
  BlockBuffer<Word> staged;
  Word kept[block_size];
  for_each_entry<Word>(
      mask, x.rows, {Lookahead(x)}, result,
      [&kept, words = staged.read(x)](const auto i, const auto entry) { kept[entry] = words[i]; });
  staged.store(kept, result);
}

template <class Word>
void expand(const std::int8_t* const mask, const StridedBlock& x, const StridedBlock& value,
            const StridedBlock& out) {
  // The false elements after the last true one read one value more.
  Word values[block_size + 1];
  BlockBuffer<Word>::load(value, values);
  values[value.rows] = 0;
  Word spread[block_size];
  for_each_entry<Word>(mask, x.rows, {Lookahead(x), Lookahead(out)}, value,
                       [&](const auto i, const auto entry) { spread[i] = values[entry]; });
  BlockBuffer<Word> staged;
  const Word* const others = staged.read(x);
  Word* const blended = staged.write_buffer(out);
  for_each_ahead<Word>(x.rows, {Lookahead(out)}, [=, &spread](const auto i) {
    blended[i] = choose(mask[i] != 0, spread[i], others[i]);
  });
  staged.store(blended, out);
}

}  // namespace

std::int64_t count_true(const Step& step, const Tensor& mask) {
  const TensorReader reader(step, mask, TensorReader::Order::any);
  std::atomic<std::int64_t> total{0};
  reader.for_each_chunk("kograd::scatter::count",
                        [&](const std::int64_t chunk) { total += count_in_chunk(reader, chunk); });
  return total;
}

CountedMask::CountedMask(const Step& step, const MaskList& list) : step_(step), list_(list) {
  const TensorReader reader(step, list.mask, TensorReader::Order::row_major);
  starts_.resize(reader.chunk_count() + 1);
  reader.for_each_chunk("kograd::scatter::count", [&](const std::int64_t chunk) {
    starts_[chunk + 1] = count_in_chunk(reader, chunk);
  });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

template <class Visit>
void CountedMask::for_each_block(const char* const label, const Visit& visit) const {
  const TensorReader reader(step_, list_.mask, TensorReader::Order::row_major);
  reader.for_each_chunk(label, [&](const std::int64_t chunk) {
    Range entries{starts_[chunk], 0};
    reader.for_each_block<std::int8_t>(
        chunk, [&](const std::int8_t* const mask, const Range block, const Lookahead ahead) {
          const bool is_done = entries.end() == starts_[chunk + 1];
          entries = {entries.end(), is_done ? 0 : count_in_block(mask, block, ahead)};
          visit(mask, block, entries);
        });
  });
}

void CountedMask::write_lists() const {
  if (!is_total_right() || list_.count == 0) {
    std::fill_n(list_.lists, list_.parts.rank * list_.count, 0);
    return;
  }
  const Coordinates coordinates(list_);
  for_each_block("kograd::scatter::list",
                 [&](const std::int8_t* const mask, const Range block, const Range entries) {
                   if (entries.count > 0) {
                     std::int64_t positions[block_size];
                     find_true(mask, block, positions);
                     coordinates.store(positions, entries);
                   }
                 });
  for (int part = 0; part < list_.parts.rank && total() < list_.count; ++part) {
    std::int64_t* const stretched = list_.lists + part * list_.count;
    std::fill_n(stretched + 1, list_.count - 1, *stretched);
  }
}

bool CountedMask::can_stand_in_for_list(const ScatterProblem& problem) const {
  const Index& index = problem.indices[0];
  return total() == list_.count && list_.parts.rank == 1 && problem.index_count == 1 &&
         index.data == list_.lists && problem.shape.rank == 1 && problem.roles[0] == Role::entry &&
         problem.shape.extents[0] == total() && problem.reduce == Reduce::assign &&
         index.extent <= step_.tuning.sparse_targets_per_point * total();
}

void CountedMask::gather(const ScatterProblem& problem) const {
  for_each_block("kograd::scatter::compress", [&](const std::int8_t* const mask, const Range block,
                                                  const Range entries) {
    if (entries.count == 0) {
      return;
    }
    const StridedBlock x = elements_of(problem.x, problem.x.slot_strides[0], block);
    const StridedBlock result = elements_of(problem.result, problem.result.strides[0], entries);
    if (entries.count == block.count) {
      move(x, result);
    } else {
      with_word(problem.type, [&](auto word) { compress<decltype(word)>(mask, x, result); });
    }
  });
}

void CountedMask::scatter(const ScatterProblem& problem) const {
  for_each_block("kograd::scatter::expand", [&](const std::int8_t* const mask, const Range block,
                                                const Range entries) {
    const StridedBlock x = elements_of(problem.x, problem.x.slot_strides[0], block);
    const StridedBlock out = elements_of(problem.out, problem.out.slot_strides[0], block);
    if (entries.count == 0) {
      move(x, out);
      return;
    }
    const StridedBlock value = elements_of(problem.value, problem.value.strides[0], entries);
    if (entries.count == block.count) {
      move(value, out);
    } else {
      with_word(problem.type, [&](auto word) { expand<decltype(word)>(mask, x, value, out); });
    }
  });
}

}  // namespace kograd::impl::scatter::host
