/// \file
/// A MatrixProduct on a GPU: a tiled GEMM with double buffering in shared memory, and split-K.
///
/// A team computes one 64 x 64 tile of `c`. It goes along the depth in *slabs*, which are the
/// pieces of `a` and `b` for a few steps, and loads the next pair of slabs while it multiplies the
/// current one. All offsets come from tables in shared memory, so every layout takes the same code.
#pragma once

#include "kron/apply/gpu/gemm_params.hpp"
#include "kron/apply/gpu/warp_tile.hpp"

#include <cstdint>

namespace kograd::impl::kron::apply::gpu {

template <class Number>
struct TiledGemm {
  static constexpr int size = sizeof(Number);
  static constexpr int planes = is_complex_number<Number> ? 2 : 1;
  static constexpr int side = gemm_tile_side;
  static constexpr int depth = gemm_tile_depth / planes;
  static constexpr int columns = block_columns(size);
  static constexpr int threads = side / 8 * (side / columns);

  static constexpr int max_threads = threads;
  static constexpr int registers = gemm_registers(8 * columns * planes);

  /// The rows of a slab are padded to avoid bank conflicts.
  static constexpr int pitch = side + widest_pack<Number>;

  /// The number of elements of each slab that one thread loads.
  static constexpr int reads = side * depth / threads;

  static_assert(side == 64, "two warps lie along the rows");

  using Slab = Pack<Number>[depth][pitch];

  /// The shared memory of a team. `slabs` is indexed by the buffer and then by `in_a` or `in_b`,
  /// and the other arrays first by `in_a` or `in_b`. The *side* of `a` is its rows, and that of `b`
  /// its columns. Offsets are in bytes.
  struct Scratch {
    alignas(16) Slab slabs[2][2];
    alignas(16) std::int64_t side_offsets[2][side];
    std::int64_t depth_offsets[2][listed_depth];
    std::int64_t c_offsets[2][side];
    void* c;         ///< This and `extents` are here to save registers.
    int extents[2];  ///< The rows and columns of the tile that lie inside `c`.
  };

  GemmParams params;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    Scratch& scratch = *reinterpret_cast<Scratch*>(team.pinned_scratch());
    const MatrixProduct& product = params.product;
    const int rank = team.rank();
    const std::int64_t part = params.tiles.quotient(team.number());
    const std::int64_t tile = team.number() - part * params.tiles.value();
    const std::int64_t slow = params.fewer_tiles.quotient(tile);
    const std::int64_t fast = tile - slow * params.fewer_tiles.value();
    const std::int64_t first_row = (params.has_fewer_rows ? fast : slow) * side;
    const std::int64_t first_column = (params.has_fewer_rows ? slow : fast) * side;
    if (rank < side) {
      list_side<in_a, 4>(scratch, product.rows, first_row, product.columns.size, rank);
    }
    if (rank >= threads - side) {
      list_side<in_b, columns>(scratch, product.columns, first_column, 1, rank % side);
    }
    Corner corner{rank / 32 % 2 * 32, rank / 64 * 8 * columns, false};
    corner.is_inside = first_row + corner.row < product.rows.size &&
                       first_column + corner.column < product.columns.size;
    if (rank == 0) {
      scratch.c = params.parts > 1 ? static_cast<Number*>(params.partial_sums) +
                                         part * product.rows.size * product.columns.size
                                   : product.data[in_c];
    }

    using Block = WarpTile<Number, columns, typename Team::Warp>;
    Block block(rank % 32);
    [[maybe_unused]] Number carried[8][columns];
    const std::int64_t begin = part * params.part_depth;
    const std::int64_t end = min(begin + params.part_depth, product.depth.size);
    KOGRAD_NO_UNROLL
    for (std::int64_t first = begin; first < end; first += listed_depth) {
      const auto count = static_cast<int>(min<std::int64_t>(listed_depth, end - first));
      // The last slab repeats the last step, so that its reads need no test.
      KOGRAD_NO_UNROLL
      for (int step = rank; step < ceil_div(count, depth) * depth; step += threads) {
        const Offsets<3> offsets = product.depth(first + min(step, count - 1));
        scratch.depth_offsets[in_a][step] = offsets[in_a] * size;
        scratch.depth_offsets[in_b][step] = offsets[in_b] * size;
      }
      team.barrier();
      sum_steps(team, scratch, count, corner, block);
      if constexpr (Block::is_narrow) {
        if (first + listed_depth < end) {
          block.carry_into(carried, first == begin);
        } else if (first > begin) {
          block.take_back(carried);
        }
      }
    }
    write(scratch, block, corner);
  }

 private:
  /// Where the block of a warp starts in the team's tile, and whether that is inside `c`.
  struct Corner {
    int row;
    int column;
    bool is_inside;
  };

  /// Lists the offsets of one row of `a` or column of `b`, and its offset in `c`. Past the edge it
  /// repeats the last one, and those sums are dropped later.
  template <int Operand, int Count>
  KOGRAD_FUNCTION void list_side(Scratch& scratch, const StridedIndexer<3>& indexer,
                                 const std::int64_t first, const std::int64_t packed_stride,
                                 const int position) const {
    const int index = index_at<Number, Count>(position);
    const std::int64_t step = min(first + index, indexer.size - 1);
    const Offsets<3> offsets = indexer(step);
    constexpr int apart = threads / depth;
    const int slot =
        params.follows_depth[Operand] ? position % apart * reads + position / apart : position;
    scratch.side_offsets[Operand][slot] = offsets[Operand] * size;
    if (position == 0) {
      scratch.extents[Operand] = static_cast<int>(min<std::int64_t>(indexer.size - first, side));
    }
    scratch.c_offsets[Operand][index] =
        (params.parts > 1 ? step * packed_stride : offsets[in_c]) * size;
  }

  /// Loads a thread's `reads` elements of a slab into registers. They share one step if the threads
  /// follow the depth, and otherwise one row or column. Either way, their offsets are one entry of
  /// one table plus some neighbouring entries of the other.
  KOGRAD_FUNCTION void fetch(const Scratch& scratch, const int operand, const int first,
                             const unsigned rank, Number (&to)[reads]) const {
    const std::int64_t* const steps = scratch.depth_offsets[operand] + first;
    const std::int64_t* const positions = scratch.side_offsets[operand];
    const bool follows_depth = params.follows_depth[operand];
    const std::int64_t* const one = follows_depth ? steps + rank % depth : positions + rank % side;
    const std::int64_t* const several =
        follows_depth ? positions + rank / depth * reads : steps + rank / side * reads;
    const Number* const start =
        shifted(static_cast<const Number*>(params.product.data[operand]), *one);
    std::int64_t offsets[reads];
    load_packs(reinterpret_cast<const Pack<std::int64_t>*>(several), 2, offsets);
    KOGRAD_UNROLL
    for (int n = 0; n < reads; ++n) {
      to[n] = *shifted(start, offsets[n]);
    }
  }

  /// Stores the fetched elements in a slab. Steps from `count` on get zeros.
  KOGRAD_FUNCTION void fill(Slab& slab, const int operand, const int count, const unsigned rank,
                            Number (&numbers)[reads]) const {
    const bool follows_depth = params.follows_depth[operand];
    const int step = follows_depth ? rank % depth : rank / side * reads;
    if (count < depth) {
      KOGRAD_UNROLL
      for (int n = 0; n < reads; ++n) {
        numbers[n] = step + (follows_depth ? 0 : n) < count ? numbers[n] : Number{};
      }
    }
    Pack<Number>* const first = &slab[step][follows_depth ? rank / depth : rank % side];
    const auto store = [&](const int apart) {
      KOGRAD_UNROLL
      for (int n = 0; n < reads; ++n) {
        first[n * apart] = {
            {params.product.conjugate[operand] ? conjugate(numbers[n]) : numbers[n]}};
      }
    };
    if (follows_depth) {
      store(threads / depth);
    } else {
      store(pitch);
    }
  }

  /// The main loop. The next slabs are on their way to registers while those in shared memory are
  /// multiplied.
  template <class Team, class Block>
  KOGRAD_FUNCTION void sum_steps(const Team& team, Scratch& scratch, const int count,
                                 const Corner& corner, Block& block) const {
    KOGRAD_NO_UNROLL
    for (int next = 0; next < count + depth; next += depth) {
      Number fetched[2][reads];
      if (next < count) {
        fetch(scratch, in_a, next, team.rank(), fetched[in_a]);
        fetch(scratch, in_b, next, team.rank(), fetched[in_b]);
      }
      const unsigned turn = static_cast<unsigned>(next) / depth % 2;
      if (next > 0 && corner.is_inside) {
        const Slab(&slabs)[2] = scratch.slabs[1 - turn];
        KOGRAD_UNROLL
        for (int step = 0; step < depth; step += Block::depth) {
          block.template add<pitch>(&slabs[in_a][step][corner.row],
                                    &slabs[in_b][step][corner.column]);
        }
      }
      if (next < count) {
        fill(scratch.slabs[turn][in_a], in_a, count - next, team.rank(), fetched[in_a]);
        fill(scratch.slabs[turn][in_b], in_b, count - next, team.rank(), fetched[in_b]);
        team.barrier();
      }
    }
  }

  template <class Block>
  KOGRAD_FUNCTION void write(const Scratch& scratch, const Block& block,
                             const Corner& corner) const {
    auto* const c = static_cast<Number*>(scratch.c);
    std::int64_t offsets[columns];
    bool has_column[columns];
    KOGRAD_UNROLL
    for (int column = 0; column < columns; ++column) {
      const int j = corner.column + block.column_index(column);
      offsets[column] = scratch.c_offsets[in_b][j];
      has_column[column] = j < scratch.extents[in_b];
    }
    const auto write_rows = [&](const bool adds) {
      KOGRAD_UNROLL
      for (int row = 0; row < 8; ++row) {
        const int i = corner.row + block.row_index(row);
        Number* const start = shifted(c, scratch.c_offsets[in_a][i]);
        Number sums[columns];
        KOGRAD_UNROLL
        for (int column = 0; column < columns; ++column) {
          sums[column] = block.sum(row, column);
          if (adds && i < scratch.extents[in_a] && has_column[column]) {
            sums[column] = plus(*shifted(start, offsets[column]), sums[column]);
          }
        }
        if (i < scratch.extents[in_a]) {
          KOGRAD_UNROLL
          for (int column = 0; column < columns; ++column) {
            if (has_column[column]) {
              store_whole(shifted(start, offsets[column]), sums[column], params.is_aligned);
            }
          }
        }
      }
    };
    if (params.product.add && params.parts == 1) {
      write_rows(true);
    } else {
      write_rows(false);
    }
  }
};

}  // namespace kograd::impl::kron::apply::gpu
