/// \file
/// All kernels of one instruction set. The headers of this directory are compiled once for each:
/// see primitives/simd/target.hpp. Their contracts are in select/host/kernels.hpp.

#include "select/host/simd/move.hpp"
#include "select/host/simd/passes.hpp"
#include "select/host/simd/sort.hpp"

// These build on the three above.
#include "select/host/simd/columns.hpp"
#include "select/host/simd/missing.hpp"
#include "select/host/simd/pivot_search.hpp"
#include "select/host/simd/results.hpp"
#include "select/host/simd/ties.hpp"

namespace kograd::impl::select::host::KOGRAD_SIMD_TARGET {

template <class Key>
constexpr Kernels<Key> kernels_of() {
  return {Simd<Key>::lanes,    load_block<Key>,        gather<Key>,        replace<Key>,
          mask_block<Key>,     store_block<Key>,       transpose<Key>,     select_columns<Key>,
          sort_columns<Key>,   locate_in_columns<Key>, store_results<Key>, count_up_to<Key>,
          guess_brackets<Key>, select_ranks<Key>,      split<Key>,         find_tie<Key>,
          filter<Key>,         filter_group<Key>,      count_ties<Key>,    spread_shares<Key>,
          flag_ties<Key>,      spread_by_flags<Key>};
}

inline const KernelSet* kernel_set() {
  static const KernelSet set{KOGRAD_SIMD_TARGET_NAME, kernels_of<std::int32_t>(),
                             kernels_of<std::int64_t>()};
  return &set;
}

}  // namespace kograd::impl::select::host::KOGRAD_SIMD_TARGET
