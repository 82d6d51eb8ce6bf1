/// \file
/// The vectors of portable_vector.hpp, from Highway, for x86 targets of 256 bits and more.
/// Included once for each such target: see target.hpp.

namespace kograd::impl::KOGRAD_SIMD_TARGET {

namespace hn = hwy::HWY_NAMESPACE;

template <class Key>
struct Simd {
  using Tag = hn::ScalableTag<Key>;
  using Vector = hn::Vec<Tag>;
  using Mask = hn::Mask<Tag>;

  static constexpr int lanes = HWY_MAX_BYTES / sizeof(Key);
  static constexpr int columns = 16 / sizeof(Key);

  static HWY_INLINE Vector all(const Key key) { return hn::Set(Tag(), key); }
  static HWY_INLINE Vector load(const Key* from) { return hn::LoadU(Tag(), from); }
  static HWY_INLINE void store(const Vector v, Key* to) { hn::StoreU(v, Tag(), to); }

  template <class Word>
  static HWY_INLINE Vector load_words(const void* from) {
    const auto words = hn::LoadU(hn::Rebind<Word, Tag>(), static_cast<const Word*>(from));
    if constexpr (sizeof(Word) == sizeof(Key)) {
      return words;
    } else {
      return hn::PromoteTo(Tag(), words);
    }
  }

  static HWY_INLINE void load_columns(const Key* from, const std::int64_t pitch, Vector* to) {
    Vector rows[columns];
    for (int row = 0; row < columns; ++row) {
      rows[row] = load_blocks(Tag(), from + row * pitch, columns * pitch);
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

  static HWY_INLINE Mask less(const Vector a, const Vector b) { return hn::Lt(a, b); }
  static HWY_INLINE Mask equal(const Vector a, const Vector b) { return hn::Eq(a, b); }
  static HWY_INLINE Mask both(const Mask a, const Mask b) { return hn::And(a, b); }
  static HWY_INLINE Vector ones_where(const Mask mask) { return hn::VecFromMask(Tag(), mask); }
  static HWY_INLINE Vector min(const Vector a, const Vector b) { return hn::Min(a, b); }
  static HWY_INLINE Vector max(const Vector a, const Vector b) { return hn::Max(a, b); }

  static HWY_INLINE Vector shift_left(const Vector v, const int bits) {
    return hn::ShiftLeftSame(v, bits);
  }
  static HWY_INLINE Vector shift_right(const Vector v, const int bits) {
    return hn::ShiftRightSame(v, bits);
  }

  static HWY_INLINE void order(Vector& low, Vector& high) {
    const Vector least = min(low, high);
    // Intel's cores have one port for a minimum or maximum of 512 bits, but two for logic.
    high = has_mask_registers ? low ^ high ^ least : max(low, high);
    low = least;
  }

  static HWY_INLINE Vector choose(const Mask mask, const Vector yes, const Vector no) {
    return hn::IfThenElse(mask, yes, no);
  }

  static HWY_INLINE Vector count(const Vector counts, const Mask mask) {
    return has_mask_registers ? choose(mask, counts + all(1), counts) : counts - ones_where(mask);
  }

  static HWY_INLINE Key sum(const Vector v) { return hn::GetLane(hn::SumOfLanes(Tag(), v)); }
  static HWY_INLINE Key greatest(const Vector v) { return hn::GetLane(hn::MaxOfLanes(Tag(), v)); }

  static HWY_INLINE std::uint32_t bits(const Mask mask) {
    std::uint8_t bytes[8] = {};
    hn::StoreMaskBits(Tag(), mask, bytes);
    return bytes[0] | (lanes > 8 ? static_cast<std::uint32_t>(bytes[1]) << 8 : 0);
  }

  static HWY_INLINE int compress(const Vector v, const Mask mask, Key* to) {
    const std::uint32_t kept = bits(mask);
    // Highway 1.0.3 compresses by a table, which GCC copies to the stack at each use, for all but
    // 32-bit lanes of AVX-512.
    const hn::Repartition<std::int32_t, Tag> words;
    if constexpr (has_mask_registers) {
      auto word_mask = hn::MaskFromVec(hn::BitCast(words, ones_where(mask)));
      if constexpr (sizeof(Key) == 4) {
        word_mask = mask;
      }
      store(hn::BitCast(Tag(), hn::Compress(hn::BitCast(words, v), word_mask)), to);
    } else {
      const auto order = hn::PromoteTo(
          words, hn::LoadU(hn::Rebind<std::uint8_t, decltype(words)>(), orders.of[kept]));
      const auto moved =
          hn::TableLookupLanes(hn::BitCast(words, v), hn::IndicesFromVec(words, order));
      store(hn::BitCast(Tag(), moved), to);
    }
    return __builtin_popcount(kept);
  }

  static HWY_INLINE Vector add_reals(const Vector a, const Vector b) {
    return hn::BitCast(Tag(), hn::BitCast(Reals(), a) + hn::BitCast(Reals(), b));
  }

  static HWY_INLINE Vector halve_reals(const Vector v) {
    return hn::BitCast(Tag(), hn::BitCast(Reals(), v) * hn::Set(Reals(), Real<Key>{0.5}));
  }

 private:
  using Reals = hn::Rebind<Real<Key>, Tag>;

  static constexpr bool has_mask_registers = HWY_MAX_BYTES == 64;
  static constexpr CompressOrders<32 / sizeof(Key)> orders{};

  /// Fills each 16 bytes of a vector from its own address.
  template <class Part>
  static HWY_INLINE hn::Vec<Part> load_blocks(const Part part, const Key* from,
                                              [[maybe_unused]] const std::int64_t pitch) {
    constexpr int blocks = hn::MaxLanes(Part()) / columns;
    if constexpr (blocks == 1) {
      return hn::LoadU(part, from);
    } else {
      const hn::Half<Part> half;
      return hn::Combine(part, load_blocks(half, from + blocks / 2 * pitch, pitch),
                         load_blocks(half, from, pitch));
    }
  }

  template <class Unit>
  static HWY_INLINE void interleave(const Vector a, const Vector b, Vector* to) {
    const hn::Repartition<Unit, Tag> units;
    const auto first = hn::BitCast(units, a);
    const auto second = hn::BitCast(units, b);
    to[0] = hn::BitCast(Tag(), hn::InterleaveLower(units, first, second));
    to[1] = hn::BitCast(Tag(), hn::InterleaveUpper(units, first, second));
  }
};

}  // namespace kograd::impl::KOGRAD_SIMD_TARGET
