/// \file
/// A tiled transpose through shared memory.
#pragma once

#include "scatter/gpu/launchers.hpp"
#include "scatter/gpu/setup.hpp"

#include <cstdint>

namespace kograd::impl::scatter::gpu {

/// A team reads a patch along one side and writes it along the other.
template <class Word>
struct Transpose : KernelLimits<sizeof(Word) == 4 ? 32 : 48> {
  TransposeParams params;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    if (params.guard.halts()) {
      return;
    }
    const Offsets<4> patch = params.patches(team.number());
    auto* const stage = reinterpret_cast<Word*>(team.scratch());
    Word words[batch_length];
    const Part read = part_of<0>(team, patch);
    load(words, params.from, read.places, read.valid);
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
    store(words, params.to, written.places, written.valid);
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
    const TransposeParams::Side& fast = params.sides[Along];
    const TransposeParams::Side& slow = params.sides[1 - Along];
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
void transpose(const TeamLauncher<Space>& launcher, const TransposeParams& params) {
  const auto move = [&](auto word) {
    launcher.launch("kograd::scatter::transpose", params.threads,
                    Transpose<decltype(word)>{{}, params},
                    sizeof(word) * params.sides[1].staged_stride << params.sides[1].bits);
  };
  // A complex number is aligned only as its components, which is too little for a word.
  params.from.type == DType::c64 ? move(Complex<float>())
                                 : with_register_word(params.from.type, move);
}

}  // namespace kograd::impl::scatter::gpu
