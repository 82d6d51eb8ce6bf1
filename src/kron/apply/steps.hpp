/// \file
/// The steps that a call of `kron_apply` is made of, and the Engine that runs them on a CPU or a
/// GPU.
///
/// The algorithm is a chain of tensor-times-matrix products, also known as sum factorization. A
/// vector is seen as a tensor with one axis for each factor. A factor multiplies each *fibre* along
/// its own axis, that is each set of elements that differ only in their index on that axis. So the
/// factors may be applied in any order, and neighbouring ones can be *fused* into one pass through
/// memory.
#pragma once

#include "core/strided_indexer.hpp"
#include "kron/apply/problem.hpp"
#include "kron/format.hpp"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace kograd::impl::kron::apply {

/// The operands of a Pass.
enum PassOperand : int { in_x, in_out, in_x_grad };

/// One pass through memory, which applies some neighbouring factors to each *column*. A column is
/// the elements that share their indices on all other axes and in the batch. If one of the factors
/// has a gradient, the pass computes the gradients instead, and `out` stands for `out_grad`.
struct Pass {
  DType type;
  std::vector<Factor> factors;
  std::vector<int> order;     ///< The order in which the factors are applied.
  void* data[3];              ///< That of `x_grad` may be null.
  Offsets<3> stride;          ///< Between the elements of a column.
  StridedIndexer<3> columns;  ///< Its origin is 0. If fused, its steps rise through `x`.
  bool add;                   ///< Whether the result, `out` or `x_grad`, is added to.
};

/// The operands of a MatrixProduct.
enum ProductOperand : int { in_a, in_b, in_c };

/// The matrix product `c = a b`, in which each index may stand for several axes.
struct MatrixProduct {
  DType type;
  void* data[3];
  StridedIndexer<3> rows;     ///< Of `a` and `c`.
  StridedIndexer<3> columns;  ///< Of `b` and `c`.
  StridedIndexer<3> depth;    ///< Of `a` and `b`.
  bool conjugate[2];
  bool add;
};

/// Adds up `count` dense arrays of partial sums, which lie `pitch` elements apart, in `double`. If
/// `count` is 0, it writes zeros.
struct Fold {
  DType type;
  const void* parts;
  std::int64_t count;
  std::int64_t pitch;
  void* target;
  StridedIndexer<1> entries;  ///< Where each element of an array belongs in `target`.
  bool conjugate;
  bool add;
};

/// Returns the same product in the form `c^T = b^T a^T`.
MatrixProduct transposed(const MatrixProduct& product);

/// Returns the matrix products that do the work of a pass with a single factor.
std::vector<MatrixProduct> products_of(const Pass& pass);

/// Return the Fold of row-major partial sums into a matrix, or into the `c` of a product.
Fold fold_into(DType type, const Matrix& matrix, bool add, const void* parts, std::int64_t count,
               std::int64_t pitch);
Fold fold_into(const MatrixProduct& product, const void* parts, std::int64_t count);

inline void* advanced(const void* data, const std::int64_t elements, const DType type) {
  return static_cast<std::byte*>(const_cast<void*>(data)) + elements * size_of(type);
}

/// Some neighbouring factors that might share a pass.
struct FusionCandidate {
  DType type;
  bool is_gradient;
  int count;
  const Factor* factors;
  std::int64_t volume;   ///< The product of the factors' longer sides, capped at 2^40.
  std::int64_t longest;  ///< The longest side of any of the factors.
  std::int64_t columns;
  std::int64_t run;  ///< How many of the columns lie side by side in memory.
};

/// The limits by which the schedule cuts the batch of vectors into chunks.
struct ChunkLimits {
  std::int64_t workspace_bytes;  ///< The most memory for the vectors between passes.
  std::int64_t cached_bytes;     ///< The most that one pass can leave in a cache for the next.
};

/// Returns memory that, like the workspace of a Call, is valid until the next request.
using Allocate = std::function<std::byte*(std::size_t bytes)>;

/// Runs steps on one kind of hardware. What it decides may depend on shapes and strides, but never
/// on the number of its threads, so that the bits of a result do not either.
class Engine {
 public:
  virtual bool can_fuse(const FusionCandidate& candidate) const = 0;
  virtual ChunkLimits chunk_limits() const = 0;

  /// Returns memory for the vectors between passes, which is separate from the steps' own
  /// workspace.
  virtual std::byte* staging(std::size_t bytes) = 0;

  /// A forward pass that keeps the length of a column may work in place, with `x` equal to `out`.
  /// \pre `can_fuse` accepted the factors of `pass`.
  virtual void run(const Pass& pass) = 0;
  virtual void run(const MatrixProduct& product) = 0;
  virtual void run(const Fold& fold) = 0;

  /// In a dry run the steps ask for their workspace, and launch nothing.
  virtual void set_dry_run(bool is_dry) = 0;
  virtual bool is_dry_run() const = 0;

 protected:
  ~Engine() = default;
};

/// Calls `visit(Number())` with the float, double or Complex that `type` is.
template <class Visit>
void with_float_or_complex(const DType type, const Visit& visit) {
  with_number(type, [&](auto number) {
    if constexpr (!std::is_integral_v<decltype(number)>) {
      visit(number);
    }
  });
}

/// The type in which a Fold sums.
template <class Number>
using Wide = std::conditional_t<is_complex_number<Number>, Complex<double>, double>;

/// One step of Kahan's summation. It adds `low` to `high`, and leaves the rounding error in `low`,
/// to which the caller adds the next terms. Complex numbers take one call for each part.
template <class Real>
KOGRAD_FUNCTION void kahan_carry(Real& low, Real& high) {
  const Real sum = high + low;
  const Real error = low - (sum - high);
  low = is_nan(error * 0) ? 0 : error;  // An infinite sum stays one.
  high = sum;
}

/// Stores the sum of one entry of a Fold in its target.
template <class Number>
KOGRAD_FUNCTION void store_sum(const Fold& fold, const std::int64_t entry, Wide<Number> sum) {
  Number& target = static_cast<Number*>(fold.target)[fold.entries(entry)[0]];
  sum = fold.conjugate ? conjugate(sum) : sum;
  target = convert<Number>(fold.add ? plus(sum, convert<Wide<Number>>(target)) : sum);
}

}  // namespace kograd::impl::kron::apply
