/// \file
/// Checks the arguments of the sparse Kronecker product, and hands them to its kernels.
#pragma once

#include <kograd/impl/entry/front_end.hpp>
#include <kograd/impl/kernels/sparse_gradient.hpp>
#include <kograd/impl/kernels/sparse_product.hpp>

#include <KokkosSparse_CrsMatrix.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <type_traits>

namespace kograd::impl::kron::sparse {

/// A CrsMatrix like `Matrix` that owns its arrays, and may write them.
template <class Matrix>
struct Owning {
  static constexpr bool is_matrix = false;
  using type = Matrix;
};

template <class Scalar, class Ordinal, class Device, class MemoryTraits, class Offset>
struct Owning<KokkosSparse::CrsMatrix<Scalar, Ordinal, Device, MemoryTraits, Offset>> {
  static constexpr bool is_matrix = true;
  using type = KokkosSparse::CrsMatrix<std::remove_const_t<Scalar>, std::remove_const_t<Ordinal>,
                                       Device, void, std::remove_const_t<Offset>>;
};

template <class Space, class A, class B>
class FrontEnd {
 public:
  using Matrix = typename Owning<A>::type;

  static Matrix product(const Space& space, const A& a, const B& b) {
    require_initialized();
    const SparseSizes sizes =
        sizes_of_sparse_kron(sizes_of(a), sizes_of(b), std::numeric_limits<Ordinal>::max(),
                             std::numeric_limits<Offset>::max());
    const auto context = impl::to_context(space);
    check_row_maps(context.space(), a, b);

    const auto row_map = allocate<typename Matrix::row_map_type::non_const_type>(
        context.space(), "row_map", static_cast<std::size_t>(sizes.rows) + 1);
    const auto columns = allocate<typename Matrix::index_type::non_const_type>(
        context.space(), "entries", sizes.entries);
    const auto values =
        allocate<typename Matrix::values_type>(context.space(), "values", sizes.entries);
    with_factors(a, b, std::max({sizes.rows, sizes.columns, sizes.entries}), [&](auto x, auto y) {
      write_product(context,
                    Product<decltype(x)>{x, y, row_map.data(), columns.data(), values.data()});
    });
    return Matrix(sparse_kron_op, static_cast<Ordinal>(sizes.rows),
                  static_cast<Ordinal>(sizes.columns), static_cast<Offset>(sizes.entries), values,
                  row_map, columns);
  }

  template <class OutGrad, class AGrad, class BGrad>
  static void gradients(const Space& space, const A& a, const B& b, const OutGrad& out_grad,
                        const AGrad& a_grad, const BGrad& b_grad) {
    check_sparse_kron_grad({arrays_of(a, a_grad), arrays_of(b, b_grad), as_bytes(out_grad)});
    with_factors(a, b, length_of(out_grad), [&](auto x, auto y) {
      write_gradients(impl::to_context(space),
                      ProductTerms<decltype(x)>{x, y, out_grad.data(), stride_of(out_grad), true},
                      sums_of(a_grad), sums_of(b_grad));
    });
  }

 private:
  using ExecSpace = typename SpaceOf<Space>::type;
  using Scalar = typename Matrix::non_const_value_type;
  using Ordinal = typename Matrix::non_const_ordinal_type;
  using Offset = typename Matrix::non_const_size_type;

  template <class View>
  static std::int64_t length_of(const View& view) {
    return static_cast<std::int64_t>(view.extent(0));
  }

  template <class View>
  static std::int64_t stride_of(const View& view) {
    return static_cast<std::int64_t>(view.stride(0));
  }

  template <class Given>
  static SparseSizes sizes_of(const Given& matrix) {
    return {matrix.numRows(), matrix.numCols(), length_of(matrix.graph.entries)};
  }

  /// Calls `visit(Factor, Factor)`, which count in 32 bits if that holds the `largest` size of
  /// the product: a GPU divides those several times as fast.
  template <class Visit>
  static void with_factors(const A& a, const B& b, const std::int64_t largest, const Visit& visit) {
    if constexpr (!is_host<ExecSpace>) {
      if (std::max({largest, sizes_of(a).rows, sizes_of(a).entries, sizes_of(b).rows,
                    sizes_of(b).entries}) <= INT32_MAX) {
        visit(Factor<Matrix, std::uint32_t>(a), Factor<Matrix, std::uint32_t>(b));
        return;
      }
    }
    visit(Factor<Matrix, std::uint64_t>(a), Factor<Matrix, std::uint64_t>(b));
  }

  static void check_row_maps(const ExecSpace& space, const A& a, const B& b) {
    Offset ends[2][2] = {};
    const auto read_ends = [&](const auto& row_map, Offset* const to) {
      using Device = typename std::decay_t<decltype(row_map)>::memory_space;
      for (int end = 0; end < 2 && row_map.extent(0) > 0; ++end) {
        Kokkos::deep_copy(
            space, Kokkos::View<Offset, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(to + end),
            Kokkos::View<const Offset, Device, Kokkos::MemoryUnmanaged>(
                row_map.data() + end * (row_map.extent(0) - 1)));
      }
    };
    read_ends(a.graph.row_map, ends[0]);
    read_ends(b.graph.row_map, ends[1]);
    space.fence();
    check_row_map("a", ends[0][0], ends[0][1], sizes_of(a).entries);
    check_row_map("b", ends[1][0], ends[1][1], sizes_of(b).entries);
  }

  template <class View>
  static View allocate(const ExecSpace& space, const char* name, const std::size_t count) {
    const std::string label = sparse_kron_op + std::string("::") + name;
    View view(Kokkos::view_alloc(space, Kokkos::WithoutInitializing, label), count);
    if constexpr (is_host<ExecSpace>) {
      prefer_large_pages(view.data(), count * sizeof(typename View::value_type));
    }
    return view;
  }

  template <class View>
  static Tensor as_bytes(const View& view) {
    constexpr std::int64_t size = sizeof(typename View::value_type);
    const std::int64_t extents[] = {length_of(view), size};
    const std::int64_t strides[] = {stride_of(view) * size, 1};
    return make_tensor(view.data(), DType::u8, 2, extents, 2, strides);
  }

  template <class View>
  static Tensor as_bytes(const AddTo<View>& gradient) {
    return as_bytes(gradient.tensor);
  }

  static std::optional<Tensor> as_bytes(None /*none*/) { return {}; }

  template <class Given, class Grad>
  static SparseKronGradArrays::Factor arrays_of(const Given& matrix, const Grad& grad) {
    return {as_bytes(matrix.graph.row_map), as_bytes(matrix.graph.entries), as_bytes(matrix.values),
            as_bytes(grad)};
  }

  template <class View>
  static Sums<Scalar> sums_of(const View& gradient) {
    return {gradient.data(), stride_of(gradient), false};
  }

  template <class View>
  static Sums<Scalar> sums_of(const AddTo<View>& gradient) {
    Sums<Scalar> sums = sums_of(gradient.tensor);
    sums.add = true;
    return sums;
  }

  static Sums<Scalar> sums_of(None /*none*/) { return {}; }
};

template <class Values>
inline constexpr bool is_vector = is_tensor<Values>&& Traits<Values>::static_rank == 1;

template <class Grad>
inline constexpr bool is_vector_gradient = is_none<Grad> ||
                                           (is_gradient<Grad> && Traits<Grad>::static_rank == 1);

/// True of `none` too.
template <class Values, class Matrix>
constexpr bool has_scalar_type_of() {
  bool has_type = true;
  if constexpr (!is_none<Values>) {
    has_type = std::is_same_v<std::remove_const_t<typename Traits<Values>::Element>,
                              typename Matrix::non_const_value_type>;
  }
  return has_type;
}

#define KOGRAD_REQUIRE_FACTORS(Space, A, B)                                                     \
  KOGRAD_REQUIRE(Owning<A>::is_matrix&& Owning<B>::is_matrix,                                   \
                 "kograd::sparse_kron: a and b must each be a KokkosSparse::CrsMatrix")         \
  KOGRAD_REQUIRE((has_scalar_type_of<typename B::values_type, A>()),                            \
                 "kograd::sparse_kron: a and b must have one scalar type")                      \
  KOGRAD_REQUIRE(                                                                               \
      (std::is_same_v<typename A::non_const_ordinal_type, typename B::non_const_ordinal_type>), \
      "kograd::sparse_kron: a and b must have one ordinal type")                                \
  KOGRAD_REQUIRE(                                                                               \
      (std::is_same_v<typename A::non_const_size_type, typename B::non_const_size_type>),       \
      "kograd::sparse_kron: a and b must have one offset type")                                 \
  KOGRAD_REQUIRE((are_accessible<Space, typename A::values_type, typename B::values_type>),     \
                 "kograd::sparse_kron: a and b must be in memory that the execution space can " \
                 "access")

template <class Space, class A, class B>
typename Owning<A>::type enter_product(const Space& space, const A& a, const B& b) {
  std::optional<typename Owning<A>::type> product;
  KOGRAD_REQUIRE_FACTORS(Space, A, B) { product = FrontEnd<Space, A, B>::product(space, a, b); }
  return *product;
}

template <class Space, class A, class B, class OutGrad, class AGrad, class BGrad>
void enter_gradients(const Space& space, const A& a, const B& b, const OutGrad& out_grad,
                     const AGrad& a_grad, const BGrad& b_grad) {
  KOGRAD_REQUIRE_FACTORS(Space, A, B)
  KOGRAD_REQUIRE(
      is_vector<OutGrad> && is_vector_gradient<AGrad> && is_vector_gradient<BGrad>,
      "kograd::sparse_kron_grad: an array of values must be a View of rank 1. For an OffsetView "
      "pass .view(); for a DualView, .view_device() or .view_host()")
  KOGRAD_REQUIRE((has_scalar_type_of<OutGrad, A>() && has_scalar_type_of<AGrad, A>() &&
                  has_scalar_type_of<BGrad, A>()),
                 "kograd::sparse_kron_grad: an array of values must have the scalar type of a")
  KOGRAD_REQUIRE((are_accessible<Space, OutGrad, AGrad, BGrad>),
                 "kograd::sparse_kron_grad: an array of values must be in memory that the "
                 "execution space can access")
  KOGRAD_REQUIRE(Traits<AGrad>::is_writable && Traits<BGrad>::is_writable,
                 "kograd::sparse_kron_grad: a gradient must hold non-const values") {
    FrontEnd<Space, A, B>::gradients(space, a, b, out_grad, a_grad, b_grad);
  }
}

#undef KOGRAD_REQUIRE_FACTORS

}  // namespace kograd::impl::kron::sparse
