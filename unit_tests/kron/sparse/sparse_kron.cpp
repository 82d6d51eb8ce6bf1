/// \file
/// sparse_kron and sparse_kron_grad against plain loops and finite differences.
#include "kron/sparse/matrices.hpp"
#include "support/catch.hpp"
#include "support/test_space.hpp"
#include "support/thrown.hpp"
#include "support/tool_events.hpp"

#include <kograd/sparse_kron.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace kograd::test {
namespace {

template <class Scalar, class Ordinal, class Offset>
using Matrix = KokkosSparse::CrsMatrix<Scalar, Ordinal, TestSpace, void, Offset>;
using Plain = Matrix<double, int, int>;
using Wide = Matrix<Kokkos::complex<float>, std::int64_t, std::size_t>;

template <class Scalar>
constexpr bool is_complex_scalar = !std::is_arithmetic_v<Scalar>;

template <class T>
using HostArray = Kokkos::View<T*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

template <class T, class Given>
Kokkos::View<T*, TestSpace> upload(const std::vector<Given>& given) {
  std::vector<T> elements;
  elements.reserve(given.size());
  for (const Given& element : given) {
    if constexpr (is_complex_scalar<T>) {
      elements.emplace_back(element.real(), element.imag());
    } else {
      elements.push_back(static_cast<T>(std::real(element)));
    }
  }
  const Kokkos::View<T*, TestSpace> view("view", given.size());
  Kokkos::deep_copy(view, HostArray<T>(elements.data(), elements.size()));
  return view;
}

template <class List, class View>
List download(const View& view) {
  using T = typename View::non_const_value_type;
  std::vector<T> elements(view.extent(0));
  Kokkos::deep_copy(HostArray<T>(elements.data(), elements.size()),
                    Kokkos::View<const T*, TestSpace>(view));
  List list;
  for (const T& element : elements) {
    if constexpr (is_complex_scalar<T>) {
      list.emplace_back(element.real(), element.imag());
    } else {
      list.push_back(static_cast<typename List::value_type>(element));
    }
  }
  return list;
}

template <class M>
M upload_matrix(const Sparse& matrix) {
  using Ordinal = typename M::ordinal_type;
  using Offset = typename M::size_type;
  return M("matrix", static_cast<Ordinal>(matrix.rows()), static_cast<Ordinal>(matrix.column_count),
           static_cast<Offset>(matrix.values.size()), upload<typename M::value_type>(matrix.values),
           upload<Offset>(matrix.row_map), upload<Ordinal>(matrix.columns));
}

/// The kernel that a GPU takes, which any space can run.
template <class M>
void overwrite_in_batches(const M& a, const M& b, const M& product) {
  using Factor = impl::kron::sparse::Factor<M, std::uint32_t>;
  Kokkos::deep_copy(product.values, 77);
  Kokkos::deep_copy(product.graph.entries, 77);
  impl::kron::sparse::Product<Factor> job{Factor(a), Factor(b), nullptr,
                                          product.graph.entries.data(), product.values.data()};
  const Kokkos::View<std::byte*, TestSpace> room("room", bytes_to_list_rows(job.a, job.b));
  write_in_batches(TestSpace(), job, room.data());
  Kokkos::fence();
}

template <class M>
void check_against_loops(const Integers& lengths_of_a, const Integers& lengths_of_b,
                         Random& random) {
  using Scalar = typename M::value_type;
  CAPTURE(lengths_of_a.size(), lengths_of_b.size());
  const Sparse a = random_sparse(lengths_of_a, is_complex_scalar<Scalar>, random);
  const Sparse b = random_sparse(lengths_of_b, is_complex_scalar<Scalar>, random);
  const ReferenceProduct expected(a, b);
  const M x = upload_matrix<M>(a);
  const M y = upload_matrix<M>(b);

  const M product = sparse_kron(TestSpace(), x, y);
  CHECK(static_cast<std::size_t>(product.numRows()) == expected.matrix.rows());
  CHECK(product.numCols() == expected.matrix.column_count);
  CHECK((download<Integers>(product.graph.row_map) == expected.matrix.row_map));
  for (int pass = 0; pass < 2; ++pass) {
    CHECK((download<Integers>(product.graph.entries) == expected.matrix.columns));
    CHECK((download<Numbers128>(product.values) == expected.matrix.values));
    overwrite_in_batches(x, y, product);
  }

  const Numbers128 out_grad =
      whole_numbers(expected.in_a.size(), is_complex_scalar<Scalar>, random);
  Numbers128 a_grad(a.values.size());
  Numbers128 b_grad = b.values;
  const auto found_a_grad = upload<Scalar>(a.values);
  const auto found_b_grad = upload<Scalar>(b.values);
  sparse_kron_grad(TestSpace(), x, y, upload<Scalar>(out_grad), found_a_grad, add_to(found_b_grad));
  add_reference_gradient(a_grad, expected.in_a, expected.in_b, b, out_grad);
  add_reference_gradient(b_grad, expected.in_b, expected.in_a, a, out_grad);
  CHECK((download<Numbers128>(found_a_grad) == a_grad));
  CHECK((download<Numbers128>(found_b_grad) == b_grad));
}

Integers random_lengths(const std::int64_t rows, const std::int64_t longest, Random& random) {
  Integers lengths(rows);
  for (std::int64_t& length : lengths) {
    length = random.chance(0.3) ? 0 : random.between(0, longest);
  }
  return lengths;
}

Numbers128 normal_numbers(const std::size_t count, Random& random) {
  Numbers128 numbers(count);
  std::generate(numbers.begin(), numbers.end(), [&] { return random.normal(); });
  return numbers;
}

TEST_CASE("sparse_kron of a case that is written out in full", "[sparse_kron][quick]") {
  // (1 2; 0 3) and (0 4; 0 0; 5 6)
  const auto a = upload_matrix<Plain>({2, {0, 2, 3}, {0, 1, 1}, {1, 2, 3}});
  const auto b = upload_matrix<Plain>({2, {0, 1, 1, 3}, {1, 0, 1}, {4, 5, 6}});
  const Plain::const_type read_only = b;
  const Plain product = sparse_kron(Context(TestSpace()), a, read_only);
  CHECK(download<Integers>(product.graph.row_map) == Integers{0, 2, 2, 6, 7, 7, 9});
  CHECK(download<Integers>(product.graph.entries) == Integers{1, 3, 0, 1, 2, 3, 3, 2, 3});
  CHECK(download<Integers>(product.values) == Integers{4, 8, 5, 6, 10, 12, 12, 15, 18});

  // Both gradients and ones for out_grad, interleaved in one array.
  const auto all = upload<double>(Integers(18, 1));
  const auto strided = [&](const int first, const int count) {
    return Kokkos::View<double*, Kokkos::LayoutStride, TestSpace>(all.data() + first,
                                                                  Kokkos::LayoutStride(count, 2));
  };
  sparse_kron_grad(TestSpace(), a, b, strided(0, 9), add_to(strided(1, 3)), none);
  sparse_kron_grad(TestSpace(), a, b, strided(0, 9), none, strided(7, 3));
  CHECK(download<Integers>(all) ==
        Integers{1, 16, 1, 16, 1, 16, 1, 6, 1, 6, 1, 6, 1, 1, 1, 1, 1, 1});
}

TEST_CASE("sparse_kron and its gradients match plain loops", "[sparse_kron][quick]") {
  Random random(1);
  for (int round = 0; round < 20; ++round) {
    const Integers of_a = random_lengths(random.between(0, 6), random.between(0, 9), random);
    const Integers of_b = random_lengths(random.between(0, 30), random.between(0, 9), random);
    check_against_loops<Plain>(of_a, of_b, random);
    check_against_loops<Wide>(of_b, of_a, random);
  }
  check_against_loops<Plain>({}, {}, random);
  check_against_loops<Plain>({0, 0}, {3}, random);
  check_against_loops<Plain>({0, 3, 0, 1, 0}, {0, 0, 4200, 0, 1, 0}, random);
  CHECK(sparse_kron(TestSpace(), Plain(), Plain()).numRows() == 0);
}

TEST_CASE("sparse_kron takes long and uneven rows", "[sparse_kron]") {
  Random random(2);
  check_against_loops<Plain>(random_lengths(90, 7, random), random_lengths(200, 7, random), random);
  check_against_loops<Wide>({1, 0, 40000, 2}, {1, 0, 2}, random);
  check_against_loops<Plain>({2, 1}, {0, 40000, 1}, random);
  check_against_loops<Plain>({128, 128}, {128, 0}, random);
}

TEST_CASE("sparse_kron takes like rows across the chunks of threads", "[sparse_kron]") {
  Random random(6);
  check_against_loops<Plain>({3, 0, 2}, Integers(7001, 3), random);
  check_against_loops<Plain>(Integers(128, 1), Integers(128, 1), random);
}

TEST_CASE("the gradients of sparse_kron are the derivatives", "[sparse_kron]") {
  Random random(3);
  Sparse factors[] = {random_sparse({2, 0, 3}, false, random),
                      random_sparse({1, 4}, false, random)};
  const Numbers128 weights = normal_numbers(25, random);
  const auto loss = [&] {
    const auto values = download<Numbers128>(
        sparse_kron(TestSpace(), upload_matrix<Plain>(factors[0]), upload_matrix<Plain>(factors[1]))
            .values);
    return std::inner_product(values.begin(), values.end(), weights.begin(), std::complex<double>())
        .real();
  };
  const Kokkos::View<double*, TestSpace> gradients[] = {upload<double>(Integers(5)),
                                                        upload<double>(Integers(5))};
  sparse_kron_grad(TestSpace(), upload_matrix<Plain>(factors[0]), upload_matrix<Plain>(factors[1]),
                   upload<double>(weights), gradients[0], gradients[1]);
  for (int entry = 0; entry < 10; ++entry) {
    const double before = loss();
    factors[entry / 5].values[entry % 5] += 0.5;
    const double slope = (loss() - before) / 0.5;
    factors[entry / 5].values[entry % 5] -= 0.5;
    CHECK(std::abs(download<Numbers128>(gradients[entry / 5])[entry % 5] - slope) < 1e-12);
  }
}

// The order of the additions is written out here, so no number of threads can have another.
TEST_CASE("the gradients of sparse_kron add in a fixed tree", "[sparse_kron]") {
  Random random(4);
  Sparse a = random_sparse(Integers(5000, 1), false, random);
  std::fill(a.values.begin(), a.values.end(), 1);
  const Sparse b = random_sparse({40}, false, random);
  const Numbers128 out_grad = normal_numbers(std::size_t{5000} * 40, random);
  const auto b_grad = upload<double>(b.values);
  sparse_kron_grad(TestSpace(), upload_matrix<Plain>(a), upload_matrix<Plain>(b),
                   upload<double>(out_grad), none, b_grad);

  Numbers128 sums = out_grad;
  while (sums.size() > 40) {
    Numbers128 fewer((sums.size() / 40 + 63) / 64 * 40);
    for (std::size_t i = 0; i < sums.size(); ++i) {
      fewer[i / 40 / 64 * 40 + i % 40] += sums[i];
    }
    sums = fewer;
  }
  CHECK((download<Numbers128>(b_grad) == sums));
}

// Beside 1, a term loses almost half an ulp, and so does a sum of 64 and one of 4,096.
TEST_CASE("the gradients of sparse_kron stay accurate over many levels", "[sparse_kron]") {
  using Single = Matrix<float, int, int>;
  constexpr std::int64_t count = 1 << 18;
  constexpr double term = 0x1p-23 * 31 / 63;
  Random random(7);
  Sparse a = random_sparse(Integers(count, 1), false, random);
  std::fill(a.values.begin(), a.values.end(), 1);
  const Sparse b = random_sparse({1}, false, random);
  Numbers128 out_grad(count, term);
  out_grad[0] = 1;
  const auto b_grad = upload<float>(b.values);
  sparse_kron_grad(TestSpace(), upload_matrix<Single>(a), upload_matrix<Single>(b),
                   upload<float>(out_grad), none, b_grad);
  CHECK(std::abs(download<Numbers128>(b_grad)[0] / (1 + term * (count - 1)) - 1.0) <= 1e-5);
}

TEST_CASE("sparse_kron refuses a product past its types, and allocates nothing",
          "[sparse_kron][quick]") {
  Random random(5);
  const auto refusal = [](const Sparse& a, const Sparse& b) {
    const auto x = upload_matrix<Plain>(a);
    const auto y = upload_matrix<Plain>(b);
    std::string message;
    const ToolEvents events = ToolEvents::during(
        [&] { message = thrown<std::invalid_argument>([&] { sparse_kron(TestSpace(), x, y); }); });
    CHECK(events.allocations.empty());
    return message;
  };
  const Sparse tall = random_sparse(Integers(46341, 0), false, random);
  CHECK(refusal(tall, tall) ==
        "kograd::sparse_kron: the product would have 46341 x 46341 rows, but the ordinal type "
        "holds at most 2147483647");
  CHECK(refusal({1 << 16, {0}, {}, {}}, {1 << 15, {0}, {}, {}}) ==
        "kograd::sparse_kron: the product would have 65536 x 32768 columns, but the ordinal type "
        "holds at most 2147483647");
  const Sparse full = random_sparse(Integers(250, 200), false, random);
  CHECK(refusal(full, full) ==
        "kograd::sparse_kron: the product would have 50000 x 50000 entries, but the offset type "
        "holds at most 2147483647");
  CHECK(refusal(full, {2, {0, 1}, {0, 1}, {1, 1}}) ==
        "kograd::sparse_kron: b has 2 entries, but its row map runs from 0 to 1");

  const auto widest = upload_matrix<Plain>({INT32_MAX, {0, 1}, {INT32_MAX - 1}, {2}});
  const Plain product =
      sparse_kron(TestSpace(), widest, upload_matrix<Plain>({1, {0, 1}, {0}, {3}}));
  CHECK(download<Integers>(product.graph.entries) == Integers{INT32_MAX - 1});

  const auto huge = upload_matrix<Wide>({std::int64_t{1} << 32, {0}, {}, {}});
  CHECK_THROWS_AS(sparse_kron(TestSpace(), huge, huge), std::invalid_argument);
}

TEST_CASE("sparse_kron_grad refuses wrong lengths and overlap", "[sparse_kron][quick]") {
  const auto a = upload_matrix<Plain>({2, {0, 2}, {0, 1}, {1, 2}});
  const auto two = upload<double>(Integers(2));
  const auto four = upload<double>(Integers(4));
  const auto refusal = [&](const auto& out_grad, const auto& a_grad, const auto& b_grad) {
    return thrown<std::invalid_argument>(
        [&] { sparse_kron_grad(TestSpace(), a, a, out_grad, a_grad, b_grad); });
  };
  CHECK(refusal(two, none, none) ==
        "kograd::sparse_kron_grad: out_grad_values has 2 elements, but the product has 4 entries");
  CHECK(refusal(four, none, four) ==
        "kograd::sparse_kron_grad: b_grad_values has 4 elements, but b has 2 entries");
  CHECK_THROWS_AS(sparse_kron_grad(TestSpace(), a, a, four, two, two), std::invalid_argument);
  CHECK_THROWS_AS(sparse_kron_grad(TestSpace(), a, a, four, a.values, none), std::invalid_argument);
}

}  // namespace
}  // namespace kograd::test
