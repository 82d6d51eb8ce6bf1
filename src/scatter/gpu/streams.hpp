/// \file
/// Kernels in which no point depends on another: transfers, direct gathers and scatters, checks.
#pragma once

#include "primitives/atomic.hpp"
#include "scatter/gpu/launch.hpp"
#include "scatter/gpu/regimes.hpp"

namespace kograd::impl::gpu {

template <class Number>
struct Transfer : Bounds<sizeof(Number) == 4 ? 48 : 64> {
  TransferPlan plan;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    using Plan = TransferPlan;
    if (plan.stream.guard.halts()) {
      return;
    }
    const Strip strip = plan.stream.strips[thread_number(team)];
    const Points::Cursor at(plan.stream.points, strip);
    Number numbers[batch_length];
    const bool needs_all = !plan.hits_only || !plan.mask;
    load(numbers, plan.x, at[Plan::at_x], needs_all ? strip.valid : 0);
    unsigned written = strip.valid;
    if (plan.mask) {
      const unsigned hits = load_mask<batch_length>(plan.mask, at[Plan::at_mask], strip.valid);
      if (!needs_all) {
        written = hits;
        load(numbers, plan.x, at[Plan::at_x], plan.accumulates ? hits : 0);
      }
      Number values[batch_length];
      load(values, plan.value, at[Plan::at_value], hits);
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        if (has(hits, k)) {
          numbers[k] = plan.accumulates ? plus(numbers[k], values[k]) : values[k];
        }
      }
    }
    store_or_add(numbers, plan.out, at[Plan::at_out], written);
  }
};

template <class Word, bool InSlices>
struct Gather : Bounds<InSlices ? 40 : 48> {
  DirectPlan plan;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    if (plan.stream.guard.halts()) {
      return;
    }
    const Strip strip = plan.stream.strips[thread_number(team)];
    const Points::Cursor at(plan.stream.points, strip);
    Word words[batch_length];
    if constexpr (InSlices) {
      load(words, plan.target, at.find_slice(plan.stream.guard), strip.valid);
    } else {
      std::int64_t targets[batch_length];
      at.find_targets(targets, plan.stream.guard);
      load(words, plan.target, targets, strip.valid);
    }
    store(words, plan.point, at[DirectPlan::at_point], strip.valid);
  }
};

template <class Number>
struct ScatterDirectly : Bounds<sizeof(Number) == 4 ? 64 : 80> {
  DirectPlan plan;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    if (plan.stream.guard.halts()) {
      return;
    }
    const Strip strip = plan.stream.strips[thread_number(team)];
    const Points::Cursor at(plan.stream.points, strip);
    Number values[batch_length];
    load(values, plan.point, at[DirectPlan::at_point], strip.valid);
    std::int64_t targets[batch_length];
    at.find_targets(targets, plan.stream.guard);
    if (plan.action != DirectPlan::Action::add_atomically) {
      store_or_add(values, plan.target, targets, strip.valid);
    } else if constexpr (std::is_floating_point_v<Number>) {
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        if (has(strip.valid, k) && !is_zero(values[k])) {
          add_atomically(&element_at<Number>(plan.target.bytes, targets[k]), values[k]);
        }
      }
    }
  }
};

struct CheckIndices : Bounds<64> {
  CheckPlan plan;
  IndexErrorSink errors;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    if (plan.only_if_noticed && !plan.guard.has_noticed()) {
      return;
    }
    std::int64_t first_position = INT64_MAX;
    std::int64_t first_value = 0;
    for (std::int64_t number = thread_number(team); number < plan.strips.count();
         number += plan.threads.teams * team.size()) {
      const Strip strip = plan.strips[number];
      const Offsets<2> first = plan.indexer(strip.step);
      const Spaced positions = strip.places(plan.indexer, 1, first[1]);
      std::int64_t indices[batch_length];
      load_indices(indices, plan.index, strip.places(plan.indexer, 0, first[0]), strip.valid);
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        if (wrap_index(indices[k], errors.extent) >= static_cast<std::uint64_t>(errors.extent) &&
            has(strip.valid, k) && positions[k] < first_position) {
          first_position = positions[k];
          first_value = indices[k];
        }
      }
    }
    if (first_position != INT64_MAX) {
      plan.guard.notice();
      errors.report(first_position, first_value);
    }
  }
};

struct PlaceConstants : Bounds<32> {
  Constants constants;
  Constants* place;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    if (team.rank() == 0) {
      *place = constants;
    }
  }
};

template <class Space>
void transfer(const TeamLauncher<Space>& launcher, const TransferPlan& plan) {
  with_word_or_real(plan.out.type, [&](auto number) {
    launch(launcher, "kograd::scatter::transfer", plan.stream.threads,
           Transfer<decltype(number)>{{}, plan});
  });
}

template <class Space>
void go_directly(const TeamLauncher<Space>& launcher, const DirectPlan& plan) {
  if (plan.action == DirectPlan::Action::gather) {
    with_word(plan.target.type, [&](auto word) {
      using Word = decltype(word);
      if (plan.stream.points.runs_in_slices) {
        launch(launcher, "kograd::scatter::gather_slices", plan.stream.threads,
               Gather<Word, true>{{}, plan});
      } else {
        launch(launcher, "kograd::scatter::gather", plan.stream.threads,
               Gather<Word, false>{{}, plan});
      }
    });
  } else {
    with_word_or_real(plan.target.type, [&](auto number) {
      launch(launcher, "kograd::scatter::directly", plan.stream.threads,
             ScatterDirectly<decltype(number)>{{}, plan});
    });
  }
}

template <class Space>
void check_indices(const TeamLauncher<Space>& launcher, const CheckPlan& plan,
                   const IndexErrorSink& errors) {
  launch(launcher, "kograd::scatter::check", plan.threads, CheckIndices{{}, plan, errors});
}

template <class Space>
void place_constants(const TeamLauncher<Space>& launcher, const Constants& constants,
                     Constants* const place) {
  launch(launcher, "kograd::scatter::constants", {1, Teams<Space>::Warp::width},
         PlaceConstants{{}, constants, place});
}

}  // namespace kograd::impl::gpu
