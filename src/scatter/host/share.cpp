/// \file
/// The Kernels of `share`.
#include "scatter/host/regimes.hpp"
#include "scatter/host/steps.hpp"
#include "scatter/host/wide_rows.hpp"
#include "scatter/reductions.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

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

/// What the Kernels have in common. A state holds the hits of the cells, if they are counted, and
/// then a Cell for each. A target that is not hit passes `out_grad` on.
template <class T, class Cell>
class Share : public Kernel {
 public:
  void collect(const Tile& tile, const States states, const std::int64_t piece,
               const Stream& points) const override {
    std::int64_t* const hits = clear_hits(tile, states[piece]);
    points.for_each_block([hits](const Points& block) { count_hits(block, hits); });
  }

  void settle(const Tile& tile, const States states, const Range rows) const final {
    Table table;
    Block<T> block;
    T own_shares[block_size];
    tile.for_each_block(rows, [&](const Range some, const Range cells) {
      const T* const out_grad = block.read(tile.places(part::out_grad, some, table));
      const std::int64_t* const hits = hits_in(states[0]) + cells.first;
      if (counts_hits(tile)) {
        total_hits(states, cells);
      }
      std::fill_n(own_shares, cells.count, T());
      split({tile, states, some, cells}, out_grad, own_shares);
      if (!problem_.out) {
        return;
      }
      const Places out = tile.places(part::out, some, table);
      if (!may_rewrite_ || tile.keys != nullptr) {
        block.store_hits(own_shares, hits, out);
        return;
      }
      if (counts_hits(tile)) {
        keep_unhit(hits, out_grad, cells.count, own_shares);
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

  Cell* cells_of(const Tile& tile, std::byte* const state) const {
    return counts_hits(tile) ? cells_in<Cell>(tile, state) : reinterpret_cast<Cell*>(state);
  }
  Cell* cells_of(const Settling& block, const std::int64_t piece) const {
    return cells_of(block.tile, block.states[piece]) + block.cells.first;
  }

  /// Unless it `needs_hits`, the Kernel gives all of `out_grad` to an `x` that is the only operand.
  Share(const ScatterProblem& problem, const bool needs_hits)
      : Kernel(problem),
        may_rewrite_(!problem.hits_only || is_in_place(problem, problem.out_grad)),
        needs_hits_(needs_hits || !problem.include_self || !may_rewrite_) {
    needs_.cell_bytes = sizeof(std::int64_t) + sizeof(Cell);
    needs_.whole_cell_bytes = needs_hits_ ? needs_.cell_bytes : std::int64_t{sizeof(Cell)};
    needs_.result_type = type_of<T>();
  }
  ~Share() = default;

  bool counts_hits(const Tile& tile) const { return needs_hits_ || tile.keys != nullptr; }

  /// Null if hits are not counted.
  std::int64_t* clear_hits(const Tile& tile, std::byte* const state) const {
    std::int64_t* const hits = counts_hits(tile) ? hits_in(state) : nullptr;
    std::fill_n(hits, hits != nullptr ? tile.cells() : 0, 0);
    return hits;
  }

  /// Prepares the states for `hand_out`, and sets the shares of `x` that are not 0. The first state
  /// has the hits of all.
  virtual void split(const Settling& block, const T* out_grad, T* own_shares) const = 0;

  bool may_rewrite_;  ///< A target that is not hit may be given its element of `out_grad`.

 private:
  bool needs_hits_;
};

/// Reduce::assign. The points come backwards, and each takes what its cell holds and leaves 0.
template <class T>
class ShareWithLast final : public Share<T, T> {
 public:
  explicit ShareWithLast(const ScatterProblem& problem)
      : Share<T, T>(problem, true), is_plain_(!problem.out || this->may_rewrite_) {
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
    if (has_wide_rows_to_move(this->problem_, tile)) {
      share_wide_rows(tile, points);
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
    take(points, {this->cells_of(tile, states[piece]), tile.width()});
  }

 private:
  void split(const typename Share<T, T>::Settling& block, const T* const out_grad,
             T* /*own_shares*/) const override {
    const Range cells = block.cells;
    std::copy_n(out_grad, cells.count, this->cells_of(block, block.states.count - 1));
    for (std::int64_t piece = block.states.count - 1; piece > 0; --piece) {
      const std::int64_t* const hits = hits_in(block.states[piece]) + cells.first;
      const T* const offered = this->cells_of(block, piece);
      T* const left = this->cells_of(block, piece - 1);
      for (std::int64_t i = 0; i < cells.count; ++i) {
        left[i] = choose(hits[i] == 0, offered[i], T());
      }
    }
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
class ShareEvenly final : public Share<T, T> {
 public:
  explicit ShareEvenly(const ScatterProblem& problem) : Share<T, T>(problem, true) {}

  void hand_out(const Tile& tile, const States states, std::int64_t /*piece*/,
                const Stream& points) const override {
    const Cells<const T> shares{this->cells_of(tile, states[0]), tile.width()};
    points.for_each_block([&](const Points& block) { fetch_results(block, shares); });
  }

 private:
  void split(const typename Share<T, T>::Settling& block, const T* const out_grad,
             T* const own_shares) const override {
    const ScatterProblem& problem = this->problem_;
    const std::int64_t count = block.cells.count;
    const std::int64_t* const hits = hits_in(block.states[0]) + block.cells.first;
    T* const shares = this->cells_of(block, 0);
    if (problem.reduce == Reduce::mean) {
      divide(out_grad, hits, std::int64_t{problem.include_self}, count, shares);
    } else {
      std::copy_n(out_grad, count, shares);
    }
    std::copy_n(shares, problem.include_self ? count : 0, own_shares);
  }
};

template <class Key>
struct Contest {
  Key best;
  Key ties;  ///< Once settled: the bits of the share of each.

  void enter(const Key key, const Key count) {
    ties = (ties & -Key{key <= best}) + (count & -Key{key >= best});
    best = max(best, key);
  }
};

/// Reduce::amin and Reduce::amax. Operands become integer keys that are equal for equivalent
/// operands and greatest for the result, so one pass without a branch finds it and its ties.
/// \pre A Key holds a Number, and the count of a target's operands.
template <class Number, class Key>
class ShareWithExtremes final : public Share<Number, Contest<Key>> {
  using Cell = Contest<Key>;
  using Word = decltype(Bits<sizeof(Number)>::value);

 public:
  explicit ShareWithExtremes(const ScatterProblem& problem) : Share<Number, Cell>(problem, false) {}

  void collect(const Tile& tile, const States states, const std::int64_t piece,
               const Stream& points) const override {
    Cell* const contests = this->cells_of(tile, states[piece]);
    std::int64_t* const hits = this->clear_hits(tile, states[piece]);
    Key keys[block_size];
    if (piece == 0 && this->problem_.include_self) {
      Table table;
      tile.for_each_block(tile.all_rows(), [&](const Range rows, const Range cells) {
        load_keys(tile.places(part::x, rows, table), keys);
        std::transform(keys, keys + cells.count, contests + cells.first, [](const Key key) {
          return Cell{key, 1};
        });
      });
    } else {
      std::fill_n(contests, tile.cells(), Cell{std::numeric_limits<Key>::min(), 0});
    }
    points.for_each_block([&](const Points& block) {
      load_keys(block.value, keys);
      for_each_point(
          block, Cells<Cell>{contests, block.width},
          [contests, &keys](const auto cell, const auto i) { contests[cell].enter(keys[i], 1); });
      count_hits(block, hits);
    });
  }

  void hand_out(const Tile& tile, const States states, std::int64_t /*piece*/,
                const Stream& points) const override {
    const Cell* const contests = this->cells_of(tile, states[0]);
    points.for_each_block([&](const Points& block) {
      Key keys[block_size];
      load_keys(block.value, keys);
      Block<Number> staged;
      Number* const results = staged.draft(block.result);
      for_each_point(
          block, Cells<const Cell>{contests, block.width},
          [contests, results, &keys](const auto cell, const auto i) {
            const Cell own = contests[cell];
            results[i] = bit_cast<Number>(static_cast<Word>(own.ties & -Key{keys[i] == own.best}));
          });
      staged.store(results, block.result);
    });
  }

 private:
  void load_keys(const Places& from, Key* const keys) const {
    Block<Number> block;
    const Number* const numbers = block.read(from);
    const Word flip = this->problem_.reduce == Reduce::amax ? 0 : -1;
    for_each_ahead<Number>(from.count(), {Lookahead(from)}, [=](const auto i) {
      if constexpr (std::is_integral_v<Number>) {
        keys[i] = numbers[i] ^ flip;
      } else {
        constexpr Word greatest = std::numeric_limits<Word>::max();
        const auto bits = bit_cast<Word>(numbers[i]);
        const Word sign = (bits >> (8 * sizeof(Word) - 1)) ^ flip;
        keys[i] = choose<Word>(std::isnan(numbers[i]), greatest, ((bits & greatest) ^ sign) - sign);
      }
    });
  }

  void split(const typename Share<Number, Cell>::Settling& block, const Number* const out_grad,
             Number* const own_shares) const override {
    const std::int64_t count = block.cells.count;
    Cell* const contests = this->cells_of(block, 0);
    for (std::int64_t piece = 1; piece < block.states.count; ++piece) {
      const Cell* const later = this->cells_of(block, piece);
      for (std::int64_t i = 0; i < count; ++i) {
        contests[i].enter(later[i].best, later[i].ties);
      }
    }
    Key keys[block_size];
    Number shares[block_size];
    std::transform(contests, contests + count, keys, [](const Cell& cell) { return cell.ties; });
    divide(out_grad, keys, Key{0}, count, shares);
    for (std::int64_t i = 0; i < count; ++i) {
      contests[i] = {contests[i].best, bit_cast<Word>(shares[i])};
    }
    if (this->problem_.include_self && this->problem_.out) {
      Table table;
      load_keys(block.tile.places(part::x, block.rows, table), keys);
      for (std::int64_t i = 0; i < count; ++i) {
        own_shares[i] = choose(keys[i] == contests[i].best, shares[i], Number());
      }
    }
  }
};

/// Reduce::mul. Backwards, each point notes the product of the later ones in its piece; forwards,
/// it meets that of all earlier operands. A Cell is the first of these, and once settled the
/// second.
template <class Number>
class ShareWithFactors final : public Share<Number, typename Product<Number>::Total> {
  using Rule = Product<Number>;
  using Total = typename Rule::Total;

 public:
  explicit ShareWithFactors(const ScatterProblem& problem) : Share<Number, Total>(problem, false) {
    this->needs_.cell_bytes += sizeof(Number) + sizeof(Total);
    this->needs_.whole_cell_bytes += sizeof(Number);
    this->needs_.note_bytes = problem.result ? sizeof(Total) : 0;
  }

  void collect(const Tile& tile, const States states, const std::int64_t piece,
               const Stream& points) const override {
    Total* const suffixes = this->cells_of(tile, states[piece]);
    std::int64_t* const hits = this->clear_hits(tile, states[piece]);
    std::fill_n(suffixes, tile.cells(), Rule::identity());
    points.for_each_block<Direction::backwards>([&](const Points& block) {
      Block<Number> staged;
      const Number* const values = staged.read(block.value);
      Total unused[block_size];
      Total* const notes = this->problem_.result ? notes_of(tile, block) : unused;
      for_each_point<Direction::backwards>(
          block, Cells<Total>{suffixes, block.width}, [=](const auto cell, const auto i) {
            const Total suffix = suffixes[cell];
            suffixes[cell] = Rule::combine(Rule::lift(values[i]), suffix);
            notes[i] = suffix;
          });
      count_hits(block, hits);
    });
  }

  void hand_out(const Tile& tile, const States states, const std::int64_t piece,
                const Stream& points) const override {
    const Cells<Total> prefixes{this->cells_of(tile, states[piece]), tile.width()};
    const Number* const out_grad = out_grad_of(tile, states[0]);
    points.for_each_block([&](const Points& block) {
      Total* const notes = notes_of(tile, block);
      if (piece + 1 < states.count) {
        for_each_point(
            block, prefixes,
            [notes, later = later_of(tile, states[piece])](const auto cell, const auto i) {
              notes[i] = Rule::combine(notes[i], later[cell]);
            });
      }
      Block<Number> staged;
      const Number* const values = staged.read(block.value);
      Number out_grads[block_size];
      for_each_point(block, prefixes, [=, &out_grads](const auto cell, const auto i) {
        const Total prefix = prefixes.data[cell];
        out_grads[i] = out_grad[cell];
        prefixes.data[cell] = Rule::combine(prefix, Rule::lift(values[i]));
        notes[i] = Rule::combine(prefix, notes[i]);
      });
      Number* const results = staged.draft(block.result);
      share_each(out_grads, notes, block.count(), results);
      staged.store(results, block.result);
    });
  }

 private:
  /// After the Cells come `out_grad`, and the products of the later pieces unless there are none.
  Number* out_grad_of(const Tile& tile, std::byte* const state) const {
    return reinterpret_cast<Number*>(this->cells_of(tile, state) + tile.cells());
  }
  Total* later_of(const Tile& tile, std::byte* const state) const {
    return reinterpret_cast<Total*>(out_grad_of(tile, state) + tile.cells());
  }

  static Total* notes_of(const Tile& tile, const Points& block) {
    return reinterpret_cast<Total*>(tile.notes) + block.ordinal * block.width;
  }

  /// `Rule::share`, with no branch for real numbers.
  static void share_each(const Number* const out_grads, const Total* const others,
                         const std::int64_t count, Number* const shares) {
    for (std::int64_t i = 0; i < count; ++i) {
      if constexpr (is_complex_number<Number>) {
        shares[i] = Rule::share(out_grads[i], others[i]);
      } else {
        shares[i] = choose(others[i] == 1, out_grads[i], times(out_grads[i], others[i]));
      }
    }
  }

  void split(const typename Share<Number, Total>::Settling& block, const Number* const out_grad,
             Number* const own_shares) const override {
    const std::int64_t count = block.cells.count;
    const std::int64_t last = block.states.count - 1;
    Total products[block_size];
    std::copy_n(this->cells_of(block, last), count, products);
    for (std::int64_t piece = last - 1; piece >= 0; --piece) {
      const Total* const own = this->cells_of(block, piece);
      std::copy_n(products, count, later_of(block.tile, block.states[piece]) + block.cells.first);
      std::transform(own, own + count, products, products, Rule::combine);
    }
    if (this->problem_.include_self) {
      share_each(out_grad, products, count, own_shares);
      Table table;
      Block<Number> staged;
      const Number* const x = staged.read(block.tile.places(part::x, block.rows, table));
      std::transform(x, x + count, products, Rule::lift);
    } else {
      std::fill_n(products, count, Rule::identity());
    }
    for (std::int64_t piece = 0; piece < last; ++piece) {
      Total* const own = this->cells_of(block, piece);
      for (std::int64_t i = 0; i < count; ++i) {
        products[i] = Rule::combine(products[i], std::exchange(own[i], products[i]));
      }
    }
    std::copy_n(products, count, this->cells_of(block, last));
    std::copy_n(out_grad, count, out_grad_of(block.tile, block.states[0]) + block.cells.first);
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
      if constexpr (std::is_same_v<Number, float>) {
        if (problem.count(Role::entry) < step.tuning.narrow_count) {
          run_kernel(step, problem, ShareWithExtremes<float, std::int32_t>(problem));
          return;
        }
      }
      run_kernel(step, problem, ShareWithExtremes<Number, std::int64_t>(problem));
    }
  });
}

}  // namespace kograd::impl::host_scatter
