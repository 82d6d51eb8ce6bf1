/// \file
/// Elements of any type as bits, with arithmetic that shares no code with the library.
#pragma once

#include <kograd/impl/base/dtype.hpp>

#include <cstdint>
#include <string>

namespace kograd::test {

using impl::DType;

/// The bits of one element, zero-extended. A complex element is two words, and the functions below,
/// but for the first two, take its `component_of`.
using Word = std::uint64_t;

/// "f32", "i8" and so on.
const char* name(DType type);

inline int words_per_element(const DType type) { return is_complex(type) ? 2 : 1; }

/// The low bits of `bits` that fit the type.
Word truncate(DType type, Word bits);

/// The highest bit of the type.
Word sign_bit(DType type);

/// The least and the greatest finite value.
Word lowest(DType type);
Word highest(DType type);

/// \pre The type is floating.
Word infinity(DType type);
/// \pre The type is floating.
Word quiet_nan(DType type);

bool is_nan(DType type, Word word);

/// \pre The type is an integer type.
std::int64_t to_integer(DType type, Word word);

/// Exact, but for i64 beyond 2^53.
double to_double(DType type, Word word);

/// Rounds to nearest-even; integers saturate.
Word from_double(DType type, double value);

/// A number that orders as the element does, and is the same for -0 and +0. \pre Not NaN.
std::int64_t ordinal(DType type, Word word);

/// Equal, or both NaN.
bool equivalent(DType type, Word a, Word b);

/// The exact (a + b) / 2 of two elements of `type`, rounded once to `result_type`, or truncated
/// toward zero if that is an integer type. Zero is +0, and NaN is `quiet_nan`.
Word mid(DType type, Word a, Word b, DType result_type);

/// `word / count`; integers truncate toward zero.
Word divide(DType type, Word word, std::int64_t count);

/// `a + b`; integers wrap.
Word add(DType type, Word a, Word b);

/// The value and its bits, for messages.
std::string describe(DType type, Word word);

}  // namespace kograd::test
