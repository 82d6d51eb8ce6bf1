#include "kron/apply/blas.hpp"

#include <algorithm>
#include <limits>
#include <optional>

namespace kograd::impl::kron::apply {
namespace {

/// A BLAS may add all the terms of a sum one after the other, in the type of the elements. A sum of
/// 512 equal floats then has a relative error of up to 7.7e-6. Longer sums go to kograd's kernels,
/// whose error does not grow with the number of terms.
constexpr std::int64_t max_terms_in_float = 512;

/// Describes a matrix to the BLAS, with the first run of `down` as its rows and the first run of
/// `across` as its columns. Returns nothing if a BLAS cannot take its strides or its alignment.
std::optional<Gemm::Operand> as_operand(const MatrixProduct& product, const int operand,
                                        const StridedIndexer<3>& down,
                                        const StridedIndexer<3>& across) {
  const auto stored = [&](const StridedIndexer<3>& fast, const StridedIndexer<3>& slow,
                          const char op) -> std::optional<Gemm::Operand> {
    const std::int64_t rows = fast.run_length();
    const std::int64_t columns = slow.run_length();
    const std::int64_t pitch = columns > 1 ? slow.run_stride(operand) : rows;
    if ((rows > 1 && fast.run_stride(operand) != 1) || pitch < rows ||
        std::max(pitch, columns) > std::numeric_limits<int>::max()) {
      return std::nullopt;
    }
    return Gemm::Operand{product.data[operand], rows, columns, pitch, op};
  };
  if (reinterpret_cast<std::uintptr_t>(product.data[operand]) % size_of(product.type) != 0) {
    return std::nullopt;
  }
  if (operand == in_c) {
    return stored(down, across, 'N');
  }
  if (product.conjugate[operand] && is_complex(product.type)) {
    return stored(across, down, 'C');  // A BLAS conjugates only what it transposes.
  }
  const auto plain = stored(down, across, 'N');
  return plain ? plain : stored(across, down, 'T');
}

/// Returns one call for each combination of runs of the rows, the columns and the depth. Returns
/// none unless `c` is column-major and the BLAS can take `a` and `b`.
std::vector<Gemm> split_into_runs(const MatrixProduct& product) {
  const auto a = as_operand(product, in_a, product.rows, product.depth);
  const auto b = as_operand(product, in_b, product.depth, product.columns);
  const auto c = as_operand(product, in_c, product.rows, product.columns);
  if (!a || !b || !c) {
    return {};
  }
  std::vector<Gemm> calls;
  for (std::int64_t row = 0; row < product.rows.size; row += c->rows) {
    for (std::int64_t column = 0; column < product.columns.size; column += c->columns) {
      for (std::int64_t step = 0; step < product.depth.size; step += product.depth.run_length()) {
        const auto moved = [&](Gemm::Operand matrix, const int operand) {
          const std::int64_t offset = product.rows(row)[operand] +
                                      product.columns(column)[operand] +
                                      product.depth(step)[operand];
          matrix.data = advanced(matrix.data, offset, product.type);
          return matrix;
        };
        calls.push_back({product.type, moved(*a, in_a), moved(*b, in_b), moved(*c, in_c),
                         product.add || step > 0});
      }
    }
  }
  return calls;
}

}  // namespace

std::vector<Gemm> Blas::calls_for(const MatrixProduct& product) const {
  const std::int64_t terms = product.depth.size * (is_complex(product.type) ? 2 : 1);
  if (component_of(product.type) == DType::f32 && terms > max_terms_in_float) {
    return {};
  }
  std::int64_t sides[] = {product.rows.run_length(), product.columns.run_length(),
                          product.depth.run_length()};
  std::sort(sides, sides + 3);
  const double work = static_cast<double>(sides[0]) * sides[1] * sides[2];
  // A single call may be thin, as it is for a few vectors. Many thin calls are slow, because each
  // would read the whole factor.
  const bool is_one_call = product.columns.rank == 1 && product.depth.rank == 1;
  if (!gemm || sides[is_one_call ? 1 : 0] < min_side || work < min_work) {
    return {};
  }
  std::vector<Gemm> calls = split_into_runs(product);
  if (calls.empty()) {
    calls = split_into_runs(transposed(product));
  }
  return calls;
}

}  // namespace kograd::impl::kron::apply
