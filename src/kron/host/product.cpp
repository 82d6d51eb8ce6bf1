/// \file
/// The forward pass. A strip is a list of *patches*: one run of the inner factor times each of a
/// few evenly spaced elements of the outer.
#include "kron/host/kernels.hpp"
#include "kron/host/lanes.hpp"
#include "kron/strips.hpp"
#include "primitives/stream_out.hpp"

#include <array>
#include <cstring>

namespace kograd::impl::kronecker::host {
namespace {

/// A number that the compiler knows.
template <int Value>
using Fixed = std::integral_constant<std::int64_t, Value>;

template <class F>
class StripWriter {
 public:
  StripWriter(const Strips& strips, const bool is_large)
      : strips_(strips),
        run_length_(static_cast<int>(strips.within.run_length())),
        along_run_(strips.within.axes[0].stride),
        between_runs_(strips.within.axes[1].stride),
        is_large_(is_large) {
    const Walk<3>& within = strips.within;
    const Walk<1> out = walk_of(within, in_out);
    is_buffered_ = out.rank == 1 && out.run_stride(0) == 1 &&
                   (is_large || (run_length_ > 2 && run_length_ <= max_padded_run));
    runs_per_patch_ =
        between_runs_[in_inner] == 0 ? static_cast<int>(within.axes[1].extent.value()) : 1;
    const int patch_size = run_length_ * runs_per_patch_;
    for (int patch = 0; patch * patch_size < within.size; ++patch) {
      patches_[patch] = within(patch * patch_size);
      patches_[patch][in_out] -= within.origin[in_out];
    }
  }

  void operator()(const cpu::Range numbers) const {
    alignas(cache_line_bytes) Cell buffer[max_strip_length + max_padded_run];
    for (std::int64_t number = numbers.first; number < numbers.end(); ++number) {
      const Strip strip = strips_(number);
      Cell* const out =
          static_cast<Cell*>(strips_.out) + (strips_.within.origin[in_out] + strip.start[in_out]);
      write(strip, is_buffered_ ? buffer : out);
      if (is_buffered_ && is_large_) {
        cpu::stream_out(out, buffer, strip.length * sizeof(Cell));
      } else if (is_buffered_) {
        std::memcpy(out, buffer, strip.length * sizeof(Cell));
      }
    }
    cpu::finish_streaming();
  }

 private:
  using Cell = typename F::Cell;
  using Number = typename F::Number;
  using L = Lanes<Number>;

  /// Short runs of elements that need no conversion are padded to one, two or four vectors.
  static constexpr int max_padded_run = sizeof(Cell) == sizeof(Number) ? 4 * L::count : 0;

  struct Patch {
    const Cell* run;
    const Cell* factors;
    Cell* out;
    int length;
    int runs;
  };

  void write(const Strip& strip, Cell* const out) const {
    // A strip that is one run, or one patch, may end early.
    const int length = min(run_length_, static_cast<int>(strip.length));
    const int all_runs = static_cast<int>(strip.length) / length;
    const int runs = min(runs_per_patch_, all_runs);
    for (int number = 0; number * runs < all_runs; ++number) {
      const Offsets<3>& start = patches_[number];
      write({static_cast<const Cell*>(strips_.inner) + (strip.start[in_inner] + start[in_inner]),
             static_cast<const Cell*>(strips_.outer) + (strip.start[in_outer] + start[in_outer]),
             out + start[in_out], length, runs});
    }
  }

  void write(const Patch& patch) const {
    const std::int64_t factor_stride = between_runs_[in_outer];
    const std::int64_t pitch = between_runs_[in_out];
    const Fixed<1> one;
    const bool is_packed = along_run_[in_out] == 1 && along_run_[in_inner] == 1;
    if (is_packed && patch.length == 2 && pitch == 2 && factor_stride == 1) {
      // With all strides known, the compiler vectorises across the runs.
      multiply(patch.run, one, patch.factors, one, patch.out, one, Fixed<2>(), Fixed<2>(),
               patch.runs);
    } else if (is_buffered_ && patch.length <= max_padded_run) {
      if constexpr (max_padded_run > 0) {
        write_short_runs(patch);
      }
    } else if (is_packed) {
      multiply(patch.run, one, patch.factors, factor_stride, patch.out, one, pitch, patch.length,
               patch.runs);
    } else {
      multiply(patch.run, along_run_[in_inner], patch.factors, factor_stride, patch.out,
               along_run_[in_out], pitch, patch.length, patch.runs);
    }
  }

  void write_short_runs(const Patch& patch) const {
    if (patch.length == 3 && L::count == 4 && between_runs_[in_outer] == 1) {
      write_padded<1>(write_triples(patch));
    } else if (patch.length <= L::count) {
      write_padded<1>(patch);
    } else if (patch.length <= 2 * L::count) {
      write_padded<2>(patch);
    } else {
      write_padded<4>(patch);
    }
  }

  /// Writes four runs of three as three vectors, and returns the runs that are left.
  Patch write_triples(Patch patch) const {
    if constexpr (L::count == 4) {
      const auto at = [&](const int step) { return patch.run[step * along_run_[in_inner]].number; };
      const typename L::Vector runs[] = {
          {at(0), at(1), at(2), at(0)}, {at(1), at(2), at(0), at(1)}, {at(2), at(0), at(1), at(2)}};
      for (; patch.runs >= 4; patch.runs -= 4, patch.factors += 4, patch.out += 12) {
        const typename L::Vector f = L::load(patch.factors);
        L::store(runs[0] * typename L::Vector{f[0], f[0], f[0], f[1]}, patch.out);
        L::store(runs[1] * typename L::Vector{f[1], f[1], f[2], f[2]}, patch.out + 4);
        L::store(runs[2] * typename L::Vector{f[2], f[3], f[3], f[3]}, patch.out + 8);
      }
    }
    return patch;
  }

  /// Into the buffer, where the next run overwrites what lies past the end of this one.
  template <int Vectors>
  void write_padded(const Patch patch) const {
    const Offsets<3> between = between_runs_;
    typename L::TimesConjugate times_run[Vectors];
    for (int vector = 0; vector < Vectors; ++vector) {
      times_run[vector] = typename L::TimesConjugate(L::make([&](const int lane) {
        const int step = min(vector * L::count + lane, patch.length - 1);
        return conjugate(patch.run[step * along_run_[in_inner]].number);
      }));
    }
    for (std::int64_t row = 0; row < patch.runs; ++row) {
      const Number factor = patch.factors[row * between[in_outer]].number;
      for (int vector = 0; vector < Vectors; ++vector) {
        L::store(times_run[vector](L::make([&](int) { return factor; })),
                 patch.out + row * between[in_out] + vector * L::count);
      }
    }
  }

  /// Each stride and the length is an integer, or Fixed.
  template <class Stride, class FactorStride, class Pitch, class Length>
  static void multiply(const Cell* __restrict run, const Stride run_stride,
                       const Cell* __restrict factors, const FactorStride factor_stride,
                       Cell* __restrict out, const Stride out_stride, const Pitch pitch,
                       const Length length, const int runs) {
    for (std::int64_t row = 0; row < runs; ++row) {
      const typename F::Element factor = factors[row * factor_stride].number;
      for (std::int64_t step = 0; step < length; ++step) {
        out[row * pitch + step * out_stride].number =
            F::product(run[step * run_stride].number, factor);
      }
    }
  }

  const Strips& strips_;
  int run_length_;
  Offsets<3> along_run_;
  Offsets<3> between_runs_;
  int runs_per_patch_;
  bool is_large_;
  bool is_buffered_;  ///< Strips are packed in `out`, and are put together in a buffer first.
  std::array<Offsets<3>, max_strip_length / 2> patches_;
};

}  // namespace

void product(const cpu::Host& host, const Problem& problem, const Tuning& tuning) {
  const Strips strips = cut_strips(problem, tuning.strip_length, tuning.max_line_bytes);
  const cpu::Range numbers{0, strips.count()};
  const cpu::Team team(host, problem.size(), tuning.elements_per_thread);
  with_format(problem.type, [&](auto format) {
    const StripWriter<decltype(format)> write(
        strips, problem.size() > tuning.cached_bytes / size_of(problem.type));
    team.for_each("kograd::kron::strips", numbers.parts(tuning.strips_per_task),
                  [&](const std::int64_t task, int /*worker*/) {
                    write(numbers.part(task, tuning.strips_per_task));
                  });
  });
}

}  // namespace kograd::impl::kronecker::host
