/// \file
/// The kernels of kernels.hpp, in the compiler's vectors at the width of one instruction set.
/// Included once for each: see primitives/simd/target.hpp.

namespace kograd::impl::KOGRAD_SIMD_TARGET {

template <class Real>
struct LineKernels {
  using Fibres = kron_apply::host::Fibres;

  static constexpr int vector_bytes = Simd<std::int32_t>::lanes * 4;
  static constexpr int lanes = vector_bytes / sizeof(Real);
  static constexpr int line = max_lanes<Real>;
  static constexpr int vectors = line / lanes;

  /// Eight running sums keep two multipliers busy, and leave room in 16 registers.
  static constexpr int running_sums = 8;

  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias of a dependent type
  typedef Real Vector __attribute__((vector_size(vector_bytes), may_alias));

  static const Vector* vectors_at(const Real* from) {
    return reinterpret_cast<const Vector*>(from);
  }

  /// `Rows` elements of one fibre. The elements of both fibres are `pitch` apart.
  template <int Planes, int Rows>
  [[gnu::always_inline]] static void multiply_rows(const Real* matrix, const Real* x, Real* out,
                                                   const std::int64_t depth,
                                                   const std::int64_t pitch, const bool add) {
    Vector sums[Rows][Planes * vectors] = {};
    for (std::int64_t step = 0; step < depth; ++step, x += pitch, matrix += Planes * line) {
#pragma GCC unroll 8
      for (int row = 0; row < Rows; ++row) {
#pragma GCC unroll 4
        for (int part = 0; part < vectors; ++part) {
          const Vector re = vectors_at(x)[part];
          sums[row][part] += matrix[row] * re;
          if constexpr (Planes == 2) {
            const Vector im = vectors_at(x)[vectors + part];
            sums[row][part] -= matrix[line + row] * im;
            sums[row][vectors + part] += matrix[row] * im;
            sums[row][vectors + part] += matrix[line + row] * re;
          }
        }
      }
    }
#pragma GCC unroll 8
    for (int row = 0; row < Rows; ++row) {
      auto* const to = reinterpret_cast<Vector*>(out + row * pitch);
#pragma GCC unroll 8
      for (int part = 0; part < Planes * vectors; ++part) {
        to[part] = add ? to[part] + sums[row][part] : sums[row][part];
      }
    }
  }

  /// The rows from `row` on, in blocks of `Rows` and then of ever fewer.
  template <int Planes, int Rows>
  [[gnu::always_inline]] static void multiply_fibre(const Fibres& fibres, std::size_t row,
                                                    const Real* matrix, const Real* x, Real* out,
                                                    const bool add) {
    const std::int64_t pitch = fibres.inner * Planes * line;
    for (; row + Rows <= static_cast<std::size_t>(fibres.rows); row += Rows) {
      multiply_rows<Planes, Rows>(matrix + row / line * fibres.depth * Planes * line + row % line,
                                  x, out + row * pitch, fibres.depth, pitch, add);
    }
    if constexpr (Rows > 1) {
      multiply_fibre<Planes, Rows / 2>(fibres, row, matrix, x, out, add);
    }
  }

  template <int Planes>
  static void multiply_fibres(const Fibres fibres, const Real* matrix, const Real* x, Real* out,
                              const bool add) {
    const std::int64_t pitch = fibres.inner * Planes * line;
    for (std::int64_t outer = 0; outer < fibres.outer; ++outer) {
      for (std::int64_t inner = 0; inner < pitch; inner += Planes * line) {
        multiply_fibre<Planes, running_sums / vectors / Planes>(
            fibres, 0, matrix, x + outer * fibres.depth * pitch + inner,
            out + outer * fibres.rows * pitch + inner, add);
      }
    }
  }

  static void multiply(const Fibres& fibres, const Real* matrix, const Real* x, Real* out,
                       const bool add) {
    (fibres.planes == 2 ? multiply_fibres<2> : multiply_fibres<1>)(fibres, matrix, x, out, add);
  }

  /// One plane of `out` with one of `x`, for a block of sums. A block past the edge repeats the
  /// last row or column, and drops those sums.
  static void contract_block(const Fibres fibres, const std::int64_t first_row,
                             const std::int64_t first_column, const Real* out, const Real* x,
                             const Real sign, Real* totals) {
    constexpr int columns = 2;
    constexpr int rows = running_sums / columns;
    const std::int64_t pitch = fibres.inner * fibres.planes * line;
    std::int64_t down[rows];
    for (int row = 0; row < rows; ++row) {
      down[row] = min(first_row + row, fibres.rows - 1) * pitch;
    }
    const std::int64_t across[] = {first_column * pitch,
                                   min(first_column + 1, fibres.depth - 1) * pitch};
    Vector sums[rows][columns] = {};
    for (std::int64_t outer = 0; outer < fibres.outer; ++outer) {
      for (std::int64_t inner = 0; inner < pitch; inner += fibres.planes * line) {
#pragma GCC unroll 4
        for (int part = 0; part < vectors; ++part) {
#pragma GCC unroll 8
          for (int sum = 0; sum < running_sums; ++sum) {
            sums[sum / columns][sum % columns] +=
                vectors_at(out + down[sum / columns] + inner)[part] *
                vectors_at(x + across[sum % columns] + inner)[part];
          }
        }
      }
      out += fibres.rows * pitch;
      x += fibres.depth * pitch;
    }
#pragma GCC unroll 8
    for (int sum = 0; sum < running_sums; ++sum) {
      const std::int64_t row = first_row + sum / columns;
      const std::int64_t column = first_column + sum % columns;
      if (row < fibres.rows && column < fibres.depth) {
        totals[(row * fibres.depth + column) * fibres.planes] +=
            sign * sum_of_lanes(sums[sum / columns][sum % columns]);
      }
    }
  }

  static Real sum_of_lanes(const Vector vector) {
    Real total = 0;
    for (int lane = 0; lane < lanes; ++lane) {
      total += vector[lane];
    }
    return total;
  }

  static void contract(const Fibres& fibres, const Real* out, const Real* x, Real* sums) {
    for (std::int64_t row = 0; row < fibres.rows; row += running_sums / 2) {
      for (std::int64_t column = 0; column < fibres.depth; column += 2) {
        for (int out_plane = 0; out_plane < fibres.planes; ++out_plane) {
          for (int x_plane = 0; x_plane < fibres.planes; ++x_plane) {
            contract_block(fibres, row, column, out + out_plane * line, x + x_plane * line,
                           x_plane > out_plane ? -1 : 1, sums + (out_plane ^ x_plane));
          }
        }
      }
    }
  }
};

inline const kron_apply::host::KernelSet* line_kernels() {
  static constexpr kron_apply::host::KernelSet set{
      {LineKernels<float>::multiply, LineKernels<float>::contract},
      {LineKernels<double>::multiply, LineKernels<double>::contract}};
  return &set;
}

}  // namespace kograd::impl::KOGRAD_SIMD_TARGET
