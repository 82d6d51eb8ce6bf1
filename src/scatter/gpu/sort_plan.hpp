/// \file
/// The stable sort of keys.
#pragma once

#include "core/workspace_layout.hpp"
#include "scatter/gpu/numbering.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>

namespace kograd::impl::gpu {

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
