/// \file
/// The run-time key codec agrees with the typed one on order, NaNs, decoding and means.
#include "select/key.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

#include <kograd/impl/kernels/ordered_key.hpp>

#include <cstdint>
#include <type_traits>
#include <vector>

namespace kograd::test {
namespace {

/// The bit patterns around every power of two and of infinity, with both signs, and random ones.
template <class T>
std::vector<T> test_values() {
  std::vector<std::uint64_t> centres;
  for (std::size_t bit = 0; bit < 8 * sizeof(T); ++bit) {
    centres.push_back(std::uint64_t{1} << bit);
  }
  if constexpr (impl::has_nan<T>) {
    centres.push_back(impl::FloatFormat(impl::dtype_of<T>()).infinity);
  }
  Random random(sizeof(T));
  for (int i = 0; i < 40; ++i) {
    centres.push_back(random.bits());
  }
  std::vector<T> values;
  for (const std::uint64_t centre : centres) {
    for (const std::uint64_t bits : {centre - 2, centre - 1, centre, centre + 1}) {
      for (const std::uint64_t sign : {std::uint64_t{0}, std::uint64_t{1} << (8 * sizeof(T) - 1)}) {
        using Word = decltype(impl::Bits<sizeof(T)>::value);
        values.push_back(impl::bit_cast<T>(static_cast<Word>(bits ^ sign)));
      }
    }
  }
  return values;
}

template <class T>
void check_codecs_agree() {
  using Typed = impl::OrderedKey<T>;
  using Key = std::make_signed_t<typename Typed::Key>;
  const impl::select::KeyCodec<Key> codec(impl::dtype_of<T>());
  const auto decode_alike = [&](const Key key, const typename Typed::Key typed) {
    const T value = Typed::value_of(typed);
    const Key word = codec.is_nan(key) ? codec.quiet_nan : codec.decode(key);
    return codec.is_nan(key) == Typed::is_nan(typed) &&
           static_cast<decltype(impl::Bits<sizeof(T)>::value)>(word) ==
               impl::load_word<Key>(&value, 0, sizeof(T));
  };
  const std::vector<T> values = test_values<T>();
  int wrong_keys = 0;
  int wrong_orders = 0;
  int wrong_means = 0;
  for (const T& a : values) {
    const Key low = codec.load(&a, 0);
    wrong_keys += decode_alike(low, Typed::key_of(a)) ? 0 : 1;
    for (const T& b : values) {
      const Key high = codec.load(&b, 0);
      wrong_orders += (low < high) == (Typed::key_of(a) < Typed::key_of(b)) ? 0 : 1;
      if (low <= high && !codec.is_nan(high)) {
        const auto mean = Typed::mean(Typed::key_of(a), Typed::key_of(b));
        wrong_means += decode_alike(codec.middle(low, high), mean) ? 0 : 1;
      }
    }
  }
  INFO("DType " << static_cast<int>(impl::dtype_of<T>()));
  CHECK(wrong_keys == 0);
  CHECK(wrong_orders == 0);
  CHECK(wrong_means == 0);
}

template <class... Types>
void check_types() {
  (check_codecs_agree<Types>(), ...);
}

TEST_CASE("the run-time key codec agrees with the typed one", "[keys][quick]") {
  check_types<float16, bfloat16, float, double, std::int8_t, std::uint8_t, std::int16_t,
              std::uint16_t, std::int32_t, std::int64_t>();
}

}  // namespace
}  // namespace kograd::test
