/// \file
/// A fused pass on a GPU: tensor-times-matrix products on a tile in shared memory.
///
/// A team loads the factors into shared memory once. For each of its tiles it then interprets the
/// ops of a Program (program.hpp), with a barrier before each. Sizes are run-time values. Only the
/// padded length of a fibre is a template argument, so that a fibre can stay in registers.
#pragma once

#include "kron/apply/gpu/numbers.hpp"
#include "kron/apply/gpu/program.hpp"
#include "primitives/kept_address.hpp"

#include <cstdint>

namespace kograd::impl::kron::apply::gpu {

/// One thread's share of one Op on one tile.
template <class Number, class Warp>
struct OpRunner {
  using Cell = Pack<Number>;

  static constexpr int size = sizeof(Number);

  const Program& program;
  const Op& op;
  Cell* scratch;
  Number* memory;  ///< Where the tile starts in the operand that the op accesses.
  int rank;
  int team_size;

  KOGRAD_FUNCTION void run() const {
    if (op.kind == Op::Kind::apply) {
      apply_with_width<4>();
    } else if (op.kind == Op::Kind::copy) {
      copy();
    } else if (size == 16 || max(op.rows, op.columns) <= small_block) {
      contract<small_block, small_block>();
    } else if constexpr (size < 16) {
      contract<block_rows(size), block_columns(size)>();
    }
  }

 private:
  /// Finds the positions `first`, `first + span` and so on of the op, in shared memory and, if
  /// `InMemory`, in global memory. In place of a position past the last it repeats `first`. The
  /// thread then writes those results twice, which is cheaper than a test at every access.
  template <int Count, bool InMemory>
  KOGRAD_FUNCTION void locate(const int first, const int span, Cell* (&cells)[Count],
                              Number* (&elements)[Count]) const {
    const TileIndexer& places = op.places;
    std::uint32_t left[Count];
    int offsets[Count] = {};
    std::int64_t distances[Count] = {};
    KOGRAD_UNROLL
    for (int n = 0; n < Count; ++n) {
      left[n] = first + n * span < places.count ? first + n * span : first;
    }
    KOGRAD_NO_UNROLL
    for (int number = 0; number + 1 < places.rank; ++number) {
      const TileIndexer::Axis axis = places.axes[number];
      KOGRAD_UNROLL
      for (int n = 0; n < Count; ++n) {
        const auto outer =
            static_cast<std::uint32_t>(std::uint64_t{left[n]} * axis.reciprocal >> 32);
        const std::uint32_t steps = left[n] - outer * axis.extent;
        offsets[n] += steps * axis.scratch_stride;
        distances[n] += steps * axis.stride;
        left[n] = outer;
      }
    }
    const TileIndexer::Axis last = places.axes[places.rank - 1];
    KOGRAD_UNROLL
    for (int n = 0; n < Count; ++n) {
      cells[n] = shifted(scratch + op.tile, offsets[n] + left[n] * last.scratch_stride);
      elements[n] = InMemory
                        ? kept_address(shifted(memory, distances[n] + left[n] * last.stride), 0)
                        : nullptr;
    }
  }

  /// Returns how far apart the `Count` positions of a thread are. It is rounded so that each warp
  /// starts at a multiple of its width.
  template <int Count>
  KOGRAD_FUNCTION int span() const {
    return min(op.places.count, ceil_div(op.places.count, Count * Warp::width) * Warp::width);
  }

  /// Moves `element` on by `step` bytes, and returns its old value. Without this, nvcc would
  /// compute each address with a new multiplication.
  KOGRAD_FUNCTION static Number* advance(Number*& element, const std::int64_t step) {
    Number* const before = element;
    element = kept_address(shifted(element, step), 0);
    return before;
  }

  /// Copies up to `Count` elements from one position on, and moves `cell` and `element` past them.
  template <int Count>
  KOGRAD_FUNCTION void copy_steps(Cell*& cell, Number*& element, const int steps) const {
    const int pitch = op.scratch_step;
    const std::int64_t step = op.step;
    Number numbers[Count] = {};
    const bool reads = op.access == Op::Access::read;
    if (reads || program.add) {
      Number* next = element;
      KOGRAD_UNROLL
      for (int n = 0; n < Count; ++n) {
        const Number* const from = advance(next, step);
        numbers[n] = n < steps ? *from : Number{};
      }
    }
    if (reads) {
      KOGRAD_UNROLL
      for (int n = 0; n < Count; ++n) {
        if (n < steps) {
          *shifted(cell, n * pitch) = {{numbers[n]}};
        }
      }
    } else {
      Number* next = element;
      KOGRAD_UNROLL
      for (int n = 0; n < Count; ++n) {
        Number* const to = advance(next, step);
        if (n < steps) {
          const Number number = Cell(*shifted(cell, n * pitch)).of[0];
          store_whole(to, program.add ? plus(numbers[n], number) : number, program.is_aligned);
        }
      }
    }
    cell = shifted(cell, Count * pitch);
    element = shifted(element, Count * step);
  }

  KOGRAD_FUNCTION void copy() const {
    constexpr int count = register_bytes / 2 / max(size, 8);
    KOGRAD_NO_UNROLL
    for (int place = rank; place < op.places.count; place += team_size) {
      Cell* cells[1];
      Number* elements[1];
      locate<1, true>(place, 0, cells, elements);
      KOGRAD_NO_UNROLL
      for (int steps = op.rows + (place < op.columns ? 1 : 0); steps > 0; steps -= count) {
        copy_steps<count>(cells[0], elements[0], steps);
      }
    }
  }

  /// Finds the padded length of the op's fibres by recursion, and calls the version for that
  /// length.
  template <int Width>
  KOGRAD_FUNCTION void apply_with_width() const {
    if (op.columns <= Width) {
      if constexpr (has_matrix_unit<Warp> && suits_matrix_unit(Width, size)) {
        apply_with_mma<Width>();
      } else {
        apply<Width, fibres_per_thread(Width, size)>();
      }
    } else if constexpr (Width < max_fused_side(size)) {
      apply_with_width<padded_length(Width + 1)>();
    }
  }

  /// `element(n, k)` reads element `k` of fibre `n`. It is called in rising order of `k`.
  template <int Width, int Count, class Read>
  KOGRAD_FUNCTION void read_fibres(Number (&fibres)[Count][Width], const Read& element) const {
    KOGRAD_UNROLL
    for (int k = 0; k < Width; ++k) {
      const bool is_inside = padded_length(k + 1) < Width || k == 0 || k < op.columns;
      KOGRAD_UNROLL
      for (int n = 0; n < Count; ++n) {
        fibres[n][k] = is_inside ? element(n, k) : Number{};
      }
    }
  }

  /// Multiplies `fibres` by the op's matrix, and calls `take(row, products)` for each of its rows.
  template <int Width, int Count, class Take>
  KOGRAD_FUNCTION void multiply(const Number (&fibres)[Count][Width], const Take& take) const {
    const Cell* entries = scratch + op.matrix;
    const int rows = op.rows;
    KOGRAD_UNROLL_BY_2
    for (int row = 0; row < rows; ++row, entries += Width) {
      Number weights[Width];
      load_packs(entries, widest_pack<Number>, weights);
      Number products[Count] = {};
      KOGRAD_UNROLL
      for (int k = 0; k < Width; ++k) {
        KOGRAD_UNROLL
        for (int n = 0; n < Count; ++n) {
          add_product(products[n], weights[k], fibres[n][k]);
        }
      }
      take(row, products);
    }
  }

  /// Each thread reads `Count` fibres into registers, and writes their products with the matrix.
  template <int Width, int Count>
  KOGRAD_FUNCTION void apply() const {
    const int places = span<Count>();
    const int pitch = op.scratch_step;
    const std::int64_t step = op.step;
    KOGRAD_NO_UNROLL
    for (int first = rank; first < places; first += team_size) {
      Cell* cells[Count];
      Number* elements[Count];
      Number fibres[Count][Width];
      if (op.access == Op::Access::none) {
        locate<Count, false>(first, places, cells, elements);
      } else {
        locate<Count, true>(first, places, cells, elements);
      }
      if (op.access == Op::Access::read) {
        read_fibres(fibres, [&](const int n, int /*k*/) { return *advance(elements[n], step); });
      } else {
        read_fibres(fibres, [&](const int n, const int k) {
          return Cell(*shifted(cells[n], k * pitch)).of[0];
        });
      }
      if (op.access == Op::Access::write) {
        multiply(fibres, [&](int /*row*/, const Number(&products)[Count]) {
          KOGRAD_UNROLL
          for (int n = 0; n < Count; ++n) {
            store_whole(advance(elements[n], step), products[n], program.is_aligned);
          }
        });
      } else {
        multiply(fibres, [&](const int row, const Number(&products)[Count]) {
          KOGRAD_UNROLL
          for (int n = 0; n < Count; ++n) {
            *shifted(cells[n], row * pitch) = {{products[n]}};
          }
        });
      }
    }
  }

  /// Does the work of `apply` on the matrix unit (the tensor cores). A warp takes 16 fibres at a
  /// time. Each four lanes share two fibres, and a lane has two of every eight elements and
  /// products.
  template <int Width>
  KOGRAD_FUNCTION void apply_with_mma() const {
    const int lane = rank % Warp::width;
    const int pair = lane % 4 * 2;
    const int pitch = op.scratch_step;
    const std::int64_t step = op.step;
    KOGRAD_NO_UNROLL
    for (int first = rank / Warp::width * 16; first < op.places.count;
         first += team_size / Warp::width * 16) {
      const int mine = first + lane / 4;
      Cell* cells[2];
      Number* elements[2];
      locate<2, true>(min(mine, op.places.count - 1), 8, cells, elements);
      KOGRAD_UNROLL
      for (int n = 0; n < 2; ++n) {
        cells[n] = shifted(cells[n], pair * pitch);
        advance(elements[n], pair * step);
      }
      // These two return the lane's current element of fibre `n`, and move on to its next one,
      // which is 1 further for the first of a pair and 7 further for the second.
      const auto in_scratch = [&](const int n, const int j) -> Cell& {
        Cell* const cell = cells[n];
        cells[n] = shifted(cell, (j == 0 ? 1 : 7) * pitch);
        return *cell;
      };
      const auto in_memory = [&](const int n, const int j) {
        return advance(elements[n], (j == 0 ? 1 : 7) * step);
      };

      Wide<Number> fibres[Width / 8][2][2];
      const auto read = [&](const auto& place_of) {
        KOGRAD_UNROLL
        for (int i = 0; i < Width / 4; ++i) {
          const bool is_inside = i < Width / 4 - 2 || Width - 8 + pair + i % 2 < op.columns;
          KOGRAD_UNROLL
          for (int n = 0; n < 2; ++n) {
            fibres[i / 2][i % 2][n] = convert<Wide<Number>>(place_of(n, i % 2, is_inside));
          }
        }
      };
      if (op.access == Op::Access::read) {
        read([&](const int n, const int j, const bool is_inside) {
          const Number* const element = in_memory(n, j);
          return is_inside ? *element : Number{};
        });
      } else {
        read([&](const int n, const int j, const bool is_inside) {
          const Cell& cell = in_scratch(n, j);
          return is_inside ? Cell(cell).of[0] : Number{};
        });
        for (Cell*& cell : cells) {
          cell = shifted(cell, -Width * pitch);
        }
      }
      Warp::sync();

      KOGRAD_NO_UNROLL
      for (int first_row = 0; first_row < op.rows; first_row += 8) {
        const Cell* const entries =
            scratch + op.matrix + min(first_row + lane / 4, op.rows - 1) * Width + pair;
        Wide<Number> products[2][2] = {};
        KOGRAD_UNROLL
        for (int block = 0; block < Width / 8; ++block) {
          Number weights[2];
          load_packs(entries + 8 * block, widest_pack<Number>, weights);
          add_mma<Warp>(fibres[block], weights[0], weights[1], products[0], products[1]);
        }
        KOGRAD_UNROLL
        for (int i = 0; i < 4; ++i) {
          const int j = i / 2;
          const int n = i % 2;
          const auto product = convert<Number>(products[j][n]);
          const bool is_inside = first_row + pair + j < op.rows && mine + 8 * n < op.places.count;
          if (op.access == Op::Access::write) {
            Number* const element = in_memory(n, j);
            if (is_inside) {
              store_whole(element, product, program.is_aligned);
            }
          } else if (Cell& cell = in_scratch(n, j); is_inside) {
            cell = {{product}};
          }
        }
      }
    }
  }

  /// A reduce-scatter over the warp. In each round a lane keeps one half of its sums and hands the
  /// other half to its partner, so the lanes end with different entries. Afterwards `sums` starts
  /// with the totals of the entries from the returned number on.
  template <int Count, int LaneBit>
  KOGRAD_FUNCTION int sum_over_lanes(Number* sums) const {
    int first = 0;
    if constexpr (LaneBit > 0) {
      constexpr int half = Count / 2;
      const bool is_upper = (rank & LaneBit) != 0;
      KOGRAD_UNROLL
      for (int n = 0; n < max(half, 1); ++n) {
        const Number lower = sums[n];
        const Number upper = sums[half + n];
        sums[n] =
            plus(is_upper ? upper : lower, shuffle_xor<Warp>(is_upper ? lower : upper, LaneBit));
      }
      first = (is_upper ? half : 0) + sum_over_lanes<max(half, 1), LaneBit / 2>(sums);
    }
    return first;
  }

  /// Adds the outer products of the fibres of `out_grad` and of `x` to a factor's gradient. A warp
  /// takes one block of the gradient and one slice of the fibres. A block that passes the edge of
  /// the matrix repeats the last row or column, and drops those sums.
  template <int Rows, int Columns>
  KOGRAD_FUNCTION void contract() const {
    constexpr int entries = Rows * Columns;
    const int lane = rank % Warp::width;
    const int across = ceil_div(op.columns, Columns);
    const int blocks = across * ceil_div(op.rows, Rows);
    KOGRAD_NO_UNROLL
    for (int item = rank / Warp::width; item < blocks * op.slices;
         item += team_size / Warp::width) {
      const int slice = item / blocks;
      const int first_row = item % blocks / across * Rows;
      const int first_column = item % blocks % across * Columns;
      Number sums[entries] = {};
      KOGRAD_NO_UNROLL
      for (int place = slice * Warp::width + lane; place < op.places.count;
           place += op.slices * Warp::width) {
        Cell* cells[1];
        Number* unused[1];
        locate<1, false>(place, 0, cells, unused);
        Number x[Columns];
        KOGRAD_UNROLL
        for (int column = 0; column < Columns; ++column) {
          const int k = min(first_column + column, op.columns - 1);
          x[column] = conjugate(Cell(*shifted(cells[0], k * op.scratch_step)).of[0]);
        }
        KOGRAD_UNROLL
        for (int row = 0; row < Rows; ++row) {
          const int k = min(first_row + row, op.rows - 1);
          const Cell out_grad = *shifted(cells[0] + program.gradient_tile, k * op.scratch_step);
          KOGRAD_UNROLL
          for (int column = 0; column < Columns; ++column) {
            add_product(sums[row * Columns + column], out_grad.of[0], x[column]);
          }
        }
      }
      const int first = sum_over_lanes<entries, Warp::width / 2>(sums);
      const bool leads = lane % max(Warp::width / entries, 1) == 0;
      KOGRAD_UNROLL
      for (int n = 0; n < max(entries / Warp::width, 1); ++n) {
        const int row = first_row + (first + n) / Columns;
        const int column = first_column + (first + n) % Columns;
        if (leads && row < op.rows && column < op.columns) {
          Number& total = scratch[op.matrix + (slice * op.rows + row) * op.columns + column].of[0];
          total = plus(total, sums[n]);
        }
      }
    }
  }
};

template <class Number>
struct FusedPass {
  using Cell = Pack<Number>;

  static constexpr int max_threads = max_team_size;
  static constexpr int registers = fused_registers;

  Program program;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    auto* const scratch = reinterpret_cast<Cell*>(team.pinned_scratch());
    prepare(team, scratch);
    const std::int64_t first = team.number() * program.tiles_per_team;
    const std::int64_t end = min(first + program.tiles_per_team, program.tiles.size);
    KOGRAD_NO_UNROLL
    for (std::int64_t tile = first; tile < end; ++tile) {
      KOGRAD_NO_UNROLL
      for (int number = 0; number < program.op_count; ++number) {
        const Op& op = program.ops[number];
        auto* memory = static_cast<Number*>(program.data[op.operand]);
        if (op.access != Op::Access::none) {
          memory += program.tiles.offset(tile, op.operand);
        }
        team.barrier();
        OpRunner<Number, typename Team::Warp>{program, op,          scratch,
                                              memory,  team.rank(), team.size()}
            .run();
      }
    }
    if (program.sums_count > 0) {
      team.barrier();
      write_sums(team, scratch);
    }
  }

 private:
  /// Loads the matrices into shared memory, and clears the sums of the gradients there.
  template <class Team>
  KOGRAD_FUNCTION void prepare(const Team& team, Cell* const scratch) const {
    KOGRAD_NO_UNROLL
    for (int number = 0; number < program.load_count; ++number) {
      const Matrix matrix = program.loads[number].matrix;
      const int width = padded_length(static_cast<int>(matrix.columns));
      const int reciprocal = program.loads[number].reciprocal;
      KOGRAD_UNROLL_BY_8
      for (int entry = team.rank(); entry < static_cast<int>(matrix.rows) * width;
           entry += team.size()) {
        const int row = entry * reciprocal >> 16;
        const int column = entry - row * width;
        Number value{};
        if (column < matrix.columns) {
          value = static_cast<const Number*>(
              matrix.data)[row * matrix.row_stride + column * matrix.column_stride];
          value = matrix.conjugate ? conjugate(value) : value;
        }
        scratch[program.loads[number].offset + entry] = {{value}};
      }
    }
    KOGRAD_NO_UNROLL
    for (int number = 0; number < program.sums_count; ++number) {
      const Program::Sums sums = program.sums[number];
      KOGRAD_NO_UNROLL
      for (int entry = team.rank(); entry < sums.slices * sums.entries; entry += team.size()) {
        scratch[sums.offset + entry] = {};
      }
    }
  }

  /// Adds up the slices of each gradient, and stores the result as this team's partial sums.
  template <class Team>
  KOGRAD_FUNCTION void write_sums(const Team& team, const Cell* const scratch) const {
    Number* part = static_cast<Number*>(program.parts) + team.number() * program.part_entries;
    KOGRAD_NO_UNROLL
    for (int number = 0; number < program.sums_count; ++number) {
      const Program::Sums sums = program.sums[number];
      KOGRAD_NO_UNROLL
      for (int entry = team.rank(); entry < sums.entries; entry += team.size()) {
        Number total{};
        KOGRAD_NO_UNROLL
        for (int slice = 0; slice < sums.slices; ++slice) {
          total = plus(total, scratch[sums.offset + slice * sums.entries + entry].of[0]);
        }
        part[entry] = total;
      }
      part += sums.entries;
    }
  }
};

}  // namespace kograd::impl::kron::apply::gpu
