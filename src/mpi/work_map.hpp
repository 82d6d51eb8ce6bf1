/// \file
/// How one rank's part of the rows is divided among its threads, and how they read it.
///
/// A *search* is one query in one row. A *work item* is a strided range of steps of a search's row,
/// which one thread takes alone. So every kernel is a plain loop over work items or over searches,
/// on every backend.
#pragma once

#include "core/strided_indexer.hpp"
#include "mpi/tuning.hpp"
#include "primitives/intrinsics.hpp"
#include "select/key.hpp"
#include "select/problem.hpp"

#include <cstdint>

namespace kograd::impl::mpi {

// Selection over ranks is built on the keys, rules and problems of the single-process one.
using namespace select;

/// The steps `first + i * gap`, for i below `count`.
struct Steps {
  std::int64_t first;
  int gap;
  int count;
};

struct WorkItem {
  std::int64_t row;
  std::int64_t search;  ///< query * rows + row
  std::int64_t number;  ///< Its number among the work items of its search.
  Steps steps;
};

/// Maps a flat index to a work item. A row is cut into chunks, and `gap` work items share each
/// chunk. From fastest to slowest, the index runs over the row in its group, the work item in its
/// chunk, the query, the chunk and the group. So what is close in memory is read at about the same
/// time.
struct WorkMap {
  std::int64_t rows;
  std::int64_t length;
  int steps;  ///< The steps of a full work item.
  Divisor group;
  Divisor gap;
  Divisor queries;
  Divisor chunks;

  KOGRAD_FUNCTION std::int64_t searches() const { return rows * queries.value(); }
  std::int64_t per_search() const { return chunks.value() * gap.value(); }
  std::int64_t items() const {
    return ceil_div(rows, group.value()) * group.value() * queries.value() * per_search();
  }

  /// In the last group, some items may have a row that is not below `rows`. They must do nothing.
  KOGRAD_FUNCTION WorkItem operator()(std::int64_t item) const {
    const auto take = [&item](const Divisor& radix) {
      const std::int64_t all = item;
      item = radix.quotient(all);
      return all - item * radix.value();
    };
    const std::int64_t in_group = take(group);
    const std::int64_t in_chunk = take(gap);
    const std::int64_t query = take(queries);
    const std::int64_t chunk = take(chunks);
    const std::int64_t row = item * group.value() + in_group;
    const std::int64_t first = chunk * gap.value() * steps + in_chunk;
    const std::int64_t count =
        min<std::int64_t>(gap.quotient(length - first + gap.value() - 1), steps);
    return {row,
            query * rows + row,
            chunk * gap.value() + in_chunk,
            {first, static_cast<int>(gap.value()), static_cast<int>(count)}};
  }
};

/// An element as a Reader passes it on.
template <class Key>
struct Element {
  Key key;  ///< As KeyCodec::encode gives it.
  bool is_masked;
  std::int64_t step;
};

/// Reads x and its mask, which are the operands `X` and `Mask` of `indexer`.
template <class Key, int X, int Mask>
struct Reader {
  const void* x;
  KeyCodec<Key> codec;
  Missing missing;
  StridedIndexer<3> indexer;

  KOGRAD_FUNCTION bool is_value(const Element<Key>& element) const {
    return !element.is_masked && !codec.is_nan(element.key) &&
           !(missing.has_fill && element.key == static_cast<Key>(missing.fill_key));
  }

  /// Whether `missing_key` can stand for missing elements. For int32 and int64 it is a value.
  bool has_key_for_missing() const {
    return !missing.any() || codec.greatest != missing_key<Key>();
  }

  /// `missing_key` stands for the NaNs, if the type has any.
  KOGRAD_FUNCTION bool is_tie(const Element<Key>& element, const Key key) const {
    return (codec.is_nan(element.key) ? missing_key<Key>() : element.key) == key &&
           !element.is_masked;
  }

  /// Calls `visit(element)` for the steps, in order, of the row at these offsets.
  template <class Visit>
  KOGRAD_FUNCTION void for_each(const std::int64_t x_row, const std::int64_t mask_row, Steps rest,
                                const Visit& visit) const {
    while (rest.count > 0) {
      const auto start = indexer(rest.first);
      Cursor at{x_row + start[X], mask_row + start[Mask], rest};
      if (indexer.rank > 1) {
        const auto in_run = static_cast<int>(min<std::int64_t>(
            indexer.run_length() - indexer.place_in_run(rest.first), rest.count * rest.gap));
        at.steps.count = ceil_div(in_run, rest.gap);
      }
      rest = {rest.first + at.steps.count * rest.gap, rest.gap, rest.count - at.steps.count};
      while (at.steps.count >= load_batch) {
        take<load_batch>(at, visit);
      }
      KOGRAD_NO_UNROLL
      while (at.steps.count > 0) {
        take<1>(at, visit);
      }
    }
  }

 private:
  /// Some steps within one run, and the offsets of the first.
  struct Cursor {
    std::int64_t x;
    std::int64_t mask;
    Steps steps;
  };

  /// GCC compiles the test in `codec.encode` to a branch, which is mispredicted on data of both
  /// signs.
  KOGRAD_FUNCTION Key encode(const Key word) const {
    if (is_gpu_code) {
      return codec.encode(word);
    }
    const Key is_negative = word >> (8 * sizeof(Key) - 1);
    return word ^ ((word ^ codec.encode(word | least_key<Key>())) & is_negative);
  }

  /// All loads come before the first visit, because its stores would otherwise hold them back.
  template <int Size, class Visit>
  KOGRAD_FUNCTION void take(Cursor& at, const Visit& visit) const {
    const int gap = at.steps.gap;
    const std::int64_t x_stride = indexer.run_stride(X) * gap;
    Key words[Size];
    with_bits<Key>(codec.size, [&](auto bits) {
      KOGRAD_UNROLL
      for (int i = 0; i < Size; ++i) {
        words[i] = load_word<Key>(x, at.x, sizeof(bits));
        at.x += x_stride;
      }
    });
    unsigned flags = 0;
    if (missing.mask != nullptr) {
      KOGRAD_UNROLL
      for (int i = 0; i < Size; ++i) {
        flags |= (missing.mask[at.mask] != 0 ? 1U : 0U) << i;
        at.mask += indexer.run_stride(Mask) * gap;
      }
    }
    KOGRAD_UNROLL
    for (int i = 0; i < Size; ++i) {
      visit(Element<Key>{encode(words[i]), (flags >> i & 1) != 0, at.steps.first + i * gap});
    }
    at.steps = {at.steps.first + Size * gap, gap, at.steps.count - Size};
  }
};

}  // namespace kograd::impl::mpi
