/// \file
/// Multiplication of real or complex numbers in SIMD vectors. A complex number takes two
/// neighbouring lanes. Included once for each target: see primitives/simd/target.hpp.

namespace kograd::impl::kron::host::KOGRAD_SIMD_TARGET {

using impl::KOGRAD_SIMD_TARGET::Simd;

/// A shuffle that gives both lanes of each pair its lane `Source`, or swaps them if that is -1.
template <int Source>
struct InPairs {
  static constexpr int source(const int lane, int /*lanes*/) {
    return Source < 0 ? lane ^ 1 : lane / 2 * 2 + Source;
  }
};

template <class Number, int Bytes>
struct NumberVector : Simd<typename Format<Number>::Component, Bytes> {
  using Component = typename Format<Number>::Component;
  using V = Simd<Component, Bytes>;
  using Vector = typename V::Vector;

  static constexpr int planes = is_complex_number<Number> ? 2 : 1;  ///< Lanes of one number.
  static constexpr int width = V::lanes / planes;                   ///< Numbers in one vector.

  /// Numbers to multiply by, already shuffled so that a loop need not repeat that.
  struct Multiplier {
    Vector real;
    Vector imaginary;  ///< With the signs that these parts have in a product.
  };

  /// Returns the vector whose number `n` is `number(n)`.
  template <class Function>
  static Vector generate(const Function& number) {
    return generate(number, std::make_integer_sequence<int, V::lanes>());
  }

  /// Multiplies every number of a vector by `number`.
  static Multiplier by(const Number number) {
    if constexpr (planes == 2) {
      return {alternating(number.re, number.re), alternating(-number.im, number.im)};
    } else {
      return {alternating(number, number), Vector{}};
    }
  }

  /// Multiplies each number of a vector by the matching number of `v`, or by its conjugate.
  template <bool Conjugates>
  static Multiplier by_each(const Vector v) {
    if constexpr (planes == 2) {
      const Vector signs = Conjugates ? alternating(1, -1) : alternating(-1, 1);
      return {V::template shuffle<InPairs<0>>(v, v), V::template shuffle<InPairs<1>>(v, v) * signs};
    } else {
      return {v, Vector{}};
    }
  }

  static Vector times(const Vector v, const Multiplier& multiplier) {
    if constexpr (planes == 2) {
      return v * multiplier.real + V::template shuffle<InPairs<-1>>(v, v) * multiplier.imaginary;
    } else {
      return v * multiplier.real;
    }
  }

 private:
  template <class Function, int... L>
  static Vector generate(const Function& number, std::integer_sequence<int, L...> /*all*/) {
    if constexpr (planes == 2) {
      return Vector{(L % 2 == 0 ? number(L / 2).re : number(L / 2).im)...};
    } else {
      return Vector{number(L)...};
    }
  }

  /// Returns `even` in the even lanes and `odd` in the others.
  static Vector alternating(const Component even, const Component odd) {
    return alternating(even, odd, std::make_index_sequence<V::lanes>());
  }

  template <std::size_t... L>
  static Vector alternating(const Component even, const Component odd,
                            std::index_sequence<L...> /*all*/) {
    return Vector{(L % 2 == 0 ? even : odd)...};
  }
};

}  // namespace kograd::impl::kron::host::KOGRAD_SIMD_TARGET
