/// \file
/// Checks calls on the Engine for CPUs against the reference, and across thread counts.
#pragma once

#include "scatter/host/forced_engine.hpp"
#include "support/catch.hpp"
#include "support/scatter_sweep.hpp"

#include <map>
#include <string>
#include <vector>

namespace kograd::test {

/// The bits of what a call wrote. A NaN that was computed may have any.
inline std::vector<Word> outputs_of(const StoredScatter& call) {
  const ScatterCase& c = call.filled();
  std::vector<Word> words;
  const auto append = [&](const Array& array) {
    for (const Word word : array.words) {
      words.push_back(is_nan(impl::component_of(c.type), word) ? ~Word{0} : word);
    }
  };
  if (!c.is_gradient || c.x_grad != Store::skip) {
    append(call.out());
  }
  if (c.is_gradient && c.is_put() && c.value_grad != Store::skip) {
    append(call.value_grad());
  }
  return words;
}

/// Checks cases, and counts in how many calls each kernel ran.
class Checker {
 public:
  explicit Checker(const ScatterTuning& tuning) : tuning_(tuning) {}

  void check(const ScatterCase& c) {
    INFO(describe(c));
    std::vector<Word> first_bits;
    for (const int threads : {1, 2, 3, 16}) {
      CAPTURE(threads);
      const StoredScatter call(c, host_memory());
      const EngineTrace trace = run_forced(call, tuning_, threads);
      for (const std::string& step : trace.steps) {
        ++calls_[step];
      }
      CHECK(!trace.error);
      if (threads == 1) {
        first_bits = outputs_of(call);
      } else {
        CHECK((outputs_of(call) == first_bits));
      }
      if (threads == 1 || threads == 16) {
        CHECK(call.faults() == "");
      }
    }
  }

  void check_random_cases(const int count, const std::uint64_t seed) {
    Random random(seed);
    for (int number = 0; number < count; ++number) {
      const auto op = random.pick<ScatterOp>({ScatterOp::put_along_axis, ScatterOp::put_along_axis,
                                              ScatterOp::put_along_axis, ScatterOp::take_along_axis,
                                              ScatterOp::index_put, ScatterOp::index_get});
      const int rank = number % 5 == 0 ? number / 5 % (max_rank + 1) : 1 + number % 3;
      check(random_scatter_case(op, rank, 400, random));
    }
  }

  void check_variations(const std::vector<ScatterCase>& shapes, const int count,
                        const std::uint64_t seed) {
    Random random(seed);
    for (const ScatterCase& shape : shapes) {
      for (const ScatterCase& c : variations_of(shape, count, random)) {
        check(c);
      }
    }
  }

  /// Forward and backward under every reduction, with and without `x`.
  void check_reductions(const ScatterCase& shape, const Hits hits, const std::uint64_t seed) {
    Random random(seed);
    for (const DType type : all_compiled_types()) {
      for (const Reduce reduce : reductions_of(type)) {
        for (const bool is_gradient : {false, true}) {
          ScatterCase c = with_random_options(shape, random, {type});
          c.options.reduce = reduce;
          c.is_gradient = is_gradient;
          c.hits = hits;
          c.in_place = c.in_place && c.x_grad == Store::overwrite;
          check(c);
        }
      }
    }
  }

  void expect_kernels(const std::vector<std::string>& steps) {
    for (const std::string& step : steps) {
      CAPTURE(step);
      CHECK(calls_[step] > 0);
    }
  }

 private:
  ScatterTuning tuning_;
  std::map<std::string, int> calls_;
};

}  // namespace kograd::test
