/// \file
/// The loops of loops.hpp in SIMD vectors. Included once for each target: see
/// primitives/simd/target.hpp.
#include "kron/host/number_vector.hpp"
#include "primitives/simd/conversions.hpp"

namespace kograd::impl::kron::host::KOGRAD_SIMD_TARGET {

using impl::KOGRAD_SIMD_TARGET::load_widened;
using impl::KOGRAD_SIMD_TARGET::narrow_whole_vectors;
using impl::KOGRAD_SIMD_TARGET::Widened;

/// All loops use vectors of the size that the conversions of narrow elements give.
template <class Number>
using Numbers = NumberVector<Number, sizeof(Widened::Vector)>;

/// The last vector of a run ends where the run does, and so overlaps the one before it.
template <class Number>
void multiply_runs(const ScaledRuns& given) {
  using N = Numbers<Number>;
  const ScaledRuns runs = given;  // No store can change a copy, so it stays in registers.
  const auto* const run = static_cast<const Stored<Number>*>(runs.run);
  const int last = runs.length - N::width;
  for (std::int64_t row = 0; row < runs.count; ++row) {
    const auto factor =
        N::by(static_cast<const Stored<Number>*>(runs.factors)[row * runs.factor_stride].number);
    auto* const out = static_cast<Stored<Number>*>(runs.out) + row * runs.pitch;
#pragma GCC unroll 2
    for (int place = 0; place < last; place += N::width) {
      N::store(N::times(N::load(run + place), factor), out + place);
    }
    N::store(N::times(N::load(run + last), factor), out + last);
  }
}

/// Adds the terms of a block of `out_grad` to the sums of its rows and of its columns.
template <class F>
struct RowSums {
  using Number = typename F::Number;
  using Cell = typename F::Cell;
  using N = Numbers<Number>;
  using Vector = typename N::Vector;
  using Mask = typename N::Mask;

  static constexpr int together = streamed_together;
  static constexpr int lanes = sum_lanes<Number>;
  static constexpr int width = N::width;
  static_assert(lanes % width == 0);

  static Vector load_entries(const Cell* from) {
    if constexpr (sizeof(Cell) == sizeof(Number)) {
      return N::load(from);
    } else {
      return reinterpret_cast<Vector>(load_widened<typename F::Element>(from));
    }
  }

  /// Returns the mask of the numbers of a vector from number `least` on.
  static Mask from_number(const int least) {
    Mask mask{};
    for (int lane = 0; lane < N::lanes; ++lane) {
      mask[lane] = lane / N::planes >= least ? -1 : 0;
    }
    return mask;
  }

  static Vector masked(const Vector vector, const Mask mask) {
    return reinterpret_cast<Vector>(reinterpret_cast<Mask>(vector) & mask);
  }

  /// Gathers a vector from the entries of `row` at `offsets`.
  template <std::size_t... L>
  [[gnu::always_inline]] static Vector gather(const Cell* row, const std::int64_t* offsets,
                                              std::index_sequence<L...> /*all*/) {
    using Part =
        std::conditional_t<sizeof(Cell) == sizeof(Number), typename F::Component,
                           std::conditional_t<sizeof(Cell) == 1, std::uint8_t, std::uint16_t>>;
    const typename Simd<Part, width * sizeof(Cell)>::Vector parts{
        reinterpret_cast<const Stored<Part>*>(row + offsets[L / N::planes])[L % N::planes]
            .number...};
    return load_entries(reinterpret_cast<const Cell*>(&parts));
  }

  /// The state of `Count` rows that are summed together, for one vector of their lanes.
  template <bool IsGathered, int Count>
  struct RowGroup {
    const Cell* entries[Count];
    typename N::Multiplier values[Count];
    Vector sums[Count];

    /// Adds one vector of columns to the sums of the rows, and returns its terms for the held sums.
    [[gnu::always_inline]] Vector add(const GradientRows& rows, const int place, const Mask mask) {
      const auto held = N::template by_each<true>(
          masked(N::load(static_cast<const Number*>(rows.held_values) + place), mask));
      Vector terms[Count];
#pragma GCC unroll 4
      for (int row = 0; row < Count; ++row) {
        Vector entry;
        if constexpr (IsGathered) {
          entry = gather(entries[row], rows.places + place, std::make_index_sequence<N::lanes>());
        } else {
          entry = load_entries(entries[row] + place);
        }
        prefetch(entries[row] + (IsGathered ? rows.places[place] : place), prefetch_bytes);
        // An entry outside the mask is cleared too, because zero times an infinity is not zero.
        // Integers do not need that, and GCC 12 would crash on it for AVX-512.
        entry = std::is_integral_v<Number> ? entry : masked(entry, mask);
        sums[row] += N::times(entry, held);
        terms[row] = N::times(entry, values[row]);
      }
      if constexpr (Count == 4) {
        return (terms[0] + terms[1]) + (terms[2] + terms[3]);
      } else {
        static_assert(Count == 1);
        return terms[0];
      }
    }
  };

  /// The last vector of a row ends where the row does, so it overlaps the one before. `masks` drops
  /// the lanes that have been summed already, and `sums` collects its terms for the held sums.
  struct Tail {
    Mask masks[lanes / width];
    Number sums[lanes];
  };

  /// Sums `Count` rows that are `apart` rows from each other. Rows past the last count as zeros.
  template <bool IsGathered, int Count>
  [[gnu::always_inline]] static void add_rows(const GradientRows& rows, const int first_row,
                                              const int apart, Tail& last) {
    auto* const held_sums = static_cast<Number*>(rows.held_sums);
    const auto* const values = static_cast<const Number*>(rows.streamed_values) + first_row;
    const int rest = rows.length & (lanes - 1);
#pragma GCC unroll 1
    for (int lane = 0; lane < lanes; lane += width) {
      auto* const sums = static_cast<Number*>(rows.streamed_sums) + first_row * lanes + lane;
      RowGroup<IsGathered, Count> group;
#pragma GCC unroll 4
      for (int row = 0; row < Count; ++row) {
        const int number = first_row + row * apart;
        group.entries[row] = IsGathered || number < rows.count
                                 ? static_cast<const Cell*>(rows.entries) + rows.offsets[number]
                                 : reinterpret_cast<const Cell*>(row_of_zeros);
        group.values[row] = N::by(conjugate(values[row * apart]));
        group.sums[row] = N::load(sums + row * apart * lanes);
      }
      for (int place = lane; place < rows.length - rest; place += lanes) {
        prefetch(rows.prefetched[0], place * sizeof(Cell));
        prefetch(rows.prefetched[1], place * sizeof(Cell));
        N::store(N::load(held_sums + place) + group.add(rows, place, ~Mask{}), held_sums + place);
      }
      if (rest > 0) {
        const Vector terms = group.add(rows, rows.length - lanes + lane, last.masks[lane / width]);
        N::store(N::load(last.sums + lane) + terms, last.sums + lane);
      }
#pragma GCC unroll 4
      for (int row = 0; row < Count; ++row) {
        N::store(group.sums[row], sums + row * apart * lanes);
      }
    }
  }

  static void add_to_sums(const GradientRows& given) {
    const GradientRows rows = given;  // No store can change a copy, so it stays in registers.
    const int first_new = lanes - rows.length % lanes;
    Tail last{};
    for (int lane = 0; lane < lanes; lane += width) {
      last.masks[lane / width] = from_number(first_new - lane);
    }
    if (rows.places != nullptr) {
      int row = 0;
      for (; row + together <= rows.count; row += together) {
        add_rows<true, together>(rows, row, 1, last);
      }
#pragma GCC unroll 1
      for (; row < rows.count; ++row) {
        add_rows<true, 1>(rows, row, 1, last);
      }
    } else {
      const int groups = ceil_div(rows.count, together);
      const bool are_distant = groups * rows.length * sizeof(Cell) >= min_stream_bytes;
      for (int group = 0; group < groups; ++group) {
        add_rows<false, together>(rows, are_distant ? group : group * together,
                                  are_distant ? groups : 1, last);
      }
    }
    Number* const sums = static_cast<Number*>(rows.held_sums) + rows.length - lanes;
#pragma GCC unroll 1
    for (int lane = first_new; lane < lanes; ++lane) {
      sums[lane] = plus(sums[lane], last.sums[lane]);
    }
  }
};

/// Converts between arrays of 16-bit floats and arrays of `float`.
template <class Half>
struct HalfArrays {
  static constexpr int width = Widened::lanes;

  static void widen(const void* from, const std::int64_t count, float* to) {
    const auto* const cells = static_cast<const Stored<Half>*>(from);
    std::int64_t done = 0;
    for (; done + width <= count; done += width) {
      Widened::store(load_widened<Half>(cells + done), to + done);
    }
#pragma GCC unroll 1
    for (; done < count; ++done) {
      to[done] = convert<float>(cells[done].number);
    }
  }

  static void narrow(const float* from, const std::int64_t count, void* to) {
    auto* const cells = static_cast<Stored<Half>*>(to);
    std::int64_t done = 0;
    if constexpr (std::is_same_v<Half, float16>) {
      done = narrow_whole_vectors(from, count, to);
    }
    for (; done < count; ++done) {
      cells[done].number = convert<Half>(from[done]);
    }
  }
};

struct ListLoops {
  Loops& loops;

  template <class F>
  void operator()(F /*format*/) const {
    loops.add_to_sums = RowSums<F>::add_to_sums;
    loops.multiply = multiply_runs<std::conditional_t<F::is_half, float, typename F::Element>>;
    if constexpr (F::is_half) {
      loops.widen = HalfArrays<typename F::Element>::widen;
      loops.narrow = HalfArrays<typename F::Element>::narrow;
    }
  }
};

inline Loops loops_for(const DType type) {
  Loops loops{};
  with_format(type, ListLoops{loops});
  return loops;
}

}  // namespace kograd::impl::kron::host::KOGRAD_SIMD_TARGET
