/// \file
/// `kron` on a CPU: an elementwise outer product, in the strips of strips.hpp.
///
/// A strip is a list of the tiles of outer_product.hpp. It is written straight to `out`, or first
/// to a buffer in the L1 cache: if its runs are so short that they are padded to vectors, or if
/// `out` is so large that it is written with non-temporal stores.
#include "kron/host/kernels.hpp"
#include "kron/host/loops.hpp"
#include "kron/host/outer_product.hpp"
#include "kron/strips.hpp"
#include "primitives/processor.hpp"
#include "primitives/stream_out.hpp"

#include <array>
#include <cstring>

namespace kograd::impl::kron::host {
namespace {

/// Writes strips with non-temporal stores. A cache line that is written in pieces would first be
/// read from memory. So the incomplete line at the end of a strip waits for the next strip, which
/// usually continues it.
class NonTemporalWriter {
 public:
  NonTemporalWriter() = default;
  NonTemporalWriter(const NonTemporalWriter&) = delete;
  NonTemporalWriter& operator=(const NonTemporalWriter&) = delete;

  ~NonTemporalWriter() {
    write_rest();
    cpu::finish_streaming();
  }

  /// Copies `bytes` bytes. It overwrites up to `cache_line_bytes` before `from`.
  void write(void* const to, void* const from, std::size_t bytes) {
    auto* target = static_cast<std::byte*>(to);
    auto* source = static_cast<std::byte*>(from);
    if (target != end_) {
      write_rest();
    } else if (waiting_ > 0) {
      std::memcpy(source - cache_line_bytes, last_, cache_line_bytes);
      target -= waiting_;
      source -= waiting_;
      bytes += waiting_;
    }
    end_ = target + bytes;
    waiting_ = min(reinterpret_cast<std::uintptr_t>(end_) % cache_line_bytes, bytes);
    std::memcpy(last_, source + bytes - cache_line_bytes, cache_line_bytes);
    cpu::stream_out(target, source, bytes - waiting_);
  }

 private:
  void write_rest() {
    if (waiting_ > 0) {
      std::memcpy(end_ - waiting_, last_ + cache_line_bytes - waiting_, waiting_);
    }
  }

  std::byte* end_ = nullptr;
  std::size_t waiting_ = 0;
  std::byte last_[cache_line_bytes] = {};  ///< Ends with the bytes that wait.
};

template <class F>
class StripWriter {
 public:
  StripWriter(const Strips& strips, const Loops& loops, const bool is_large)
      : strips_(strips),
        loops_(loops),
        run_length_(static_cast<int>(strips.within.run_length())),
        along_run_(strips.within.axes[0].stride),
        between_runs_(strips.within.axes[1].stride),
        is_large_(is_large) {
    const StridedIndexer<3>& within = strips.within;
    const StridedIndexer<1> out = indexer_of(within, in_out);
    is_buffered_ = out.rank == 1 && out.run_stride(0) == 1 &&
                   (is_large || (run_length_ > 2 && run_length_ < padding));
    runs_per_tile_ =
        between_runs_[in_inner] == 0 ? static_cast<int>(within.axes[1].extent.value()) : 1;
    const int tile_size = run_length_ * runs_per_tile_;
    for (int tile = 0; tile * tile_size < within.size; ++tile) {
      tiles_[tile] = within(tile * tile_size);
      tiles_[tile][in_out] -= within.origin[in_out];
    }
  }

  void operator()(const cpu::Range numbers) const {
    constexpr int margin = page_bytes / sizeof(Cell);
    alignas(page_bytes) Cell room[margin + max_length + padding];
    Cell* const buffer = room + margin;
    NonTemporalWriter stream;
    DenseRun run;
    for (std::int64_t number = numbers.first; number < numbers.end(); ++number) {
      const Strip strip = strips_(number);
      Cell* const out =
          static_cast<Cell*>(strips_.out) + (strips_.within.origin[in_out] + strip.start[in_out]);
      write(strip, is_buffered_ ? buffer : out, run);
      if (is_buffered_ && is_large_) {
        stream.write(out, buffer, strip.length * sizeof(Cell));
      } else if (is_buffered_) {
        std::memcpy(out, buffer, strip.length * sizeof(Cell));
      }
    }
  }

 private:
  using Cell = typename F::Cell;
  using Floats = OuterProduct<Format<float, float, double>>;

  static constexpr int max_length = max_strip_length(sizeof(Cell));
  static constexpr int padding = OuterProduct<F>::max_padded_run;

  /// A dense copy of the last run that was gathered or widened. The next strips often have the same
  /// run.
  struct DenseRun {
    const Cell* source = nullptr;
    int length = 0;
    alignas(cache_line_bytes) std::conditional_t<F::is_half, Floats::Cell, Cell> cells[max_length];

    /// Makes this stand for the run of `tile`, and returns whether `cells` must be filled anew.
    bool move_to(const OuterProduct<F>& tile) {
      const bool is_new = tile.run != source || tile.length != length;
      source = tile.run;
      length = tile.length;
      return is_new;
    }
  };

  void write(const Strip& strip, Cell* const out, DenseRun& run) const {
    // A strip that consists of one run or of one tile may be shorter than the first strip.
    const int length = min(run_length_, static_cast<int>(strip.length));
    const int all_runs = static_cast<int>(strip.length) / length;
    const int runs = min(runs_per_tile_, all_runs);
    for (int number = 0; number * runs < all_runs; ++number) {
      const Offsets<3>& start = tiles_[number];
      write({static_cast<const Cell*>(strips_.inner) + (strip.start[in_inner] + start[in_inner]),
             along_run_[in_inner], length,
             static_cast<const Cell*>(strips_.outer) + (strip.start[in_outer] + start[in_outer]),
             between_runs_[in_outer], runs, out + start[in_out], along_run_[in_out],
             between_runs_[in_out]},
            run);
    }
  }

  void write(OuterProduct<F> tile, DenseRun& run) const {
    if constexpr (!F::is_half) {
      if (tile.run_stride != 1 && tile.out_stride == 1 &&
          tile.length >= OuterProduct<F>::min_vector_length) {
        if (run.move_to(tile)) {
          for (int step = 0; step < tile.length; ++step) {
            run.cells[step] = tile.run[step * tile.run_stride];
          }
        }
        tile.run = run.cells;
        tile.run_stride = 1;
      }
      tile.write(loops_, is_buffered_);
    } else if (tile.out_stride == 1) {
      write_through_floats(tile, run);
    } else {
      tile.write_strided();
    }
  }

  void write_through_floats(const OuterProduct<F>& tile, DenseRun& run) const {
    alignas(cache_line_bytes) Floats::Cell factors[max_length];
    alignas(cache_line_bytes) Floats::Cell products[max_length + Floats::max_padded_run];
    const auto floats = [](Floats::Cell* cells) { return reinterpret_cast<float*>(cells); };
    if (run.move_to(tile)) {
      widen_run<F>(loops_, tile.run, tile.run_stride, tile.length, floats(run.cells));
    }
    widen_run<F>(loops_, tile.factors, tile.factor_stride, tile.runs, floats(factors));
    Floats{run.cells, 1, tile.length, factors, 1, tile.runs, products, 1, tile.length}.write(loops_,
                                                                                             true);
    const int together = tile.pitch == tile.length ? tile.runs : 1;
    for (std::int64_t row = 0; row < tile.runs; row += together) {
      loops_.narrow(floats(products) + row * tile.length, std::int64_t{together} * tile.length,
                    tile.out + row * tile.pitch);
    }
  }

  const Strips& strips_;
  Loops loops_;
  int run_length_;
  Offsets<3> along_run_;
  Offsets<3> between_runs_;
  int runs_per_tile_;
  bool is_large_;

  /// Whether strips are put together in a buffer first, which requires that they are contiguous.
  bool is_buffered_;

  std::array<Offsets<3>, max_length / 2> tiles_;
};

}  // namespace

bool bypasses_caches(const Problem& problem, const int threads, const Tuning& tuning) {
  const std::int64_t l3_bytes =
      tuning.cached_bytes * (cpu::has_fast_l3_cache() ? fast_cache_factor : 1);
  return problem.size() >
         max(l3_bytes, threads * tuning.cached_bytes_per_thread) / size_of(problem.type);
}

void product(const cpu::Host& host, const Problem& problem, const Tuning& tuning) {
  const cpu::ThreadGroup threads(host, problem.size(), tuning.elements_per_thread);
  const int size = size_of(problem.type);
  const bool is_large = bypasses_caches(problem, threads.size(), tuning);
  const int length =
      min(tuning.strip_length, is_large ? streamed_strip_length(size) : max_strip_length(size));
  const Strips strips = cut_strips(problem, length, tuning.max_band_bytes);
  const cpu::Range numbers{0, strips.count()};
  const std::int64_t per_task = ceil_div(tuning.elements_per_task, strips.within.size);
  with_format(problem.type, [&](auto format) {
    const StripWriter<decltype(format)> write(strips, best_loops(problem.type), is_large);
    threads.for_each(
        "kograd::kron::strips", numbers.parts(per_task),
        [&](const std::int64_t task, int /*worker*/) { write(numbers.part(task, per_task)); });
  });
}

}  // namespace kograd::impl::kron::host
