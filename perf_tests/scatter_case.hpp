/// \file
/// One call of a scatter or gather operator, or of its gradient.
#pragma once

#include "workload.hpp"

#include <kograd/scatter_options.hpp>
#include <kograd/summation.hpp>

namespace kograd::perf {

struct ScatterCase {
  enum class Address {
    along_axis,  ///< An index of the rank of x, which stretches where its extent is 1.
    slices,      ///< `x[index]` or `x[:, index]`, of a matrix.
    points,      ///< `x[i, j]`.
    mask,        ///< `x[mask]`, of a vector.
  };

  /// The compulsory bytes are the same for all three, so that their times compare directly.
  enum class Planning {
    none,
    replay,  ///< A ScatterPlan stands for the index.
    build,   ///< Only making that plan, and freeing it, is timed.
  };

  Address address;
  Extents x;
  Extents index;
  std::int64_t axis = 0;
  Reduce reduce = Reduce::assign;  ///< With subscripts, `add` stands for `accumulate`.
  bool gathers = false;
  bool is_gradient = false;  ///< Both, where there are two.
  bool scalar_value = false;
  bool in_place = false;
  bool column_major = false;  ///< Every tensor of the call.
  impl::DType type = impl::DType::f32;
  impl::DType index_type = impl::DType::i64;
  Data index_data = Data::uniform;
  Data x_data = Data::uniform;
  Summation summation = Summation::repeatable;
  Planning planning = Planning::none;

  /// Whether it takes the sums that `summation` is about.
  bool sums() const { return gathers ? is_gradient : !is_gradient && reduce == Reduce::add; }

  /// The basis of its workspace is the number of indices, or of elements of the mask.
  Work work() const;
};

}  // namespace kograd::perf
