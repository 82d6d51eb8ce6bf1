/// \file
/// Vectors of any size in the compiler's own types, for kernels that only add, multiply and
/// shuffle. Included once for each target: see target.hpp.

namespace kograd::impl::KOGRAD_SIMD_TARGET {

inline constexpr int widest_vector_bytes = Simd<std::int32_t>::lanes * 4;

template <class Lane, int Bytes>
struct PlainVector {
  static constexpr int lanes = Bytes / sizeof(Lane);

  // NOLINTBEGIN(modernize-use-using): GCC drops the attribute from an alias of a dependent type
  typedef Lane Vector __attribute__((vector_size(Bytes)));
  typedef decltype(Bits<sizeof(Lane)>::value) Mask __attribute__((vector_size(Bytes)));
  // NOLINTEND(modernize-use-using)

  static Vector load(const void* from) {
    Vector vector;
    std::memcpy(&vector, from, Bytes);
    return vector;
  }

  static void store(const Vector vector, void* to) { std::memcpy(to, &vector, Bytes); }

  /// Lane `l` gets lane `Order::source(l, lanes)` of `a` followed by `b`.
  template <class Order>
  static Vector shuffle(const Vector a, const Vector b) {
    return shuffle<Order>(a, b, std::make_integer_sequence<int, lanes>());
  }

 private:
  template <class Order, int... L>
  static Vector shuffle(const Vector a, const Vector b, std::integer_sequence<int, L...> /*all*/) {
#ifdef __clang__
    return __builtin_shufflevector(a, b, Order::source(L, lanes)...);
#else
    return __builtin_shuffle(a, b, Mask{Order::source(L, lanes)...});
#endif
  }
};

}  // namespace kograd::impl::KOGRAD_SIMD_TARGET
