/// \file
/// The warp level of tiled_gemm.hpp: the running sums in one thread's registers.
///
/// 32 threads share 32 rows and `8 * Columns` columns, in the layout that the matrix unit needs. A
/// thread has the rows `2 t + e + 8 j` and the columns `g + 8 n`, where `t` is its lane modulo 4,
/// `g` is its lane divided by 4, and `e` is 0 or 1.
#pragma once

#include "kron/apply/gpu/numbers.hpp"
#include "kron/apply/steps.hpp"
#include "primitives/matrix_unit.hpp"

#include <type_traits>

namespace kograd::impl::kron::apply::gpu {

/// Returns which row or column is stored at `position` of a slab. The `Count` rows or columns of a
/// thread are 8 apart, so that neighbouring threads write neighbouring elements of `c`. In a slab
/// they are permuted to lie in packs, so that the thread reads them with wide loads.
template <class Number, int Count>
KOGRAD_FUNCTION int index_at(const int position) {
  constexpr int pack = widest_pack<Number>;
  const int place = position % (8 * Count);
  return position - place + place / pack % 8 + 8 * (place % pack + place / (8 * pack) * pack);
}

template <class Number, int Columns, class Warp>
class WarpTile {
 public:
  /// The number of steps along the depth that one call of `add` takes.
  static constexpr int depth = 8;

  KOGRAD_FUNCTION explicit WarpTile(const int lane) : t_(lane % 4), g_(lane / 4) {}

  KOGRAD_FUNCTION int row_index(const int row) const { return 2 * t_ + row / 4 + 8 * (row % 4); }
  KOGRAD_FUNCTION int column_index(const int column) const { return g_ + 8 * column; }

  KOGRAD_FUNCTION Number sum(const int row, const int column) const {
    return convert<Number>(sums_[row][column]);
  }

  /// Whether the sums are in `float`, and so need `carry_into` if they are long.
  static constexpr bool is_narrow = !has_matrix_unit<Warp> && sizeof(Number) < sizeof(Wide<Number>);

  /// Moves the running sums into `carried` by Kahan's summation, and keeps only the rounding
  /// errors.
  /// \pre is_narrow
  KOGRAD_FUNCTION void carry_into(Number (&carried)[8][Columns], const bool is_first) {
    KOGRAD_UNROLL
    for (int n = 0; n < 8 * Columns; ++n) {
      Number& high = carried[n / Columns][n % Columns];
      high = is_first ? Number{} : high;
      KOGRAD_UNROLL
      for (int plane = 0; plane < (is_complex_number<Number> ? 2 : 1); ++plane) {
        kahan_carry(part_of(sums_[n / Columns][n % Columns], plane), part_of(high, plane));
      }
    }
  }

  KOGRAD_FUNCTION void take_back(const Number (&carried)[8][Columns]) {
    KOGRAD_UNROLL
    for (int n = 0; n < 8 * Columns; ++n) {
      Number& sum = sums_[n / Columns][n % Columns];
      sum = plus(sum, carried[n / Columns][n % Columns]);
    }
  }

  /// Adds the products of `depth` steps. `a` and `b` are the warp's first positions in two slabs
  /// whose steps lie `Pitch` numbers apart.
  template <int Pitch>
  KOGRAD_FUNCTION void add(const Pack<Number>* a, const Pack<Number>* b) {
    if constexpr (has_matrix_unit<Warp>) {
      // The steps may be taken in any order, and this one has no bank conflicts.
      Number down[2][4];
      Number across[2][Columns];
      KOGRAD_UNROLL
      for (int k = 0; k < 2; ++k) {
        load(a + (2 * t_ + k) * Pitch, g_, down[k]);
        load(b + (2 * t_ + k) * Pitch, g_, across[k]);
      }
      // The rows of the matrix unit are the columns of `c`, so that eight lanes end with
      // neighbouring columns.
      KOGRAD_UNROLL
      for (int j = 0; j < 4; ++j) {
        add_mma<Warp>(across, down[0][j], down[1][j], sums_[j], sums_[4 + j]);
      }
    } else {
      KOGRAD_UNROLL
      for (int step = 0; step < depth; ++step) {
        Number down[2][4];
        Number across[Columns];
        load(a + step * Pitch, 2 * t_, down[0]);
        load(a + step * Pitch, 2 * t_ + 1, down[1]);
        load(b + step * Pitch, g_, across);
        KOGRAD_UNROLL
        for (int row = 0; row < 8; ++row) {
          KOGRAD_UNROLL
          for (int column = 0; column < Columns; ++column) {
            add_product(sums_[row][column], down[row / 4][row % 4], across[column]);
          }
        }
      }
    }
  }

 private:
  using Sum = std::conditional_t<has_matrix_unit<Warp>, Wide<Number>, Number>;

  template <int Count>
  KOGRAD_FUNCTION static void load(const Pack<Number>* step, const int first, Number (&to)[Count]) {
    load_packs(step + first * widest_pack<Number>, 8 * widest_pack<Number>, to);
  }

  int t_;
  int g_;
  Sum sums_[8][Columns] = {};
};

}  // namespace kograd::impl::kron::apply::gpu
