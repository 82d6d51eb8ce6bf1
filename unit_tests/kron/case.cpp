#include "kron/case.hpp"

#include "kron/reference.hpp"
#include "support/catch.hpp"
#include "support/patterns.hpp"

#include <algorithm>

namespace kograd::test {
namespace {

/// The tensors of a case.
class StoredKron {
 public:
  StoredKron(const KronCase& c, const Memory& memory)
      : c_(c),
        random_(c.seed),
        memory_(memory),
        x(store(c.x, c.factor_layout)),
        y(store(c.y, c.factor_layout)),
        out_grad(store(kron_shape(c.x, c.y), c.out_layout)),
        x_grad(store(c.x, c.gradient_layout)),
        y_grad(store(c.y, c.gradient_layout)) {}

  /// For odd seeds, leaves out a factor that the call does not read.
  impl::KronGradArguments arguments() const {
    impl::KronGradArguments arguments{x.tensor(),
                                      y.tensor(),
                                      out_grad.tensor(),
                                      {c_.x_store, x_grad.tensor()},
                                      {c_.y_store, y_grad.tensor()}};
    if (c_.seed % 2 == 1 && (c_.x_store == Store::skip) != (c_.y_store == Store::skip)) {
      (c_.y_store == Store::skip ? arguments.x : arguments.y).reset();
    }
    return arguments;
  }

 private:
  StoredArray store(const Extents& shape, const Layout layout) {
    const Array array = random_array(c_.type, shape, c_.numbers, random_);
    return StoredArray(array, layout, random_.bits(), memory_);
  }

  const KronCase& c_;
  Random random_;
  const Memory& memory_;

 public:
  const StoredArray x;
  const StoredArray y;
  const StoredArray out_grad;
  const StoredArray x_grad;
  const StoredArray y_grad;
};

Array start_of(const StoredArray& gradient, const Store store) {
  const Array initial = gradient.initial();
  return store == Store::add ? initial : filled_array(initial.type, initial.shape);
}

std::string fault_of(const StoredArray& gradient, const Store store, const Expectation& expected) {
  return store == Store::skip ? gradient.change() : gradient.difference_from(expected);
}

}  // namespace

std::string describe(const KronCase& c) {
  constexpr const char* stores[] = {"none", "overwritten", "add_to"};
  return describe(c.x) + " by " + describe(c.y) + ", " + name(c.numbers) + " " + name(c.type) +
         "; out " + name(c.out_layout) + ", factors " + name(c.factor_layout) + ", gradients " +
         name(c.gradient_layout) + "; x_grad " + stores[static_cast<int>(c.x_store)] + ", y_grad " +
         stores[static_cast<int>(c.y_store)] + "; seed " + std::to_string(c.seed);
}

std::vector<DType> kron_types() {
  std::vector<DType> types = all_compiled_types();
  types.erase(std::remove(types.begin(), types.end(), DType::boolean), types.end());
  return types;
}

KronCase varied(KronCase c, Random& random) {
  const auto draw = [&](const std::vector<Layout>& layouts) {
    return random.chance(0.4) ? Layout::row_major : random.pick(layouts);
  };
  const std::vector<Store> stores = {Store::overwrite, Store::overwrite, Store::add, Store::skip};
  c.type = random.pick(kron_types());
  c.numbers = random.pick<Numbers>({Numbers::whole, Numbers::whole, Numbers::normal});
  // Which part of an infinite complex sum is NaN depends on the grouping.
  c.numbers = !is_complex(c.type) && random.chance(0.15) ? Numbers::special : c.numbers;
  c.out_layout = draw(input_layouts());
  c.factor_layout = draw(input_layouts());
  c.gradient_layout = draw(output_layouts());
  c.x_store = random.pick(stores);
  c.y_store = random.pick(stores);
  c.seed = random.bits();
  return c;
}

KronCase random_kron_case(const std::int64_t max_size, Random& random) {
  const std::int64_t max_rank = random.chance(0.7) ? 3 : 9;
  KronCase c{Extents(random.between(0, max_rank), 1), Extents(random.between(0, max_rank), 1)};
  std::vector<std::int64_t*> extents;
  for (Extents* shape : {&c.x, &c.y}) {
    for (std::int64_t& extent : *shape) {
      extents.push_back(&extent);
    }
  }
  random.shuffle(extents);
  std::int64_t room = max_size;
  for (std::int64_t* extent : extents) {
    const std::int64_t limit = max_rank > 3 ? 3 : random.pick<std::int64_t>({4, 12, 40, 1500});
    *extent = random.between(1, std::min(limit, room));
    room /= *extent;
    *extent = random.chance(0.01) ? 0 : *extent;
  }
  return varied(c, random);
}

std::vector<KronCase> telling_shapes() {
  std::vector<KronCase> cases = {{{}, {}},
                                 {{}, {1300}},
                                 {{0, 3}, {2, 40}},
                                 {{0}, {0, 2}},
                                 {{2}, {1100}},
                                 {{2, 2}, {9, 140}},
                                 {{3, 3}, {33, 35}},
                                 {{5, 1}, {3, 400}},
                                 {{8}, {300, 3}},
                                 {{4, 4}, {20, 32}},
                                 {{5, 5}, {17, 19}},
                                 {{7, 9}, {2, 150}},
                                 {{16, 16}, {3, 11}},
                                 {{257}, {40}},
                                 {{70, 2}, {3, 60}},
                                 {{90, 2}, {150, 1}},
                                 {{2, 3, 5}, {7, 6, 9}},
                                 {{2, 1, 2, 2, 1, 2, 2, 2, 2}, {2, 2, 1, 2, 2, 2, 1, 2, 2}}};
  for (std::size_t i = 0, count = cases.size(); i < count; ++i) {
    cases.push_back({cases[i].y, cases[i].x});
  }
  return cases;
}

void check_kron(const KronCase& c, const KronRunner& runner) {
  INFO(describe(c));
  const StoredKron stored(c, *runner.memory);
  const Array x = stored.x.initial();
  const Array y = stored.y.initial();
  const StoredArray out(poisoned_array(c.type, kron_shape(c.x, c.y)),
                        c.out_layout == Layout::broadcast ? Layout::offset : c.out_layout, c.seed,
                        *runner.memory);
  runner.forward({stored.x.tensor(), stored.y.tensor(), out.tensor()});
  REQUIRE(out.difference_from(expect_kron(x, y)) == "");

  runner.gradient(stored.arguments());
  const KronGradients expected =
      expect_kron_grad(x, y, stored.out_grad.initial(), start_of(stored.x_grad, c.x_store),
                       start_of(stored.y_grad, c.y_store));
  REQUIRE(fault_of(stored.x_grad, c.x_store, expected.x_grad) == "");
  REQUIRE(fault_of(stored.y_grad, c.y_store, expected.y_grad) == "");
  REQUIRE(stored.x.change() + stored.y.change() + stored.out_grad.change() == "");
}

KronGradBits kron_grad_bits(const KronCase& c, const KronRunner& runner) {
  const StoredKron stored(c, *runner.memory);
  runner.gradient(stored.arguments());
  return {stored.x_grad.current().words, stored.y_grad.current().words};
}

void check_gradients_are_independent(KronCase c, const KronRunner& runner) {
  c.numbers = Numbers::normal;
  c.x_store = c.y_store = Store::overwrite;
  INFO(describe(c));
  const KronGradBits both = kron_grad_bits(c, runner);
  c.gradient_layout = Layout::scrambled;
  c.y_store = Store::skip;
  REQUIRE((kron_grad_bits(c, runner).x_grad == both.x_grad));
  std::swap(c.x_store, c.y_store);
  REQUIRE((kron_grad_bits(c, runner).y_grad == both.y_grad));
}

}  // namespace kograd::test
