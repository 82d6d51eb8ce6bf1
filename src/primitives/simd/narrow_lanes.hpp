/// \file
/// Elements of 8 and 16 bits in lanes of 32: floats as floats, and integers without their sign.
/// Included once for each target, after fast_half.hpp: see target.hpp.

namespace kograd::impl::KOGRAD_SIMD_TARGET {

#if defined(KOGRAD_ENABLE_HIGHWAY) && (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3) && \
    !defined(HWY_DISABLE_F16C)

struct NarrowLanes {
  static constexpr int count = 8;
  using Words = std::uint32_t __attribute__((vector_size(4 * count)));

  template <class Element>
  static Words widen(const void* from) {
    const auto* const packed = static_cast<const __m128i*>(from);
    if constexpr (sizeof(Element) == 1) {
      return reinterpret_cast<Words>(_mm256_cvtepu8_epi32(_mm_loadl_epi64(packed)));
    } else if constexpr (std::is_same_v<Element, float16>) {
      return reinterpret_cast<Words>(_mm256_cvtph_ps(_mm_loadu_si128(packed)));
    } else {
      const auto words = reinterpret_cast<Words>(_mm256_cvtepu16_epi32(_mm_loadu_si128(packed)));
      return std::is_integral_v<Element> ? words : words << 16;
    }
  }

  /// Narrows the floats of whole vectors, and returns how many those are.
  static std::int64_t narrow_to_halves(const float* from, const std::int64_t length, void* to) {
    for (std::int64_t vector = 0; vector < length / count; ++vector) {
      _mm_storeu_si128(
          static_cast<__m128i*>(to) + vector,
          _mm256_cvtps_ph(_mm256_loadu_ps(from + vector * count), _MM_FROUND_TO_NEAREST_INT));
    }
    return length / count * count;
  }
};

#else

struct NarrowLanes {
  static constexpr int count = 4;
  using Words = std::uint32_t __attribute__((vector_size(4 * count)));

  template <class Element>
  static Words widen(const void* from) {
    using Unsigned = std::conditional_t<sizeof(Element) == 1, std::uint8_t, std::uint16_t>;
    Unsigned bits[count];
    std::memcpy(bits, from, sizeof(bits));
    Words words{bits[0], bits[1], bits[2], bits[3]};
    if constexpr (std::is_same_v<Element, float16>) {
#pragma GCC unroll 1  // Unrolled, the loop would not be vectorised.
      for (int lane = 0; lane < count; ++lane) {
        words[lane] = bit_cast<std::uint32_t>(widen_half(float16::from_bits(words[lane])));
      }
    }
    return std::is_same_v<Element, bfloat16> ? words << 16 : words;
  }

  /// Leaves all to the caller's plain loop, which compilers vectorise.
  static std::int64_t narrow_to_halves(const float* /*from*/, std::int64_t /*length*/,
                                       void* /*to*/) {
    return 0;
  }
};

#endif

}  // namespace kograd::impl::KOGRAD_SIMD_TARGET
