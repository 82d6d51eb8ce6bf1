/// \file
/// A fault of one rank throws on all, with its cause. A deadlock would end the run by its timeout.
#include "mpi/launch.hpp"
#include "support/catch.hpp"
#include "support/check.hpp"
#include "support/thrown.hpp"

#include <functional>
#include <stdexcept>

namespace kograd::test {
namespace {

using impl::MedianGradArguments;
using impl::QuantileArguments;

bool is_last_rank() { return world_rank() == world_size() - 1; }
std::string last_rank() { return "rank " + std::to_string(world_size() - 1); }

void check_message(const std::string& message, const std::string& cause) {
  INFO(message);
  CHECK(message.find(cause) != std::string::npos);
  CHECK(message.find("(on " + last_rank() + ")") != std::string::npos);
}

/// Each rank has 3 elements of 2 rows.
struct Quartile {
  StoredArray x{make_array(DType::f32, {3, 2}, {1, 2, 3, 4, 5, 6})};
  StoredArray out{poisoned_array(DType::f32, {2})};

  QuantileArguments arguments() const {
    return {"nanquantile", true, x.tensor(), 0.25, out.tensor(), {}, 0, {}};
  }

  /// The last rank alone makes the change.
  template <class Error = std::invalid_argument>
  void check_refusal(const std::string& cause,
                     const std::function<void(QuantileArguments&)>& change) const {
    QuantileArguments given = arguments();
    if (is_last_rank()) {
      change(given);
    }
    check_message(thrown<Error>([&] { select_on(world(), given); }), cause);
    CHECK(out.change().empty());
  }
};

TEST_CASE("over ranks: bad input on one rank", "[mpi]") {
  const Quartile call;
  call.check_refusal("q is 1.5", [](auto& given) { given.q = 1.5; });
  call.check_refusal("axis 2", [](auto& given) { given.axes = 2; });
  call.check_refusal("out has shape (1)", [](auto& given) { given.out.shape.extents[0] = 1; });
  call.check_refusal("null", [](auto& given) { given.x.data = nullptr; });
  call.check_refusal("overlap", [](auto& given) { given.out.data = given.x.data; });

  select_on(world(), call.arguments());
  CHECK_FALSE(call.out.change().empty());
}

TEST_CASE("over ranks: a failed allocation on one rank", "[mpi]") {
  // The lists for so long a row exceed any address space.
  Quartile().check_refusal<std::runtime_error>("nanquantile: ", [](auto& given) {
    given.x.shape.extents[0] = std::int64_t{1} << 52;
    given.x.strides[0] = 0;
  });
}

TEST_CASE("over ranks: arguments that disagree", "[mpi]") {
  if (world_size() == 1) {
    return;
  }
  const Quartile call;
  const auto check = [&](const std::string& first, const std::string& last,
                         const std::function<void(QuantileArguments&)>& change) {
    call.check_refusal("rank 0 has " + first + ", but " + last_rank() + " has " + last, change);
  };
  check("q 0.25", "q 0.75", [](auto& given) { given.q = 0.75; });
  check("method linear", "method lower", [](auto& given) { given.options.method = Method::lower; });
  check("no fill value", "the fill value -9", [](auto& given) { given.missing.fill = -9; });
  check("called nanquantile", "called quantile", [](auto& given) { given.op = "quantile"; });
  check("x of float", "x of float16",
        [](auto& given) { given.x.type = given.out.type = DType::f16; });
  check("x of shape (*, 2)", "x of shape (*, 1)",
        [](auto& given) { given.x.shape.extents[1] = given.out.shape.extents[0] = 1; });
  check("x of shape (*, 2)", "x of shape (2, *)", [](auto& given) {
    given.x.shape.extents[0] = 2;
    given.axes = 1;
  });
}

TEST_CASE("over ranks: k and integers answer to the whole row", "[mpi]") {
  const Quartile call;
  const impl::KthValueArguments too_far{
      "kth_value", call.x.tensor(), 3 * world_size(), call.out.tensor(), {}, 0};
  const std::string message = thrown<std::invalid_argument>([&] { select_on(world(), too_far); });
  CHECK(message.find("rows of " + std::to_string(3 * world_size())) != std::string::npos);

  const StoredArray nothing(filled_array(DType::i32, {0}));
  const StoredArray out(filled_array(DType::i32, {}));
  CHECK(thrown<std::invalid_argument>([&] {
          select_on(world(), forward_arguments({}, nothing.tensor(), out.tensor()));
        }).find("integers have no NaN") != std::string::npos);
}

TEST_CASE("over ranks: faults of a gradient on one rank", "[mpi]") {
  const double past_the_end = 3 * world_size();
  const StoredArray x(make_array(DType::f32, {3}, {1, 2, 3}));
  const StoredArray index(make_array(DType::i64, {2}, {0, 1}));
  const StoredArray bad_index(make_array(DType::i64, {2}, {0, past_the_end}));
  const StoredArray out_grad(make_array(DType::f32, {}, {1}));
  const StoredArray x_grad(poisoned_array(DType::f32, {3}));
  const MedianGradArguments sound =
      gradient_arguments({}, x.tensor(), index.tensor(), out_grad.tensor(), x_grad.tensor());
  MedianGradArguments faulty = sound;
  const auto run = [&] { differentiate_on(world(), is_last_rank() ? faulty : sound); };

  faulty.index = bad_index.tensor();
  check_message(thrown<std::out_of_range>(run), "index holds " + std::to_string(3 * world_size()));
  if (world_size() > 1) {
    faulty = sound;
    faulty.options.ties = Ties::indexed;
    check_message(thrown<std::invalid_argument>(run), "has ties indexed");
    faulty = sound;
    faulty.x_grad = {};
    check_message(thrown<std::invalid_argument>(run), "has x_grad none");

    const StoredArray other_index(make_array(DType::i64, {2}, {1, 0}));
    faulty = sound;
    faulty.index = other_index.tensor();
    check_message(thrown<std::invalid_argument>(run), "has an index whose values");
    const StoredArray other_out_grad(make_array(DType::f32, {}, {2}));
    faulty = sound;
    faulty.out_grad = other_out_grad.tensor();
    check_message(thrown<std::invalid_argument>(run), "has an out_grad whose values");

    Settings linear;
    linear.statistic = Statistic::quantile;
    linear.skip_nan = true;
    linear.q = {0.25};
    linear.q_is_list = false;
    const StoredArray count(make_array(DType::i64, {}, {is_last_rank() ? 2.0 : 3.0}));
    check_message(thrown<std::invalid_argument>(
                      [&] { differentiate_on(world(), call_of(linear, sound, count.tensor())); }),
                  "has a count whose values");

    // One rank differentiates while the others select.
    check_message(thrown<std::invalid_argument>([&] {
                    if (is_last_rank()) {
                      differentiate_on(world(), sound);
                    } else {
                      select_on(world(), Quartile().arguments());
                    }
                  }),
                  "has called kograd::median_grad");
  }
  CHECK(x_grad.change().empty());
}

TEST_CASE("over ranks: no communicator", "[mpi]") {
  world();
  CHECK(thrown<std::invalid_argument>([] { select_on(MPI_COMM_NULL, Quartile().arguments()); }) ==
        "nanquantile: comm is MPI_COMM_NULL");
}

}  // namespace
}  // namespace kograd::test
