/// \file
/// Selection by a whole team, which only counts and moves no element: a four-way search over the
/// range of keys.
#pragma once

#include <kograd/impl/kernels/in_kernel_rules.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <type_traits>

namespace kograd::impl::in_kernel {

/// What one read of the row finds: the number of keys up to each of three pivots, and the least and
/// greatest key within a range.
template <class Key>
struct PivotCounts {
  Key least;
  Key greatest;
  int up_to[3];

#if KOKKOS_VERSION < 30700
  /// The Threads backend reads the result as volatile. A template leaves the usual copy trivial.
  template <class = void>
  KOGRAD_FUNCTION PivotCounts& operator=(const volatile PivotCounts& other) {
    *this = {other.least, other.greatest, {other.up_to[0], other.up_to[1], other.up_to[2]}};
    return *this;
  }
#endif
};

/// A Kokkos reducer.
template <class Key>
class PivotCountReducer {
 public:
  using reducer = PivotCountReducer;
  using value_type = PivotCounts<Key>;
  using result_view_type =
      Kokkos::View<value_type, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged>;

  KOGRAD_FUNCTION explicit PivotCountReducer(value_type& total) : total_(&total) {}

  KOGRAD_FUNCTION void init(value_type& counts) const { counts = {~Key{0}, 0, {0, 0, 0}}; }
  KOGRAD_FUNCTION void join(value_type& counts, const value_type& more) const { add(counts, more); }
#if KOKKOS_VERSION < 30700
  KOGRAD_FUNCTION void join(volatile value_type& counts, const volatile value_type& more) const {
    add(counts, more);
  }
#endif

  KOGRAD_FUNCTION value_type& reference() const { return *total_; }
  KOGRAD_FUNCTION result_view_type view() const { return result_view_type(total_); }
  KOGRAD_FUNCTION bool references_scalar() const { return true; }

 private:
  template <class Survey>
  KOGRAD_FUNCTION static void add(Survey& counts, const Survey& more) {
    counts.least = more.least < counts.least ? more.least : counts.least;
    counts.greatest = more.greatest > counts.greatest ? more.greatest : counts.greatest;
    for (int i = 0; i < 3; ++i) {
      counts.up_to[i] = counts.up_to[i] + more.up_to[i];
    }
  }

  value_type* total_;
};

/// Each read keeps the quarter of the range of keys that holds the rank, and shrinks the range to
/// the keys that occur in it. The search ends when one key is left. The reduction gives all threads
/// the same totals, so they take the same branches.
template <class Member, class Values>
class TeamRow {
 public:
  using Element = std::decay_t<ElementReference<const Values>>;
  using Order = OrderedKey<Element>;
  using Key = typename Order::Key;

  KOGRAD_FUNCTION TeamRow(const Member& team, const Values& values, const std::int64_t n)
      : team_(team), elements_(values), length_(checked_length(values, n)) {
    const Key top = has_nan<Element> ? Order::last - 1 : Order::last;
    all_ = count_keys(0, top, {top, top, top});
  }

  KOGRAD_FUNCTION int length() const { return length_; }
  KOGRAD_FUNCTION int values() const { return all_.up_to[0]; }

  KOGRAD_FUNCTION RankKeys<Key> keys_at(const int rank, const bool with_next) const {
    Key low = all_.least;
    Key high = all_.greatest;
    int up_to_high = values();
    while (low < high) {
      const Key width = high - low;
      const Key pivots[] = {low + width / 4, low + width / 2, high - width / 4 - 1};
      const PivotCounts<Key> found = count_keys(low, high, pivots);
      low = found.least;
      high = found.greatest;
      for (int i = 0; i < 3; ++i) {
        if (rank >= found.up_to[i]) {
          low = pivots[i] < low ? low : pivots[i] + 1;
        } else if (pivots[i] < high) {
          high = pivots[i];
          up_to_high = found.up_to[i];
        }
      }
    }
    const bool next_differs = with_next && rank + 1 == up_to_high;
    return {low, next_differs ? count_keys(low + 1, Order::last, {0, 0, 0}).least : low};
  }

 private:
  KOGRAD_FUNCTION PivotCounts<Key> count_keys(const Key low, const Key high,
                                              const Key (&pivots)[3]) const {
    const Values& elements = elements_;
    const auto add = [&](const std::int64_t i, PivotCounts<Key>& own) {
      const Key key = Order::key_of(element_at(elements, static_cast<int>(i)));
      own.least = key >= low && key < own.least ? key : own.least;
      own.greatest = key <= high && key > own.greatest ? key : own.greatest;
      for (int pivot = 0; pivot < 3; ++pivot) {
        own.up_to[pivot] += key <= pivots[pivot] ? 1 : 0;
      }
    };
    PivotCounts<Key> total{};
    // A 32-bit index would overflow when it steps past a length near its limit.
    Kokkos::parallel_reduce(Kokkos::TeamThreadRange(team_, std::int64_t{length_}), add,
                            PivotCountReducer<Key>(total));
    return total;
  }

  const Member& team_;
  const Values& elements_;
  int length_;
  PivotCounts<Key> all_;
};

}  // namespace kograd::impl::in_kernel
