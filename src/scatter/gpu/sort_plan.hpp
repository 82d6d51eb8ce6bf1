/// \file
/// Keys, and their stable sort. The *key* of a point is the number of its target in memory order,
/// and its *ordinal* its own number, in an order that keeps that of the entries.
#pragma once

#include "core/workspace_layout.hpp"
#include "scatter/gpu/axes.hpp"
#include "scatter/gpu/plans.hpp"

#include <cstddef>
#include <cstdint>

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

struct Numbering {
  /// Without slices, a point or a target stands for its whole slice.
  Numbering(const ScatterProblem& problem, bool with_slices);

  Points keys;      ///< By ordinal; its first operand is the key.
  Walk<3> targets;  ///< By key.
  Walk<2> points;   ///< By ordinal.
};

/// Sorts keys, each with a payload, by their bits from `low_bit` on. A pass counts the digits of
/// each batch, scans the counts, and moves each batch through scratch. One batch needs no counts.
struct SortPlan {
  Stream stream;  ///< Makes the keys.

  struct Passes {
    std::int64_t size;
    bool has_wide_keys;
    bool are_few;  ///< One for each thread of a team, which sorts them in a single pass.
    int count;
    int low_bit;
    int digit_bits;
    Threads batches;

    std::byte* keys[2];  ///< Pass `p` reads side `p % 2`.
    std::byte* payloads[2];
    DType payload_type;
    Data source;  ///< Of the first pass's payloads; if absent, they are the ordinals.
    std::int64_t source_stride;

    /// A team counts a group of batches, and notes for each how many of a digit came before it.
    std::int64_t group_batches;
    std::uint32_t* counts_in_group;
    ScanPlan groups;

    KOGRAD_FUNCTION int bins() const { return 1 << digit_bits; }
  } passes;

  Data sorted_keys() const;
  Data sorted_payloads() const;
};

/// Makes a SortPlan in two steps, between which the workspace is allocated.
class SortPlanner {
 public:
  /// Carries `source` if it is present. Makes no pass if all keys agree from `low_bit` on.
  SortPlanner(const Numbering& numbering, int low_bit, const Operand& source,
              const Setting& setting, WorkspaceLayout& layout);

  DType key_type() const { return plan_.sorted_keys().type; }
  SortPlan in(std::byte* workspace) const;

 private:
  SortPlan plan_{};
  Placed<std::byte> keys_[2]{};
  Placed<std::byte> payloads_[2]{};
  Placed<std::uint32_t> counts_in_group_{};
  Placed<std::uint64_t> groups_{};
};

}  // namespace kograd::impl::gpu
