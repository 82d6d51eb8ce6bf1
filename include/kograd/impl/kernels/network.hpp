/// \file
/// Sorting networks, generated at compile time. Their wires are constants, so the keys stay in
/// registers, and the compiler drops whatever does not lead to a wire that is read.
#pragma once

#include <kograd/impl/base/macros.hpp>

#include <utility>

namespace kograd::impl {

/// The number of a wire as a type. Unlike std::integral_constant, it converts to int in device code
/// too.
template <int Number>
struct Wire {
  static constexpr int value = Number;
  KOGRAD_FUNCTION constexpr operator int() const { return Number; }
};

/// Batcher's merge exchange (Knuth, TAOCP 5.2.2, algorithm M), which sorts any number of wires.
template <int Wires>
struct Network {
  int size = 0;
  int low[Wires * 16] = {};  // Enough for 256 wires.
  int high[Wires * 16] = {};

  constexpr Network() {
    int top = 1;
    while (2 * top < Wires) {
      top *= 2;
    }
    for (int p = top; p > 0; p /= 2) {
      add_layer(p, 0, p);
      for (int q = top; q > p; q /= 2) {
        add_layer(p, p, q - p);
      }
    }
  }

 private:
  constexpr void add_layer(const int bit, const int wanted, const int gap) {
    for (int wire = 0; wire + gap < Wires; ++wire) {
      if ((wire & bit) == wanted) {
        low[size] = wire;
        high[size++] = wire + gap;
      }
    }
  }
};

template <int Wires>
inline constexpr Network<Wires> network{};

template <int Wires, int First, class Exchange, int... Step>
KOGRAD_FUNCTION void run_exchanges(const Exchange& exchange,
                                   std::integer_sequence<int, Step...> /*steps*/) {
  // This is a list and not a fold expression, which Clang limits to 256 terms.
  [[maybe_unused]] const int in_order[] = {0, (exchange(Wire<First + network<Wires>.low[Step]>(),
                                                        Wire<First + network<Wires>.high[Step]>()),
                                               0)...};
}

/// Sorts wires First to First + Wires - 1. `exchange(i, j)` must leave the lesser on wire i.
template <int Wires, int First = 0, class Exchange>
KOGRAD_FUNCTION void sort_network(const Exchange& exchange) {
  run_exchanges<Wires, First>(exchange, std::make_integer_sequence<int, network<Wires>.size>());
}

}  // namespace kograd::impl
