/// \file
/// The register-blocked micro-kernels of kernels.hpp. Each keeps a block of running sums in vector
/// registers. Included once for each target: see primitives/simd/target.hpp.
#include "kron/apply/host/packing.hpp"

namespace kograd::impl::kron::apply::host::KOGRAD_SIMD_TARGET {

template <class Real>
struct MicroKernels {
  using V = Simd<Real>;

  static constexpr int lanes = V::lanes;
  static constexpr int line = max_lanes<Real>;
  static constexpr int vectors = line / lanes;

  /// The vectors of running sums for one fibre. Eight keep two multipliers busy, and leave room in
  /// 16 registers.
  static constexpr int running_sums = 8;

  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias of a dependent type
  typedef Real Vector __attribute__((vector_size(widest_vector_bytes), may_alias));

  static const Vector* vectors_at(const Real* from) {
    return reinterpret_cast<const Vector*>(from);
  }

  /// The number of fibres that share the loads of the matrix. Only AVX-512 has the registers for
  /// two, and only there would the loads for one fibre take longer than its products.
  static constexpr int fibres_together = widest_vector_bytes == 64 ? 2 : 1;

  /// The rows and columns of the block of a gradient that is summed at a time. Its entries fill a
  /// whole number of vectors.
  static constexpr int contracted_rows = 4;
  static constexpr int contracted_columns = running_sums * fibres_together / contracted_rows;

  /// Where a fibre is read, and where its product goes.
  struct Ends {
    const Real* x;
    Real* out;
  };

  /// Computes `Rows` elements, from `first_row` on, of the products of `Count` fibres. The elements
  /// of a fibre lie `x_pitch` reals apart, and those of its product `pitch` reals.
  template <int Planes, int Rows, int Count>
  [[gnu::always_inline]] static void multiply_rows(const Real* matrix, const Ends* ends,
                                                   const std::int64_t first_row,
                                                   const std::int64_t depth,
                                                   const std::int64_t x_pitch,
                                                   const std::int64_t pitch, const bool add) {
    constexpr int parts = Count * vectors;
    Vector sums[Rows][parts][Planes] = {};
    for (std::int64_t step = 0; step < depth; ++step, matrix += Planes * line) {
#pragma GCC unroll 8
      for (int row = 0; row < Rows; ++row) {
#pragma GCC unroll 4
        for (int part = 0; part < parts; ++part) {
          const Vector* const x =
              vectors_at(ends[part / vectors].x + step * x_pitch) + part % vectors;
          sums[row][part][0] += matrix[row] * x[0];
          if constexpr (Planes == 2) {
            sums[row][part][0] -= matrix[line + row] * x[vectors];
            sums[row][part][1] += matrix[row] * x[vectors];
            sums[row][part][1] += matrix[line + row] * x[0];
          }
        }
      }
    }
#pragma GCC unroll 8
    for (int row = 0; row < Rows; ++row) {
#pragma GCC unroll 8
      for (int number = 0; number < parts * Planes; ++number) {
        const int part = number / Planes;
        const Vector sum = sums[row][part][number % Planes];
        Vector& to =
            reinterpret_cast<Vector*>(ends[part / vectors].out + (first_row + row) * pitch +
                                      number % Planes * line)[part % vectors];
        to = add ? to + sum : sum;
      }
    }
  }

  /// Computes the rows from `row` on, in blocks of `Rows`, and the remainder in blocks of half the
  /// size and so on.
  template <int Planes, int Count, int Rows = running_sums / vectors / Planes>
  [[gnu::always_inline]] static void multiply_from(std::size_t row, const Fibres& fibres,
                                                   const Real* matrix, const Ends* ends,
                                                   const std::int64_t x_pitch, const bool add) {
    for (; row + Rows <= static_cast<std::size_t>(fibres.rows); row += Rows) {
      multiply_rows<Planes, Rows, Count>(
          matrix + row / line * fibres.depth * Planes * line + row % line, ends, row, fibres.depth,
          x_pitch, fibres.inner * Planes * line, add);
    }
    if constexpr (Rows > 1) {
      multiply_from<Planes, Count, Rows / 2>(row, fibres, matrix, ends, x_pitch, add);
    }
  }

  template <int Planes>
  static void copy_fibre(const Real* from, const std::int64_t pitch, const std::int64_t depth,
                         Real* to) {
    for (std::int64_t step = 0; step < depth; ++step) {
      for (int part = 0; part < Planes * vectors; ++part) {
        reinterpret_cast<Vector*>(to + step * Planes * line)[part] =
            vectors_at(from + step * pitch)[part];
      }
    }
  }

  template <int Planes>
  static void multiply_fibres(const Fibres fibres, const Real* matrix, const Real* x, Real* out,
                              const bool add) {
    const std::int64_t pitch = fibres.inner * Planes * line;
    const bool copies = pitch * sizeof(Real) % crowded_pitch_bytes == 0 &&
                        fibres.depth <= max_copied_depth &&
                        min(fibres.rows, fibres.depth) > running_sums;
    const std::int64_t x_pitch = copies ? Planes * line : pitch;
    alignas(cache_line_bytes) Real copied[2][max_copied_depth * Planes * line];
    Ends ends[2] = {};
    bool is_waiting = false;
    for (std::int64_t outer = 0; outer < fibres.outer; ++outer) {
      for (std::int64_t inner = 0; inner < pitch; inner += Planes * line) {
        is_waiting = fibres_together == 2 && !is_waiting;
        ends[1] = ends[0];
        ends[0] = {x + outer * fibres.depth * pitch + inner,
                   out + outer * fibres.rows * pitch + inner};
        if (copies) {
          copy_fibre<Planes>(ends[0].x, pitch, fibres.depth, copied[is_waiting ? 1 : 0]);
          ends[0].x = copied[is_waiting ? 1 : 0];
        }
        if (!is_waiting) {
          multiply_from<Planes, fibres_together>(0, fibres, matrix, ends, x_pitch, add);
        }
      }
    }
    if (is_waiting) {
      multiply_from<Planes, 1>(0, fibres, matrix, ends, x_pitch, add);
    }
  }

  static void multiply(const Fibres& fibres, const Real* matrix, const Real* x, Real* out,
                       const bool add) {
    (fibres.planes == 2 ? multiply_fibres<2> : multiply_fibres<1>)(fibres, matrix, x, out, add);
  }

  /// Multiplies one plane of `out` with one plane of `x`, and adds `sign` times the result to one
  /// block of `totals`. It covers `outers` outer indices, and the first `length` reals along the
  /// inner index. A block that passes the edge of the matrix repeats the last row or column, and
  /// drops those sums.
  static void contract_block(const Fibres fibres, const std::int64_t outers,
                             const std::int64_t length, const std::int64_t first_row,
                             const std::int64_t first_column, const Real* out, const Real* x,
                             const Real sign, double* totals) {
    constexpr int rows = contracted_rows;
    constexpr int columns = contracted_columns;
    const std::int64_t pitch = fibres.inner * fibres.planes * line;
    std::int64_t down[rows];
    for (int row = 0; row < rows; ++row) {
      down[row] = min(first_row + row, fibres.rows - 1) * pitch;
    }
    std::int64_t across[columns];
    for (int column = 0; column < columns; ++column) {
      across[column] = min(first_column + column, fibres.depth - 1) * pitch;
    }
    Vector sums[rows * columns] = {};
    for (std::int64_t outer = 0; outer < outers; ++outer) {
      for (std::int64_t inner = 0; inner < length; inner += fibres.planes * line) {
#pragma GCC unroll 4
        for (int part = 0; part < vectors; ++part) {
#pragma GCC unroll 16
          for (int sum = 0; sum < rows * columns; ++sum) {
            sums[sum] += vectors_at(out + down[sum / columns] + inner)[part] *
                         vectors_at(x + across[sum % columns] + inner)[part];
          }
        }
      }
      out += fibres.rows * pitch;
      x += fibres.depth * pitch;
    }
    Real of_lanes[rows * columns];
#pragma GCC unroll 4
    for (int first = 0; first < rows * columns; first += lanes) {
      V::store(sum_of_lanes<lanes>(sums + first), of_lanes + first);
    }
    for (std::int64_t row = 0; row < min<std::int64_t>(rows, fibres.rows - first_row); ++row) {
      for (std::int64_t column = 0;
           column < min<std::int64_t>(columns, fibres.depth - first_column); ++column) {
        totals[((first_row + row) * fibres.depth + first_column + column) * fibres.planes] +=
            sign * of_lanes[row * columns + column];
      }
    }
  }

  /// Reduces `Count` vectors to one. In the result, the lanes whose numbers are `n` modulo `Count`
  /// add up to the sum of all lanes of `sums[n]`.
  template <int Count>
  [[gnu::always_inline]] static typename V::Vector sum_of_lanes(const Vector* sums) {
    if constexpr (Count == 1) {
      return sums[0];
    } else {
      const auto low = sum_of_lanes<Count / 2>(sums);
      const auto high = sum_of_lanes<Count / 2>(sums + Count / 2);
      return V::template shuffle<BlockSwap<Count / 2, 0>>(low, high) +
             V::template shuffle<BlockSwap<Count / 2, 1>>(low, high);
    }
  }

  static void contract_fibres(const Fibres& fibres, const std::int64_t outers,
                              const std::int64_t length, const Real* out, const Real* x,
                              double* sums) {
    for (std::int64_t row = 0; row < fibres.rows; row += contracted_rows) {
      for (std::int64_t column = 0; column < fibres.depth; column += contracted_columns) {
        for (int out_plane = 0; out_plane < fibres.planes; ++out_plane) {
          for (int x_plane = 0; x_plane < fibres.planes; ++x_plane) {
            contract_block(fibres, outers, length, row, column, out + out_plane * line,
                           x + x_plane * line, x_plane > out_plane ? -1 : 1,
                           sums + (out_plane ^ x_plane));
          }
        }
      }
    }
  }

  /// Cuts the fibres into groups, so that no running sum has more than `max_contracted_terms`
  /// terms.
  static void contract(const Fibres& fibres, const Real* out, const Real* x, double* sums) {
    constexpr std::int64_t most = max_contracted_terms / vectors;
    const std::int64_t step = fibres.planes * line;
    const std::int64_t inners = min(fibres.inner, most);
    const std::int64_t outers = most / inners;
    for (std::int64_t outer = 0; outer < fibres.outer; outer += outers) {
      for (std::int64_t inner = 0; inner < fibres.inner; inner += inners) {
        contract_fibres(fibres, min(outers, fibres.outer - outer),
                        min(inners, fibres.inner - inner) * step,
                        out + (outer * fibres.rows * fibres.inner + inner) * step,
                        x + (outer * fibres.depth * fibres.inner + inner) * step, sums);
      }
    }
  }
};

inline const KernelSet* micro_kernels() {
  static constexpr KernelSet set{{pack_panels<float>, move_panels<float, false>,
                                  MicroKernels<float>::multiply, MicroKernels<float>::contract},
                                 {pack_panels<double>, move_panels<double, false>,
                                  MicroKernels<double>::multiply, MicroKernels<double>::contract}};
  return &set;
}

}  // namespace kograd::impl::kron::apply::host::KOGRAD_SIMD_TARGET
