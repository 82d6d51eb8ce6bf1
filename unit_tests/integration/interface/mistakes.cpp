/// \file
/// Calls that must not compile. expect_errors.cmake demands exactly one error for each, with the
/// text after its "expect:".
#ifdef KOGRAD_MAKE_MISTAKES
#include "integration/interface/mistaken_arguments.hpp"

#include <kograd/kograd.hpp>

#include <complex>
#include <vector>

namespace kograd::test {

void make_mistakes(const TestSpace& space) {
  // expect: median: out must hold non-const values
  median(space, view<float*>(), view<const float>());
  // expect: median: out must have the element type of x, or double for integers
  median(space, view<float*>(), view<double>());
  // expect: median: the elements must be float16
  median(space, view<unsigned*>(), view<unsigned>());
  // expect: median: complex numbers have no order
  median(space, view<Kokkos::complex<float>*>(), view<Kokkos::complex<float>>());
  // expect: median: the elements must be numbers, not bool
  median(space, view<bool*>(), view<bool>());
  // expect: out or out_grad must have at most the rank of x
  median(space, view<float*>(), view<float**>());
  // expect: median: x must be a View, DynRankView or TensorRef
  median(space, std::vector<float>(), view<float>());
  // expect: index must hold signed 64-bit integers
  median_with_index(space, view<float*>(), view<float>(), view<int*>());
  // expect: median: index must have the axes of out and one more, of extent 2
  median_with_index(space, view<float*>(), view<float>(), view<std::int64_t>());
  // expect: x, out_grad and x_grad must have one element type
  median_grad(space, view<float*>(), view<std::int64_t*>(), view<float>(), view<double*>());
  // expect: x_grad must hold non-const values
  median_grad(space, none, view<std::int64_t*>(), view<float>(), add_to(view<const float*>()));
  // expect: median: out must be a View, DynRankView or TensorRef
  median(space, view<float*>(), add_to(view<float>()));
  // expect: median: out or out_grad must have at most the rank of x
  median_with_index(space, view<float*>(), view<float**>(), view<std::int64_t*>());
  // expect: the first argument must be an execution space instance
  median(Kokkos::HostSpace(), view<float*>(), view<float>());
  // expect: the fill value must be a real number
  nanmedian(space, except_value(view<float*>(), "none"), view<float>());
}

void make_quantile_mistakes(const TestSpace& space) {
  const auto x = view<float*>();
  const auto out = view<float>();
  const auto index = view<std::int64_t*>();
  const auto mask = view<bool*>();
  // expect: quantile: complex numbers have no order
  quantile(space, view<Kokkos::complex<float>*>(), 0.5, view<Kokkos::complex<float>>());
  // expect: quantile: out must have the element type of x, or double for integers
  quantile(space, x, 0.5, view<double>());
  // expect: must have at most the axes of x and that of q
  quantile(space, x, {0.5}, view<float***>());
  // expect: quantile: index must have the axes of out and one more
  quantile_with_index(space, x, {0.5}, x, index);
  // expect: count must be a tensor of signed 64-bit integers, or none
  nanquantile_grad(space, 0.5, index, view<int>(), out, x);
  // expect: quantile_grad: out_grad and x_grad must have one element type
  quantile_grad(space, 0.5, index, view<double>(), x);
  // expect: kth_value: out must have the element type of x
  kth_value(space, view<int*>(), 0, view<double>());
  // expect: kth_value: index must have the rank of out
  kth_value_with_index(space, x, 0, out, index);
  // expect: except_value and except_where are for nanmedian and nanquantile
  median(space, except_value(x, 0), out);
  // expect: with_count is for nanmedian and nanquantile
  quantile(space, x, 0.5, with_count(out, view<std::int64_t>()));
  // expect: with_count: count must be a tensor of signed 64-bit integers
  nanmedian(space, x, with_count(out, view<int>()));
  // expect: the mask must be a View, DynRankView or TensorRef of bool
  nanmedian(space, except_where(x, view<char*>()), out);
  // expect: x can have only one fill value
  nanmedian(space, except_value(except_value(x, 0), 1), out);
  // expect: x can have only one mask
  nanmedian(space, except_where(except_where(x, mask), mask), out);
}

void make_scatter_mistakes(const TestSpace& space) {
  const auto x = view<float*>();
  const auto index = view<int*>();
  // expect: x or out_grad must be a View, DynRankView or TensorRef
  take_along_axis(space, std::vector<float>(), index, x, 0);
  // expect: complex, bool, signed integers, or unsigned integers of 8 or 16 bits
  take_along_axis(space, view<unsigned*>(), index, view<unsigned*>(), 0);
  // expect: scatter: index must be a View, DynRankView or TensorRef
  take_along_axis(space, x, 3, x, 0);
  // expect: index must hold signed integers of 32 or 64 bits
  take_along_axis(space, x, view<std::size_t*>(), x, 0);
  // expect: index must have the rank of x or out_grad
  take_along_axis(space, x, view<int**>(), x, 0);
  // expect: scatter: out must be a View, DynRankView or TensorRef
  take_along_axis(space, x, index, add_to(x), 0);
  // expect: scatter: out must hold non-const values
  take_along_axis(space, x, index, view<const float*>(), 0);
  // expect: scatter: out must have the element type of x
  take_along_axis(space, x, index, view<double*>(), 0);
  // expect: out must have the rank of x
  put_along_axis(space, x, index, 1, view<float**>(), 0);
  // expect: value must be a number, a View, a DynRankView or a TensorRef
  put_along_axis(space, x, index, "one", x, 0);
  // expect: value must have the element type of x
  put_along_axis(space, x, index, view<double*>(), x, 0);
  // expect: a complex value needs an x of complex elements
  put_along_axis(space, x, index, std::complex<float>(), x, 0);
  // expect: x must have the element type of out_grad
  put_along_axis_grad(space, view<double*>(), index, none, x, x, none, 0);
  // expect: scatter: x must have the rank of out_grad
  put_along_axis_grad(space, view<float**>(), index, none, x, x, none, 0);
  // expect: a gradient must be a tensor, add_to.tensor. or none
  index_put_grad(space, key(index), x, none, 1.0F);
  // expect: scatter: a gradient must hold non-const values
  index_get_grad(space, key(index), x, add_to(view<const float*>()));
  // expect: a gradient must have the element type of out_grad
  index_get_grad(space, key(index), x, view<double*>());
  // expect: x_grad must have the rank of out_grad
  take_along_axis_grad(space, index, x, view<float**>(), 0);
  // expect: value must have the element type of x
  put_along_axis(space, view<double*>(), index, x, x, 0);
  // expect: the first argument must be an execution space instance
  index_put(0, x, key(index), 1, x);
  // expect: the subscript must be a Key
  index_get(space, x, index, x);
  // expect: a tensor must hold bool, or signed integers of 32 or 64 bits
  key(x);
  // expect: an item must be a tensor, an integer, a bool, a Slice
  key(0.5);
  // expect: at most one item may be an ellipsis
  key(ellipsis, 1, ellipsis);
  // expect: a tensor must be in a memory space that the Key names
  key(1).append(index);
}

void make_kron_mistakes(const TestSpace& space) {
  const auto x = view<float*>();
  // expect: x, y and out must each be a View, DynRankView or TensorRef
  kron(space, x, 2.0F, x);
  // expect: kron: out must hold non-const values
  kron(space, x, x, view<const float*>());
  // expect: kron: the elements must be float16, bfloat16, float, double, complex
  kron(space, view<bool*>(), view<bool*>(), view<bool*>());
  // expect: kron: all tensors must have one element type
  kron_grad(space, x, x, x, none, view<double*>());
  // expect: must have the greater of the ranks of x and y
  kron(space, x, x, view<float**>());
  // expect: a factor may be none only if just its own gradient is wanted
  kron_grad(space, none, x, x, x, x);
  // expect: a gradient must have the rank of its factor
  kron_grad(space, x, x, x, view<float**>(), none);
  // expect: kron_grad: a gradient must hold non-const values
  kron_grad(space, x, x, x, add_to(view<const float*>()), none);

  const auto a = view<float**>();
  // expect: kron_apply: the elements must be float, double or complex
  kron_apply(space, {view<int**>()}, view<int*>(), view<int*>());
  // expect: kron_apply: all tensors must have one element type
  kron_apply(space, {a, transposed(view<double**>())}, x, x);
  // expect: kron_apply: all tensors must have one element type
  kron_apply(space, {a}, x, view<double*>());
  // expect: a factor and its gradient must have rank 2
  kron_apply(space, {x}, x, x);
  // expect: x, out and their gradients must have one rank
  kron_apply(space, {a}, a, x);
  // expect: kron_apply_grad: a gradient must hold non-const values
  kron_apply_grad(space, {a}, x, x, {view<const float**>()}, none);
}

}  // namespace kograd::test
#endif
