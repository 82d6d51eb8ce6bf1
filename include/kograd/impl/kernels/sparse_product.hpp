/// \file
/// The kernels of `sparse_kron`: a load-balanced expansion into CSR. The work is cut by the entries
/// of the product and not by its rows, so uneven rows cost nothing. A thread finds the two entries
/// that it must multiply from the closed form in sparse_factor.hpp.
#pragma once

#include <kograd/impl/kernels/borrowed_call.hpp>
#include <kograd/impl/kernels/sparse_factor.hpp>
#include <kograd/impl/kernels/sparse_kron_arguments.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace kograd::impl::kron::sparse {

template <class Factor>
struct Product {
  using Count = typename Factor::Count;

  Factor a;
  Factor b;
  typename Factor::Offset* row_map;
  typename Factor::Ordinal* columns;
  typename Factor::Scalar* values;

  KOKKOS_FUNCTION Count entry_count() const { return a.entry_count * b.entry_count; }

  KOKKOS_FUNCTION typename Factor::Ordinal column(const Count in_a, const Count in_b) const {
    const Count column =
        static_cast<Count>(a.columns[in_a]) * b.column_count + static_cast<Count>(b.columns[in_b]);
    return static_cast<typename Factor::Ordinal>(column);
  }

  KOKKOS_FUNCTION typename Factor::Scalar value(const Count in_a, const Count in_b) const {
    return static_cast<typename Factor::Scalar>(a.values[in_a] * b.values[in_b]);
  }
};

/// Each thread writes `rows_per_thread` elements of the row map, so that a host thread need not
/// divide for every row.
template <class Factor>
struct WriteRowMap {
  using Count = typename Factor::Count;

  Product<Factor> product;
  Count rows_per_thread;

  KOKKOS_FUNCTION void operator()(const std::int64_t thread) const {
    using Offset = typename Factor::Offset;
    const Factor a = product.a;
    const Factor b = product.b;
    Offset* const row_map = product.row_map;
    const Count rows = a.row_count * b.row_count;
    Count row = static_cast<Count>(thread) * rows_per_thread;
    const bool is_last = rows - row < rows_per_thread;
    for (const Count end = is_last ? rows : row + rows_per_thread; row < end;) {
      const Row<Count> of_a = a.row(row / b.row_count);
      const Count first = row % b.row_count;
      const Count count = b.row_count - first < end - row ? b.row_count - first : end - row;
      for (Count k = 0; k < count; ++k) {
        row_map[row + k] = static_cast<Offset>(
            of_a.begin * b.entry_count + of_a.length * static_cast<Count>(b.row_map[first + k]));
      }
      row += count;
    }
    if (is_last) {
      row_map[rows] = static_cast<Offset>(product.entry_count());
    }
  }
};

/// The entries on a GPU. Each entry finds its two factors by itself, from the tables of
/// `list_rows`.
template <class Factor>
struct WriteBatches : Product<Factor> {
  using Count = typename Factor::Count;

  KOKKOS_FUNCTION void operator()(const std::int64_t thread) const {
    const auto lane = static_cast<Count>(thread) % warp_width;
    const Count first = (static_cast<Count>(thread) - lane) * items_per_thread + lane;
    const Count last = this->entry_count() - 1;
    typename Factor::Ordinal columns[items_per_thread];
    typename Factor::Scalar values[items_per_thread];
    for (int k = 0; k < items_per_thread; ++k) {
      const Count wanted = first + k * warp_width;
      const Count entry = wanted < last ? wanted : last;
      const Row<Count> of_a = this->a.rows_of_entries[entry / this->b.entry_count];
      const Count in_block = entry - of_a.begin * this->b.entry_count;
      const Row<Count> of_b = this->b.rows_of_entries[in_block / of_a.length];
      const Count in_row = in_block - of_a.length * of_b.begin;
      const Count in_a = of_a.begin + in_row / of_b.length;
      const Count in_b = of_b.begin + in_row % of_b.length;
      columns[k] = this->column(in_a, in_b);
      values[k] = this->value(in_a, in_b);
    }
    for (int k = 0; k < items_per_thread; ++k) {
      const Count entry = first + k * warp_width;
      if (entry <= last) {
        this->columns[entry] = columns[k];
        this->values[entry] = values[k];
      }
    }
  }
};

/// The entries on a host. A thread finds the factors of the first entry of its chunk by binary
/// search, and counts on from there.
template <class Factor>
struct WriteChunks {
  using Count = typename Factor::Count;

  Product<Factor> product;

  void operator()(const std::int64_t chunk) const {
    const Product<Factor> own = product;  // No store can change a copy, so it stays in registers.
    const Factor& a = own.a;
    const Factor& b = own.b;
    auto entry = static_cast<Count>(chunk * host_chunk_size);
    const Count end = entry + std::min<Count>(host_chunk_size, own.entry_count() - entry);

    Count row_of_a = a.find_row(entry / b.entry_count);
    Row<Count> of_a = a.row(row_of_a);
    const Count in_block = entry - of_a.begin * b.entry_count;
    Count row_of_b = b.find_row(in_block / of_a.length);
    // If the row of `a` has one entry, as in an identity, its block is all of `b` in order, and `b`
    // can be treated as one long row.
    const Row<Count> all_of_b{0, b.entry_count};
    Row<Count> of_b = of_a.length == 1 ? all_of_b : b.row(row_of_b);
    const Count in_row = in_block - of_a.length * of_b.begin;
    Count in_a = of_a.begin + in_row / of_b.length;
    Count skipped = in_row % of_b.length;
    for (;;) {
      const Count end_of_a = of_a.begin + of_a.length;
      const Count rest_of_row = (end_of_a - in_a) * of_b.length;
      if (skipped == 0 && of_b.length <= longest_unrolled_row && rest_of_row < end - entry) {
        write_short<1>(own, entry, end, {in_a, end_of_a - in_a}, in_a == of_a.begin, of_b,
                       row_of_b);
        in_a = end_of_a;
      }
      for (; in_a < end_of_a; ++in_a) {
        const Count count = std::min<Count>(of_b.length - skipped, end - entry);
        const Count in_b = of_b.begin + skipped;
        write(own, entry, in_a, b.columns + in_b, b.values + in_b, count);
        entry += count;
        skipped = 0;
        if (entry == end) {
          return;
        }
      }
      if (of_b.begin + of_b.length < b.entry_count) {
        of_b = next_row(b, ++row_of_b);
      } else {
        row_of_b = 0;
        of_a = next_row(a, ++row_of_a);
        of_b = of_a.length == 1 ? all_of_b : next_row(b, row_of_b);
      }
      in_a = of_a.begin;
    }
  }

 private:
  using Ordinal = typename Factor::Ordinal;
  using Scalar = typename Factor::Scalar;

  /// Advances `number` past any empty rows, and returns the row at which it stops.
  static Row<Count> next_row(const Factor& factor, Count& number) {
    while (factor.row(number).length == 0) {
      ++number;
    }
    return factor.row(number);
  }

  /// Writes the products of the entries `of_a` with the row `of_b`, whose length is `Length` or
  /// more and becomes a constant by recursion. If `of_a` `is_whole`, that is a whole row of `a`,
  /// this goes on with the next rows of `b` while they have the same length and their products end
  /// before `end`. It leaves `entry` after the last entry written, and `of_b` and `row_of_b` at the
  /// last row.
  template <std::size_t Length>
  static void write_short(const Product<Factor>& own, Count& entry, const Count end,
                          const Row<Count> of_a, const bool is_whole, Row<Count>& of_b,
                          Count& row_of_b) {
    if (of_b.length == Length) {
      for (;; of_b.begin += Length, ++row_of_b) {
        // No store can change copies, so they stay in registers.
        Ordinal columns[Length];
        Scalar values[Length];
        for (std::size_t k = 0; k < Length; ++k) {
          columns[k] = own.b.columns[of_b.begin + k];
          values[k] = own.b.values[of_b.begin + k];
        }
        for (Count k = 0; k < of_a.length; ++k, entry += Length) {
          write(own, entry, of_a.begin + k, columns, values,
                std::integral_constant<std::size_t, Length>());
        }
        if (!is_whole || of_b.begin + Length == own.b.entry_count ||
            own.b.row(row_of_b + 1).length != Length || of_a.length * Length >= end - entry) {
          return;
        }
      }
    } else if constexpr (Length < longest_unrolled_row) {
      write_short<Length + 1>(own, entry, end, of_a, is_whole, of_b, row_of_b);
    }
  }

  /// Writes the products of one entry of `a` with `count` entries of `b`.
  template <class Size>
  static void write(const Product<Factor>& own, const std::size_t entry, const Count in_a,
                    const Ordinal* const columns, const Scalar* const values, const Size count) {
    const auto shift =
        static_cast<Ordinal>(static_cast<Count>(own.a.columns[in_a]) * own.b.column_count);
    const Scalar scale = own.a.values[in_a];
    for (std::size_t k = 0; k < count; ++k) {
      own.columns[entry + k] = static_cast<Ordinal>(shift + columns[k]);
      own.values[entry + k] = static_cast<Scalar>(scale * values[k]);
    }
  }
};

/// `buffer` has `bytes_to_list_rows`.
template <class ExecSpace, class Factor>
void write_in_batches(const ExecSpace& space, Product<Factor> product, std::byte* const buffer) {
  constexpr std::int64_t of_warp = std::int64_t{items_per_thread} * warp_width;
  const auto entries = static_cast<std::int64_t>(product.entry_count());
  list_rows(space, product.a, product.b, buffer);
  launch(space, "kograd::sparse_kron::entries", (entries + of_warp - 1) / of_warp * warp_width,
         WriteBatches<Factor>{product});
}

template <class ExecSpace, class Factor>
void write_product(const Context<ExecSpace>& context, const Product<Factor>& product) {
  const ExecSpace& space = context.space();
  const std::size_t bytes = is_host<ExecSpace> ? 0 : bytes_to_list_rows(product.a, product.b);
  run_in_call(context, sparse_kron_op, bytes, [&]([[maybe_unused]] std::byte* const workspace) {
    const auto rows = static_cast<std::int64_t>(product.a.row_count * product.b.row_count);
    constexpr std::int64_t rows_per_thread = is_host<ExecSpace> ? host_chunk_size : 1;
    launch(space, "kograd::sparse_kron::row_map", rows / rows_per_thread + 1,
           WriteRowMap<Factor>{product, rows_per_thread});
    if constexpr (is_host<ExecSpace>) {
      const auto entries = static_cast<std::int64_t>(product.entry_count());
      launch(space, "kograd::sparse_kron::entries",
             (entries + host_chunk_size - 1) / host_chunk_size, WriteChunks<Factor>{product});
    } else {
      write_in_batches(space, product, workspace);
    }
  });
}

}  // namespace kograd::impl::kron::sparse
