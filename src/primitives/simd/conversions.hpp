/// \file
/// Conversions between `Simd` vectors of 32-bit lanes and elements of 8 or 16 bits. AVX2 has an
/// instruction for each, which compilers do not find by themselves. Include this from a kernel
/// (see target.hpp) whose source file has included primitives/fast_half.hpp.

namespace kograd::impl::KOGRAD_SIMD_TARGET {

#if defined(HWY_TARGET) && (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3) && \
    !defined(HWY_DISABLE_F16C)

/// The vector that the conversions work on.
using Widened = Simd<std::uint32_t, 32>;

/// Loads a vector of elements. A 16-bit float becomes the bits of a `float`, and an integer is
/// extended with zeros.
template <class Element>
Widened::Vector load_widened(const void* from) {
  using Vector = Widened::Vector;
  const auto* const packed = static_cast<const __m128i*>(from);
  if constexpr (sizeof(Element) == 1) {
    return reinterpret_cast<Vector>(_mm256_cvtepu8_epi32(_mm_loadl_epi64(packed)));
  } else if constexpr (std::is_same_v<Element, float16>) {
    return reinterpret_cast<Vector>(_mm256_cvtph_ps(_mm_loadu_si128(packed)));
  } else {
    const auto words = reinterpret_cast<Vector>(_mm256_cvtepu16_epi32(_mm_loadu_si128(packed)));
    return std::is_integral_v<Element> ? words : words << 16;
  }
}

/// Converts the floats that fill whole vectors to `float16`, and returns how many those are.
inline std::int64_t narrow_whole_vectors(const float* from, const std::int64_t count, void* to) {
  constexpr int lanes = Widened::lanes;
  for (std::int64_t vector = 0; vector < count / lanes; ++vector) {
    _mm_storeu_si128(
        static_cast<__m128i*>(to) + vector,
        _mm256_cvtps_ph(_mm256_loadu_ps(from + vector * lanes), _MM_FROUND_TO_NEAREST_INT));
  }
  return count / lanes * lanes;
}

#else

using Widened = Simd<std::uint32_t, 16>;

template <class Element>
Widened::Vector load_widened(const void* from) {
  using Unsigned = std::conditional_t<sizeof(Element) == 1, std::uint8_t, std::uint16_t>;
  Unsigned bits[Widened::lanes];
  std::memcpy(bits, from, sizeof(bits));
  Widened::Vector words{bits[0], bits[1], bits[2], bits[3]};
  if constexpr (std::is_same_v<Element, float16>) {
#pragma GCC unroll 1  // Unrolled, the loop would not be vectorised.
    for (int lane = 0; lane < Widened::lanes; ++lane) {
      words[lane] = bit_cast<std::uint32_t>(widen_half(float16::from_bits(words[lane])));
    }
  }
  return std::is_same_v<Element, bfloat16> ? words << 16 : words;
}

/// Leaves everything to the caller's plain loop, which compilers vectorise.
inline std::int64_t narrow_whole_vectors(const float* /*from*/, std::int64_t /*count*/,
                                         void* /*to*/) {
  return 0;
}

#endif

}  // namespace kograd::impl::KOGRAD_SIMD_TARGET
