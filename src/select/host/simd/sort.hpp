/// \file
/// Sorts an array of vectors, the *wires*, so that each SIMD lane ascends. Sorting networks sort
/// blocks of wires, and bitonic merges join the blocks.

namespace kograd::impl::select::host::KOGRAD_SIMD_TARGET {

/// Unrolls the network's table directly. `sort_network` is compiled for the default instruction
/// set, so code for another one would not be inlined into it.
template <class Key, int Wires>
void sort_wires(typename Simd<Key>::Vector* wires) {
  constexpr int exchanges = network<Wires>.size;
#pragma GCC unroll 256
  for (int step = 0; step < exchanges; ++step) {
    Simd<Key>::order(wires[network<Wires>.low[step]], wires[network<Wires>.high[step]]);
  }
}

/// The smallest of the networks that has at least `wires` wires.
template <class Key>
class WireNetwork {
  using Vector = typename Simd<Key>::Vector;
  using Sort = void (*)(Vector*);

 public:
  static constexpr int max_size = sizeof(Vector) > 16 ? max_network_size : max_narrow_network_size;

  explicit WireNetwork(const std::int64_t wires) {
    int choice = 0;
    while (network_sizes[choice] < wires) {
      ++choice;
    }
    sort_ = sort_of(choice, std::make_index_sequence<std::size(network_sizes)>());
  }

  void sort(Vector* wires) const { sort_(wires); }

 private:
  template <std::size_t... Choice>
  static Sort sort_of(const int choice, std::index_sequence<Choice...> /*choices*/) {
    static constexpr Sort sorts[] = {sort_wires<Key, min(network_sizes[Choice], max_size)>...};
    return sorts[choice];
  }

  Sort sort_;
};

/// Does the first `Layers` layers of a bitonic merge of `size` wires in one pass, holding the wires
/// that meet in registers. If `joins`, the input is two ascending halves, and otherwise one bitonic
/// sequence.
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
      S::order(held[low], held[low + reach]);
    }
#pragma GCC unroll 8
    for (int i = 0; i < ways / 2; ++i) {
      lower[i * gap] = held[i];
      upper[i * gap] = held[ways / 2 + i];
    }
  }
}

/// Sorts `size` wires. They are padded to a power of two with `missing_key`. No exchange moves the
/// padding, so spans that hold nothing else are skipped. Spans are finished depth first, while they
/// are in the cache.
template <class Key>
class WireSorter {
  using S = Simd<Key>;
  using Vector = typename S::Vector;
  static constexpr int block_size = WireNetwork<Key>::max_size;

 public:
  WireSorter(Key* wires, const std::int64_t size)
      : wires_(reinterpret_cast<Vector*>(wires)),
        size_(size),
        span_(std::int64_t{1} << ceil_log2(size)),
        whole_block_(block_size),
        last_block_((size - 1) % block_size + 1) {
    for (std::int64_t i = size; i < span_; ++i) {
      wires_[i] = S::all(missing_key<Key>());
    }
  }

  Vector* wires() const { return wires_; }
  std::int64_t size() const { return size_; }

  /// Where the wires of another sorter may start.
  Key* end() const { return reinterpret_cast<Key*>(wires_ + span_); }

  void sort() const {
    if (size_ <= block_size) {
      last_block_.sort(wires_);
    } else {
      sort_span(0, span_);
    }
  }

 private:
  [[gnu::noinline]] void sort_span(const std::int64_t first, const std::int64_t span) const {
    if (span == block_size) {
      (first + span < size_ ? whole_block_ : last_block_).sort(wires_ + first);
      return;
    }
    sort_span(first, span / 2);
    if (first + span / 2 < size_) {
      sort_span(first + span / 2, span / 2);
      merge(first, span, true);
    }
  }

  /// Merges in the fewest passes of 2 to 4 layers. Three layers fit the registers best.
  [[gnu::noinline]] void merge(const std::int64_t first, const std::int64_t span,
                               const bool joins) const {
    static constexpr decltype(&merge_layers<Key, 2>) passes[] = {
        merge_layers<Key, 2>, merge_layers<Key, 3>, merge_layers<Key, 4>};
    const int left = ceil_log2(span);
    const int layers = left % 4 == 0 ? 4 : min(left, 3);
    passes[layers - 2](wires_ + first, span, joins);
    const std::int64_t part = span >> layers;
    for (std::int64_t next = first; part > 1 && next < min(first + span, size_); next += part) {
      merge(next, part, false);
    }
  }

  Vector* wires_;
  std::int64_t size_;
  std::int64_t span_;
  WireNetwork<Key> whole_block_;
  WireNetwork<Key> last_block_;
};

}  // namespace kograd::impl::select::host::KOGRAD_SIMD_TARGET
