/// \file
/// Sizes and memory. What shapes a message follows only from what all ranks know alike.
#pragma once

#include "primitives/workspace_layout.hpp"
#include "mpi/tie_tree.hpp"
#include "select/quantile_shares.hpp"
#include "select/whole.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::distributed {

/// This rank's place in the whole tensor.
struct Part {
  Window window;
  Whole whole;
  int ranks;
  bool has_gpus;  ///< Whether any rank runs on one.
};

/// What selections and gradients both need.
struct Plan {
  Lanes lanes;  ///< Of the largest batch.
  int replicas;
  Placed<Word> message;
  Placed<int> lane_counts;
  std::int64_t sent_words;  ///< The most in one collective.
  std::size_t bytes;
};

/// The arrays of a Bisection.
struct BisectionPlan {
  int count_size;  ///< In bytes; 0 unless the rows are bisected.
  bool copies_bytes;
  Placed<std::byte> lows;
  Placed<std::uint8_t> bits;
  Placed<std::byte> ranks;
  Placed<std::byte> below;
  Placed<std::byte> up_to;
  Placed<std::uint8_t> copies;  ///< Of ByteColumns.
};

struct SelectPlan : Plan {
  BisectionPlan bisection;
  Packing packing;
  int log2_sample;  ///< Of a row's sample; 0 if there is none.
  int list_room;
  int list_weave;
  TieTrees trees;
  Placed<std::byte> probes;
  Placed<std::byte> lists;
  Placed<std::byte> edges;
};

struct GradPlan : Plan {
  std::int64_t element_words;  ///< The elements at p and q come first in their message.
  std::int64_t middle_words;   ///< With their flags.
  Placed<std::byte> takers;
  Placed<GradTarget> targets;
  Placed<Word> no_position;
  Placed<Word> checksums;
};

SelectPlan plan_selection(const SelectProblem& problem, const Part& part, const Tuning& tuning,
                          const LaneTuning& processor);

GradPlan plan_gradient(const GradProblem& problem, const LaneTuning& processor);

}  // namespace kograd::impl::distributed
