/// \file
/// `kron_apply` and its gradient with the library's own choices.
#include "kron/apply/case.hpp"
#include "support/catch.hpp"
#include "support/random_array.hpp"
#include "support/repeated_array.hpp"
#include "support/thrown.hpp"

#include <stdexcept>

namespace kograd::test {
namespace {

DenseMatrix random_matrix(const std::int64_t rows, const std::int64_t columns, Random& random) {
  return to_dense(random_array(DType::c128, {rows, columns}, Numbers::normal, random));
}

/// Over one range of memory that the checks never touch.
impl::Tensor fake(const std::int64_t offset, const Extents& shape, const DType type = DType::f32) {
  static std::complex<double> memory[1000];
  return impl::make_tensor(memory + offset, type, static_cast<int>(shape.size()), shape.data());
}

}  // namespace

TEST_CASE("the reference of kron_apply agrees with the formed product", "[kron_apply]") {
  Random random(1);
  const DenseMatrix a = random_matrix(2, 3, random);
  const DenseMatrix b = random_matrix(4, 2, random);
  const DenseMatrix c = random_matrix(3, 5, random);
  const DenseMatrix x = random_matrix(30, 2, random);
  const DenseMatrix out = reference_kron_apply({a, b, c}, x);
  for (int entry = 0; entry < 24 * 2; ++entry) {
    const int i = entry / 2;
    std::complex<double> sum;
    for (int j = 0; j < 30; ++j) {
      sum += a(i / 12, j / 10) * b(i / 3 % 4, j / 5 % 2) * c(i % 3, j % 5) * x(j, entry % 2);
    }
    CHECK(std::abs(out.entries[entry] - sum) < 1e-12);
  }
}

TEST_CASE("kron_apply_grad matches finite differences", "[kron_apply]") {
  Random random(2);
  // Three factors as they are stored, and x. The last factor is too large to be fused.
  std::vector<DenseMatrix> inputs{random_matrix(2, 3, random), random_matrix(2, 3, random),
                                  random_matrix(65, 1, random),
                                  random_matrix(3 * 2 * 65, 2, random)};
  const DenseMatrix weights = random_matrix(2 * 3 * 1, 2, random);
  const auto store = [](const std::vector<DenseMatrix>& matrices) {
    std::vector<StoredArray> stored;
    stored.reserve(matrices.size());
    for (const DenseMatrix& matrix : matrices) {
      stored.emplace_back(to_array(matrix, DType::c128));
    }
    return stored;
  };
  const auto factors_of = [](const std::vector<StoredArray>& stored) {
    return std::vector<KronFactor<impl::Tensor>>{conjugated(stored[0].tensor()),
                                                 transposed(stored[1].tensor()),
                                                 conjugated(transposed(stored[2].tensor()))};
  };
  const auto loss = [&] {
    const std::vector<StoredArray> stored = store(inputs);
    const StoredArray out(poisoned_array(DType::c128, {weights.rows, weights.columns}));
    library_kron_apply().forward({factors_of(stored), stored[3].tensor(), out.tensor(), {}});
    const DenseMatrix found = to_dense(out.current());
    double sum = 0;
    for (std::size_t n = 0; n < found.entries.size(); ++n) {
      sum += (std::conj(weights.entries[n]) * found.entries[n]).real();
    }
    return sum;
  };

  const std::vector<StoredArray> stored = store(inputs);
  const std::vector<StoredArray> gradients = store(inputs);
  const StoredArray out_grad(to_array(weights, DType::c128));
  const auto into = [&](const int n) {
    return impl::Gradient{Store::overwrite, gradients[n].tensor()};
  };
  library_kron_apply().gradient({factors_of(stored),
                                 stored[3].tensor(),
                                 out_grad.tensor(),
                                 {into(0), into(1), into(2)},
                                 into(3),
                                 {}});
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    const DenseMatrix gradient = to_dense(gradients[input].current());
    for (std::size_t n = 0; n < gradient.entries.size(); n += 1 + gradient.entries.size() / 10) {
      for (const std::complex<double> step : {std::complex(0.5, 0.0), std::complex(0.0, 0.5)}) {
        const double before = loss();
        inputs[input].entries[n] += step;
        const double change = loss() - before;
        inputs[input].entries[n] -= step;
        CHECK(std::abs(change - (std::conj(gradient.entries[n]) * step).real()) < 1e-9);
      }
    }
  }
}

TEST_CASE("kron_apply takes any shapes, types and strides", "[kron_apply]") {
  Random random(3);
  for (int trial = 0; trial < 60; ++trial) {
    check_kron_apply(random_apply_case(10000, 80, random));
  }
}

TEST_CASE("kron_apply takes the factors of elements and of grids, in both layouts",
          "[kron_apply]") {
  const auto copies = [](const int count, const std::int64_t rows, const std::int64_t columns) {
    return std::vector<ApplyCase::Factor>(count, {rows, columns});
  };
  for (const int axis : {0, 1}) {
    check_kron_apply({copies(5, 8, 8), 2, DType::f32, {axis}});
    check_kron_apply({copies(3, 16, 16), 17, DType::f32, {axis}});
    check_kron_apply({copies(3, 7, 5), 101, DType::f64, {axis}});
    check_kron_apply({copies(14, 2, 2), 1, DType::c64, {axis}});
  }
}

TEST_CASE("kron_apply takes factors that are large enough for a BLAS", "[kron_apply]") {
  for (const DType type : apply_types()) {
    ApplyCase c{{{130, 128}}, 131, type, {is_complex(type) ? 1 : 0}};
    c.factors[0].transpose = c.factors[0].conjugate = size_of(type) == 8;
    c.x_layout = c.result_layout = Layout::padded;
    c.x_store = Store::add;
    check_kron_apply(c);
  }
}

TEST_CASE("an empty sum of kron_apply is zero", "[kron_apply][quick]") {
  Random random(5);
  for (int trial = 0; trial < 6; ++trial) {
    for (const ApplyCase& c : {ApplyCase{{{3, 0}, {2, 2}}, 5}, ApplyCase{{{2, 3}, {0, 4}}, 5},
                               ApplyCase{{{2, 3}, {4, 4}}, 0}, ApplyCase{{{0, 3}, {4, 0}}, 2}}) {
      check_kron_apply(varied(c, random));
    }
  }
}

TEST_CASE("kron_apply refuses wrong arguments with their shapes", "[kron_apply][quick]") {
  const impl::KronApplyArguments good{{{fake(0, {2, 3})}, transposed(fake(10, {4, 5}))},
                                      fake(100, {12, 7}),
                                      fake(200, {10, 7}),
                                      {}};
  const auto forward = [&](const auto& change) {
    impl::KronApplyArguments arguments = good;
    change(arguments);
    return thrown<std::invalid_argument>([&] { library_kron_apply().forward(arguments); });
  };
  const std::string op = "kograd::kron_apply: ";
  CHECK(forward([](auto& a) { a.options.axis = -1; }) ==
        op + "out has shape (10, 7), but the factors (2, 3), (5, 4) need (10, 10), with the "
             "vectors along axis 1");
  CHECK(forward([](auto& a) {
          a.x = fake(100, {12, 6});
        }) == op + "x has shape (12, 6), but the factors (2, 3), (5, 4) and out (10, 7) need (12, "
                   "7), with the vectors along axis 0");
  CHECK(forward([](auto& a) { a.options.axis = 2; }) ==
        op + "axis 2 is out of range, as out has shape (10, 7)");
  CHECK(forward([](auto& a) {
          a.out = fake(200, {10, 7, 1});
        }) == op + "out has shape (10, 7, 1), but must have 1 or 2 axes");
  CHECK(forward([](auto& a) { a.factors.clear(); }) == op + "there must be at least one factor");
  CHECK(forward([](auto& a) { a.factors[1].matrix = fake(10, {4}); }) ==
        op + "factors[1] has shape (4), but must have 2 axes");
  CHECK(forward([](auto& a) { a.x.type = DType::f64; }) ==
        op + "x and out must have one element type");
  CHECK(forward([](auto& a) { a.out.type = DType::i32; }) ==
        op + "the elements must be float, double or complex");
  CHECK(forward([](auto& a) {
          a.factors.resize(70, KronFactor<impl::Tensor>{fake(0, {2, 2})});
        }).find("overflows 64 bits") != std::string::npos);
  CHECK(forward([](auto& a) { a.x = fake(201, {12, 7}); }).find("overlaps x") != std::string::npos);
  CHECK(forward([](auto& a) { a.out.strides[1] = 0; }).find("out") == op.size());

  const auto gradient = [&](const std::optional<impl::Tensor>& x,
                            const std::vector<impl::Gradient>& factor_grads) {
    return thrown<std::invalid_argument>([&] {
      library_kron_apply().gradient({good.factors, x, good.out, factor_grads, {}, {}});
    });
  };
  const std::string grad_op = "kograd::kron_apply_grad: ";
  const impl::Gradient first{Store::add, fake(300, {2, 3})};
  CHECK(gradient(good.x, {first}) == grad_op + "factors has 2 entries, but factor_grads has 1");
  CHECK(gradient(std::nullopt, {first, {}}) ==
        grad_op + "x may be none only if no factor's gradient is wanted");
  CHECK(gradient(good.x, {{}, {Store::add, fake(400, {5, 4})}}) ==
        grad_op + "factor_grads[1] has shape (5, 4), but factors[1] has shape (4, 5)");
  CHECK(
      gradient(good.x, {first, {Store::add, fake(300, {4, 5})}}).find("overlaps factor_grads[0]") !=
      std::string::npos);
}

TEST_CASE("kron_apply passes 2^31 elements", "[kron_apply][large]") {
  constexpr std::int64_t batch = (std::int64_t{1} << 28) + 3;
  const StoredArray a(make_array(DType::f32, {3, 1}, {1, 2, 3}));
  const StoredArray b(make_array(DType::f32, {3, 1}, {1, 10, 100}));
  const RepeatedArray x({make_array(DType::f32, {1, 1}, {2}), 1, batch});
  const RepeatedArray out({poisoned_array(DType::f32, {9, 1}), 1, batch});
  library_kron_apply().forward({{{a.tensor()}, {b.tensor()}}, x.tensor(), out.tensor(), {}});
  CHECK(out.difference_from({make_array(DType::f32, {9, 1}, {2, 20, 200, 4, 40, 400, 6, 60, 600}),
                             1, batch}) == "");

  const StoredArray a_grad(poisoned_array(DType::f32, {3, 1}));
  library_kron_apply().gradient({{{a.tensor()}, {b.tensor()}},
                                 x.tensor(),
                                 out.tensor(),
                                 {{Store::overwrite, a_grad.tensor()}, {}},
                                 {},
                                 {}});
  const std::vector<double> sums = values_of(a_grad.current());
  for (int row = 0; row < 3; ++row) {
    CHECK(std::abs(sums[row] / (4.0 * (row + 1) * 10101 * batch) - 1) < 1e-4);
  }
}

}  // namespace kograd::test
