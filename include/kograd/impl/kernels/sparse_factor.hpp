/// \file
/// A factor of a sparse Kronecker product as its kernels see it, and their tuning.
///
/// The product has a *block* for each row of `a`, which starts at that row's first entry times the
/// entries of `b`. In a block come the rows of `b`, in each of those the entries of the row of `a`,
/// and for each of those the entries of the row of `b`.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>

namespace kograd::impl::kron::sparse {

/// A host thread writes so many entries, or starts of rows, after one search for where they start.
inline constexpr std::int64_t host_chunk_size = 16 << 10;

/// Over a row of `b` of up to this length, setting up a loop would cost more than running it.
inline constexpr std::size_t longest_unrolled_row = 7;

/// A GPU thread writes so many entries, a warp apart, so that their loads overlap.
inline constexpr int items_per_thread = 4;
inline constexpr int warp_width = 32;

/// A thread of the gradient adds so many terms; their sums are added in the same way.
inline constexpr std::int64_t terms_per_sum = 64;

template <class ExecSpace>
inline constexpr bool is_host =
    Kokkos::SpaceAccessibility<ExecSpace, Kokkos::HostSpace>::accessible;

template <class ExecSpace, class Kernel>
void launch(const ExecSpace& space, const char* label, const std::int64_t count,
            const Kernel& kernel) {
  if (count > 0) {
    using Policy = Kokkos::RangePolicy<ExecSpace, Kokkos::IndexType<std::int64_t>>;
    Kokkos::parallel_for(label, Policy(space, 0, count), kernel);
  }
}

/// The entries of a row.
template <class Count>
struct alignas(2 * sizeof(Count)) Row {
  Count begin;
  Count length;
};

/// `Count` is an unsigned type that holds every size of the product.
template <class Matrix, class CountType>
struct Factor {
  using Count = CountType;
  using Scalar = typename Matrix::non_const_value_type;
  using Ordinal = typename Matrix::non_const_ordinal_type;
  using Offset = typename Matrix::non_const_size_type;

  template <class Given>
  explicit Factor(const Given& matrix)
      : row_map(matrix.graph.row_map.data()),
        columns(matrix.graph.entries.data()),
        values(matrix.values.data()),
        row_count(static_cast<Count>(matrix.numRows())),
        column_count(static_cast<Count>(matrix.numCols())),
        entry_count(static_cast<Count>(matrix.graph.entries.extent(0))) {}

  KOKKOS_FUNCTION Row<Count> row(const Count number) const {
    return {static_cast<Count>(row_map[number]),
            static_cast<Count>(row_map[number + 1] - row_map[number])};
  }

  /// The number of the row that holds an entry.
  KOKKOS_FUNCTION Count find_row(const Count entry) const {
    Count first = 0;
    for (Count end = row_count; end - first > 1;) {
      const Count middle = first + (end - first) / 2;
      if (static_cast<Count>(row_map[middle]) <= entry) {
        first = middle;
      } else {
        end = middle;
      }
    }
    return first;
  }

  const Offset* row_map;
  const Ordinal* columns;
  const Scalar* values;
  Count row_count;
  Count column_count;
  Count entry_count;
  Row<Count>* rows_of_entries = nullptr;  ///< See `list_rows`.
};

template <class Factor>
struct ListRows {
  Factor factor;

  KOKKOS_FUNCTION void operator()(const std::int64_t entry) const {
    factor.rows_of_entries[entry] =
        factor.row(factor.find_row(static_cast<typename Factor::Count>(entry)));
  }
};

template <class Factor>
std::size_t bytes_to_list_rows(const Factor& a, const Factor& b) {
  return (std::size_t{a.entry_count} + b.entry_count) * sizeof(*a.rows_of_entries);
}

/// Notes the row of each entry of both factors, in `buffer`.
template <class ExecSpace, class Factor>
void list_rows(const ExecSpace& space, Factor& a, Factor& b, std::byte* const buffer) {
  a.rows_of_entries = reinterpret_cast<Row<typename Factor::Count>*>(buffer);
  b.rows_of_entries = a.rows_of_entries + a.entry_count;
  for (const Factor* factor : {&a, &b}) {
    launch(space, "kograd::sparse_kron::list_rows", static_cast<std::int64_t>(factor->entry_count),
           ListRows<Factor>{*factor});
  }
}

}  // namespace kograd::impl::kron::sparse
