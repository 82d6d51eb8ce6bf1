/// \file
/// A CSR factor of a sparse Kronecker product as the kernels see it, and their tuning constants.
///
/// The entries of the product have a closed form, so no symbolic pass is needed. There is a *block*
/// of entries for each row of `a`, which starts at the index of that row's first entry times the
/// number of entries of `b`. Within a block, the order is that of three nested loops: over the rows
/// of `b`, over the entries of the row of `a`, and over the entries of the row of `b`.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>

namespace kograd::impl::kron::sparse {

/// The number of entries, or of elements of the row map, that a host thread writes after one search
/// for its starting point.
inline constexpr std::int64_t host_chunk_size = 16 << 10;

/// The longest row of `b`, in entries, whose loop is unrolled. For such rows, setting up a loop
/// would cost more than running it.
inline constexpr std::size_t longest_unrolled_row = 7;

/// The number of entries that a GPU thread writes. They lie a warp apart, and their loads overlap.
inline constexpr int items_per_thread = 4;

/// The number of neighbouring GPU threads that should access neighbouring entries.
inline constexpr int warp_width = 32;

/// The most terms that one thread of the gradient adds. The partial sums are then added in the same
/// way, level by level.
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

/// The range of a row among the entries of its matrix.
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

  /// Returns the number of the row that holds `entry`, by binary search.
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

/// Lists the row of each entry of both factors. `buffer` must have `bytes_to_list_rows`.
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
