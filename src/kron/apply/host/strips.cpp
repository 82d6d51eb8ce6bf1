#include "kron/apply/host/strips.hpp"

#include "kron/host/lanes.hpp"
#include "primitives/scalar.hpp"
#include "primitives/simd/common.hpp"

#include <algorithm>
#include <cstring>

namespace kograd::impl::kron_apply::host {
namespace {

enum class Move : std::uint8_t { load, store, add };

/// Rows that are moved for all columns before the next. Where rows are far apart they may share a
/// set of the L1 cache, which has eight ways; where they are contiguous, longer reads prefetch
/// better.
constexpr std::int64_t distant_rows = 8;
constexpr std::int64_t contiguous_rows = 64;

/// Moves a *pack* of columns at a time: 16 bytes of a line.
template <class Real, Move Direction>
struct Mover {
  using Lanes = kronecker::host::Lanes<Real>;
  using Vector = typename Lanes::Vector;

  static constexpr int pack = Lanes::count;
  static constexpr int line = max_lanes<Real>;
  static constexpr bool loads = Direction == Move::load;

  /// `shuffle(vectors)` turns what is read into what is written.
  template <int Count, class InMemory, class Shuffle>
  static void move(const InMemory& in_memory, Real* in_strip, const Shuffle& shuffle) {
    Vector vectors[Count];
    for (int n = 0; n < Count; ++n) {
      vectors[n] = Lanes::load(loads ? in_memory(n) : in_strip + n * line);
    }
    shuffle(vectors);
    for (int n = 0; n < Count; ++n) {
      Real* const to = loads ? in_strip + n * line : in_memory(n);
      Lanes::store(Direction == Move::add ? Lanes::load(to) + vectors[n] : vectors[n], to);
    }
  }

  static void interleave(Vector& a, Vector& b) {
    const Vector first = a;
    if constexpr (pack == 2) {
      a = Vector{first[0], b[0]};
      b = Vector{first[1], b[1]};
    } else {
      a = Vector{first[0], b[0], first[1], b[1]};
      b = Vector{first[2], b[2], first[3], b[3]};
    }
  }

  static void transpose(Vector* v) {
    if constexpr (pack == 4) {
      interleave(v[0], v[2]);
      interleave(v[1], v[3]);
      interleave(v[2], v[3]);
    }
    interleave(v[0], v[1]);
  }

  /// Between two vectors of complex numbers and one of each of their parts.
  static void shuffle_planes(Vector* v) {
    interleave(v[0], v[1]);
    if constexpr (loads && pack == 4) {
      interleave(v[0], v[1]);
    }
  }

  /// Columns that lie side by side.
  static void move_neighbours(Real* memory, const std::int64_t stride, const int planes,
                              Real* strip, const std::int64_t rows) {
    for (std::int64_t row = 0; row < rows; ++row, memory += stride, strip += planes * line) {
      const auto in_memory = [memory](const int n) { return memory + n * pack; };
      if (planes == 2) {
        move<2>(in_memory, strip, [](Vector* v) { shuffle_planes(v); });
      } else {
        move<1>(in_memory, strip, [](Vector* /*v*/) {});
      }
    }
  }

  static void move_real(Real& in_memory, Real& in_strip) {
    if constexpr (loads) {
      in_strip = in_memory;
    } else {
      in_memory = Direction == Move::add ? in_memory + in_strip : in_strip;
    }
  }

  /// `rows` rows of the columns at `starts`, from those of `data` and `strip` on.
  static void move_pack(const Panel& panel, Real* data, const std::int64_t* starts, const int count,
                        Real* strip, const std::int64_t rows) {
    const int planes = panel.planes;
    const std::int64_t stride = panel.stride * planes;
    bool are_neighbours = count == pack;
    Real* columns[pack] = {};
    for (int lane = 0; lane < count; ++lane) {
      columns[lane] = data + starts[lane] * planes;
      are_neighbours &= starts[lane] == starts[0] + lane;
    }
    if (are_neighbours) {
      move_neighbours(columns[0], stride, planes, strip, rows);
      return;
    }
    std::int64_t done = 0;
    if (count == pack && panel.stride == 1) {
      for (; done + pack <= rows * planes; done += pack) {
        move<pack>([&](const int lane) { return columns[lane] + done; }, strip + done * line,
                   [](Vector* v) { transpose(v); });
      }
    }
    for (std::int64_t row = done / planes; row < rows; ++row) {
      for (int plane = 0; plane < planes; ++plane) {
        for (int lane = 0; lane < count; ++lane) {
          move_real(columns[lane][row * stride + plane],
                    strip[(row * planes + plane) * line + lane]);
        }
      }
    }
  }

  static void move_panel(const Panel panel, Real* strips, const std::int64_t pitch) {
    const std::int64_t block = panel.stride == 1 ? contiguous_rows : distant_rows;
    for (std::int64_t row = 0; row < panel.rows; row += block) {
      Real* const data = static_cast<Real*>(panel.data) + row * panel.stride * panel.planes;
      for (std::int64_t column = 0; column < panel.columns; column += pack) {
        move_pack(panel, data, panel.starts + column,
                  static_cast<int>(min<std::int64_t>(pack, panel.columns - column)),
                  strips + column / line * pitch + row * panel.planes * line + column % line,
                  min(block, panel.rows - row));
      }
    }
  }
};

}  // namespace

void list_offsets(const Walk<3>& walk, const int operand, const cpu::Range steps,
                  std::int64_t* offsets) {
  const std::int64_t stride = walk.run_stride(operand);
  for (std::int64_t step = steps.first; step < steps.end();) {
    const std::int64_t run = min(walk.run_length() - walk.place_in_run(step), steps.end() - step);
    const std::int64_t start = walk.offset(step, operand);
    for (std::int64_t place = 0; place < run; ++place) {
      *offsets++ = start + place * stride;
    }
    step += run;
  }
}

template <class Real>
void load_strips(const Panel& panel, const bool conjugate, Real* strips, const std::int64_t pitch) {
  constexpr int line = max_lanes<Real>;
  const std::int64_t reals = panel.rows * panel.planes * line;
  if (panel.columns % line != 0) {
    std::fill_n(strips + panel.columns / line * pitch, reals, Real{0});
  }
  Mover<Real, Move::load>::move_panel(panel, strips, pitch);
  if (conjugate && panel.planes == 2) {
    for (std::int64_t strip = 0; strip < ceil_div(panel.columns, line); ++strip) {
      for (std::int64_t first = line; first < reals; first += 2 * line) {
        Real* const imaginary = strips + strip * pitch + first;
        std::transform(imaginary, imaginary + line, imaginary, [](const Real im) { return -im; });
      }
    }
  }
}

template <class Real>
void store_strips(const Panel& panel, const bool add, Real* strips, const std::int64_t pitch) {
  if (add) {
    Mover<Real, Move::add>::move_panel(panel, strips, pitch);
  } else {
    Mover<Real, Move::store>::move_panel(panel, strips, pitch);
  }
}

template void load_strips(const Panel&, bool, float*, std::int64_t);
template void load_strips(const Panel&, bool, double*, std::int64_t);
template void store_strips(const Panel&, bool, float*, std::int64_t);
template void store_strips(const Panel&, bool, double*, std::int64_t);

}  // namespace kograd::impl::kron_apply::host
