/// \file
/// A *tile* of the forward pass on a CPU: the outer product of one run of the inner factor with a
/// few evenly spaced elements of the outer factor. The loop that writes it depends on the length of
/// the run.
#pragma once

#include "kron/host/loops.hpp"

#include <cstdint>
#include <type_traits>

// The loops over short runs are inlined here, and not called through Loops, because a tile may have
// only a few elements. They therefore use the portable vectors on every processor.
#define KOGRAD_SIMD_PORTABLE_ONLY
#define KOGRAD_SIMD_KERNELS "kron/host/number_vector.hpp"
#include "primitives/simd/target.hpp"

namespace kograd::impl::kron::host {

/// A stride or a length that is known at compile time.
template <int Value>
using Fixed = std::integral_constant<std::int64_t, Value>;

template <class F>
struct OuterProduct {
  using Cell = typename F::Cell;
  using Number = typename F::Number;

  static constexpr int min_vector_length = sum_bytes / sizeof(Cell);

  /// Runs of up to this many elements are padded to one or two vectors. That is not done for
  /// elements that need a conversion.
  static constexpr int max_padded_run = sizeof(Cell) == sizeof(Number) ? min_vector_length : 0;

  const Cell* run;
  std::int64_t run_stride;
  int length;

  const Cell* factors;
  std::int64_t factor_stride;
  int runs;

  Cell* out;
  std::int64_t out_stride;
  std::int64_t pitch;

  /// `may_overrun` promises that the tile is contiguous in `out`, and that `max_padded_run`
  /// elements past its end may be overwritten.
  void write(const Loops& loops, const bool may_overrun) const {
    const Fixed<1> one;
    const bool is_packed = out_stride == 1 && run_stride == 1;
    if (is_packed && length == 2 && pitch == 2 && factor_stride == 1) {
      // With all strides known, the compiler vectorises across the runs.
      multiply(run, one, factors, one, out, one, Fixed<2>(), Fixed<2>(), runs);
    } else if (is_packed && length >= min_vector_length) {
      loops.multiply({run, length, factors, factor_stride, runs, out, pitch});
    } else if (may_overrun && length <= max_padded_run) {
      if constexpr (max_padded_run > 0) {
        write_short_runs();
      }
    } else if (is_packed) {
      multiply(run, one, factors, factor_stride, out, one, pitch, length, runs);
    } else {
      write_strided();
    }
  }

  void write_strided() const {
    multiply(run, run_stride, factors, factor_stride, out, out_stride, pitch, length, runs);
  }

 private:
  using N = portable::NumberVector<Number, 16>;
  using Vector = typename N::Vector;

  void write_short_runs() const {
    if (length == 3 && N::width == 4 && factor_stride == 1) {
      write_padded<1>(write_triples(*this));
    } else if (length <= N::width) {
      write_padded<1>(*this);
    } else {
      write_padded<2>(*this);
    }
  }

  /// Writes runs of three elements, four at a time as three vectors, and returns the runs that are
  /// left.
  static OuterProduct write_triples(OuterProduct tile) {
    if constexpr (N::width == 4) {
      const auto at = [&](const int step) { return tile.run[step * tile.run_stride].number; };
      const Vector runs[] = {
          {at(0), at(1), at(2), at(0)}, {at(1), at(2), at(0), at(1)}, {at(2), at(0), at(1), at(2)}};
      for (; tile.runs >= 4; tile.runs -= 4, tile.factors += 4, tile.out += 12) {
        const Vector f = N::load(tile.factors);
        N::store(runs[0] * Vector{f[0], f[0], f[0], f[1]}, tile.out);
        N::store(runs[1] * Vector{f[1], f[1], f[2], f[2]}, tile.out + 4);
        N::store(runs[2] * Vector{f[2], f[3], f[3], f[3]}, tile.out + 8);
      }
    }
    return tile;
  }

  /// Writes each run as `Vectors` whole vectors. The next run overwrites what lies past its end.
  template <int Vectors>
  static void write_padded(const OuterProduct tile) {
    typename N::Multiplier by_run[Vectors];
    for (int vector = 0; vector < Vectors; ++vector) {
      by_run[vector] = N::template by_each<false>(N::generate([&](const int lane) {
        const int step = min(vector * N::width + lane, tile.length - 1);
        return tile.run[step * tile.run_stride].number;
      }));
    }
    for (std::int64_t row = 0; row < tile.runs; ++row) {
      const Number factor = tile.factors[row * tile.factor_stride].number;
      for (int vector = 0; vector < Vectors; ++vector) {
        N::store(N::times(N::generate([&](int) { return factor; }), by_run[vector]),
                 tile.out + row * tile.pitch + vector * N::width);
      }
    }
  }

  /// The plain loop. Each stride and the length may be an integer or Fixed.
  template <class Stride, class FactorStride, class Pitch, class Length>
  static void multiply(const Cell* __restrict run, const Stride run_stride,
                       const Cell* __restrict factors, const FactorStride factor_stride,
                       Cell* __restrict out, const Stride out_stride, const Pitch pitch,
                       const Length length, const int runs) {
    for (std::int64_t row = 0; row < runs; ++row) {
      const typename F::Element factor = factors[row * factor_stride].number;
      for (std::int64_t step = 0; step < length; ++step) {
        out[row * pitch + step * out_stride].number =
            F::product(run[step * run_stride].number, factor);
      }
    }
  }
};

}  // namespace kograd::impl::kron::host
