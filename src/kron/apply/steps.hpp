/// \file
/// The steps that a call is made of, and the Engine that takes them on a CPU or a GPU.
///
/// A vector is a tensor with an axis for each factor, and a factor acts along its own axis alone.
/// So factors may be applied in any order, and several neighbours in one trip through memory.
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

/// Applies some neighbouring factors to each *column*: each place on the other axes and the batch.
/// If a factor has a gradient, this is the gradient of that instead, and `out` is read.
struct Pass {
  DType type;
  std::vector<Factor> factors;
  std::vector<int> order;     ///< In which the factors are applied.
  void* data[3];              ///< That of `x_grad` may be null.
  Offsets<3> stride;          ///< Between the elements of a column.
  StridedIndexer<3> columns;  ///< From an origin of 0. If it is fused, it moves up through `x`.
  bool add;                   ///< To `out`, or to `x_grad`.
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

/// Sums `count` packed arrays, `pitch` elements apart, in `double`. Without any it writes zeros.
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

/// The same sums as `c^T = b^T a^T`.
MatrixProduct transposed(const MatrixProduct& product);

/// The Products that do the work of a pass with one factor.
std::vector<MatrixProduct> products_of(const Pass& pass);

/// Of row-major parts into a matrix, or into the `c` of a product.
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
  std::int64_t volume;   ///< The product of the factors' longer sides, up to 2^40.
  std::int64_t longest;  ///< Of all their sides.
  std::int64_t columns;
  std::int64_t run;  ///< How many of the columns lie side by side in memory.
};

struct ChunkLimits {
  std::int64_t workspace_bytes;  ///< For the vectors between passes.
  std::int64_t cached_bytes;     ///< Of vectors that one pass should leave in a cache for the next.
};

/// Gives memory as Call does: it is valid until the next request.
using Allocate = std::function<std::byte*(std::size_t bytes)>;

/// What an engine decides may follow from shapes and strides, but never from its threads.
class Engine {
 public:
  virtual bool can_fuse(const FusionCandidate& candidate) const = 0;
  virtual ChunkLimits chunk_limits() const = 0;

  /// Memory that the steps leave alone.
  virtual std::byte* staging(std::size_t bytes) = 0;

  /// A forward pass that keeps the length of a column may have its `x` for its `out`.
  /// \pre `can_fuse` took these factors.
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

/// Moves `low` into `high`, but for the rounding error, which stays in `low`: Kahan's summation, if
/// the next terms are added to `low`. It serves for reals, and for the parts of complex numbers.
template <class Real>
KOGRAD_FUNCTION void kahan_carry(Real& low, Real& high) {
  const Real sum = high + low;
  const Real error = low - (sum - high);
  low = is_nan(error * 0) ? 0 : error;  // An infinite sum stays one.
  high = sum;
}

template <class Number>
KOGRAD_FUNCTION void store_sum(const Fold& fold, const std::int64_t entry, Wide<Number> sum) {
  Number& target = static_cast<Number*>(fold.target)[fold.entries(entry)[0]];
  sum = fold.conjugate ? conjugate(sum) : sum;
  target = convert<Number>(fold.add ? plus(sum, convert<Wide<Number>>(target)) : sum);
}

}  // namespace kograd::impl::kron::apply
