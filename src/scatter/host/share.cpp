/// \file
/// The Kernels of `share`.
#include "scatter/host/regimes.hpp"
#include "scatter/host/steps.hpp"
#include "scatter/reductions.hpp"

#include <algorithm>
#include <limits>

namespace kograd::impl::host_scatter {
namespace {

template <class T>
constexpr DType type_of() {
  if constexpr (is_complex_number<T>) {
    return sizeof(T) == 8 ? DType::c64 : DType::c128;
  } else {
    return dtype_of<T>();
  }
}

/// `shares[i] = share_of(numbers[i], counts[i] + extra)`, or the number itself for a count of 0.
template <class Number>
void divide(const Number* const numbers, const std::int64_t* const counts, const std::int64_t extra,
            const std::int64_t count, Number* const shares) {
  if constexpr (std::is_floating_point_v<Number>) {
    std::int64_t bits = 0;
    for (std::int64_t i = 0; i < count; ++i) {
      bits |= counts[i] + extra;
    }
    if (bits < (1 << 24)) {
      for (std::int64_t i = 0; i < count; ++i) {
        const auto divisor = static_cast<std::int32_t>(counts[i] + extra);
        const Number share = numbers[i] / static_cast<Number>(max(divisor, 1));
        shares[i] = choose(divisor > 1, share, numbers[i]);
      }
      return;
    }
  }
  for (std::int64_t i = 0; i < count; ++i) {
    shares[i] = share_of(numbers[i], max<std::int64_t>(counts[i] + extra, 1));
  }
}

/// What the Kernels have in common: each state begins with the hits, and a target that is not hit
/// passes `out_grad` on.
template <class T>
class Share : public Kernel {
 public:
  void settle(const Tile& tile, const States states, const Range rows) const final {
    Table table;
    Block<T> block;
    T own_shares[block_size];
    tile.for_each_block(rows, [&](const Range some, const Range cells) {
      const T* const out_grad = block.read(tile.places(part::out_grad, some, table));
      std::fill_n(own_shares, cells.count, T());
      const std::int64_t* const hits = split({tile, states, some, cells}, out_grad, own_shares);
      if (!problem_.out) {
        return;
      }
      const Places out = tile.places(part::out, some, table);
      if (!may_rewrite_ || tile.keys != nullptr) {
        block.store_hits(own_shares, hits, out);
        return;
      }
      for (std::int64_t i = 0; i < cells.count; ++i) {
        own_shares[i] = choose(hits[i] != 0, own_shares[i], out_grad[i]);
      }
      block.store(own_shares, out);
    });
  }

 protected:
  /// A block of a tile that is being settled.
  struct Settling {
    const Tile& tile;
    States states;
    Range rows;
    Range cells;
  };

  Share(const ScatterProblem& problem, const std::int64_t bytes_beside_hits)
      : Kernel(problem),
        may_rewrite_(!problem.hits_only || is_in_place(problem, problem.out_grad)) {
    needs_.cell_bytes = needs_.whole_cell_bytes = sizeof(std::int64_t) + bytes_beside_hits;
    needs_.result_type = type_of<T>();
  }
  ~Share() = default;

  /// Prepares the states for `hand_out`, sets the shares of `x` that are not 0 where a target is
  /// hit, and returns the total hits.
  virtual const std::int64_t* split(const Settling& block, const T* out_grad,
                                    T* own_shares) const = 0;

  bool may_rewrite_;  ///< A target that is not hit may be given its element of `out_grad`.
};

/// For the Kernels whose state has only a share beside the hits.
template <class T>
class ShareByHits : public Share<T> {
 public:
  void collect(const Tile& tile, const States states, const std::int64_t piece,
               const Stream& points) const final {
    std::int64_t* const hits = hits_in(states[piece]);
    std::fill_n(hits, tile.cells(), 0);
    points.for_each_block([hits](const Points& block) { count_hits(block, hits); });
  }

 protected:
  explicit ShareByHits(const ScatterProblem& problem) : Share<T>(problem, sizeof(T)) {}
  ~ShareByHits() = default;

  static T* shares_in(const Tile& tile, std::byte* const state) {
    return reinterpret_cast<T*>(hits_in(state) + tile.cells());
  }
};

/// Reduce::assign. The points come backwards, and each takes what its cell holds and leaves 0.
template <class T>
class ShareWithLast final : public ShareByHits<T> {
 public:
  explicit ShareWithLast(const ScatterProblem& problem)
      : ShareByHits<T>(problem), is_plain_(!problem.out || this->may_rewrite_) {
    if (is_plain_) {
      this->needs_.whole_cell_bytes = sizeof(T);
      this->needs_.works_in_out = problem.out && !problem.out.add && is_stored_as<T>(problem.type);
    }
  }

  void run(const Tile& tile, std::byte* const state, const Stream& points) const override {
    if (!is_plain_ || tile.keys != nullptr) {
      Kernel::run(tile, state, points);
      return;
    }
    const Cells<T> cells = this->template cells_in_out_or<T>(tile, state);
    const bool is_in_out = static_cast<void*>(cells.data) != state;
    if (is_in_out) {
      tile.copy_to_out(part::out_grad);
    } else {
      load_tile(tile, part::out_grad, cells.data);
    }
    take(points, cells);
    if (!is_in_out && this->problem_.out) {
      store_tile(cells.data, tile);
    }
  }

  void hand_out(const Tile& tile, const States states, const std::int64_t piece,
                const Stream& points) const override {
    take(points, {this->shares_in(tile, states[piece]), tile.width()});
  }

 private:
  const std::int64_t* split(const typename Share<T>::Settling& block, const T* const out_grad,
                            T* /*own_shares*/) const override {
    const Range cells = block.cells;
    const auto shares_of = [&](const std::int64_t piece) {
      return this->shares_in(block.tile, block.states[piece]) + cells.first;
    };
    std::copy_n(out_grad, cells.count, shares_of(block.states.count - 1));
    for (std::int64_t piece = block.states.count - 1; piece > 0; --piece) {
      const std::int64_t* const hits = hits_in(block.states[piece]) + cells.first;
      const T* const offered = shares_of(piece);
      T* const left = shares_of(piece - 1);
      for (std::int64_t i = 0; i < cells.count; ++i) {
        left[i] = choose(hits[i] == 0, offered[i], T());
      }
    }
    return total_hits(block.states, cells);
  }

  void take(const Stream& points, const Cells<T> cells) const {
    constexpr Direction backwards = Direction::backwards;
    T* const shares = cells.data;
    points.for_each_block<backwards>([&](const Points& block) {
      if (!this->problem_.result) {
        for_each_point(block, cells, [shares](const auto cell, auto /*i*/) { shares[cell] = T(); });
        return;
      }
      Block<T> staged;
      T* const results = staged.draft(block.result);
      for_each_point<backwards>(block, cells, [shares, results](const auto cell, const auto i) {
        results[i] = shares[cell];
        shares[cell] = T();
      });
      staged.store(results, block.result);
    });
  }

  bool is_plain_;  ///< It does not matter which targets are hit.
};

/// Reduce::add and Reduce::mean: all operands of a target get the same.
template <class T>
class ShareEvenly final : public ShareByHits<T> {
 public:
  explicit ShareEvenly(const ScatterProblem& problem) : ShareByHits<T>(problem) {}

  void hand_out(const Tile& tile, const States states, std::int64_t /*piece*/,
                const Stream& points) const override {
    const Cells<const T> shares{this->shares_in(tile, states[0]), tile.width()};
    points.for_each_block([&](const Points& block) { fetch_results(block, shares); });
  }

 private:
  const std::int64_t* split(const typename Share<T>::Settling& block, const T* const out_grad,
                            T* const own_shares) const override {
    const ScatterProblem& problem = this->problem_;
    const std::int64_t count = block.cells.count;
    const std::int64_t* const hits = total_hits(block.states, block.cells);
    T* const shares = this->shares_in(block.tile, block.states[0]) + block.cells.first;
    if (problem.reduce == Reduce::mean) {
      divide(out_grad, hits, problem.include_self ? 1 : 0, count, shares);
    } else {
      std::copy_n(out_grad, count, shares);
    }
    std::copy_n(shares, problem.include_self ? count : 0, own_shares);
    return hits;
  }
};

/// Reduce::amin and Reduce::amax. Operands become integer keys that are equal for equivalent
/// operands and greatest for the result, so one pass without a branch finds it and its ties.
template <class Number>
class ShareWithExtremes final : public Share<Number> {
  using Key = decltype(Bits<sizeof(Number)>::value);

  struct State {
    std::int64_t* hits;
    std::int64_t* ties;
    Key* best;
    Number* shares;
  };

 public:
  explicit ShareWithExtremes(const ScatterProblem& problem)
      : Share<Number>(problem, sizeof(std::int64_t) + sizeof(Key) + sizeof(Number)) {}

  void collect(const Tile& tile, const States states, const std::int64_t piece,
               const Stream& points) const override {
    const State state = state_in(tile, states[piece]);
    const bool has_self = piece == 0 && this->problem_.include_self;
    std::fill_n(state.hits, tile.cells(), 0);
    std::fill_n(state.ties, tile.cells(), has_self ? 1 : 0);
    if (has_self) {
      Table table;
      tile.for_each_block(tile.all_rows(), [&](const Range rows, const Range cells) {
        load_keys(tile.places(part::x, rows, table), state.best + cells.first);
      });
    } else {
      std::fill_n(state.best, tile.cells(), std::numeric_limits<Key>::min());
    }
    points.for_each_block([&](const Points& block) {
      Key keys[block_size];
      load_keys(block.value, keys);
      for_each_point(block, Cells<Key>{state.best, block.width},
                     [state, &keys](const auto cell, const auto i) {
                       ++state.hits[cell];
                       enter(state, cell, keys[i], 1);
                     });
    });
  }

  void hand_out(const Tile& tile, const States states, std::int64_t /*piece*/,
                const Stream& points) const override {
    const State state = state_in(tile, states[0]);
    points.for_each_block([&](const Points& block) {
      Key keys[block_size];
      load_keys(block.value, keys);
      Block<Number> staged;
      Number* const results = staged.draft(block.result);
      for_each_point(block, Cells<Key>{state.best, block.width},
                     [state, results, &keys](const auto cell, const auto i) {
                       results[i] =
                           choose(keys[i] == state.best[cell], state.shares[cell], Number());
                     });
      staged.store(results, block.result);
    });
  }

 private:
  static State state_in(const Tile& tile, std::byte* const memory) {
    StateArrays arrays(tile, memory);
    return {arrays.next<std::int64_t>(), arrays.next<std::int64_t>(), arrays.next<Key>(),
            arrays.next<Number>()};
  }

  static void enter(const State& state, const std::int64_t cell, const Key key,
                    const std::int64_t count) {
    const Key best = state.best[cell];
    state.ties[cell] = choose<std::int64_t>(key <= best, state.ties[cell], 0) +
                       choose<std::int64_t>(key >= best, count, 0);
    state.best[cell] = max(best, key);
  }

  void load_keys(const Places& from, Key* const keys) const {
    Block<Number> block;
    const Number* const numbers = block.read(from);
    const Key flip = this->problem_.reduce == Reduce::amax ? 0 : -1;
    for (std::int64_t i = 0, count = from.count(); i < count; ++i) {
      if constexpr (std::is_integral_v<Number>) {
        keys[i] = numbers[i] ^ flip;
      } else {
        constexpr Key greatest = std::numeric_limits<Key>::max();
        const auto bits = bit_cast<Key>(numbers[i]);
        const Key sign = (bits >> (8 * sizeof(Key) - 1)) ^ flip;
        keys[i] =
            choose<Key>(numbers[i] != numbers[i], greatest, ((bits & greatest) ^ sign) - sign);
      }
    }
  }

  const std::int64_t* split(const typename Share<Number>::Settling& block,
                            const Number* const out_grad, Number* const own_shares) const override {
    const Range cells = block.cells;
    const State state = state_in(block.tile, block.states[0]);
    for (std::int64_t piece = 1; piece < block.states.count; ++piece) {
      const State later = state_in(block.tile, block.states[piece]);
      for (std::int64_t cell = cells.first; cell < cells.end(); ++cell) {
        enter(state, cell, later.best[cell], later.ties[cell]);
      }
    }
    Number* const shares = state.shares + cells.first;
    divide(out_grad, state.ties + cells.first, 0, cells.count, shares);
    if (this->problem_.include_self && this->problem_.out) {
      Table table;
      Key keys[block_size];
      load_keys(block.tile.places(part::x, block.rows, table), keys);
      for (std::int64_t i = 0; i < cells.count; ++i) {
        own_shares[i] = choose(keys[i] == state.best[cells.first + i], shares[i], Number());
      }
    }
    return total_hits(block.states, cells);
  }
};

/// Reduce::mul. Backwards, each point notes the product of the later ones in its piece; forwards,
/// it meets that of all earlier operands.
template <class Number>
class ShareWithFactors final : public Share<Number> {
  using Rule = Product<Number>;
  using Total = typename Rule::Total;

  struct State {
    std::int64_t* hits;
    Total* running;  ///< The product of the piece, and once settled that of all before it.
    Total* later;    ///< The product of the pieces after it.
    Number* out_grad;
  };

 public:
  explicit ShareWithFactors(const ScatterProblem& problem)
      : Share<Number>(problem, 2 * sizeof(Total) + sizeof(Number)) {
    this->needs_.note_bytes = problem.result ? sizeof(Total) : 0;
  }

  void collect(const Tile& tile, const States states, const std::int64_t piece,
               const Stream& points) const override {
    const State state = state_in(tile, states[piece]);
    std::fill_n(state.hits, tile.cells(), 0);
    std::fill_n(state.running, tile.cells(), Rule::identity());
    points.for_each_block<Direction::backwards>([&](const Points& block) {
      Block<Number> staged;
      const Number* const values = staged.read(block.value);
      Total unused[block_size];
      Total* const notes = this->problem_.result ? notes_of(tile, block) : unused;
      for_each_point<Direction::backwards>(
          block, Cells<Total>{state.running, block.width}, [=](const auto cell, const auto i) {
            const Total suffix = state.running[cell];
            ++state.hits[cell];
            notes[i] = suffix;
            state.running[cell] = Rule::combine(Rule::lift(values[i]), suffix);
          });
    });
  }

  void hand_out(const Tile& tile, const States states, const std::int64_t piece,
                const Stream& points) const override {
    const State state = state_in(tile, states[piece]);
    const State first = state_in(tile, states[0]);
    const std::int64_t lone_hits = this->problem_.include_self ? 0 : 1;
    points.for_each_block([&](const Points& block) {
      Block<Number> staged_values;
      Block<Number> staged;
      const Number* const values = staged_values.read(block.value);
      const Total* const notes = notes_of(tile, block);
      Number* const results = staged.draft(block.result);
      for_each_point(block, Cells<Total>{state.running, block.width},
                     [=](const auto cell, const auto i) {
                       const Total prefix = state.running[cell];
                       const Total suffix = Rule::combine(notes[i], state.later[cell]);
                       state.running[cell] = Rule::combine(prefix, Rule::lift(values[i]));
                       const Number out_grad = first.out_grad[cell];
                       results[i] = choose(first.hits[cell] == lone_hits, out_grad,
                                           Rule::share(out_grad, Rule::combine(prefix, suffix)));
                     });
      staged.store(results, block.result);
    });
  }

 private:
  static State state_in(const Tile& tile, std::byte* const memory) {
    StateArrays arrays(tile, memory);
    return {arrays.next<std::int64_t>(), arrays.next<Total>(), arrays.next<Total>(),
            arrays.next<Number>()};
  }

  static Total* notes_of(const Tile& tile, const Points& block) {
    return reinterpret_cast<Total*>(tile.notes) + block.ordinal * block.width;
  }

  const std::int64_t* split(const typename Share<Number>::Settling& block,
                            const Number* const out_grad, Number* const own_shares) const override {
    const Range cells = block.cells;
    Total products[block_size];
    std::fill_n(products, cells.count, Rule::identity());
    for (std::int64_t piece = block.states.count - 1; piece >= 0; --piece) {
      const State state = state_in(block.tile, block.states[piece]);
      for (std::int64_t i = 0; i < cells.count; ++i) {
        state.later[cells.first + i] = products[i];
        products[i] = Rule::combine(state.running[cells.first + i], products[i]);
      }
    }
    if (this->problem_.include_self) {
      Table table;
      Block<Number> staged;
      const Number* const x = staged.read(block.tile.places(part::x, block.rows, table));
      for (std::int64_t i = 0; i < cells.count; ++i) {
        own_shares[i] = Rule::share(out_grad[i], products[i]);
        products[i] = Rule::lift(x[i]);
      }
    } else {
      std::fill_n(products, cells.count, Rule::identity());
    }
    for (std::int64_t piece = 0; piece < block.states.count; ++piece) {
      Total* const running = state_in(block.tile, block.states[piece]).running + cells.first;
      for (std::int64_t i = 0; i < cells.count; ++i) {
        const Total own = running[i];
        running[i] = products[i];
        products[i] = Rule::combine(products[i], own);
      }
    }
    std::copy_n(out_grad, cells.count,
                state_in(block.tile, block.states[0]).out_grad + cells.first);
    return total_hits(block.states, cells);
  }
};

void share_by_copying(const Step& step, const ScatterProblem& problem) {
  if (problem.result) {
    ScatterProblem reading = problem;
    reading.x = problem.out_grad;
    reading.out_grad = reading.out = reading.value = {};
    gather(step, reading);
  }
  if (problem.out && !problem.hits_only) {
    transfer_region(step, problem, problem.out_grad);
  }
}

}  // namespace

bool is_mere_copy(const ScatterProblem& problem) {
  const bool may_rewrite = !problem.hits_only || is_in_place(problem, problem.out_grad);
  return problem.reduce == Reduce::add && (!problem.out || (problem.include_self && may_rewrite));
}

void share(const Step& step, const ScatterProblem& problem) {
  const Reduce reduce = problem.reduce;
  if (is_mere_copy(problem)) {
    share_by_copying(step, problem);
    return;
  }
  if (reduce == Reduce::assign || reduce == Reduce::add || reduce == Reduce::mean) {
    const bool computes = reduce == Reduce::mean || problem.out.add || problem.result.add ||
                          (problem.result && size_of(problem.result.type) != size_of(problem.type));
    with_carrier(problem.type, computes, [&](auto carrier) {
      if (reduce == Reduce::assign) {
        run_kernel(step, problem, ShareWithLast<decltype(carrier)>(problem));
      } else {
        run_kernel(step, problem, ShareEvenly<decltype(carrier)>(problem));
      }
    });
    return;
  }
  with_number(problem.type, [&](auto number) {
    using Number = decltype(number);
    if (reduce == Reduce::mul) {
      run_kernel(step, problem, ShareWithFactors<Number>(problem));
    } else if constexpr (!is_complex_number<Number>) {
      run_kernel(step, problem, ShareWithExtremes<Number>(problem));
    }
  });
}

}  // namespace kograd::impl::host_scatter
