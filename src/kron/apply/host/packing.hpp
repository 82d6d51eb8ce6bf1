/// \file
/// Packs matrices of any layout into the panels of kernels.hpp, and unpacks them. Columns that lie
/// side by side are copied as vectors, contiguous columns are transposed in registers, and all
/// others move element by element. Included once for each target: see primitives/simd/target.hpp.

namespace kograd::impl::kron::apply::host::KOGRAD_SIMD_TARGET {

using impl::KOGRAD_SIMD_TARGET::Simd;
using impl::KOGRAD_SIMD_TARGET::widest_vector_bytes;

/// A shuffle that gives one of the two results when two vectors exchange blocks of `Size` lanes. A
/// transpose is one such exchange for each power of two.
template <int Size, int Half>
struct BlockSwap {
  static constexpr int source(const int lane, const int lanes) {
    return (lane & Size) == 0 ? lane + Half * Size : lanes + lane - (1 - Half) * Size;
  }
};

/// A shuffle that takes the real or the imaginary parts from two vectors of complex numbers. Zip is
/// its inverse.
template <int Plane>
struct Unzip {
  static constexpr int source(const int lane, int /*lanes*/) { return 2 * lane + Plane; }
};

template <int Half>
struct Zip {
  static constexpr int source(const int lane, const int lanes) {
    return Half * lanes / 2 + lane / 2 + lane % 2 * lanes;
  }
};

/// Packs if `Loads`, and otherwise unpacks. It moves as many columns at a time as a vector has
/// lanes, and leaves the remainder to narrower vectors.
template <class Real, bool Loads>
struct Packer {
  static constexpr int line = max_lanes<Real>;

  MatrixView view;
  bool add;
  Real* panels;
  std::int64_t pitch;

  /// Moves the columns from `column` up to `end`, starting at real number `first` of each.
  template <int Bytes = widest_vector_bytes>
  [[gnu::noinline]] void move(std::int64_t column, const std::int64_t end,
                              const std::int64_t first) const {
    if constexpr (Bytes < 16) {
      move_singly(column, end, first);
    } else {
      constexpr int lanes = Bytes / sizeof(Real);
      while (column + lanes <= end) {
        std::int64_t run = 1;
        while (column + run < end && view.starts[column + run] == view.starts[column] + run) {
          ++run;
        }
        if (run >= lanes) {
          move_neighbours<Bytes>(column, column + run / lanes * lanes, first);
          column += run / lanes * lanes;
          continue;
        }
        const std::int64_t done = view.stride == 1 ? transpose<Bytes>(column, first) : first;
        if (done < view.rows * view.planes) {
          move<Bytes / 2>(column, column + lanes, done);
        }
        column += lanes;
      }
      if (column < end) {
        move<Bytes / 2>(column, end, first);
      }
    }
  }

  /// Moves columns that are neither contiguous nor side by side, a line at a time. Returns the
  /// first column that is left.
  template <int Planes>
  [[gnu::noinline]] std::int64_t move_scattered() const {
    const Packer own = *this;  // No store can change a copy, so it stays in registers.
    const std::int64_t stride = view.stride * Planes;
    std::int64_t column = 0;
    for (; column + line <= own.view.columns; column += line) {
      const std::int64_t* const starts = own.view.starts + column;
      for (std::int64_t row = 0; row < own.view.rows; ++row) {
        Real* const memory = static_cast<Real*>(own.view.data) + row * stride;
        Real* const panel = own.in_panels(column) + row * Planes * line;
        for (const int lane : {0, line / 2}) {
          prefetch(memory + starts[lane] * Planes, sizeof(Real) * stride * distant_rows);
        }
#pragma GCC unroll 16
        for (int lane = 0; lane < line; ++lane) {
          move_element<Planes>(memory + starts[lane] * Planes, panel + lane, own.add);
        }
      }
    }
    return column;
  }

 private:
  Real* in_memory(const std::int64_t column) const {
    return static_cast<Real*>(view.data) + view.starts[column] * view.planes;
  }

  Real* in_panels(const std::size_t column) const {
    return panels + column / line * pitch + column % line;
  }

  template <class V>
  static void store(const typename V::Vector vector, Real* to, const bool adds) {
    V::store(!Loads && adds ? V::load(to) + vector : vector, to);
  }

  /// Moves columns that lie side by side in memory.
  /// \pre `first` is the first real of an element.
  template <int Bytes>
  void move_neighbours(const std::int64_t begin, const std::int64_t end,
                       const std::int64_t first) const {
    using V = Simd<Real, Bytes>;
    const Packer own = *this;  // No store can change a copy, so it stays in registers.
    const int planes = view.planes;
    const std::int64_t stride = view.stride * planes;
    for (std::int64_t row = first / planes; row < view.rows; row += distant_rows) {
      const std::int64_t rows = min(distant_rows, view.rows - row);
      for (std::int64_t column = begin; column < end; column += V::lanes) {
        Real* const memory = own.in_memory(column) + row * stride;
        Real* const panel = own.in_panels(column) + row * planes * line;
        for (std::int64_t n = 0; n < rows; ++n) {
          prefetch(memory + n * stride, sizeof(Real) * stride * 2 * distant_rows);
          move_row<V>(memory + n * stride, panel + n * planes * line, planes, own.add);
        }
      }
    }
  }

  template <class V>
  static void move_row(Real* memory, Real* panel, const int planes, const bool adds) {
    if (planes == 1) {
      store<V>(V::load(Loads ? memory : panel), Loads ? panel : memory, adds);
    } else if constexpr (Loads) {
      const typename V::Vector both[] = {V::load(memory), V::load(memory + V::lanes)};
      V::store(V::template shuffle<Unzip<0>>(both[0], both[1]), panel);
      V::store(V::template shuffle<Unzip<1>>(both[0], both[1]), panel + line);
    } else {
      const typename V::Vector both[] = {V::load(panel), V::load(panel + line)};
      store<V>(V::template shuffle<Zip<0>>(both[0], both[1]), memory, adds);
      store<V>(V::template shuffle<Zip<1>>(both[0], both[1]), memory + V::lanes, adds);
    }
  }

  template <class V, int Size = V::lanes / 2>
  [[gnu::always_inline]] static void swap_blocks(typename V::Vector* vectors) {
#pragma GCC unroll 8
    for (int pair = 0; pair < V::lanes / 2; ++pair) {
      typename V::Vector* const low = vectors + pair / Size * 2 * Size + pair % Size;
      const typename V::Vector before = low[0];
      low[0] = V::template shuffle<BlockSwap<Size, 0>>(before, low[Size]);
      low[Size] = V::template shuffle<BlockSwap<Size, 1>>(before, low[Size]);
    }
    if constexpr (Size > 1) {
      swap_blocks<V, Size / 2>(vectors);
    }
  }

  /// Moves contiguous columns by transposing square blocks. Returns the first real number that is
  /// left.
  template <int Bytes>
  std::int64_t transpose(const std::int64_t column, std::int64_t first) const {
    using V = Simd<Real, Bytes>;
    const bool adds = add;
    const std::int64_t reals = view.rows * view.planes;
    Real* const panel = in_panels(column);
    Real* columns[V::lanes];
    for (int lane = 0; lane < V::lanes; ++lane) {
      columns[lane] = in_memory(column + lane);
    }
    // The prefetches run ahead within a long column, and otherwise into the columns of the next
    // panel.
    const bool is_long = reals * static_cast<std::int64_t>(sizeof(Real)) > 4 * prefetch_bytes;
    const std::int64_t ahead =
        is_long ? prefetch_bytes : (columns[1] - columns[0]) * cache_line_bytes;
    for (; first + V::lanes <= reals; first += V::lanes) {
      typename V::Vector vectors[V::lanes];
#pragma GCC unroll 16
      for (int n = 0; n < V::lanes; ++n) {
        prefetch(columns[n] + first, ahead);
        vectors[n] = V::load(Loads ? columns[n] + first : panel + (first + n) * line);
      }
      swap_blocks<V>(vectors);
#pragma GCC unroll 16
      for (int n = 0; n < V::lanes; ++n) {
        store<V>(vectors[n], Loads ? panel + (first + n) * line : columns[n] + first, adds);
      }
    }
    return first;
  }

  template <int Planes>
  static void move_element(Real* const memory, Real* const panel, const bool adds) {
    for (int plane = 0; plane < Planes; ++plane) {
      Real& kept = panel[plane * line];
      if constexpr (Loads) {
        kept = memory[plane];
      } else {
        memory[plane] = adds ? memory[plane] + kept : kept;
      }
    }
  }

  void move_singly(const std::int64_t begin, const std::int64_t end,
                   const std::int64_t first) const {
    const int shift = view.planes - 1;
    const std::int64_t stride = view.stride * view.planes;
    const std::int64_t reals = view.rows << shift;
    const bool adds = add;
    for (std::int64_t column = begin; column < end; ++column) {
      Real* const memory = in_memory(column);
      Real* const panel = in_panels(column);
      for (std::int64_t real = first; real < reals; ++real) {
        move_element<1>(memory + (real >> shift) * stride + (real & shift), panel + real * line,
                        adds);
      }
    }
  }
};

/// Rows that are far apart are moved a few at a time, so that all columns find their cache lines
/// still in the cache.
template <class Real, bool Loads>
void move_panels(const MatrixView& view, const bool add, Real* panels, const std::int64_t pitch) {
  const bool are_neighbours = view.starts[view.columns - 1] - view.starts[0] == view.columns - 1;
  const std::int64_t block = view.stride == 1 || are_neighbours ? view.rows : distant_rows;
  // The columns count as scattered if, among the first of them, not even the narrowest vector finds
  // enough that lie side by side.
  constexpr int lanes = 16 / sizeof(Real);
  bool are_scattered = view.stride != 1 && view.columns >= 2 * lanes;
  for (int column = 0; column < lanes && are_scattered; ++column) {
    are_scattered = view.starts[column + lanes - 1] != view.starts[column] + lanes - 1;
  }
  for (std::int64_t row = 0; row < view.rows; row += block) {
    Packer<Real, Loads> packer{view, add, panels + row * view.planes * max_lanes<Real>, pitch};
    packer.view.data = static_cast<Real*>(view.data) + row * view.stride * view.planes;
    packer.view.rows = min(block, view.rows - row);
    std::int64_t done = 0;
    if (are_scattered) {
      done = view.planes == 1 ? packer.template move_scattered<1>()
                              : packer.template move_scattered<2>();
    }
    packer.move(done, view.columns, 0);
  }
}

template <class Real>
void pack_panels(const MatrixView& view, const bool conjugate, Real* panels,
                 const std::int64_t pitch) {
  constexpr int line = max_lanes<Real>;
  const std::int64_t reals = view.rows * view.planes * line;
  if (view.columns % line != 0) {
    std::memset(panels + view.columns / line * pitch, 0, reals * sizeof(Real));
  }
  move_panels<Real, true>(view, false, panels, pitch);
  if (conjugate && view.planes == 2) {
    for (std::int64_t panel = 0; panel < ceil_div(view.columns, line); ++panel) {
      for (std::int64_t first = line; first < reals; first += 2 * line) {
        Real* const imaginary = panels + panel * pitch + first;
        for (int lane = 0; lane < line; ++lane) {
          imaginary[lane] = -imaginary[lane];
        }
      }
    }
  }
}

}  // namespace kograd::impl::kron::apply::host::KOGRAD_SIMD_TARGET
