/// \file
/// The tensors of a ScatterCase in some memory, and their comparison with the reference.
#pragma once

#include "support/scatter_case.hpp"

#include <functional>
#include <map>
#include <optional>
#include <string>

namespace kograd::test {

/// A runner need not wait for its kernels.
using ScatterRunner = std::function<void(const impl::ScatterArguments&, Summation)>;

class StoredScatter {
 public:
  /// Outputs are poisoned, unless they are updated in place or added to.
  explicit StoredScatter(const ScatterCase& c, const Memory& memory = backend_memory());

  impl::ScatterArguments arguments() const;
  impl::KeyItems key() const;

  /// After the call: how the outputs differ from the reference, and which inputs or guards have
  /// changed. A line for each tensor; empty if all is well.
  std::string faults() const;

  /// After a call that failed: the same for what it must leave alone. That is all guards, all
  /// inputs and, unless errors were deferred, what is updated in place or added to.
  std::string damage(bool was_deferred = false) const;

  /// After a call that was refused: any change at all.
  std::string changes() const;

  /// Replaces an element of the index tensor or mask at `item` of the key, or of `index` for -1.
  /// The reference does not follow. \pre The layout of the indices is not `broadcast`.
  void spoil(int item, std::int64_t position, std::int64_t content);

  /// The case, with the indices, masks and data that were stored.
  const ScatterCase& filled() const { return case_; }
  const Targets& targets() const { return targets_; }

  /// What `out` or `x_grad` holds now, and `value_grad`.
  Array out() const { return tensors_.at("out").current(); }
  Array value_grad() const { return tensors_.at("value_grad").current(); }

 private:
  Array store(const std::string& role, const Array& array, Layout layout);
  void store_indices(Random& random);
  void store_data(Random& random);
  const impl::Tensor& tensor(const std::string& role) const;
  impl::Value value() const;
  impl::Gradient gradient(Store store, const std::string& role) const;
  std::string report(
      const std::function<std::string(const std::string&, const StoredArray&)>& difference) const;

  ScatterCase case_;
  const Memory* memory_;
  Targets targets_;
  std::map<std::string, StoredArray> tensors_;
};

/// Runs the case and returns its `faults`. The runner's tensors are in `memory`.
std::string scatter_faults(const ScatterCase& c, const ScatterRunner& runner, const Memory& memory);

/// One Catch2 assertion, that there are none.
void check_scatter(const ScatterCase& c, const ScatterRunner& runner = run_scatter_operator,
                   const Memory& memory = backend_memory());

}  // namespace kograd::test
