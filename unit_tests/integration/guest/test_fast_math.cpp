/// \file
/// A user's file that is compiled with -ffast-math, in a program that is linked with it and so
/// flushes subnormal numbers to zero. Here a NaN can be made and recognised only by its bits.
#include "core/arithmetic.hpp"
#include "support/catch.hpp"
#include "support/sweep.hpp"
#include "support/test_space.hpp"

#include <kograd/in_kernel.hpp>
#include <kograd/kograd.hpp>

#ifdef KOGRAD_TEST_CALLS_SPARSE_KRON
#include <kograd/sparse_kron.hpp>
#endif

#include <cfenv>
#include <stdexcept>
#include <vector>

#ifndef __FAST_MATH__
#error "this file must be compiled with -ffast-math"
#endif

namespace kograd::test {

template <class Element>
using Vector = Kokkos::View<Element*, TestMemorySpace>;

struct SelectInKernel {
  Vector<float> values;
  Vector<float> found;

  KOKKOS_FUNCTION void operator()(const Kokkos::TeamPolicy<TestSpace>::member_type& team) const {
    float own[] = {values(0), values(1), values(2), values(3)};
    found(0) = thread_median(own);
    found(1) = thread_nanmedian(own);
    found(2) = thread_kth_value(own, -1);
    found(3) = thread_nanmedian_in_place(own, 4);
    found(4) = team_median(team, values, 4);
    found(5) = team_nanmedian(team, values, 4);
  }
};

namespace {

using Words = std::vector<Word>;

constexpr Word nan = 0x7fc00000;
constexpr Word infinity = 0x7f800000;

TEST_CASE("the library would notice if it were compiled as this file is", "[fast_math]") {
  CHECK(!impl::is_compiled_with_exact_arithmetic());
}

Word bits(const double number) { return from_double(DType::f32, number); }

/// The compiler cannot see what it is.
template <class Number>
Number hidden_nan() {
  const volatile std::uint32_t word = nan;
  return impl::bit_cast<float>(std::uint32_t{word});
}

template <class Element = float>
Vector<Element> vector_of(const Words& words) {
  const Vector<Element> vector("vector", words.size());
  for (std::size_t i = 0; i < words.size(); ++i) {
    backend_memory().copy_in(vector.data() + i, &words[i], sizeof(Element));
  }
  return vector;
}

/// Any NaN reads as `nan`.
template <class View>
Words read(const View& vector) {
  using Element = typename View::value_type;
  Words words(vector.size());
  for (std::size_t i = 0; i < words.size(); ++i) {
    backend_memory().copy_out(&words[i], vector.data() + i, sizeof(Element));
    words[i] = is_nan(impl::dtype_of<Element>(), words[i]) ? nan : words[i];
  }
  return words;
}

const Words& row() {
  static const Words words{bits(3), nan | 0x80000123, bits(1), bits(8)};
  return words;
}

TEST_CASE("selections see NaNs under -ffast-math", "[fast_math]") {
  const TestSpace space;
  const auto x = vector_of(row());
  const Vector<float> out("out", 1);
  median(space, x, out);
  CHECK(read(out) == Words{nan});
  nanmedian(space, except_value(x, hidden_nan<double>()), out);
  CHECK(read(out) == Words{bits(3)});
  nanquantile(space, x, 0.75, out);
  CHECK(read(out) == Words{bits(5.5)});
  CHECK_THROWS_AS(quantile(space, x, hidden_nan<double>(), out), std::invalid_argument);

  const Vector<float> found("found", 6);
  Kokkos::parallel_for("test", Kokkos::TeamPolicy<TestSpace>(1, 1), SelectInKernel{x, found});
  CHECK(read(found) == Words{nan, bits(3), nan, bits(3), nan, bits(3)});
}

TEST_CASE("the mean of two large middles stays finite under -ffast-math", "[fast_math]") {
  const auto x = vector_of({bits(0x1p127), bits(0x1p127), bits(0x1.8p127), bits(0x1.8p127)});
  const Word mean = bits(0x1.4p127);
  const Vector<float> out("out", 1);
  median(TestSpace(), x, out);
  CHECK(read(out) == Words{mean});
  const Vector<float> found("found", 6);
  Kokkos::parallel_for("test", Kokkos::TeamPolicy<TestSpace>(1, 1), SelectInKernel{x, found});
  CHECK(read(found) == Words{mean, mean, bits(0x1.8p127), mean, mean, mean});
}

TEST_CASE("numbers and reductions keep NaNs under -ffast-math", "[fast_math]") {
  const TestSpace space;
  CHECK(is_nan(DType::f16, float16(hidden_nan<float>()).bits()));
  CHECK(is_nan(DType::bf16, bfloat16(hidden_nan<float>()).bits()));
  const Vector<float16> half("half", 1);
  index_put(space, half, key(0), hidden_nan<double>(), half);
  CHECK(read(half) == Words{nan});
  const Vector<float> x("x", 2);
  index_put(space, x, key(0), float16::from_bits(0x7e01), x);
  CHECK(read(x) == Words{nan, 0});
  const Vector<int> index("index", 4);
  CHECK_THROWS_AS(index_put(space, index, key(0), hidden_nan<float>(), index),
                  std::invalid_argument);

  for (const Reduce reduce : {Reduce::amin, Reduce::amax}) {
    put_along_axis(space, vector_of({0, 0}), index, vector_of(row()), x, 0, {reduce});
    CHECK(read(x) == Words{nan, 0});
  }
  const Vector<float> product("product", 2);
  kron(space, vector_of({0}), vector_of({infinity, nan}), product);
  CHECK(read(product) == Words{nan, nan});
}

#ifdef KOGRAD_TEST_CALLS_SPARSE_KRON
TEST_CASE("sparse_kron passes NaNs on under -ffast-math", "[fast_math]") {
  using Matrix = KokkosSparse::CrsMatrix<float, int, TestSpace::device_type, void, int>;
  const auto pair = [](const Words& values) {
    return Matrix("pair", 1, 2, 2, vector_of(values), vector_of<int>({0, 2}),
                  vector_of<int>({0, 1}));
  };
  const Matrix a = pair({0, nan});
  const Matrix b = pair({infinity, bits(2)});
  CHECK(read(sparse_kron(TestSpace(), a, b).values) == Words{nan, 0, nan, nan});
  const Vector<float> a_grad("a_grad", 2);
  sparse_kron_grad(TestSpace(), a, b, vector_of({0, 0, bits(1), 0}), a_grad, none);
  CHECK(read(a_grad) == Words{nan, infinity});
}
#endif

TEST_CASE("flushing to zero changes no selected element or position", "[fast_math]") {
  Sweep sweep{{5, 32, 100, 365, 3000, 40000}, 12};
  sweep.types = {DType::f16, DType::bf16, DType::f32, DType::f64};
  sweep.patterns = {Pattern::subnormals, Pattern::signed_zeros, Pattern::wide_range};
  const volatile float least = impl::bit_cast<float>(std::uint32_t{1});
  REQUIRE(impl::bit_cast<std::uint32_t>(least + least) == 0);

  // Only the library runs in that mode, and not the reference.
  std::fenv_t flushing;
  std::fegetenv(&flushing);
  for (Case c : selection_cases(sweep)) {
    c.mode = Mode::min;
    c.method = Method::lower;
    std::fesetenv(FE_DFL_ENV);
    check_selection(c, [&](const SelectCall& call) {
      std::fesetenv(&flushing);
      run_selection(call);
      std::fesetenv(FE_DFL_ENV);
    });
  }
  std::fesetenv(&flushing);
}

}  // namespace
}  // namespace kograd::test
