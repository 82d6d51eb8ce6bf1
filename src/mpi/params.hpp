/// \file
/// The sizes of a job, and the layout of its workspace. Whatever decides the size of a message must
/// follow only from values that are equal on all ranks.
#pragma once

#include "mpi/tie_tree.hpp"
#include "primitives/workspace_layout.hpp"
#include "select/quantile_gradient.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::mpi {

/// This rank's place in the whole tensor.
struct Part {
  Window window;
  WholeRows whole;
  int ranks;
  bool has_gpus;  ///< Whether any rank runs on one.
};

/// What selections and gradients both need.
struct Params {
  WorkMap work_map;  ///< For the largest batch.
  int replicas;
  Placed<Word> message;
  Placed<int> item_counts;
  std::int64_t sent_words;  ///< The most words in one collective.
  std::size_t bytes;
};

/// The arrays of a Bisection.
struct BisectionParams {
  int count_size;  ///< In bytes; 0 unless the rows are bisected.
  bool copies_bytes;
  Placed<std::byte> lows;
  Placed<std::uint8_t> bits;
  Placed<std::byte> ranks;
  Placed<std::byte> below;
  Placed<std::byte> up_to;
  Placed<std::uint8_t> copies;  ///< The copied bytes of ByteColumns.
};

struct SelectParams : Params {
  BisectionParams bisection;
  Packing packing;
  int log2_sample;  ///< The size of a row's sample; 0 if there is none.
  int list_room;
  int list_interleave;
  TieTrees trees;
  Placed<std::byte> searches;
  Placed<std::byte> lists;
  Placed<std::byte> edges;
};

struct GradParams : Params {
  std::int64_t element_words;  ///< The words for the elements at p and q, which come first.
  std::int64_t middle_words;   ///< The same, plus their bytes of the mask.
  Placed<std::byte> receivers;
  Placed<GradQuery> queries;
  Placed<Word> no_position;
  Placed<Word> checksums;
};

SelectParams select_params(const SelectProblem& problem, const Part& part, const Tuning& tuning,
                           const WorkTuning& processor);

GradParams grad_params(const GradProblem& problem, const WorkTuning& processor);

}  // namespace kograd::impl::mpi
