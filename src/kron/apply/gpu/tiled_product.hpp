/// \file
/// The kernel of a Product: a team sums one square tile of `c` over one part of the depth, and each
/// thread a block of that. Offsets come from tables in scratch, so any layout takes the same code.
#pragma once

#include "kron/apply/gpu/numbers.hpp"
#include "kron/apply/gpu/tuning.hpp"
#include "kron/apply/steps.hpp"

#include <cstdint>

namespace kograd::impl::kron_apply::gpu {

struct ProductPlan {
  Product product;  ///< Neighbouring threads take its columns.
  std::int64_t row_tiles;
  std::int64_t column_tiles;
  std::int64_t part_depth;
  std::int64_t parts;
  void* partial_sums;     ///< Written in place of `c` if there are several parts.
  bool follows_depth[2];  ///< Whether neighbouring threads read `a`, and `b`, along the depth.
  bool is_aligned;
};

template <class Number>
struct TiledProduct {
  using Cell = Pack<Number>;

  static constexpr int size = sizeof(Number);
  static constexpr int side = product_side;
  static constexpr int depth = product_depth;
  static constexpr int rows = block_rows(size);
  static constexpr int columns = block_columns(size);
  static constexpr int threads = side / rows * (side / columns);

  /// Allows 168 registers.
  static constexpr int max_threads = 384;
  static constexpr int min_teams = 1;

  static constexpr int pack = widest_pack<Number>;
  static constexpr int reads = side * depth / threads;
  static constexpr int table_depth = 16 * depth;

  /// The first index is `in_a` or `in_b`; a side is the rows of one and the columns of the other.
  /// Offsets are bytes.
  struct Scratch {
    alignas(16) Cell slabs[2][depth][side + pack];
    std::int64_t side_offsets[2][side];
    std::int64_t depth_offsets[2][table_depth];
    std::int64_t c_offsets[2][side];
  };

  ProductPlan plan;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    Scratch& scratch = *reinterpret_cast<Scratch*>(team.pinned_scratch());
    const Product& product = plan.product;
    const int rank = team.rank();
    // Teams that follow each other share the tile of the larger operand.
    const std::int64_t fewer = min(plan.row_tiles, plan.column_tiles);
    const std::int64_t part = team.number() / (plan.row_tiles * plan.column_tiles);
    const std::int64_t tile = team.number() - part * plan.row_tiles * plan.column_tiles;
    const std::int64_t slow = tile / fewer;
    const std::int64_t fast = tile - slow * fewer;
    const std::int64_t first_row = (fewer == plan.row_tiles ? fast : slow) * side;
    const std::int64_t first_column = (fewer == plan.row_tiles ? slow : fast) * side;
    list_side<in_a, rows>(scratch, product.rows, first_row, product.columns.size, rank);
    list_side<in_b, columns>(scratch, product.columns, first_column, 1, rank);

    Number sums[rows][columns] = {};
    const std::int64_t end = min((part + 1) * plan.part_depth, product.depth.size);
    KOGRAD_NO_UNROLL
    for (std::int64_t first = part * plan.part_depth; first < end; first += table_depth) {
      const auto count = static_cast<int>(min<std::int64_t>(table_depth, end - first));
      KOGRAD_NO_UNROLL
      for (int step = rank; step < count; step += threads) {
        const Offsets<3> offsets = product.depth(first + step);
        scratch.depth_offsets[in_a][step] = offsets[in_a] * size;
        scratch.depth_offsets[in_b][step] = offsets[in_b] * size;
      }
      team.barrier();
      sum_steps(team, scratch, count, sums);
    }
    write(scratch, sums, part, product.rows.size - first_row, product.columns.size - first_column,
          rank);
  }

 private:
  /// A thread's `Block` rows or columns are `side / Block` apart, so that neighbours write
  /// neighbours. In scratch they stand in packs, so that it reads several at once.
  template <int Block>
  KOGRAD_FUNCTION static int index_at(const int position) {
    constexpr int apart = side / Block;
    return position / pack % apart + (position % pack + position / (pack * apart) * pack) * apart;
  }

  /// Past the edge it repeats the last, whose sums are dropped.
  template <int Operand, int Block>
  KOGRAD_FUNCTION void list_side(Scratch& scratch, const Walk<3>& walk, const std::int64_t first,
                                 const std::int64_t packed_stride, const int rank) const {
    if (rank < side) {
      const int index = index_at<Block>(rank);
      const std::int64_t step = min(first + index, walk.size - 1);
      const Offsets<3> offsets = walk(step);
      scratch.side_offsets[Operand][rank] = offsets[Operand] * size;
      scratch.c_offsets[Operand][index] =
          (plan.parts > 1 ? step * packed_stride : offsets[in_c]) * size;
    }
  }

  /// Calls `visit(n, step, position)` for the places of a slab that this thread fills.
  template <class Visit>
  KOGRAD_FUNCTION void for_each_read(const int operand, const int rank, const Visit& visit) const {
    if (plan.follows_depth[operand]) {
      KOGRAD_UNROLL
      for (int n = 0; n < reads; ++n) {
        visit(n, rank % depth, rank / depth + n * (threads / depth));
      }
    } else {
      KOGRAD_UNROLL
      for (int n = 0; n < reads; ++n) {
        visit(n, rank / side + n * (threads / side), rank % side);
      }
    }
  }

  /// The next slabs are on their way to registers while those in scratch are multiplied.
  template <class Team>
  KOGRAD_FUNCTION void sum_steps(const Team& team, Scratch& scratch, const int count,
                                 Number (&sums)[rows][columns]) const {
    const int rank = team.rank();
    KOGRAD_NO_UNROLL
    for (int next = 0; next < count + depth; next += depth) {
      Number fetched[2][reads];
      KOGRAD_UNROLL
      for (int operand = 0; operand < 2; ++operand) {
        const auto* const data = static_cast<const Number*>(plan.product.data[operand]);
        for_each_read(operand, rank, [&](const int n, const int step, const int position) {
          fetched[operand][n] =
              next + step < count ? *shifted(data, scratch.side_offsets[operand][position] +
                                                       scratch.depth_offsets[operand][next + step])
                                  : Number{};
        });
      }
      if (next > 0) {
        multiply_slabs(scratch, rank, sums);
        team.barrier();
      }
      if (next < count) {
        KOGRAD_UNROLL
        for (int operand = 0; operand < 2; ++operand) {
          const bool conjugates = plan.product.conjugate[operand];
          for_each_read(operand, rank, [&](const int n, const int step, const int position) {
            const Number number = fetched[operand][n];
            scratch.slabs[operand][step][position] = {{conjugates ? conjugate(number) : number}};
          });
        }
        team.barrier();
      }
    }
  }

  KOGRAD_FUNCTION static void multiply_slabs(const Scratch& scratch, const int rank,
                                             Number (&sums)[rows][columns]) {
    constexpr int across = side / columns;
    KOGRAD_UNROLL
    for (int step = 0; step < depth; ++step) {
      Number a[rows];
      Number b[columns];
      load_packs(&scratch.slabs[in_a][step][rank / across * pack], side / rows * pack, a);
      load_packs(&scratch.slabs[in_b][step][rank % across * pack], across * pack, b);
      KOGRAD_UNROLL
      for (int row = 0; row < rows; ++row) {
        KOGRAD_UNROLL
        for (int column = 0; column < columns; ++column) {
          add_product(sums[row][column], a[row], b[column]);
        }
      }
    }
  }

  KOGRAD_FUNCTION void write(const Scratch& scratch, const Number (&sums)[rows][columns],
                             const std::int64_t part, const std::int64_t rows_left,
                             const std::int64_t columns_left, const int rank) const {
    constexpr int across = side / columns;
    const Product& product = plan.product;
    const bool is_cut = plan.parts > 1;
    Number* const c = is_cut ? static_cast<Number*>(plan.partial_sums) +
                                   part * product.rows.size * product.columns.size
                             : static_cast<Number*>(product.data[in_c]);
    const bool adds = product.add && !is_cut;
    const auto height = static_cast<int>(min<std::int64_t>(rows_left, side));
    const auto width = static_cast<int>(min<std::int64_t>(columns_left, side));
    std::int64_t offsets[columns];
    KOGRAD_UNROLL
    for (int column = 0; column < columns; ++column) {
      offsets[column] = scratch.c_offsets[in_b][rank % across + column * across];
    }
    KOGRAD_UNROLL
    for (int row = 0; row < rows; ++row) {
      const int i = rank / across + row * (side / rows);
      Number* const start = shifted(c, scratch.c_offsets[in_a][i]);
      KOGRAD_UNROLL
      for (int column = 0; column < columns; ++column) {
        if (i < height && rank % across + column * across < width) {
          Number* const to = shifted(start, offsets[column]);
          store_whole(to, adds ? plus(*to, sums[row][column]) : sums[row][column], plan.is_aligned);
        }
      }
    }
  }
};

}  // namespace kograd::impl::kron_apply::gpu
