/// \file
/// Medians and k-th values inside the caller's own kernel, by one thread or by a team. Header-only,
/// and not included by kograd.hpp.
///
/// Elements are float16, bfloat16, float, double or integers, and a result has their type. It has
/// the bits that `median`, `nanmedian` and `kth_value` give: infinities are ordinary values, -0
/// equals +0, a zero result is +0, and the mean of two middles is exact and then rounded once, or
/// truncated toward zero for integers.
///
/// - A median is NaN if any element is, and a nanmedian is that of the others. Of none, it is NaN.
/// - `k` is from -n to n - 1: 0 is the least and -1 the greatest. NaNs sort last, so a `k` that is
///   not negative skips them.
///
/// Where there is an `n`, `values` is a View of rank 1, a pointer, an array, or anything else that
/// gives elements 0 to n - 1 as `values(i)` or `values[i]`. For an OffsetView pass `.view()`.
/// A kernel cannot throw: a bad `k`, an `n` outside 0 to 2^31 - 1 or past the end of a View or an
/// array, and the median of no integers end in `Kokkos::abort`.
#pragma once

#include <kograd/half.hpp>
#include <kograd/impl/entry/in_kernel_checks.hpp>
#include <kograd/median_options.hpp>

#include <cstdint>

namespace kograd {

/// The median of a built-in array or a Kokkos::Array of 1 to 128 elements, which it does not
/// change. A sorting network finds it in registers, in the same time for any data.
template <class Array>
KOGRAD_FUNCTION auto thread_median(const Array& values, const Mode mode = Mode::avg) {
  using namespace impl::in_kernel;
  return median_in<false>(NetworkRowOf<Array>(values), mode);
}

template <class Array>
KOGRAD_FUNCTION auto thread_nanmedian(const Array& values, const Mode mode = Mode::avg) {
  using namespace impl::in_kernel;
  return median_in<true>(NetworkRowOf<Array>(values), mode);
}

template <class Array>
KOGRAD_FUNCTION auto thread_kth_value(const Array& values, const std::int64_t k) {
  using namespace impl::in_kernel;
  return kth_value_in(NetworkRowOf<Array>(values), k);
}

/// The median of `n` elements, which it permutes. The time is linear in `n` for any data.
template <class Values>
KOGRAD_FUNCTION auto thread_median_in_place(Values&& values, const std::int64_t n,
                                            const Mode mode = Mode::avg) {
  using namespace impl::in_kernel;
  return median_in<false>(PermutedRowOf<Values>(values, n), mode);
}

template <class Values>
KOGRAD_FUNCTION auto thread_nanmedian_in_place(Values&& values, const std::int64_t n,
                                               const Mode mode = Mode::avg) {
  using namespace impl::in_kernel;
  return median_in<true>(PermutedRowOf<Values>(values, n), mode);
}

template <class Values>
KOGRAD_FUNCTION auto thread_kth_value_in_place(Values&& values, const std::int64_t n,
                                               const std::int64_t k) {
  using namespace impl::in_kernel;
  return kth_value_in(PermutedRowOf<Values>(values, n), k);
}

/// The median of `n` elements, by a team of any size. It does not change them and needs no scratch,
/// but reads them up to 18 times, or 34 for elements of 8 bytes.
///
/// Every thread of the team calls it with the same arguments, outside any nested parallel range,
/// and gets the result. If the team wrote the elements, a `team_barrier` must come first.
template <class Member, class Values>
KOGRAD_FUNCTION auto team_median(const Member& team, const Values& values, const std::int64_t n,
                                 const Mode mode = Mode::avg) {
  using namespace impl::in_kernel;
  return median_in<false>(TeamRowOf<Member, Values>(team, values, n), mode);
}

template <class Member, class Values>
KOGRAD_FUNCTION auto team_nanmedian(const Member& team, const Values& values, const std::int64_t n,
                                    const Mode mode = Mode::avg) {
  using namespace impl::in_kernel;
  return median_in<true>(TeamRowOf<Member, Values>(team, values, n), mode);
}

template <class Member, class Values>
KOGRAD_FUNCTION auto team_kth_value(const Member& team, const Values& values, const std::int64_t n,
                                    const std::int64_t k) {
  using namespace impl::in_kernel;
  return kth_value_in(TeamRowOf<Member, Values>(team, values, n), k);
}

}  // namespace kograd
