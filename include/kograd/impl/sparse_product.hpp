/// \file
/// The kernels of sparse_kron. Work is cut by the entries of the product, not by its rows, so
/// uneven rows cost nothing.
#pragma once

#include <kograd/impl/borrowed_call.hpp>
#include <kograd/impl/sparse_factor.hpp>
#include <kograd/impl/sparse_kron_arguments.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace kograd::impl::sparse {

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

template <class Factor>
struct WriteRowMap : Product<Factor> {
  KOKKOS_FUNCTION void operator()(const std::int64_t number) const {
    const Factor& a = this->a;
    const Factor& b = this->b;
    const auto row = static_cast<typename Factor::Count>(number);
    auto start = this->entry_count();
    if (row < a.row_count * b.row_count) {
      const auto of_a = a.row(row / b.row_count);
      start = of_a.begin * b.entry_count + of_a.length * b.row(row % b.row_count).begin;
    }
    this->row_map[row] = static_cast<typename Factor::Offset>(start);
  }
};

/// For a GPU: each entry finds its factors by itself.
template <class Factor>
struct WriteBatches : Product<Factor> {
  using Count = typename Factor::Count;

  KOKKOS_FUNCTION void operator()(const std::int64_t thread) const {
    const auto lane = static_cast<Count>(thread) % warp_width;
    const Count first = (static_cast<Count>(thread) - lane) * gpu_batch + lane;
    const Count last = this->entry_count() - 1;
    typename Factor::Ordinal columns[gpu_batch];
    typename Factor::Scalar values[gpu_batch];
    for (int k = 0; k < gpu_batch; ++k) {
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
    for (int k = 0; k < gpu_batch; ++k) {
      const Count entry = first + k * warp_width;
      if (entry <= last) {
        this->columns[entry] = columns[k];
        this->values[entry] = values[k];
      }
    }
  }
};

/// For a host: finds the factors of the first entry of a stretch, and counts on from there.
template <class Factor>
struct WriteStretches {
  using Count = typename Factor::Count;

  Product<Factor> product;

  void operator()(const std::int64_t stretch) const {
    const Product<Factor> own = product;  // No store can change a copy, so it stays in registers.
    const Factor& a = own.a;
    const Factor& b = own.b;
    auto entry = static_cast<Count>(stretch * host_stretch);
    const Count end = entry + std::min<Count>(host_stretch, own.entry_count() - entry);

    Count row_of_a = a.find_row(entry / b.entry_count);
    Row<Count> of_a = a.row(row_of_a);
    const Count in_block = entry - of_a.begin * b.entry_count;
    Count row_of_b = b.find_row(in_block / of_a.length);
    // With one entry of `a`, as in an identity, a block is all of `b` as if that were one row.
    const Row<Count> all_of_b{0, b.entry_count};
    Row<Count> of_b = of_a.length == 1 ? all_of_b : b.row(row_of_b);
    const Count in_row = in_block - of_a.length * of_b.begin;
    Count in_a = of_a.begin + in_row / of_b.length;
    Count skipped = in_row % of_b.length;
    for (;;) {
      const Count end_of_a = of_a.begin + of_a.length;
      const Count rest_of_row = (end_of_a - in_a) * of_b.length;
      if (skipped == 0 && of_b.length <= longest_unrolled_row && rest_of_row < end - entry) {
        write_short<1>(own, entry, {in_a, end_of_a - in_a}, of_b);
        entry += rest_of_row;
        in_a = end_of_a;
      }
      for (; in_a < end_of_a; ++in_a) {
        const Count count = std::min<Count>(of_b.length - skipped, end - entry);
        write(own, entry, in_a, of_b.begin + skipped, count);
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
  /// Moves `number` on to the first row from there that is not empty.
  static Row<Count> next_row(const Factor& factor, Count& number) {
    while (factor.row(number).length == 0) {
      ++number;
    }
    return factor.row(number);
  }

  /// Writes a row with the length of `of_b` as a constant, which is `Length` or more.
  template <std::size_t Length>
  static void write_short(const Product<Factor>& own, const Count entry, const Row<Count> of_a,
                          const Row<Count> of_b) {
    if (of_b.length == Length) {
      for (Count k = 0; k < of_a.length; ++k) {
        write(own, entry + k * Length, of_a.begin + k, of_b.begin,
              std::integral_constant<std::size_t, Length>());
      }
    } else if constexpr (Length < longest_unrolled_row) {
      write_short<Length + 1>(own, entry, of_a, of_b);
    }
  }

  template <class Size>
  static void write(const Product<Factor>& own, const std::size_t entry, const Count in_a,
                    const Count in_b, const Size count) {
    using Ordinal = typename Factor::Ordinal;
    using Scalar = typename Factor::Scalar;
    const auto shift =
        static_cast<Ordinal>(static_cast<Count>(own.a.columns[in_a]) * own.b.column_count);
    const Scalar scale = own.a.values[in_a];
    for (std::size_t k = 0; k < count; ++k) {
      own.columns[entry + k] = static_cast<Ordinal>(shift + own.b.columns[in_b + k]);
      own.values[entry + k] = static_cast<Scalar>(scale * own.b.values[in_b + k]);
    }
  }
};

/// `room` has `bytes_to_list_rows`.
template <class ExecSpace, class Factor>
void write_in_batches(const ExecSpace& space, Product<Factor> product, std::byte* const room) {
  constexpr std::int64_t of_warp = std::int64_t{gpu_batch} * warp_width;
  const auto entries = static_cast<std::int64_t>(product.entry_count());
  list_rows(space, product.a, product.b, room);
  launch(space, "kograd::sparse_kron::entries", (entries + of_warp - 1) / of_warp * warp_width,
         WriteBatches<Factor>{product});
}

template <class ExecSpace, class Factor>
void write_product(const Context<ExecSpace>& context, const Product<Factor>& product) {
  const ExecSpace& space = context.space();
  const std::size_t bytes = is_host<ExecSpace> ? 0 : bytes_to_list_rows(product.a, product.b);
  run_in_call(context, sparse_kron_op, bytes, [&]([[maybe_unused]] std::byte* const workspace) {
    const auto rows = static_cast<std::int64_t>(product.a.row_count * product.b.row_count);
    launch(space, "kograd::sparse_kron::row_map", rows + 1, WriteRowMap<Factor>{product});
    if constexpr (is_host<ExecSpace>) {
      const auto entries = static_cast<std::int64_t>(product.entry_count());
      launch(space, "kograd::sparse_kron::entries", (entries + host_stretch - 1) / host_stretch,
             WriteStretches<Factor>{product});
    } else {
      write_in_batches(space, product, workspace);
    }
  });
}

}  // namespace kograd::impl::sparse
