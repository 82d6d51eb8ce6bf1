/// \file
/// Vectors of 16 bytes in the compiler's own vector types, which become SSE2, NEON or scalar code.
/// Included once for each target that Highway does not serve: see target.hpp.

namespace kograd::impl::KOGRAD_SIMD_TARGET {

/// Vectors of int32 or int64. They have the operators `+ - & ^`, which wrap.
template <class Key>
struct Simd {
  static constexpr int bytes = 16;
  static constexpr int lanes = bytes / sizeof(Key);
  static constexpr int columns = 16 / sizeof(Key);  ///< How many `load_columns` gives.

  // NOLINTBEGIN(modernize-use-using): GCC drops the attribute from an alias of a dependent type
  typedef std::make_unsigned_t<Key> Vector __attribute__((vector_size(bytes)));
  typedef Key Signed __attribute__((vector_size(bytes)));
  typedef Real<Key> Reals __attribute__((vector_size(bytes)));
  // NOLINTEND(modernize-use-using)
  using Mask = Vector;

  static Vector all(const Key key) {
    return Vector{} + static_cast<std::make_unsigned_t<Key>>(key);
  }
  static Vector load(const Key* from) { return load_words<Key>(from); }
  static void store(const Vector v, Key* to) { std::memcpy(to, &v, bytes); }

  /// Extends the signs of `lanes` integers of type `Word`.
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

  /// Extends the sign.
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

  /// Adds 1 to the lanes of `mask`.
  static Vector count(const Vector counts, const Mask mask) { return counts - mask; }

  static Key sum(const Vector v) {
    std::make_unsigned_t<Key> total = 0;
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

  /// Stores the lanes of `mask` in order and returns their number. May write a whole vector.
  static int compress(const Vector v, const Mask mask, Key* to) {
    int kept = 0;
    for (int lane = 0; lane < lanes; ++lane) {
      to[kept] = static_cast<Key>(v[lane]);
      kept += static_cast<int>(mask[lane] & 1U);
    }
    return kept;
  }

  /// These two take the lanes as the bits of floats or doubles.
  static Vector add_reals(const Vector a, const Vector b) {
    return as<Vector>(as<Reals>(a) + as<Reals>(b));
  }
  static Vector halve_reals(const Vector v) { return as<Vector>(as<Reals>(v) / 2); }

 private:
  template <class To, class From>
  static To as(const From v) {
    return reinterpret_cast<To>(v);
  }
};

}  // namespace kograd::impl::KOGRAD_SIMD_TARGET
