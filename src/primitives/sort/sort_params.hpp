/// \file
/// The parameters and the workspace of the GPU's radix sort. The host computes them, without
/// Kokkos.
#pragma once

#include "primitives/batch.hpp"
#include "primitives/league.hpp"
#include "primitives/workspace_layout.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>

namespace kograd::impl {

/// The registers of a thread of the sort, and its shared memory, which holds a batch of 8-byte
/// payloads and its part of the bins.
inline constexpr int sort_registers = 64;
inline constexpr std::size_t sort_bytes_per_thread = 8 * batch_length + 16;

/// The choices of the sort. Tests lower them to reach every path with few keys.
struct SortTuning {
  /// The most bits of a digit. With more, a bin would get less than a sector of a team's batch.
  int digit_bits = 9;

  /// The warps of a team that moves keys, and of one that scans their counts.
  int warps = 16;
  int scan_warps = 8;

  /// At most this many teams count digits, so that one team can scan a column of their counts.
  std::int64_t counting_teams = 512;
};

/// Turns counts, a row of `columns` for each team that counted, into the sums of the rows above.
/// The last of `rows` + 1 rows gets the totals.
struct ScanParams {
  std::uint64_t* counts;
  std::int64_t rows;
  int columns;
  int team_size;

  KOGRAD_FUNCTION std::uint64_t* row(const std::int64_t number) const {
    return counts + number * columns;
  }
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

/// Each team moves one batch of keys. A sort of a single batch needs no counts.
struct SortParams {
  std::int64_t size;
  bool are_few;  ///< There is at most one key for each thread of a team, so RankSort does it.
  bool makes_pairs;
  int pass_count;
  int low_bit;
  int digit_bits;
  League batches;

  TypedData keys[2];  ///< Pass `p` reads side `p % 2`.
  TypedData payloads[2];
  TypedData source;  ///< The payloads that the first pass reads, if the job has any.
  std::int64_t source_stride;

  /// A team counts 2^`group_bits` batches, and notes for each how many of a digit came before it.
  int group_bits;
  std::uint32_t* counts_in_group;
  ScanParams groups;

  KOGRAD_FUNCTION int bins() const { return 1 << digit_bits; }

  /// A warp's row of 16-bit counts is cleared in words of 16 bytes.
  KOGRAD_FUNCTION int row_bits() const { return max(digit_bits, 3); }

  TypedData sorted_keys() const { return keys[pass_count % 2]; }
  TypedData sorted_payloads() const;
};

/// Makes SortParams in two steps, between which the workspace is allocated. There is no pass if all
/// keys agree from a `low_bit` above 0 on. The caller sets `source`.
class SortBuilder {
 public:
  SortBuilder(const SortJob& job, const SortTuning& tuning, WorkspaceLayout& layout);

  SortParams in(std::byte* workspace) const;

 private:
  SortParams params_{};
  Placed<std::byte> sides_[2]{};  ///< Each has the keys, and then the payloads.
  std::int64_t key_bytes_;
  Placed<std::uint32_t> counts_in_group_{};
  Placed<std::uint64_t> groups_{};
};

template <class Space>
struct TeamLauncher;

/// Defined in radix_sort.hpp, and compiled for the GPU spaces by radix_sort.cpp.
template <class Space>
void radix_sort(const TeamLauncher<Space>& launcher, const SortParams& params);

}  // namespace kograd::impl
