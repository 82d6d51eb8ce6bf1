/// \file
/// The forward pass: a strip is a list of runs, each a run of the inner factor times one element of
/// the outer.
#include "kron/host/kernels.hpp"
#include "kron/strips.hpp"
#include "primitives/stream_out.hpp"

#include <array>

namespace kograd::impl::kronecker::host {
namespace {

template <class F>
class StripWriter {
 public:
  StripWriter(const Strips& strips, const bool is_large)
      : strips_(strips),
        run_length_(static_cast<int>(strips.within.run_length())),
        out_stride_(strips.within.run_stride(in_out)),
        inner_stride_(strips.within.run_stride(in_inner)) {
    const Walk<1> out = walk_of(strips.within, in_out);
    streams_ = is_large && out.rank == 1 && out.run_stride(0) == 1;
    for (int run = 0; run * run_length_ < strips.within.size; ++run) {
      runs_[run] = strips.within(run * run_length_);
      runs_[run][in_out] -= strips.within.origin[in_out];
    }
  }

  void operator()(const cpu::Range numbers) const {
    Cell buffer[max_strip_length];
    for (std::int64_t number = numbers.first; number < numbers.end(); ++number) {
      const Strip strip = strips_(number);
      Cell* const out =
          static_cast<Cell*>(strips_.out) + (strips_.within.origin[in_out] + strip.start[in_out]);
      write(strip, streams_ ? buffer : out);
      if (streams_) {
        cpu::stream_out(out, buffer, strip.length * sizeof(Cell));
      }
    }
    cpu::finish_streaming();
  }

 private:
  using Cell = typename F::Cell;

  template <int Value>
  using Fixed = std::integral_constant<int, Value>;

  void write(const Strip& strip, Cell* const out) const {
    // A strip that is one run may end early.
    const int length = min(run_length_, static_cast<int>(strip.length));
    if (out_stride_ != 1 || inner_stride_ != 1) {
      write_runs(strip, out, length, out_stride_, inner_stride_);
    } else if (length == 2) {
      write_runs(strip, out, Fixed<2>(), Fixed<1>(), Fixed<1>());
    } else if (length == 3) {
      write_runs(strip, out, Fixed<3>(), Fixed<1>(), Fixed<1>());
    } else if (length == 4) {
      write_runs(strip, out, Fixed<4>(), Fixed<1>(), Fixed<1>());
    } else {
      write_runs(strip, out, length, Fixed<1>(), Fixed<1>());
    }
  }

  /// Each of the last three is a number, or Fixed.
  template <class Length, class Stride>
  void write_runs(const Strip& strip, Cell* const out, const Length length, const Stride out_stride,
                  const Stride inner_stride) const {
    const Cell* const inner = static_cast<const Cell*>(strips_.inner);
    const Cell* const outer = static_cast<const Cell*>(strips_.outer);
    const Offsets<3> start = strip.start;
    const Offsets<3>* const end = runs_.data() + strip.length / length;
    for (const Offsets<3>* run = runs_.data(); run != end; ++run) {
      scale(inner + (start[in_inner] + (*run)[in_inner]), inner_stride,
            outer[start[in_outer] + (*run)[in_outer]].number, out + (*run)[in_out], out_stride,
            length);
    }
  }

  template <class Length, class Stride>
  static void scale(const Cell* __restrict from, const Stride from_stride,
                    const typename F::Element factor, Cell* __restrict to, const Stride to_stride,
                    const Length length) {
    for (std::int64_t step = 0; step < length; ++step) {
      to[step * to_stride].number = F::product(from[step * from_stride].number, factor);
    }
  }

  const Strips& strips_;
  int run_length_;
  std::int64_t out_stride_;
  std::int64_t inner_stride_;
  bool streams_;
  std::array<Offsets<3>, max_strip_length / 2> runs_;
};

}  // namespace

void product(const cpu::Host& host, const Problem& problem, const Tuning& tuning) {
  const Strips strips = cut_strips(problem, tuning.strip_length, tuning.cached_bytes);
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
