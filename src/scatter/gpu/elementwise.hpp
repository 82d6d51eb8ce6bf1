/// \file
/// The kernels in which no point depends on another: copies, direct gathers and scatters, and the
/// check of an index tensor.
#pragma once

#include "primitives/atomic.hpp"
#include "scatter/gpu/launchers.hpp"
#include "scatter/gpu/setup.hpp"

namespace kograd::impl::scatter::gpu {

template <class Number>
struct Transfer : KernelLimits<sizeof(Number) == 4 ? 48 : 64> {
  TransferParams params;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    using Plan = TransferParams;
    if (params.grid.guard.halts()) {
      return;
    }
    const Strip strip = params.grid.strips[thread_number(team)];
    const Points::Cursor at(params.grid.points, strip);
    Number numbers[batch_length];
    const bool needs_all = !params.hits_only || !params.mask;
    load(numbers, params.x, at[Plan::at_x], needs_all ? strip.valid : 0);
    unsigned written = strip.valid;
    if (params.mask) {
      const unsigned hits = load_mask<batch_length>(params.mask, at[Plan::at_mask], strip.valid);
      if (!needs_all) {
        written = hits;
        load(numbers, params.x, at[Plan::at_x], params.accumulates ? hits : 0);
      }
      Number values[batch_length];
      load(values, params.value, at[Plan::at_value], hits);
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        if (has(hits, k)) {
          numbers[k] = params.accumulates ? plus(numbers[k], values[k]) : values[k];
        }
      }
    }
    store_or_add(numbers, params.out, at[Plan::at_out], written);
  }
};

template <class Word, bool InSlices>
struct Gather : KernelLimits<InSlices ? 40 : 48> {
  DirectParams params;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    if (params.grid.guard.halts()) {
      return;
    }
    const Strip strip = params.grid.strips[thread_number(team)];
    const Points::Cursor at(params.grid.points, strip);
    Word words[batch_length];
    if constexpr (InSlices) {
      load(words, params.target, at.find_slice(params.grid.guard), strip.valid);
    } else {
      std::int64_t targets[batch_length];
      at.find_targets(targets, params.grid.guard);
      load(words, params.target, targets, strip.valid);
    }
    store(words, params.point, at[DirectParams::at_point], strip.valid);
  }
};

template <class Number>
struct ScatterDirectly : KernelLimits<sizeof(Number) == 4 ? 64 : 80> {
  DirectParams params;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    if (params.grid.guard.halts()) {
      return;
    }
    const Strip strip = params.grid.strips[thread_number(team)];
    const Points::Cursor at(params.grid.points, strip);
    Number values[batch_length];
    load(values, params.point, at[DirectParams::at_point], strip.valid);
    std::int64_t targets[batch_length];
    at.find_targets(targets, params.grid.guard);
    if (params.action != DirectParams::Action::add_atomically) {
      store_or_add(values, params.target, targets, strip.valid);
    } else if constexpr (std::is_floating_point_v<Number>) {
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        if (has(strip.valid, k) && !is_zero(values[k])) {
          add_atomically(&element_at<Number>(params.target.bytes, targets[k]), values[k]);
        }
      }
    }
  }
};

struct CheckIndices : KernelLimits<64> {
  CheckParams params;
  IndexErrorSink errors;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    if (params.only_if_noticed && !params.guard.has_noticed()) {
      return;
    }
    std::int64_t first_position = INT64_MAX;
    std::int64_t first_value = 0;
    for (std::int64_t number = thread_number(team); number < params.strips.count();
         number += params.threads.teams * team.size()) {
      const Strip strip = params.strips[number];
      const Offsets<2> first = params.indexer(strip.step);
      const Spaced positions = strip.places(params.indexer, 1, first[1]);
      std::int64_t indices[batch_length];
      load_indices(indices, params.index, strip.places(params.indexer, 0, first[0]), strip.valid);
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
      params.guard.notice();
      errors.report(first_position, first_value);
    }
  }
};

struct PlaceConstants : KernelLimits<32> {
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
void transfer(const TeamLauncher<Space>& launcher, const TransferParams& params) {
  with_word_or_real(params.out.type, [&](auto number) {
    launcher.launch("kograd::scatter::transfer", params.grid.threads,
                    Transfer<decltype(number)>{{}, params});
  });
}

template <class Space>
void run_direct(const TeamLauncher<Space>& launcher, const DirectParams& params) {
  if (params.action == DirectParams::Action::gather) {
    with_register_word(params.target.type, [&](auto word) {
      using Word = decltype(word);
      if (params.grid.points.runs_in_slices) {
        launcher.launch("kograd::scatter::gather_slices", params.grid.threads,
                        Gather<Word, true>{{}, params});
      } else {
        launcher.launch("kograd::scatter::gather", params.grid.threads,
                        Gather<Word, false>{{}, params});
      }
    });
  } else {
    with_word_or_real(params.target.type, [&](auto number) {
      launcher.launch("kograd::scatter::direct", params.grid.threads,
                      ScatterDirectly<decltype(number)>{{}, params});
    });
  }
}

template <class Space>
void check_indices(const TeamLauncher<Space>& launcher, const CheckParams& params,
                   const IndexErrorSink& errors) {
  launcher.launch("kograd::scatter::check", params.threads, CheckIndices{{}, params, errors});
}

template <class Space>
void place_constants(const TeamLauncher<Space>& launcher, const Constants& constants,
                     Constants* const place) {
  launcher.launch("kograd::scatter::constants", {1, Teams<Space>::Warp::width},
                  PlaceConstants{{}, constants, place});
}

}  // namespace kograd::impl::scatter::gpu
