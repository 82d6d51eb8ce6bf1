/// \file
/// The tensors of the workloads, in memory that one workload leaves to the next.
#pragma once

#include "backend.hpp"
#include "data.hpp"

#include <map>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

namespace kograd::perf {

using Extents = std::vector<std::int64_t>;

std::int64_t count_elements(const Extents& shape);

/// A packed tensor, without its memory.
struct Form {
  impl::DType type;
  Extents shape;
  bool column_major = false;

  std::int64_t bytes() const { return count_elements(shape) * size_of(type); }
};

inline impl::Gradient into(const impl::Tensor& tensor) {
  return {impl::Gradient::Store::overwrite, tensor};
}

/// The inputs of one call need different slots, and so do its outputs. A tensor is valid until its
/// slot is asked for again.
class Operands {
 public:
  explicit Operands(const Backend& backend) : backend_(&backend) {}

  const Backend& backend() const { return *backend_; }

  /// Must not be written: making data takes a host longer than timing a call on it, so it is kept.
  impl::Tensor input(int slot, const Form& form, const Contents& contents = {});

  impl::Tensor output(int slot, const Form& form, Data data = Data::unset);

 private:
  /// What decides the element at each offset.
  using Recipe = std::tuple<Data, float, std::int64_t, bool, Extents>;

  struct Buffer {
    std::shared_ptr<void> memory;
    std::int64_t bytes = 0;
    Recipe recipe;
    std::int64_t filled_bytes = 0;
  };

  impl::Tensor place(Buffer& buffer, const Form& form) const;
  void fill(int stream, impl::Tensor tensor, std::int64_t bytes, const Contents& contents) const;

  const Backend* backend_;
  std::map<std::pair<int, impl::DType>, Buffer> inputs_;
  std::map<int, Buffer> outputs_;
};

}  // namespace kograd::perf
