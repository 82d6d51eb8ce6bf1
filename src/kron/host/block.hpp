/// \file
/// Both gradients' sums over one block. Vectors lie along the held factor, whose segment is copied
/// to dense arrays. The entries of `out_grad` are read where they are: whole vectors if the held
/// factor has runs of unit stride there, and otherwise one by one, through a table of offsets.
#pragma once

#include "kron/host/lanes.hpp"
#include "kron/host/tuning.hpp"
#include "primitives/host_team.hpp"
#include "primitives/simd/common.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace kograd::impl::kronecker::host {

/// Calls `visit(place, offset)` for `steps` of one operand, where `place` counts from the first.
template <class Visit>
void for_each_step(const Walk<1>& walk, const cpu::Range steps, const Visit& visit) {
  const std::int64_t stride = walk.run_stride(0);
  for (std::int64_t place = 0; place < steps.count;) {
    const std::int64_t step = steps.first + place;
    const std::int64_t start = walk(step)[0];
    const std::int64_t count =
        min(walk.run_length() - walk.place_in_run(step), steps.count - place);
    if (stride == 1) {
      for (std::int64_t i = 0; i < count; ++i) {
        visit(place + i, start + i);
      }
    } else {
      for (std::int64_t i = 0; i < count; ++i) {
        visit(place + i, start + i * stride);
      }
    }
    place += count;
  }
}

/// A Side with a walk for each tensor, whose runs do not depend on the strides of the others.
struct WalkedSide : Side {
  Walk<1> out_walk;
  Walk<1> values_walk;
  Walk<1> gradient_walk;

  explicit WalkedSide(const Side& side)
      : Side(side),
        out_walk(walk_of(walk, in_out)),
        values_walk(walk_of(walk, in_values)),
        gradient_walk(walk_of(walk, in_gradient)) {}

  cpu::Range segment(const std::int64_t number) const {
    return cpu::Range{0, walk.size}.part(number, segment_length);
  }

  /// The address of a step, if there is one and the following steps lie right behind it.
  template <class F>
  static const typename F::Cell* first_cell(const void* data, const Walk<1>& walk,
                                            const std::int64_t step) {
    return data != nullptr && step < walk.size && walk.run_stride(0) == 1
               ? static_cast<const typename F::Cell*>(data) + walk(step)[0]
               : nullptr;
  }

  /// Zeros if the values are not needed.
  template <class F>
  void load(const cpu::Range steps, typename F::Number* const __restrict to) const {
    const auto* const from = static_cast<const typename F::Cell*>(values);
    if (from == nullptr) {
      std::fill_n(to, steps.count, typename F::Number());
      return;
    }
    for_each_step(values_walk, steps, [=](const std::int64_t place, const std::int64_t offset) {
      to[place] = F::widen(from[offset].number);
    });
  }

  template <class F>
  void store_final(const cpu::Range steps, const typename F::Number* const __restrict sums) const {
    for_each_step(
        gradient_walk, steps,
        [sums, target = target<F>()](const std::int64_t place, const std::int64_t offset) {
          target(offset, sums[place]);
        });
  }

  template <class F>
  void store(const cpu::Range steps, const typename F::Number* const sums, std::byte* workspace,
             const std::int64_t part) const {
    if (is_final()) {
      store_final<F>(steps, sums);
    } else if (needs_folding()) {
      std::transform(sums, sums + steps.count, &partial<F>(workspace, steps.first, part),
                     convert<typename F::Partial, typename F::Number>);
    }
  }
};

inline bool has_vector_runs(const Walk<1>& out_walk) {
  return out_walk.run_stride(0) == 1 && out_walk.run_length() >= min_vector_run;
}

template <class F>
class Block {
 public:
  Block(const void* out_grad, const WalkedSide& held, const WalkedSide& streamed)
      : out_grad_(static_cast<const Cell*>(out_grad)), held_(held), streamed_(streamed) {}

  void sum(const std::int64_t held_segment, const std::int64_t streamed_segment,
           std::byte* workspace) {
    const cpu::Range held = held_.segment(held_segment);
    const cpu::Range streamed = streamed_.segment(streamed_segment);
    held_.load<F>(held, held_values_);
    streamed_.load<F>(streamed, streamed_values_);
    std::fill_n(held_sums_, held.count, Number());
    std::fill_n(streamed_sums_, streamed.count, Vector{});
    next_values_ = WalkedSide::first_cell<F>(held_.values, held_.values_walk, held.end());
    final_sums_ = held_.is_final()
                      ? WalkedSide::first_cell<F>(held_.gradient, held_.gradient_walk, held.first)
                      : nullptr;
    streamed_count_ = static_cast<int>(streamed.count);
    list_offsets(streamed_.out_walk, streamed, streamed_offsets_);

    const Walk<1>& walk = held_.out_walk;
    if (has_vector_runs(walk)) {
      for (std::int64_t step = held.first; step < held.end();) {
        const std::int64_t end =
            min(step - walk.place_in_run(step) + walk.run_length(), held.end());
        add_all(Adjacent{}, out_grad_ + walk(step)[0], {step - held.first, end - step});
        step = end;
      }
    } else {
      list_offsets(walk, held, held_offsets_);
      add_all(Listed{held_offsets_}, out_grad_, {0, held.count});
    }

    held_.store<F>(held, held_sums_, workspace, streamed_segment);
    Number* const totals = streamed_values_;
    std::transform(streamed_sums_, streamed_sums_ + streamed.count, totals, L::sum);
    streamed_.store<F>(streamed, totals, workspace, held_segment);
  }

 private:
  using Number = typename F::Number;
  using Cell = typename F::Cell;
  using L = Lanes<Number>;
  using Vector = typename L::Vector;
  using Times = typename L::TimesConjugate;

  static constexpr int max_held_length = max_held_bytes / sizeof(Number);

  struct Adjacent {
    std::int64_t operator[](const std::int64_t place) const { return place; }

    Vector load(const Cell* const row, const std::int64_t place) const {
      if constexpr (sizeof(Cell) == sizeof(Number)) {
        return L::load(row + place);
      } else {
        return L::make([&](const int lane) { return F::widen(row[place + lane].number); });
      }
    }
  };

  struct Listed {
    const std::int64_t* offsets;

    std::int64_t operator[](const std::int64_t place) const { return offsets[place]; }

    Vector load(const Cell* const row, const std::int64_t place) const {
      return L::make([&](const int lane) { return F::widen(row[offsets[place + lane]].number); });
    }
  };

  static void list_offsets(const Walk<1>& walk, const cpu::Range steps, std::int64_t* const to) {
    for_each_step(walk, steps, [to](const std::int64_t place, const std::int64_t offset) {
      to[place] = offset;
    });
  }

  /// The entries of some `places` of the held segment, with every streamed element.
  template <class Offsets>
  void add_all(const Offsets offsets, const Cell* const base, const cpu::Range places) {
    int first = 0;
    for (; first + streamed_together <= streamed_count_; first += streamed_together) {
      add<streamed_together>(offsets, base, places, first);
    }
    for (; first < streamed_count_; ++first) {
      add<1>(offsets, base, places, first);
    }
  }

  /// The same with `Rows` streamed elements.
  template <int Rows, class Offsets>
  void add(const Offsets offsets, const Cell* const base, const cpu::Range places,
           const int first) {
    const Cell* rows[Rows];
    Times times_streamed[Rows];
    Vector sums[Rows];
    for (int row = 0; row < Rows; ++row) {
      rows[row] = base + streamed_offsets_[first + row];
      times_streamed[row] = Times(L::make([&](int) { return streamed_values_[first + row]; }));
      sums[row] = streamed_sums_[first + row];
    }
    const Number* const values = held_values_ + places.first;
    Number* const held_sums = held_sums_ + places.first;
    const bool wants_held = held_.gradient != nullptr;
    const bool wants_streamed = streamed_.gradient != nullptr;

    const auto add_vectors = [&](const Vector(&entries)[Rows], const Vector factors) {
      Vector terms{};
      if (wants_streamed) {
        const Times times_held(factors);
        for (int row = 0; row < Rows; ++row) {
          sums[row] += times_held(entries[row]);
        }
      }
      if (wants_held) {
        terms = times_streamed[0](entries[0]);
        for (int row = 1; row < Rows; ++row) {
          terms += times_streamed[row](entries[row]);
        }
      }
      return terms;
    };

    // Beside a tiny factor, the held one and its gradient are a third of all traffic.
    const Cell* const wanted_soon[] = {first == 0 ? next_values_ : nullptr,
                                       first == 0 ? final_sums_ : nullptr};
    Vector entries[Rows];
    std::int64_t place = 0;
    for (; place + L::count <= places.count; place += L::count) {
      for (int row = 0; row < Rows; ++row) {
        entries[row] = offsets.load(rows[row], place);
        prefetch(rows[row] + offsets[place], prefetch_bytes);
      }
      for (const Cell* const cells : wanted_soon) {
        if (cells != nullptr) {
          prefetch(cells, (places.first + place) * sizeof(Cell));
        }
      }
      L::store(L::load(held_sums + place) + add_vectors(entries, L::load(values + place)),
               held_sums + place);
    }
    if (const std::int64_t rest = places.count - place; rest > 0) {
      // Lanes past the end hold zeros, and their products, which may be NaN, are dropped.
      const auto some = [&](const auto& number) {
        return L::make(
            [&](const int lane) { return lane < rest ? number(place + lane) : Number(); });
      };
      for (int row = 0; row < Rows; ++row) {
        entries[row] = some([&](auto at) { return F::widen(rows[row][offsets[at]].number); });
      }
      Number terms[L::count];
      L::store(add_vectors(entries, some([&](auto at) { return values[at]; })), terms);
      for (int lane = 0; lane < L::count - 1 && lane < rest; ++lane) {
        held_sums[place + lane] = plus(held_sums[place + lane], terms[lane]);
      }
    }
    std::copy_n(sums, Rows, streamed_sums_ + first);
  }

  const Cell* out_grad_;
  const WalkedSide& held_;
  const WalkedSide& streamed_;
  int streamed_count_ = 0;
  const Cell* next_values_ = nullptr;
  const Cell* final_sums_ = nullptr;

  alignas(cache_line_bytes) Number held_values_[max_held_length];
  Number held_sums_[max_held_length];
  std::int64_t held_offsets_[max_held_length];
  Number streamed_values_[max_streamed_length];
  Vector streamed_sums_[max_streamed_length];
  std::int64_t streamed_offsets_[max_streamed_length];
};

}  // namespace kograd::impl::kronecker::host
