/// \file
/// How the GPU kernels of the Kronecker operators move whole numbers.
#pragma once

#include "primitives/number.hpp"

namespace kograd::impl::kron::gpu {

/// Numbers that one instruction moves.
template <class Number, int Count = 1>
struct __attribute__((aligned(Count * sizeof(Number)), may_alias)) Pack {
  Number of[Count];
};

/// Two stores of the parts of a complex number would each write half of every sector.
template <class Number>
KOGRAD_FUNCTION void store_whole(void* to, const Number number, const bool is_aligned) {
  if (is_complex_number<Number> && is_aligned) {
    *static_cast<Pack<Number>*>(to) = Pack<Number>{{number}};
  } else {
    static_cast<Stored<Number>*>(to)->number = number;
  }
}

/// The number of the lane that differs from this one in `lane_bit`.
template <class Warp, class Number>
KOGRAD_FUNCTION Number shuffle_xor(const Number number, const int lane_bit) {
  if constexpr (is_complex_number<Number>) {
    return {Warp::shuffle_xor(number.re, lane_bit), Warp::shuffle_xor(number.im, lane_bit)};
  } else {
    return Warp::shuffle_xor(number, lane_bit);
  }
}

}  // namespace kograd::impl::kron::gpu
