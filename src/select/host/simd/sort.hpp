/// \file
/// Sorting the columns of a tile, one in each lane: networks sort blocks of lines, and bitonic
/// merges join the blocks.

namespace kograd::impl::cpu::KOGRAD_SIMD_TARGET {

/// Does the first `Layers` layers of a bitonic merge of `size` wires in one pass, with the wires
/// that meet in registers. If `joins`, the wires hold two ascending halves, and not one bitonic
/// run.
template <class Key, int Layers>
void merge_layers(typename Simd<Key>::Vector* wires, const std::int64_t size, const bool joins) {
  using S = Simd<Key>;
  constexpr int ways = 1 << Layers;
  const std::int64_t gap = size / ways;
  // To join, the upper half is read backwards. The later layers sort it either way.
  const std::int64_t upper_gap = joins ? -gap : gap;
  for (std::int64_t first = 0; first < gap; ++first) {
    auto* const lower = wires + first;
    auto* const upper = wires + size / 2 + (joins ? gap - 1 - first : first);
    const auto* const upper_start = joins ? upper + (ways / 2 - 1) * gap : upper;
    typename S::Vector held[ways];
#pragma GCC unroll 8
    for (int i = 0; i < ways / 2; ++i) {
      held[i] = lower[i * gap];
      held[ways / 2 + i] = upper_start[i * upper_gap];
    }
#pragma GCC unroll 64
    for (int step = 0; step < Layers * ways / 2; ++step) {
      const int reach = ways / 2 >> step / (ways / 2);
      const int pair = step % (ways / 2);
      const int low = pair / reach * 2 * reach + pair % reach;
      const auto least = S::min(held[low], held[low + reach]);
      held[low + reach] = S::max(held[low], held[low + reach]);
      held[low] = least;
    }
#pragma GCC unroll 8
    for (int i = 0; i < ways / 2; ++i) {
      lower[i * gap] = held[i];
      upper[i * gap] = held[ways / 2 + i];
    }
  }
}

/// Wires after the first `used` hold `missing_key`. No exchange moves them, so spans of those alone
/// are left out. Spans are finished depth first, while they are in cache.
template <class Key>
class ColumnSorter {
  using S = Simd<Key>;
  using Vector = typename S::Vector;

 public:
  ColumnSorter(Key* wires, const std::int64_t used)
      : wires_(reinterpret_cast<Vector*>(wires)),
        used_(used),
        whole_block_(sort_block_size),
        last_block_((used - 1) % sort_block_size + 1) {
    const std::int64_t size = used > sort_block_size ? wire_count(used) : last_block_.size();
    for (std::int64_t i = used; i < size; ++i) {
      wires_[i] = S::all(missing_key<Key>());
    }
  }

  void sort(const Key greatest, const Tile<Key> tile, const std::int64_t column, Key* sorted,
            Key* values) const {
    Vector* const wires = wires_;
    Vector nans = S::all(0);
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < tile.lines; ++i) {
      const Vector keys = S::load(tile.line(i) + column);
      nans = S::count(nans, S::less(S::all(greatest), keys));
      wires[i] = keys;
    }
    S::store(S::all(static_cast<Key>(tile.lines)) - nans, values + column);
    if (tile.lines <= sort_block_size) {
      last_block_.sort(wires);
    } else {
      sort_span(0, wire_count(tile.lines));
    }
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < tile.lines; ++i) {
      S::store(wires[i], sorted + i * tile.pitch + column);
    }
  }

 private:
  void sort_span(const std::int64_t first, const std::int64_t size) const {
    if (size == sort_block_size) {
      (first + size < used_ ? whole_block_ : last_block_).sort(wires_ + first);
      return;
    }
    sort_span(first, size / 2);
    if (first + size / 2 < used_) {
      sort_span(first + size / 2, size / 2);
      merge(first, size, true);
    }
  }

  /// In the fewest passes of 2 to 4 layers; the registers hold 3 best.
  void merge(const std::int64_t first, const std::int64_t size, const bool joins) const {
    constexpr decltype(&merge_layers<Key, 2>) passes[] = {
        merge_layers<Key, 2>, merge_layers<Key, 3>, merge_layers<Key, 4>};
    const int left = ceil_log2(size);
    const int layers = left % 4 == 0 ? 4 : min(left, 3);
    passes[layers - 2](wires_ + first, size, joins);
    const std::int64_t part = size >> layers;
    for (std::int64_t next = first; part > 1 && next < min(first + size, used_); next += part) {
      merge(next, part, false);
    }
  }

  Vector* wires_;
  std::int64_t used_;
  ColumnNetwork<Key> whole_block_;
  ColumnNetwork<Key> last_block_;
};

template <class Key>
void sort_columns(const KeyCodec<Key>& codec, const Tile<Key>& tile, Key* wires, Key* sorted,
                  Key* values) {
  const ColumnSorter<Key> sorter(wires, tile.lines);
  for (std::int64_t column = 0; column < tile.length; column += Simd<Key>::lanes) {
    sorter.sort(codec.greatest, tile, column, sorted, values);
  }
}

}  // namespace kograd::impl::cpu::KOGRAD_SIMD_TARGET
