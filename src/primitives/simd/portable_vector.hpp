/// \file
/// The portable implementation of `Simd` (see target.hpp), and the reference for what its members
/// do. It uses the compiler's own vector types, which become the instructions of whichever target
/// is being compiled, or scalar code.

namespace kograd::impl::KOGRAD_SIMD_TARGET {

/// A vector of `Bytes` bytes of integers or reals. Integers are stored without their sign, so that
/// the operators `+ - * & ^` wrap.
template <class Lane, int Bytes>
struct PortableVector {
  static constexpr int lanes = Bytes / sizeof(Lane);

  using Unsigned = std::make_unsigned_t<decltype(Bits<sizeof(Lane)>::value)>;
  using Storage = std::conditional_t<std::is_integral_v<Lane>, Unsigned, Lane>;

  // NOLINTBEGIN(modernize-use-using): GCC drops the attribute from an alias of a dependent type
  typedef Storage Vector __attribute__((vector_size(Bytes)));
  typedef Unsigned Mask __attribute__((vector_size(Bytes)));
  typedef std::make_signed_t<Unsigned> Signed __attribute__((vector_size(Bytes)));
  // NOLINTEND(modernize-use-using)

  static Vector load(const void* from) {
    Vector v;
    std::memcpy(&v, from, Bytes);
    return v;
  }

  static void store(const Vector v, void* to) { std::memcpy(to, &v, Bytes); }

  /// Lane `l` gets lane `Order::source(l, lanes)` of `a` followed by `b`. Keys have no shuffle.
  template <class Order>
  static Vector shuffle(const Vector a, const Vector b) {
    return shuffle<Order>(a, b, std::make_integer_sequence<int, lanes>());
  }

  // The remaining members are for keys, that is for int32_t and int64_t.

  using Key = Lane;

  /// The number of vectors that `load_columns` fills.
  static constexpr int columns = 16 / sizeof(Key);

  static Vector all(const Key key) { return Vector{} + static_cast<Unsigned>(key); }

  /// Loads `lanes` integers of type `Word`, and extends their signs.
  template <class Word>
  static Vector load_words(const void* from) {
    // NOLINTNEXTLINE(modernize-use-using): as above
    typedef Word Words __attribute__((vector_size(lanes * sizeof(Word))));
    Words words;
    std::memcpy(&words, from, sizeof(words));
    return __builtin_convertvector(words, Vector);
  }

  /// Lane `l` of `to[c]` gets `from[l * pitch + c]`.
  static void load_columns(const Key* from, const std::int64_t pitch, Vector* to) {
    for (int column = 0; column < columns; ++column) {
      Vector gathered{};
      for (int lane = 0; lane < lanes; ++lane) {
        gathered[lane] = from[lane * pitch + column];
      }
      to[column] = gathered;
    }
  }

  static Mask less(const Vector a, const Vector b) {
    return as<Mask>(as<Signed>(a) < as<Signed>(b));
  }
  static Mask equal(const Vector a, const Vector b) { return as<Mask>(a == b); }
  static Mask both(const Mask a, const Mask b) { return a & b; }
  static Vector ones_where(const Mask mask) { return mask; }
  static Vector min(const Vector a, const Vector b) { return choose(less(b, a), b, a); }
  static Vector max(const Vector a, const Vector b) { return choose(less(b, a), a, b); }
  static Vector shift_left(const Vector v, const int bits) { return v << bits; }

  /// An arithmetic shift, which extends the sign.
  static Vector shift_right(const Vector v, const int bits) {
    return as<Vector>(as<Signed>(v) >> bits);
  }

  /// Leaves the lesser of each lane in `low`, and the greater in `high`.
  static void order(Vector& low, Vector& high) {
    const Vector change = (low ^ high) & less(high, low);
    low ^= change;
    high ^= change;
  }

  static Vector choose(const Mask mask, const Vector yes, const Vector no) {
    return no ^ ((yes ^ no) & mask);
  }

  /// Adds 1 to each lane of `counts` that is in `mask`.
  static Vector count(const Vector counts, const Mask mask) { return counts - mask; }

  static Key sum(const Vector v) {
    Unsigned total = 0;
    for (int lane = 0; lane < lanes; ++lane) {
      total += v[lane];
    }
    return static_cast<Key>(total);
  }

  static Key greatest(const Vector v) {
    auto found = static_cast<Key>(v[0]);
    for (int lane = 1; lane < lanes; ++lane) {
      found = impl::max(found, static_cast<Key>(v[lane]));
    }
    return found;
  }

  /// Bit `l` tells whether lane `l` is in the mask.
  static std::uint32_t bits(const Mask mask) {
    Vector weights{};
    for (int lane = 0; lane < lanes; ++lane) {
      weights[lane] = 1U << lane;
    }
    return static_cast<std::uint32_t>(sum(mask & weights));
  }

  /// Stores the lanes that are in `mask` one after the other, and returns their number. It may
  /// overwrite a whole vector at `to`.
  static int compress(const Vector v, const Mask mask, Key* to) {
    int kept = 0;
    for (int lane = 0; lane < lanes; ++lane) {
      to[kept] = static_cast<Key>(v[lane]);
      kept += static_cast<int>(mask[lane] & 1U);
    }
    return kept;
  }

  /// These two treat the lanes as the bits of floats or doubles.
  static Vector add_reals(const Vector a, const Vector b) {
    return as<Vector>(as_reals(a) + as_reals(b));
  }
  static Vector halve_reals(const Vector v) { return as<Vector>(as_reals(v) / 2); }

 private:
  template <class Order, int... L>
  static Vector shuffle(const Vector a, const Vector b, std::integer_sequence<int, L...> /*all*/) {
#ifdef __clang__
    return __builtin_shufflevector(a, b, Order::source(L, lanes)...);
#else
    return __builtin_shuffle(a, b, Signed{Order::source(L, lanes)...});
#endif
  }

  static auto as_reals(const Vector v) {
    return as<typename PortableVector<Real<Key>, Bytes>::Vector>(v);
  }

  template <class To, class From>
  static To as(const From v) {
    return reinterpret_cast<To>(v);
  }
};

}  // namespace kograd::impl::KOGRAD_SIMD_TARGET
