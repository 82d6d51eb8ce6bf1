#include "kron/apply/case.hpp"

#include "support/catch.hpp"
#include "support/random_array.hpp"
#include "support/repeated_array.hpp"

#include <algorithm>
#include <deque>
#include <sstream>

namespace kograd::test {
namespace {

/// A matrix of a call, which is stored transposed or conjugated or both.
struct Operand {
  std::string name;
  bool transpose;
  bool conjugate;
  StoredArray stored;

  DenseMatrix initial() const { return marked(to_dense(stored.initial()), transpose, conjugate); }
  DenseMatrix current() const { return marked(to_dense(stored.current()), transpose, conjugate); }
};

std::string describe(const ApplyCase& c) {
  std::ostringstream text;
  for (const ApplyCase::Factor& factor : c.factors) {
    text << factor.rows << "x" << factor.columns << (factor.transpose ? "T" : "")
         << (factor.conjugate ? "C" : "") << "/" << static_cast<int>(factor.store) << " ";
  }
  text << name(c.type) << ", batch " << c.batch << "/" << static_cast<int>(c.x_store) << ", axis "
       << c.options.axis << ", " << name(c.x_layout) << " " << name(c.result_layout) << " "
       << name(c.factor_layout) << ", seed " << c.seed;
  return text.str();
}

class Trial {
 public:
  Trial(const ApplyCase& c, const Memory& memory) : case_(c), memory_(memory), random_(c.seed) {
    for (const ApplyCase::Factor& factor : c.factors) {
      const Operand& operand = add_factor("a factor", factor, true);
      // The options flip the marks once more.
      factors_.push_back({operand.stored.tensor(), factor.transpose != c.options.transpose,
                          factor.conjugate != c.options.conjugate});
      values_.push_back(operand.initial());
      sizes_.push_back(magnitudes(values_.back()));
      x_length_ *= factor.columns;
      out_length_ *= factor.rows;
    }
    x_ = &add_vectors("x", x_length_, c.x_layout, true);
  }

  void run_forward(const ApplyRunner& runner) {
    const Operand& out = add_vectors("out", out_length_, case_.result_layout, false);
    runner.forward({factors_, x_->stored.tensor(), out.stored.tensor(), case_.options});
    compare(out, Store::overwrite, reference_kron_apply(values_, x_->initial()),
            reference_kron_apply(sizes_, magnitudes(x_->initial())));
  }

  void run_gradient(const ApplyRunner& runner) {
    const Operand& out_grad = add_vectors("out_grad", out_length_, case_.result_layout, true);
    impl::KronApplyGradArguments arguments{factors_, {}, out_grad.stored.tensor(),
                                           {},       {}, case_.options};
    std::vector<const Operand*> results;
    std::vector<impl::Gradient>& gradients = arguments.factor_grads;
    for (const ApplyCase::Factor& factor : case_.factors) {
      results.push_back(&add_factor("gradient " + std::to_string(results.size()), factor,
                                    factor.store != Store::overwrite));
      gradients.push_back({factor.store, results.back()->stored.tensor()});
      if (factor.store != Store::skip) {
        arguments.x = x_->stored.tensor();
      }
    }
    results.push_back(
        &add_vectors("x_grad", x_length_, case_.result_layout, case_.x_store != Store::overwrite));
    arguments.x_grad = {case_.x_store, results.back()->stored.tensor()};
    runner.gradient(arguments);

    const auto wanted = reference_kron_apply_grad(values_, x_->initial(), out_grad.initial());
    const auto sizes = reference_kron_apply_grad(sizes_, magnitudes(x_->initial()),
                                                 magnitudes(out_grad.initial()));
    for (std::size_t n = 0; n < results.size(); ++n) {
      compare(*results[n], n < gradients.size() ? gradients[n].store : case_.x_store, wanted[n],
              sizes[n]);
    }
    require_unchanged(out_grad);
    for (std::size_t n = 0; n <= factors_.size(); ++n) {
      require_unchanged(operands_[n]);
    }
  }

  std::string faults;
  std::vector<Word> bits;

 private:
  const Operand& add(const std::string& name, const std::int64_t rows, const std::int64_t columns,
                     const bool transpose, const bool conjugate, const Layout layout,
                     const bool is_read) {
    const Extents shape = transpose ? Extents{columns, rows} : Extents{rows, columns};
    const Array array = is_read ? random_array(case_.type, shape, Numbers::normal, random_)
                                : poisoned_array(case_.type, shape);
    return operands_.emplace_back(
        Operand{name, transpose, conjugate, StoredArray(array, layout, random_.bits(), memory_)});
  }

  const Operand& add_factor(const std::string& name, const ApplyCase::Factor& factor,
                            const bool is_read) {
    return add(name, factor.rows, factor.columns, factor.transpose, factor.conjugate,
               case_.factor_layout, is_read);
  }

  const Operand& add_vectors(const std::string& name, const std::int64_t length,
                             const Layout layout, const bool is_read) {
    return add(name, length, case_.batch, case_.options.axis != 0, false, layout, is_read);
  }

  void note(const Operand& operand, const std::string& fault) {
    faults += fault.empty() ? "" : operand.name + ": " + fault + "\n";
  }

  void require_unchanged(const Operand& operand) { note(operand, operand.stored.change()); }

  /// `sizes` holds the sums of the magnitudes of the terms.
  void compare(const Operand& result, const Store store, const DenseMatrix& wanted,
               const DenseMatrix& sizes) {
    if (store == Store::skip) {
      require_unchanged(result);
      return;
    }
    const double tolerance = component_of(case_.type) == DType::f32 ? 1e-6 : 1e-14;
    const DenseMatrix found = result.current();
    const DenseMatrix before =
        store == Store::add ? result.initial() : DenseMatrix(found.rows, found.columns);
    for (std::size_t n = 0; n < found.entries.size(); ++n) {
      const std::complex<double> sum = before.entries[n] + wanted.entries[n];
      const double size = std::abs(before.entries[n]) + sizes.entries[n].real();
      if (!(std::abs(found.entries[n] - sum) <= tolerance * size)) {
        std::ostringstream text;
        text << "entry " << n << " is " << found.entries[n] << ", not " << sum;
        note(result, text.str());
        break;
      }
    }
    const Array contents = result.stored.current();
    note(result, result.stored.difference_from(contents));
    bits.insert(bits.end(), contents.words.begin(), contents.words.end());
  }

  const ApplyCase& case_;
  const Memory& memory_;
  Random random_;
  std::deque<Operand> operands_;  ///< The factors and `x` come first.
  std::vector<KronFactor<impl::Tensor>> factors_;
  std::vector<DenseMatrix> values_;
  std::vector<DenseMatrix> sizes_;
  const Operand* x_ = nullptr;
  std::int64_t x_length_ = 1;
  std::int64_t out_length_ = 1;
};

}  // namespace

DenseMatrix to_dense(const Array& array) {
  DenseMatrix matrix(array.shape[0], array.shape[1]);
  const std::vector<double> values = values_of(array);
  for (std::size_t n = 0; n < matrix.entries.size(); ++n) {
    matrix.entries[n] =
        is_complex(array.type) ? std::complex(values[2 * n], values[2 * n + 1]) : values[n];
  }
  return matrix;
}

Array to_array(const DenseMatrix& matrix, const DType type) {
  std::vector<double> values;
  for (const std::complex<double> entry : matrix.entries) {
    values.push_back(entry.real());
    if (is_complex(type)) {
      values.push_back(entry.imag());
    }
  }
  return make_array(type, {matrix.rows, matrix.columns}, values);
}

std::vector<DType> apply_types() { return {DType::f32, DType::f64, DType::c64, DType::c128}; }

ApplyCase varied(ApplyCase c, Random& random) {
  const std::vector<Store> stores{Store::skip, Store::overwrite, Store::overwrite, Store::add};
  const auto layout = [&](const std::vector<Layout>& others) {
    return random.chance(0.5) ? Layout::row_major : random.pick(others);
  };
  for (ApplyCase::Factor& factor : c.factors) {
    factor.transpose = random.chance(0.3);
    factor.conjugate = random.chance(0.3);
    factor.store = random.pick(stores);
  }
  c.type = random.pick(apply_types());
  c.options = {static_cast<int>(random.between(-1, 0)), random.chance(0.2), random.chance(0.2)};
  c.x_store = random.pick(stores);
  c.x_layout = layout(input_layouts());
  c.result_layout = layout(output_layouts());
  c.factor_layout = layout(output_layouts());
  c.seed = random.bits();
  return c;
}

ApplyCase random_apply_case(const std::int64_t max_elements, const std::int64_t max_side,
                            Random& random) {
  ApplyCase c;
  std::int64_t room = max_elements;
  for (std::int64_t count = random.between(1, 7); count > 0; --count) {
    const std::int64_t most = std::min(room, random.pick<std::int64_t>({2, 4, 9, max_side}));
    const std::int64_t rows = random.between(1, most);
    const std::int64_t columns = random.chance(0.5) ? rows : random.between(1, most);
    c.factors.push_back({rows, columns});
    room /= std::max(rows, columns);
  }
  random.shuffle(c.factors);
  c.batch = random.between(1, std::min<std::int64_t>(room, 150));
  return varied(c, random);
}

std::vector<Word> check_kron_apply(const ApplyCase& c, const ApplyRunner& runner) {
  INFO(describe(c));
  Trial trial(c, *runner.memory);
  trial.run_forward(runner);
  trial.run_gradient(runner);
  CHECK(trial.faults == "");
  return trial.bits;
}

void check_equal_terms(const ApplyCase& c, const ApplyRunner& runner) {
  INFO(describe(c));
  constexpr float term = 0.1F;
  for (const DType type : {DType::f32, DType::c64}) {
    std::deque<StoredArray> arrays;
    const auto add = [&](const Extents& shape, const double real) -> const StoredArray& {
      const DenseMatrix matrix(shape[0], shape[1], real);
      return arrays.emplace_back(to_array(matrix, type), Layout::row_major, 1, *runner.memory);
    };
    const auto repeated = [&](const Extents& shape, const double real) {
      return viewed(add({1, 1}, real).tensor(), shape, {0, 0});
    };
    const auto check = [&](const StoredArray& result, const std::int64_t terms) {
      for (const std::complex<double> sum : to_dense(result.current()).entries) {
        REQUIRE(std::abs(sum / (double{term} * static_cast<double>(terms)) - 1.0) <= 1e-5);
      }
    };
    std::int64_t x_length = 1;
    std::int64_t out_length = 1;
    std::vector<KronFactor<impl::Tensor>> factors;
    std::vector<const StoredArray*> results;
    std::vector<impl::Gradient> gradients;
    for (const ApplyCase::Factor& factor : c.factors) {
      x_length *= factor.columns;
      out_length *= factor.rows;
      factors.push_back({repeated({factor.rows, factor.columns}, 1)});
      results.push_back(&add({factor.rows, factor.columns}, -1));
      gradients.push_back({Store::overwrite, results.back()->tensor()});
    }
    const StoredArray& out = add({out_length, 1}, -1);
    runner.forward({factors, repeated({x_length, 1}, term), out.tensor(), {}});
    check(out, x_length);
    runner.gradient({factors,
                     repeated({x_length, c.batch}, term),
                     repeated({out_length, c.batch}, 1),
                     gradients,
                     {},
                     {}});
    for (std::size_t n = 0; n < results.size(); ++n) {
      check(*results[n],
            c.batch * x_length * out_length / (c.factors[n].rows * c.factors[n].columns));
    }
  }
}

}  // namespace kograd::test
