/// \file
/// Stores and warp shuffles that treat real and complex numbers alike.
#pragma once

#include "primitives/number.hpp"

namespace kograd::impl::kron::gpu {

/// `Count` numbers, aligned so that one instruction loads or stores them.
template <class Number, int Count = 1>
struct __attribute__((aligned(Count * sizeof(Number)), may_alias)) Pack {
  Number of[Count];
};

/// Stores a complex number with one instruction if it `is_aligned`. Separate stores of its two
/// parts would each write only half of every sector of memory.
template <class Number>
KOGRAD_FUNCTION void store_whole(void* to, const Number number, const bool is_aligned) {
  if (is_complex_number<Number> && is_aligned) {
    *static_cast<Pack<Number>*>(to) = Pack<Number>{{number}};
  } else {
    static_cast<Stored<Number>*>(to)->number = number;
  }
}

/// Returns `number` as it is in the lane whose index differs from this one's in `lane_bit`.
template <class Warp, class Number>
KOGRAD_FUNCTION Number shuffle_xor(const Number number, const int lane_bit) {
  if constexpr (is_complex_number<Number>) {
    return {Warp::shuffle_xor(number.re, lane_bit), Warp::shuffle_xor(number.im, lane_bit)};
  } else {
    return Warp::shuffle_xor(number, lane_bit);
  }
}

}  // namespace kograd::impl::kron::gpu
