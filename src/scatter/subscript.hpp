/// \file
/// NumPy's rules for reading a key against the axes of `x`.
#pragma once

#include <kograd/impl/entry/scatter_arguments.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace kograd::impl::scatter {

/// For messages.
std::string name_of_item(int item);

/// A key, checked against a shape. Only the counts of its masks are still unknown.
struct Subscript {
  /// What a slice, a new axis or a whole axis gives the selection.
  struct BasicAxis {
    std::int64_t extent;
    int x_axis;  ///< Any axis if the extent is 1.
    std::int64_t step;
  };

  /// An index tensor or a mask. It points into the key.
  struct AdvancedItem {
    const Tensor* tensor;
    int item;    ///< Its place in the key.
    int x_axis;  ///< The first that it addresses.
  };

  /// \throws std::out_of_range for an integer that is out of range, and std::invalid_argument for
  /// every other fault that shapes can show.
  Subscript(const char* op, const char* x_name, const Shape& x, const KeyItems& key);

  int rank() const { return basic_count + block.rank; }

  /// The axis of the selection along which masks are listed. \pre block.rank > 0
  int list_axis() const { return block_place + block.rank - 1; }

  /// How long the lists of the masks are, or 1 if only the masks can tell. \pre block.rank > 0
  std::int64_t& list_length() { return block.extents[block.rank - 1]; }

  Shape shape() const;

  int basic_count = 0;
  BasicAxis basic_axes[max_rank] = {};
  std::int64_t starts[max_rank] = {};  ///< For each axis of `x`.

  Shape block;          ///< To which the advanced items broadcast.
  int block_place = 0;  ///< How many basic axes come before it.

  const PlannedIndex* plan = nullptr;  ///< If there is one, the only index tensor is its copy.
  std::vector<AdvancedItem> indices;
  std::vector<AdvancedItem> masks;  ///< An empty mask is not among them: it makes the block empty.
};

}  // namespace kograd::impl::scatter
