/// \file
/// 16 bytes of Numbers in the compiler's own vector type, which becomes SSE2, NEON or scalar code.
#pragma once

#include "kron/format.hpp"

#include <cstring>

namespace kograd::impl::kron::host {

template <class Number>
struct Lanes {
  static constexpr bool is_complex = is_complex_number<Number>;
  static constexpr int count = 16 / sizeof(Number);

  using Component = typename Format<Number>::Component;

  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias of a dependent type
  typedef Component Vector __attribute__((vector_size(16)));

  /// Lane `l` gets `number(l)`.
  template <class Function>
  static Vector make(const Function& number) {
    if constexpr (is_complex && count == 1) {
      const Number only = number(0);
      return Vector{only.re, only.im};
    } else if constexpr (is_complex) {
      const Number first = number(0);
      const Number second = number(1);
      return Vector{first.re, first.im, second.re, second.im};
    } else if constexpr (count == 2) {
      return Vector{number(0), number(1)};
    } else {
      return Vector{number(0), number(1), number(2), number(3)};
    }
  }

  static Vector load(const void* from) {
    Vector vector;
    std::memcpy(&vector, from, sizeof(vector));
    return vector;
  }

  static void store(const Vector vector, void* to) { std::memcpy(to, &vector, sizeof(vector)); }

  /// Multiplies by some numbers, with their shuffles done once.
  class Times {
   public:
    Times() = default;

    explicit Times(const Vector v) : real_(v) {
      if constexpr (is_complex && count == 1) {
        real_ = Vector{v[0], v[0]};
        imaginary_ = Vector{v[1], v[1]} * Vector{-1, 1};
      } else if constexpr (is_complex) {
        real_ = Vector{v[0], v[0], v[2], v[2]};
        imaginary_ = Vector{v[1], v[1], v[3], v[3]} * Vector{-1, 1, -1, 1};
      }
    }

    Vector operator()(const Vector v) const {
      if constexpr (is_complex && count == 1) {
        return v * real_ + Vector{v[1], v[0]} * imaginary_;
      } else if constexpr (is_complex) {
        return v * real_ + Vector{v[1], v[0], v[3], v[2]} * imaginary_;
      } else {
        return v * real_;
      }
    }

   private:
    Vector real_{};
    Vector imaginary_{};
  };
};

}  // namespace kograd::impl::kron::host
