/// \file
/// The kernels of `sparse_kron_grad`: a segmented reduce in several levels, one launch for each.
///
/// The gradient of an entry has one term for each entry of the other factor, whatever the rows are,
/// so all segments have the same length. That length alone fixes the tree in which the terms are
/// added.
#pragma once

#include <kograd/impl/kernels/borrowed_call.hpp>
#include <kograd/impl/kernels/sparse_factor.hpp>
#include <kograd/impl/kernels/sparse_kron_arguments.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace kograd::impl::kron::sparse {

/// One level of the tree. For each of `count` entries it reduces `terms` terms to `parts()` partial
/// sums, one for each thread. A *group* of `lanes` threads takes consecutive terms in turn, so that
/// the loads of a warp coalesce.
struct ReductionLevel {
  std::int64_t count;
  std::int64_t terms;
  std::int64_t lanes;

  std::int64_t parts() const {
    const std::int64_t terms_per_group = lanes * terms_per_sum;
    return std::max<std::int64_t>((terms + terms_per_group - 1) / terms_per_group, 1) * lanes;
  }
  ReductionLevel next() const { return {count, parts(), 1}; }

  /// The number of partial sums that this level and the later ones keep in the workspace.
  std::int64_t partial_sums() const {
    return parts() == 1 ? 0 : count * parts() + next().partial_sums();
  }
};

/// Where a level stores its sums: part `p` of entry `e` goes to `data[(p * count + e) * stride]`.
template <class Scalar>
struct Sums {
  Scalar* data;
  std::int64_t stride;
  bool add;
};

template <class Scalar>
KOKKOS_FUNCTION Scalar conjugated(const Scalar& number) {
  Scalar result = number;
  if constexpr (!std::is_void_v<typename ComponentOf<Scalar>::type>) {
    result = Scalar(number.real(), -number.imag());
  }
  return result;
}

/// The terms of the first level: `out_grad` at the product of two entries, times the conjugate of
/// the entry whose gradient is not being computed.
template <class Factor>
struct ProductTerms {
  using Count = typename Factor::Count;
  using Scalar = typename Factor::Scalar;

  Factor a;
  Factor b;
  const Scalar* out_grad;
  std::int64_t stride;
  bool is_of_a;

  KOKKOS_FUNCTION Scalar operator()(const std::int64_t entry, const std::int64_t term) const {
    const auto in_a = static_cast<Count>(is_of_a ? entry : term);
    const auto in_b = static_cast<Count>(is_of_a ? term : entry);
    const Row<Count> of_a = a.rows_of_entries[in_a];
    const Row<Count> of_b = b.rows_of_entries[in_b];
    const Count place = of_a.begin * b.entry_count + of_a.length * of_b.begin +
                        (in_a - of_a.begin) * of_b.length + (in_b - of_b.begin);
    return static_cast<Scalar>(out_grad[static_cast<std::int64_t>(place) * stride] *
                               conjugated(is_of_a ? b.values[in_b] : a.values[in_a]));
  }
};

/// The terms of a later level, which are the partial sums of the level before.
template <class ScalarType>
struct PartialSumTerms {
  using Scalar = ScalarType;

  const Scalar* sums;
  std::int64_t count;

  KOKKOS_FUNCTION Scalar operator()(const std::int64_t entry, const std::int64_t term) const {
    return sums[term * count + entry];
  }
};

/// The type in which a thread adds its terms. Partial sums of `float` are added in `double`, so
/// that the error does not grow with the number of levels.
template <class Terms>
struct TotalOf {
  using type = typename Terms::Scalar;
};
template <>
struct TotalOf<PartialSumTerms<float>> {
  using type = double;
};
template <>
struct TotalOf<PartialSumTerms<Kokkos::complex<float>>> {
  using type = Kokkos::complex<double>;
};

template <class Terms>
struct AddTerms {
  using Scalar = typename Terms::Scalar;
  using Total = typename TotalOf<Terms>::type;

  Terms terms;
  ReductionLevel level;
  Sums<Scalar> sums;

  KOKKOS_FUNCTION void operator()(const std::int64_t thread) const {
    const std::int64_t lane = thread % level.lanes;
    const std::int64_t entry = thread / level.lanes % level.count;
    const std::int64_t group = thread / level.lanes / level.count;
    const std::int64_t first = group * level.lanes * terms_per_sum;
    const std::int64_t full_end = first + level.lanes * terms_per_sum;
    const std::int64_t end = full_end < level.terms ? full_end : level.terms;
    Total total = Total();
    for (std::int64_t term = first + lane; term < end; term += level.lanes) {
      total += static_cast<Total>(terms(entry, term));
    }
    const auto sum = static_cast<Scalar>(total);
    Scalar& place = sums.data[((group * level.lanes + lane) * level.count + entry) * sums.stride];
    place = sums.add ? static_cast<Scalar>(place + sum) : sum;
  }
};

template <class ExecSpace, class Terms, class Scalar>
void add_terms(const ExecSpace& space, const Terms& terms, const ReductionLevel& level,
               const Sums<Scalar>& gradient, Scalar* const buffer) {
  const bool is_last = level.parts() == 1;
  launch(space, "kograd::sparse_kron_grad::add", level.count * level.parts(),
         AddTerms<Terms>{terms, level, is_last ? gradient : Sums<Scalar>{buffer, 1, false}});
  if (!is_last) {
    add_terms(space, PartialSumTerms<Scalar>{buffer, level.count}, level.next(), gradient,
              buffer + level.count * level.parts());
  }
}

/// A gradient without `data` is skipped.
template <class ExecSpace, class Factor, class Scalar>
void write_gradients(const Context<ExecSpace>& context, ProductTerms<Factor> terms,
                     const Sums<Scalar>& a_grad, const Sums<Scalar>& b_grad) {
  const auto in_a = static_cast<std::int64_t>(terms.a.entry_count);
  const auto in_b = static_cast<std::int64_t>(terms.b.entry_count);
  const auto level_of = [](const Sums<Scalar>& gradient, const std::int64_t count,
                           const std::int64_t term_count, const bool are_terms_adjacent) {
    const bool is_due = gradient.data != nullptr && !(gradient.add && term_count == 0);
    const bool has_lanes =
        !is_host<ExecSpace> && are_terms_adjacent && term_count >= warp_width * terms_per_sum / 4;
    return ReductionLevel{is_due ? count : 0, term_count, has_lanes ? warp_width : 1};
  };
  const ReductionLevel of_a = level_of(a_grad, in_a, in_b, true);
  const ReductionLevel of_b = level_of(b_grad, in_b, in_a, in_b < warp_width);

  constexpr std::size_t alignment = 64;
  const std::size_t row_bytes =
      (bytes_to_list_rows(terms.a, terms.b) + alignment - 1) / alignment * alignment;
  const std::size_t bytes =
      row_bytes + std::max(of_a.partial_sums(), of_b.partial_sums()) * sizeof(Scalar);
  run_in_call(context, sparse_kron_grad_op, bytes, [&](std::byte* const workspace) {
    list_rows(context.space(), terms.a, terms.b, workspace);
    auto* const buffer = reinterpret_cast<Scalar*>(workspace + row_bytes);
    terms.is_of_a = true;
    add_terms(context.space(), terms, of_a, a_grad, buffer);
    terms.is_of_a = false;
    add_terms(context.space(), terms, of_b, b_grad, buffer);
  });
}

}  // namespace kograd::impl::kron::sparse
