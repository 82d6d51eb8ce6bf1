/// \file
/// Moves between memory of any layout and the strips of kernels.hpp.
/// Included once for each instruction set: see primitives/simd/target.hpp.

namespace kograd::impl::KOGRAD_SIMD_TARGET {

/// One half of the exchange of blocks of `Size` lanes between two vectors.
template <int Size, int Half>
struct BlockSwap {
  static constexpr int source(const int lane, const int lanes) {
    return (lane & Size) == 0 ? lane + Half * Size : lanes + lane - (1 - Half) * Size;
  }
};

/// From two vectors of complex numbers to one of their planes, and back.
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

/// Moves a vector's worth of columns at a time, and leaves what does not fill one to narrower ones.
template <class Real, bool Loads>
struct StripMoves {
  static constexpr int line = max_lanes<Real>;

  kron::apply::host::Panel panel;
  bool add;
  Real* strips;
  std::int64_t pitch;

  /// The columns from `column` to `end`, from real number `first` of each on.
  template <int Bytes = widest_vector_bytes>
  [[gnu::noinline]] void move(std::int64_t column, const std::int64_t end,
                              const std::int64_t first) const {
    if constexpr (Bytes < 16) {
      move_singly(column, end, first);
    } else {
      constexpr int lanes = Bytes / sizeof(Real);
      while (column + lanes <= end) {
        std::int64_t run = 1;
        while (column + run < end && panel.starts[column + run] == panel.starts[column] + run) {
          ++run;
        }
        if (run >= lanes) {
          move_neighbours<Bytes>(column, column + run / lanes * lanes, first);
          column += run / lanes * lanes;
          continue;
        }
        const std::int64_t done = panel.stride == 1 ? transpose<Bytes>(column, first) : first;
        if (done < panel.rows * panel.planes) {
          move<Bytes / 2>(column, column + lanes, done);
        }
        column += lanes;
      }
      if (column < end) {
        move<Bytes / 2>(column, end, first);
      }
    }
  }

  /// Columns that are neither contiguous nor side by side, a line at a time. Returns the first that
  /// is left.
  template <int Planes>
  [[gnu::noinline]] std::int64_t move_scattered() const {
    const StripMoves own = *this;  // No store can change a copy, so it stays in registers.
    const std::int64_t stride = panel.stride * Planes;
    std::int64_t column = 0;
    for (; column + line <= own.panel.columns; column += line) {
      const std::int64_t* const starts = own.panel.starts + column;
      for (std::int64_t row = 0; row < own.panel.rows; ++row) {
        Real* const memory = static_cast<Real*>(own.panel.data) + row * stride;
        Real* const strip = own.in_strips(column) + row * Planes * line;
        for (const int lane : {0, line / 2}) {
          prefetch(memory + starts[lane] * Planes,
                   sizeof(Real) * stride * kron::apply::host::distant_rows);
        }
#pragma GCC unroll 16
        for (int lane = 0; lane < line; ++lane) {
          move_element<Planes>(memory + starts[lane] * Planes, strip + lane, own.add);
        }
      }
    }
    return column;
  }

 private:
  Real* in_memory(const std::int64_t column) const {
    return static_cast<Real*>(panel.data) + panel.starts[column] * panel.planes;
  }

  Real* in_strips(const std::size_t column) const {
    return strips + column / line * pitch + column % line;
  }

  template <class V>
  static void store(const typename V::Vector vector, Real* to, const bool adds) {
    V::store(!Loads && adds ? V::load(to) + vector : vector, to);
  }

  /// Columns that lie side by side. \pre `first` starts an element.
  template <int Bytes>
  void move_neighbours(const std::int64_t begin, const std::int64_t end,
                       const std::int64_t first) const {
    using V = PlainVector<Real, Bytes>;
    using kron::apply::host::distant_rows;
    const StripMoves own = *this;  // No store can change a copy, so it stays in registers.
    const int planes = panel.planes;
    const std::int64_t stride = panel.stride * planes;
    for (std::int64_t row = first / planes; row < panel.rows; row += distant_rows) {
      const std::int64_t rows = min(distant_rows, panel.rows - row);
      for (std::int64_t column = begin; column < end; column += V::lanes) {
        Real* const memory = own.in_memory(column) + row * stride;
        Real* const strip = own.in_strips(column) + row * planes * line;
        for (std::int64_t n = 0; n < rows; ++n) {
          prefetch(memory + n * stride, sizeof(Real) * stride * 2 * distant_rows);
          move_row<V>(memory + n * stride, strip + n * planes * line, planes, own.add);
        }
      }
    }
  }

  template <class V>
  static void move_row(Real* memory, Real* strip, const int planes, const bool adds) {
    if (planes == 1) {
      store<V>(V::load(Loads ? memory : strip), Loads ? strip : memory, adds);
    } else if constexpr (Loads) {
      const typename V::Vector both[] = {V::load(memory), V::load(memory + V::lanes)};
      V::store(V::template shuffle<Unzip<0>>(both[0], both[1]), strip);
      V::store(V::template shuffle<Unzip<1>>(both[0], both[1]), strip + line);
    } else {
      const typename V::Vector both[] = {V::load(strip), V::load(strip + line)};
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

  /// Contiguous columns, in square blocks. Returns the first real number that is left.
  template <int Bytes>
  std::int64_t transpose(const std::int64_t column, std::int64_t first) const {
    using V = PlainVector<Real, Bytes>;
    using kron::apply::host::prefetch_bytes;
    const bool adds = add;
    const std::int64_t reals = panel.rows * panel.planes;
    Real* const strip = in_strips(column);
    Real* columns[V::lanes];
    for (int lane = 0; lane < V::lanes; ++lane) {
      columns[lane] = in_memory(column + lane);
    }
    // Along a long column, and else into the next strip.
    const bool is_long = reals * static_cast<std::int64_t>(sizeof(Real)) > 4 * prefetch_bytes;
    const std::int64_t ahead =
        is_long ? prefetch_bytes : (columns[1] - columns[0]) * cache_line_bytes;
    for (; first + V::lanes <= reals; first += V::lanes) {
      typename V::Vector vectors[V::lanes];
#pragma GCC unroll 16
      for (int n = 0; n < V::lanes; ++n) {
        prefetch(columns[n] + first, ahead);
        vectors[n] = V::load(Loads ? columns[n] + first : strip + (first + n) * line);
      }
      swap_blocks<V>(vectors);
#pragma GCC unroll 16
      for (int n = 0; n < V::lanes; ++n) {
        store<V>(vectors[n], Loads ? strip + (first + n) * line : columns[n] + first, adds);
      }
    }
    return first;
  }

  template <int Planes>
  static void move_element(Real* const memory, Real* const strip, const bool adds) {
    for (int plane = 0; plane < Planes; ++plane) {
      Real& kept = strip[plane * line];
      if constexpr (Loads) {
        kept = memory[plane];
      } else {
        memory[plane] = adds ? memory[plane] + kept : kept;
      }
    }
  }

  void move_singly(const std::int64_t begin, const std::int64_t end,
                   const std::int64_t first) const {
    const int shift = panel.planes - 1;
    const std::int64_t stride = panel.stride * panel.planes;
    const std::int64_t reals = panel.rows << shift;
    const bool adds = add;
    for (std::int64_t column = begin; column < end; ++column) {
      Real* const memory = in_memory(column);
      Real* const strip = in_strips(column);
      for (std::int64_t real = first; real < reals; ++real) {
        move_element<1>(memory + (real >> shift) * stride + (real & shift), strip + real * line,
                        adds);
      }
    }
  }
};

/// Rows that are far apart go a block at a time, so that all columns find their lines in the cache.
template <class Real, bool Loads>
void move_strips(const kron::apply::host::Panel& panel, const bool add, Real* strips,
                 const std::int64_t pitch) {
  const bool are_neighbours =
      panel.starts[panel.columns - 1] - panel.starts[0] == panel.columns - 1;
  const std::int64_t block =
      panel.stride == 1 || are_neighbours ? panel.rows : kron::apply::host::distant_rows;
  // The narrowest vector has so many lanes, and fits nowhere among the first columns.
  constexpr int lanes = 16 / sizeof(Real);
  bool are_scattered = panel.stride != 1 && panel.columns >= 2 * lanes;
  for (int column = 0; column < lanes && are_scattered; ++column) {
    are_scattered = panel.starts[column + lanes - 1] != panel.starts[column] + lanes - 1;
  }
  for (std::int64_t row = 0; row < panel.rows; row += block) {
    StripMoves<Real, Loads> moves{panel, add, strips + row * panel.planes * max_lanes<Real>, pitch};
    moves.panel.data = static_cast<Real*>(panel.data) + row * panel.stride * panel.planes;
    moves.panel.rows = min(block, panel.rows - row);
    std::int64_t done = 0;
    if (are_scattered) {
      done = panel.planes == 1 ? moves.template move_scattered<1>()
                               : moves.template move_scattered<2>();
    }
    moves.move(done, panel.columns, 0);
  }
}

template <class Real>
void load_strips(const kron::apply::host::Panel& panel, const bool conjugate, Real* strips,
                 const std::int64_t pitch) {
  constexpr int line = max_lanes<Real>;
  const std::int64_t reals = panel.rows * panel.planes * line;
  if (panel.columns % line != 0) {
    std::memset(strips + panel.columns / line * pitch, 0, reals * sizeof(Real));
  }
  move_strips<Real, true>(panel, false, strips, pitch);
  if (conjugate && panel.planes == 2) {
    for (std::int64_t strip = 0; strip < ceil_div(panel.columns, line); ++strip) {
      for (std::int64_t first = line; first < reals; first += 2 * line) {
        Real* const imaginary = strips + strip * pitch + first;
        for (int lane = 0; lane < line; ++lane) {
          imaginary[lane] = -imaginary[lane];
        }
      }
    }
  }
}

}  // namespace kograd::impl::KOGRAD_SIMD_TARGET
