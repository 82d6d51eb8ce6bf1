/// \file
/// The implementation of `Simd` (see target.hpp) for keys on AVX2, AVX-512, NEON and SVE. It uses
/// Highway for what compilers do not derive from their own vector types: masks, compression and
/// reductions across lanes. portable_vector.hpp documents the members.

namespace kograd::impl::KOGRAD_SIMD_TARGET {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_HAVE_SCALABLE

/// Highway's vectors for SVE have no size, and so cannot be members or elements of arrays. Kernels
/// keep them in these types, which are unsigned so that sums wrap.
using Words = svuint32_t __attribute__((arm_sve_vector_bits(__ARM_FEATURE_SVE_BITS)));
using DoubleWords = svuint64_t __attribute__((arm_sve_vector_bits(__ARM_FEATURE_SVE_BITS)));

template <class Key>
struct Storage {
  using Tag = hn::ScalableTag<Key>;
  using UnsignedTag = hn::RebindToUnsigned<Tag>;
  using Vector = std::conditional_t<sizeof(Key) == 4, Words, DoubleWords>;

  static HWY_INLINE hn::Vec<Tag> raw(const hn::Vec<UnsignedTag> v) { return hn::BitCast(Tag(), v); }
  static HWY_INLINE Vector stored(const hn::Vec<Tag> v) { return hn::BitCast(UnsignedTag(), v); }
};

#else

template <class Key>
struct Storage {
  using Vector = hn::Vec<hn::ScalableTag<Key>>;

  static HWY_INLINE Vector raw(const Vector v) { return v; }
  static HWY_INLINE Vector stored(const Vector v) { return v; }
};

#endif

template <class Key>
struct HighwayVector : private Storage<Key> {
  using Tag = hn::ScalableTag<Key>;
  using Vector = typename Storage<Key>::Vector;
  using Mask = hn::Mask<Tag>;

  static constexpr int lanes = sizeof(Vector) / sizeof(Key);
  static constexpr int columns = 16 / sizeof(Key);

  static HWY_INLINE Vector all(const Key key) { return stored(hn::Set(Tag(), key)); }
  static HWY_INLINE Vector load(const Key* from) { return stored(hn::LoadU(Tag(), from)); }
  static HWY_INLINE void store(const Vector v, Key* to) { hn::StoreU(raw(v), Tag(), to); }

  template <class Word>
  static HWY_INLINE Vector load_words(const void* from) {
    const auto words = hn::LoadU(hn::Rebind<Word, Tag>(), static_cast<const Word*>(from));
    if constexpr (sizeof(Word) == sizeof(Key)) {
      return stored(words);
    } else {
      return stored(hn::PromoteTo(Tag(), words));
    }
  }

  static HWY_INLINE void load_columns(const Key* from, const std::int64_t pitch, Vector* to) {
    Vector rows[columns];
    for (int row = 0; row < columns; ++row) {
      rows[row] = stored(load_blocks<lanes / columns>(Tag(), from + row * pitch, columns * pitch));
    }
    if constexpr (columns == 2) {
      interleave<Key>(rows[0], rows[1], to);
    } else {
      Vector pairs[4];
      interleave<Key>(rows[0], rows[1], pairs);
      interleave<Key>(rows[2], rows[3], pairs + 2);
      interleave<std::int64_t>(pairs[0], pairs[2], to);
      interleave<std::int64_t>(pairs[1], pairs[3], to + 2);
    }
  }

  static HWY_INLINE Mask less(const Vector a, const Vector b) { return hn::Lt(raw(a), raw(b)); }
  static HWY_INLINE Mask equal(const Vector a, const Vector b) { return hn::Eq(raw(a), raw(b)); }
  static HWY_INLINE Mask both(const Mask a, const Mask b) { return hn::And(a, b); }
  static HWY_INLINE Vector ones_where(const Mask mask) {
    return stored(hn::VecFromMask(Tag(), mask));
  }
  static HWY_INLINE Vector min(const Vector a, const Vector b) {
    return stored(hn::Min(raw(a), raw(b)));
  }
  static HWY_INLINE Vector max(const Vector a, const Vector b) {
    return stored(hn::Max(raw(a), raw(b)));
  }

  static HWY_INLINE Vector shift_left(const Vector v, const int bits) {
    return stored(hn::ShiftLeftSame(raw(v), bits));
  }
  static HWY_INLINE Vector shift_right(const Vector v, const int bits) {
    return stored(hn::ShiftRightSame(raw(v), bits));
  }

  static HWY_INLINE void order(Vector& low, Vector& high) {
    const Vector least = min(low, high);
    // Intel's cores have one port for a minimum or maximum of 512 bits, but two for logic.
    high = HWY_TARGET == HWY_AVX3 ? low ^ high ^ least : max(low, high);
    low = least;
  }

  static HWY_INLINE Vector choose(const Mask mask, const Vector yes, const Vector no) {
    return stored(hn::IfThenElse(mask, raw(yes), raw(no)));
  }

  static HWY_INLINE Vector count(const Vector counts, const Mask mask) {
    return has_mask_registers ? choose(mask, counts + all(1), counts) : counts - ones_where(mask);
  }

  static HWY_INLINE Key sum(const Vector v) { return hn::GetLane(hn::SumOfLanes(Tag(), raw(v))); }
  static HWY_INLINE Key greatest(const Vector v) {
    return hn::GetLane(hn::MaxOfLanes(Tag(), raw(v)));
  }

  static HWY_INLINE std::uint32_t bits(const Mask mask) {
    std::uint8_t bytes[8] = {};
    hn::StoreMaskBits(Tag(), mask, bytes);
    return bytes[0] | (lanes > 8 ? static_cast<std::uint32_t>(bytes[1]) << 8 : 0);
  }

  static HWY_INLINE int compress(const Vector v, const Mask mask, Key* to) {
    const std::uint32_t kept = bits(mask);
    // Highway 1.0.3 compresses by a table, which GCC copies to the stack at each use, for all but
    // the 32-bit lanes of targets with mask registers.
    const hn::Repartition<std::int32_t, Tag> words;
    const auto v_words = hn::BitCast(words, raw(v));
    if constexpr (has_mask_registers) {
      auto word_mask = hn::MaskFromVec(hn::BitCast(words, raw(ones_where(mask))));
      if constexpr (sizeof(Key) == 4) {
        word_mask = mask;
      }
      store(from_lanes(hn::Compress(v_words, word_mask)), to);
    } else {
      const auto order = hn::PromoteTo(
          words, hn::LoadU(hn::Rebind<std::uint8_t, decltype(words)>(), orders.of[kept]));
      store(from_lanes(hn::TableLookupLanes(v_words, hn::IndicesFromVec(words, order))), to);
    }
    return __builtin_popcount(kept);
  }

  static HWY_INLINE Vector add_reals(const Vector a, const Vector b) {
    return from_lanes(hn::Add(hn::BitCast(Reals(), raw(a)), hn::BitCast(Reals(), raw(b))));
  }

  static HWY_INLINE Vector halve_reals(const Vector v) {
    return from_lanes(hn::Mul(hn::BitCast(Reals(), raw(v)), hn::Set(Reals(), Real<Key>{0.5})));
  }

 private:
  using Reals = hn::Rebind<Real<Key>, Tag>;
  using Storage<Key>::raw;
  using Storage<Key>::stored;

  static constexpr bool has_mask_registers = HWY_TARGET == HWY_AVX3 || HWY_HAVE_SCALABLE;
  static constexpr CompressOrders<32 / sizeof(Key)> orders{};

  /// Reinterprets a vector whose lanes have another type.
  template <class Other>
  static HWY_INLINE Vector from_lanes(const Other v) {
    return stored(hn::BitCast(Tag(), v));
  }

  /// Fills a vector with `Blocks` pieces of 16 bytes, which lie `pitch` keys apart in memory.
  template <int Blocks, class Part>
  static HWY_INLINE hn::Vec<Part> load_blocks(const Part part, const Key* from,
                                              [[maybe_unused]] const std::int64_t pitch) {
    if constexpr (Blocks == 1) {
      return hn::LoadU(part, from);
    } else {
      const hn::Half<Part> half;
      return hn::Combine(part, load_blocks<Blocks / 2>(half, from + Blocks / 2 * pitch, pitch),
                         load_blocks<Blocks / 2>(half, from, pitch));
    }
  }

  template <class Unit>
  static HWY_INLINE void interleave(const Vector a, const Vector b, Vector* to) {
    const hn::Repartition<Unit, Tag> units;
    const auto first = hn::BitCast(units, raw(a));
    const auto second = hn::BitCast(units, raw(b));
    to[0] = from_lanes(hn::InterleaveLower(units, first, second));
    to[1] = from_lanes(hn::InterleaveUpper(units, first, second));
  }
};

inline constexpr int widest_vector_bytes = sizeof(HighwayVector<std::int32_t>::Vector);

template <class Lane, int Bytes = widest_vector_bytes>
using Simd = std::conditional_t<std::is_integral_v<Lane> && std::is_signed_v<Lane> &&
                                    Bytes == widest_vector_bytes,
                                HighwayVector<Lane>, PortableVector<Lane, Bytes>>;

}  // namespace kograd::impl::KOGRAD_SIMD_TARGET
