#pragma once

#include "scatter/gpu/launch.hpp"
#include "scatter/gpu/regimes.hpp"

#include <cstdint>

namespace kograd::impl::gpu {

/// A team reads a patch along one side and writes it along the other.
template <class Word>
struct Transpose : Bounds<sizeof(Word) == 4 ? 32 : 48> {
  TransposePlan plan;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    if (plan.guard.halts()) {
      return;
    }
    const Offsets<4> patch = plan.patches(team.number());
    auto* const stage = reinterpret_cast<Word*>(team.scratch());
    Word words[batch_length];
    const Part read = part_of<0>(team, patch);
    load(words, plan.from, read.places, read.valid);
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      if (has(read.valid, k)) {
        stage[read.first_staged + k * read.staged_step] = words[k];
      }
    }
    team.barrier();
    const Part written = part_of<1>(team, patch);
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      words[k] =
          has(written.valid, k) ? stage[written.first_staged + k * written.staged_step] : Word();
    }
    store(words, plan.to, written.places, written.valid);
  }

 private:
  /// A thread's elements of a patch, in a tensor and in scratch.
  struct Part {
    Spaced places;
    int first_staged, staged_step;
    unsigned valid;
  };

  /// Neighbouring threads go along the fastest axis of operand `Along`.
  template <int Along, class Team>
  KOGRAD_FUNCTION Part part_of(const Team& team, const Offsets<4>& patch) const {
    const TransposePlan::Side& fast = plan.sides[Along];
    const TransposePlan::Side& slow = plan.sides[1 - Along];
    const int column = team.rank() & ((1 << fast.bits) - 1);
    const int row = team.rank() >> fast.bits;
    const int step_bits = highest_bit(team.size()) - fast.bits;
    const auto rows =
        static_cast<int>(min<std::int64_t>(slow.extent - patch[3 - Along], 1 << slow.bits));
    const int length = max(rows - row + (1 << step_bits) - 1, 0) >> step_bits;
    return {{patch[Along] + column * fast.strides[Along] + row * slow.strides[Along],
             slow.strides[Along] * (1 << step_bits)},
            column * fast.staged_stride + row * slow.staged_stride,
            slow.staged_stride << step_bits,
            patch[2 + Along] + column < fast.extent ? (1U << length) - 1 : 0};
  }
};

template <class Space>
void transpose(const TeamLauncher<Space>& launcher, const TransposePlan& plan) {
  const auto move = [&](auto word) {
    launch(launcher, "kograd::scatter::transpose", plan.threads,
           Transpose<decltype(word)>{{}, plan},
           sizeof(word) * plan.sides[1].staged_stride << plan.sides[1].bits);
  };
  // A complex number is aligned only as its components, which is too little for a word.
  plan.from.type == DType::c64 ? move(Complex<float>()) : with_word(plan.from.type, move);
}

}  // namespace kograd::impl::gpu
