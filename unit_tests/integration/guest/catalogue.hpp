/// \file
/// A call of every operator, forward and backward, at sizes that reach its regimes. A new operator
/// gets an entry here, and with it all the tests of this folder.
///
/// Whether results are right is for the tests of each family. Since a call gives the same bits in
/// every run, those here compare with a plain call.
#pragma once

#include "integration/guest/operands.hpp"

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace kograd::test {

/// When a warm call waits for the device.
enum class Waits : std::uint8_t {
  never,
  for_indices,  ///< Once, unless the Context defers index errors.
  to_count,     ///< For what the host needs to go on.
  to_build,     ///< The same, and it allocates what it returns.
};

struct Entry {
  std::string op;    ///< The name of its region.
  std::string name;  ///< For messages.
  Waits waits;
  std::function<AnyArguments(Operands&)> make;
  Summation summation = Summation::repeatable;

  bool can_be_captured() const { return waits <= Waits::for_indices; }
};

/// `tiny` has each kind of call once, with a few elements.
enum class Sizes : std::uint8_t { tiny, all };

std::vector<Entry> catalogue(Sizes sizes = Sizes::all);

/// Only the selections, along the rows of matrices of these shapes.
std::vector<Entry> selections(const std::vector<Extents>& shapes);

/// An entry with its tensors.
struct Example {
  explicit Example(const Entry& entry) : arguments(entry.make(operands)) {}

  /// Loads the operands, calls, and returns the hash of the results.
  std::uint64_t run(const Caller& caller, const std::uint64_t seed = 0) const {
    operands.load(seed);
    return operands.results(caller(arguments));
  }

  Operands operands;
  AnyArguments arguments;
};

}  // namespace kograd::test
