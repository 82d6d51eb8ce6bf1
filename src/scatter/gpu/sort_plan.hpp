/// \file
/// Keys, and their stable sort. The *key* of a point is the number of its target in memory order,
/// and its *ordinal* its own number, in an order that keeps that of the entries.
#pragma once

#include "core/workspace_layout.hpp"
#include "scatter/gpu/axes.hpp"
#include "scatter/gpu/plans.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>

namespace kograd::impl::gpu {

/// The operands of walks over targets, and over points.
enum : std::uint8_t { at_x, at_out_grad, at_out };
enum : std::uint8_t { at_value, at_result, at_index };

/// The tensors of a `scatter` or a `share`.
struct Tensors {
  Data x, out_grad, out, value, result;
  bool include_self;  ///< False under assign.
  bool hits_only;
  Guard guard;

  Tensors() = default;
  Tensors(const ScatterProblem& problem, const Guard& guard);
};

/// Renumbers the targets of lines that lie side by side: groups of 2^`bits` lines come one after
/// the other, so that the points of neighbouring keys are close to each other too.
struct Grouping {
  int bits = 0;  ///< 0 leaves the keys as they are.
  Divisor lines;
  std::int64_t slots = 0;  ///< Of a line, and some more that no key has.

  KOGRAD_FUNCTION std::int64_t operator()(const std::int64_t key) const {
    const std::int64_t slot = lines.quotient(key);
    const std::int64_t line = key - slot * lines.value();
    return (((line >> bits) * slots + slot) << bits) + (line & ((1 << bits) - 1));
  }
};

struct Numbering {
  /// Without slices, a point or a target stands for its whole slice.
  Numbering(const ScatterProblem& problem, bool with_slices);

  Points keys;      ///< By ordinal; its first operand is the key.
  Walk<3> targets;  ///< By key.
  Walk<2> points;   ///< By ordinal.
};

struct KeysPlan {
  Stream stream;
  Grouping grouping;
  Data keys;
};

/// What is to be sorted: keys, each with a payload, by their bits from `low_bit` on.
struct SortJob {
  std::int64_t size;
  std::int64_t key_count;  ///< All keys are below it.
  int low_bit;
  DType key_type;

  /// The payloads, if they are not the keys' places.
  std::optional<DType> payload_type;

  /// The last pass writes each key beside its payload of 4 bytes, which doubles the length of
  /// what it writes to one bin.
  bool makes_pairs = false;
};

/// A pass counts the digits of each batch, scans the counts, and moves each batch through scratch.
/// One batch needs no counts.
struct SortPlan {
  std::int64_t size;
  bool are_few;  ///< One for each thread of a team, which sorts them in a single pass.
  bool makes_pairs;
  int pass_count;
  int low_bit;
  int digit_bits;
  Threads batches;

  Data keys[2];  ///< Pass `p` reads side `p % 2`.
  Data payloads[2];
  Data source;  ///< Of the first pass's payloads, if the job has any.
  std::int64_t source_stride;

  /// A team counts 2^`group_bits` batches, and notes for each how many of a digit came before it.
  int group_bits;
  std::uint32_t* counts_in_group;
  ScanPlan groups;

  KOGRAD_FUNCTION int bins() const { return 1 << digit_bits; }

  /// A warp's row of 16-bit counts is cleared in words of 16 bytes.
  KOGRAD_FUNCTION int row_bits() const { return max(digit_bits, 3); }

  Data sorted_keys() const { return keys[pass_count % 2]; }
  Data sorted_payloads() const;
};

/// Makes a SortPlan in two steps, between which the workspace is allocated. The plan has no pass if
/// all keys agree from a `low_bit` above 0 on. Its `source` is left to the caller.
class SortPlanner {
 public:
  SortPlanner(const SortJob& job, const Setting& setting, WorkspaceLayout& layout);

  SortPlan in(std::byte* workspace) const;

 private:
  SortPlan plan_{};
  Placed<std::byte> sides_[2]{};  ///< Each has the keys, and then the payloads.
  std::int64_t key_bytes_;
  Placed<std::uint32_t> counts_in_group_{};
  Placed<std::uint64_t> groups_{};
};

}  // namespace kograd::impl::gpu
