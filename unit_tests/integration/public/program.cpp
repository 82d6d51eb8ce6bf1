/// \file
/// A program that uses every public name of C++, as a release offered it. Add to it, but change no
/// line to make it compile or pass: that would break users' programs too.
#include <kograd/along_axis.hpp>
#include <kograd/axes.hpp>
#include <kograd/config.hpp>
#include <kograd/context.hpp>
#include <kograd/gradient.hpp>
#include <kograd/half.hpp>
#include <kograd/in_kernel.hpp>
#include <kograd/indexing.hpp>
#include <kograd/key.hpp>
#include <kograd/kograd.hpp>
#include <kograd/kron.hpp>
#include <kograd/kron_apply.hpp>
#include <kograd/kron_apply_options.hpp>
#include <kograd/kth_value.hpp>
#include <kograd/median.hpp>
#include <kograd/median_options.hpp>
#include <kograd/missing.hpp>
#include <kograd/quantile.hpp>
#include <kograd/quantile_options.hpp>
#include <kograd/quantiles.hpp>
#include <kograd/scatter_options.hpp>
#include <kograd/scatter_plan.hpp>
#include <kograd/slice.hpp>
#include <kograd/summation.hpp>
#include <kograd/tensor_ref.hpp>
#ifdef PUBLIC_WITH_MPI
#include <kograd/mpi.hpp>
#endif
#ifdef PUBLIC_WITH_KOKKOSKERNELS
#include <kograd/sparse_kron.hpp>
#endif

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <type_traits>
#include <vector>

namespace program {

using Space = Kokkos::PUBLIC_SPACE;
using Memory = Kokkos::HostSpace;

int failures = 0;

void expect(const bool holds, const int line) {
  if (!holds) {
    std::cerr << "program.cpp:" << line << ": this no longer holds\n";
    ++failures;
  }
}

#define EXPECT(...) expect((__VA_ARGS__), __LINE__)

/// A tensor over elements of its own, which `tensor` describes.
template <class T>
struct Array {
  using Tensor = kograd::TensorRef<T, Memory>;

  Array(const typename Tensor::List shape, const std::initializer_list<T> given = {})
      : tensor(elements, shape) {
    std::copy(given.begin(), given.end(), elements);
  }

  bool starts_with(const std::initializer_list<T> wanted) const {
    Space().fence();
    return std::equal(wanted.begin(), wanted.end(), elements);
  }

  void spoil() { std::fill_n(elements, 4, T{-1}); }

  T elements[4] = {};
  Tensor tensor;
};

#define COUNT_SPACE(Name) , std::is_same_v<Name, Space>
constexpr bool host_spaces[] = {false KOGRAD_FOR_EACH_HOST_SPACE(COUNT_SPACE)};
constexpr bool gpu_spaces[] = {false KOGRAD_FOR_EACH_GPU_SPACE(COUNT_SPACE)};
constexpr bool spaces[] = {false KOGRAD_FOR_EACH_SPACE(COUNT_SPACE)};
static_assert(host_spaces[1] && sizeof spaces + 1 == sizeof host_spaces + sizeof gpu_spaces);
static_assert(KOGRAD_VERSION >= 100 && KOGRAD_TYPE_MASK != 0 && kograd::max_rank >= 9);

/// Whether the enumerators have the values 0, 1 and so on.
template <class... Enumerators>
constexpr bool count_from_zero(const Enumerators... enumerators) {
  int next = 0;
  return ((static_cast<int>(enumerators) == next++) && ...);
}

void options() {
  using kograd::Method;
  using kograd::Mode;
  using kograd::Reduce;
  using kograd::Summation;
  using kograd::Ties;
  static_assert(count_from_zero(Mode::avg, Mode::min));
  static_assert(count_from_zero(Ties::automatic, Ties::indexed, Ties::evenly));
  static_assert(count_from_zero(Method::linear, Method::lower, Method::higher, Method::nearest,
                                Method::midpoint));
  static_assert(count_from_zero(Reduce::assign, Reduce::add, Reduce::mul, Reduce::mean,
                                Reduce::amin, Reduce::amax));
  static_assert(count_from_zero(Summation::repeatable, Summation::portable, Summation::fastest));

  // The defaults, and then each field by its place.
  const kograd::MedianOptions median[] = {{}, {Mode::min, Ties::evenly}};
  EXPECT(median[0].mode == Mode::avg && median[0].ties == Ties::automatic);
  EXPECT(median[1].mode == Mode::min && median[1].ties == Ties::evenly);
  const kograd::QuantileOptions quantile[] = {{}, {Method::lower}};
  EXPECT(quantile[0].method == Method::linear && quantile[1].method == Method::lower);
  const kograd::PutOptions put[] = {{}, {Reduce::add, false, true}};
  EXPECT(put[0].reduce == Reduce::assign && put[0].include_self && put[0].broadcast);
  EXPECT(put[1].reduce == Reduce::add && !put[1].include_self && put[1].broadcast);
  const kograd::TakeOptions take[] = {{}, {false}};
  EXPECT(take[0].broadcast && !take[1].broadcast);
  const kograd::IndexPutOptions index_put[] = {{}, {true}};
  EXPECT(!index_put[0].accumulate && index_put[1].accumulate);
  const kograd::KronApplyOptions apply[] = {{}, {1, true, false}};
  EXPECT(apply[0].axis == 0 && !apply[0].transpose && !apply[0].conjugate);
  EXPECT(apply[1].axis == 1 && apply[1].transpose && !apply[1].conjugate);
  const kograd::Slice slice[] = {{}, {1, 9, 2}};
  EXPECT(!slice[0].start && !slice[0].stop && slice[0].step == 1);
  EXPECT(slice[1].start == 1 && slice[1].stop == 9 && slice[1].step == 2);
}

void arguments() {
  using Tensor = kograd::TensorRef<double, Memory>;
  static_assert(std::is_same_v<Tensor::value_type, double>);
  static_assert(std::is_same_v<Tensor::memory_space, Memory>);
  double data[6] = {};
  const std::int64_t extents[] = {2, 3};
  const std::int64_t strides[] = {3, 1};
  for (const kograd::TensorRef<const double, Memory> x :
       {Tensor(data, {2, 3}), Tensor(data, {2, 3}, {3, 1}), Tensor(data, 2, extents),
        Tensor(data, 2, extents, strides)}) {
    EXPECT(x.data() == data && x.rank() == 2 && x.extent(1) == 3 && x.stride(0) == 3);
  }
  const Tensor x(data);

  const kograd::AllAxes all = kograd::all_axes;
  EXPECT(kograd::Axes(all).is_all() && kograd::Axes().size() == 0);
  for (const kograd::Axes& axes :
       {kograd::Axes(-1), kograd::Axes{-1}, kograd::Axes(std::vector<int>{-1})}) {
    EXPECT(*axes.begin() == -1 && axes.end() == axes.begin() + 1);
  }
  EXPECT(!kograd::Quantiles(0.5).is_list() && kograd::Quantiles{0.5}.is_list());
  EXPECT(kograd::Quantiles(std::vector{0.5}).values().at(0) == 0.5);
  EXPECT(kograd::Quantiles().values().empty());

  const kograd::AddTo<Tensor> added = kograd::add_to(x);
  const kograd::ExceptValue<Tensor> filled = kograd::except_value(x, -999);
  const kograd::ExceptWhere<Tensor, int> masked = kograd::except_where(x, 1);
  const kograd::WithCount<Tensor, int> counted = kograd::with_count(x, 2);
  EXPECT(added.tensor.data() == data && filled.x.data() == data && filled.fill == -999);
  EXPECT(masked.x.data() == data && masked.mask == 1);
  EXPECT(counted.out.data() == data && counted.count == 2);

  for (const kograd::KronFactor<Tensor>& factor :
       {kograd::KronFactor<Tensor>{x, true, false}, kograd::transposed(x),
        kograd::conjugated(kograd::transposed(kograd::conjugated(x)))}) {
    EXPECT(factor.matrix.data() == data && factor.transpose && !factor.conjugate);
  }

  EXPECT(kograd::float16(1.5F).bits() == 0x3e00 && kograd::float16::from_bits(0x3e00) == 1.5F);
  EXPECT(kograd::bfloat16(1.5F).bits() == 0x3fc0 && kograd::bfloat16::from_bits(0x3fc0) == 1.5F);
}

void context(const Space& space) {
  const kograd::Context<Space> context(space);
  static_assert(std::is_same_v<kograd::Context<Space>::execution_space, Space>);
  context.defer_index_errors();
  context.defer_index_errors(false);
  context.set_summation(kograd::Summation::portable);
  context.check();
  context.space().fence();
  context.release_workspace();
  EXPECT(context.summation() == kograd::Summation::portable && context.workspace_bytes() == 0);
  kograd::release_workspace();
}

// SELECT(function, (arguments...), result, elements...) calls a function, and its twin over ranks.
#define UNPACK(...) __VA_ARGS__
#define CALL(call, result, ...) (result).spoil(), call, EXPECT((result).starts_with({__VA_ARGS__}))
#ifdef PUBLIC_WITH_MPI
#define SELECT(function, arguments, ...)                        \
  CALL(kograd::function(space, UNPACK arguments), __VA_ARGS__); \
  CALL(kograd::mpi::function(space, MPI_COMM_SELF, UNPACK arguments), __VA_ARGS__)
#else
#define SELECT(function, arguments, ...) \
  CALL(kograd::function(space, UNPACK arguments), __VA_ARGS__)
#endif

void selection(const Space& space) {
  Array<double> values({4}, {7, 1, 3, 9}), two({}, {2}), result({}), gradient({4});
  Array<std::int64_t> positions({2}), position({}), valid({});
  const auto x = values.tensor, out = result.tensor, out_grad = two.tensor;
  const auto x_grad = gradient.tensor;
  const auto index = positions.tensor, count = valid.tensor;
  const auto but_9 = kograd::except_value(x, 9);
  const kograd::MedianOptions of_median;
  const kograd::QuantileOptions of_quantile;

  SELECT(median, (x, out), result, 5);
  SELECT(median, (x, out, 0, {kograd::Mode::min}), result, 3);
  SELECT(median_with_index, (x, out, index, 0, of_median), positions, 2, 0);
  SELECT(median_grad, (x, index, out_grad, x_grad, 0, of_median), gradient, 1, 0, 1, 0);
  SELECT(nanmedian, (but_9, out, 0, of_median), result, 3);
  SELECT(nanmedian_with_index, (but_9, out, index, 0, of_median), positions, 2, 2);
  SELECT(nanmedian_grad, (but_9, index, out_grad, x_grad, 0, of_median), gradient, 0, 0, 2, 0);

  SELECT(quantile, (x, 0.25, out, 0, of_quantile), result, 2.5);
  SELECT(quantile_with_index, (x, 0.25, out, index, 0, of_quantile), positions, 1, 2);
  SELECT(quantile_grad, (0.25, index, out_grad, x_grad, 0, of_quantile), gradient, 0, 0.5, 1.5, 0);
  SELECT(nanquantile, (but_9, 0.25, kograd::with_count(out, count), 0, of_quantile), valid, 3);
  SELECT(nanquantile_with_index, (but_9, 0.25, out, index, 0, of_quantile), result, 2);
  SELECT(nanquantile_grad, (0.25, index, count, out_grad, x_grad, 0, of_quantile), gradient, 0, 1);

  SELECT(kth_value, (x, 2, out, 0), result, 7);
  SELECT(kth_value_with_index, (x, 2, out, position.tensor, 0), position, 0);
  SELECT(kth_value_grad, (position.tensor, out_grad, x_grad, 0), gradient, 2, 0, 0, 0);
}

void scatter(const Space& space) {
  Array<double> values({4}, {7, 1, 3, 9}), added({3}, {10, 20, 30}), four({4}), three({3});
  Array<std::int64_t> coordinates({3}, {2, 0, 2});
  const auto x = values.tensor, value = added.tensor;
  const auto index = coordinates.tensor;
  const kograd::PutOptions add{kograd::Reduce::add};
  const kograd::None none = kograd::none;

  CALL(kograd::put_along_axis(space, x, index, value, four.tensor, 0, add), four, 27, 1, 43, 9);
  CALL(kograd::put_along_axis_grad(space, none, index, none, x, four.tensor, three.tensor, 0, add),
       three, 3, 7, 3);
  CALL(kograd::take_along_axis(space, x, index, three.tensor, 0, {true}), three, 3, 7, 3);
  CALL(kograd::take_along_axis_grad(space, index, value, four.tensor, 0, {true}), four, 20, 0, 40);

  kograd::ScatterPlan<Space> plan;
  plan = kograd::ScatterPlan(space, index, {4}, 0);
  EXPECT(plan.bytes() == kograd::ScatterPlan(kograd::Context(space), index, x, 0).bytes());
  CALL(kograd::take_along_axis(space, x, plan, three.tensor, 0), three, 3, 7, 3);

  CALL(kograd::index_get(space, x, kograd::key(kograd::ScatterPlan(space, index, 4)), three.tensor),
       three, 3, 7, 3);

  const auto key = kograd::key(index);
  CALL(kograd::index_put(space, x, key, value, four.tensor, {true}), four, 27, 1, 43, 9);
  CALL(kograd::index_put_grad(space, key, x, four.tensor, three.tensor, {false}), three, 0, 7, 3);
  CALL(kograd::index_get(space, x, key, three.tensor), three, 3, 7, 3);
  CALL(kograd::index_get_grad(space, key, value, four.tensor), four, 20, 0, 40, 0);

  const kograd::NewAxis new_axis = kograd::new_axis;
  const kograd::Ellipsis ellipsis = kograd::ellipsis;
  kograd::Key<Memory> built;
  built.append(new_axis).append(ellipsis).append(index);
  EXPECT(kograd::indexed_shape(space, x, built) == std::vector<std::int64_t>{1, 3});
}

void kronecker(const Space& space) {
  Array<double> left({2}, {1, 2}), right({2}, {1, 10}), four({4}, {7, 1, 3, 9}), two({2});
  Array<double> matrix({2, 2}, {7, 1, 3, 9}), matrix_grad({2, 2});
  const auto x = left.tensor, y = right.tensor;

  CALL(kograd::kron_grad(space, x, y, four.tensor, two.tensor, kograd::none), two, 17, 93);
  CALL(kograd::kron(space, x, y, four.tensor), four, 1, 10, 2, 20);
  CALL(kograd::kron_apply(space, {matrix.tensor}, x, two.tensor, {0}), two, 9, 21);
  CALL(kograd::kron_apply_grad(space, {matrix.tensor}, x, y, {matrix_grad.tensor}, two.tensor, {0}),
       matrix_grad, 1, 2, 10, 20);

#ifdef PUBLIC_WITH_KOKKOSKERNELS
  using Sparse = KokkosSparse::CrsMatrix<double, int, Kokkos::Device<Space, Memory>, void, int>;
  using Integers = Kokkos::View<int*, Memory>;
  using Values = Kokkos::View<double*, Memory>;
  int row_map[] = {0, 2};
  int columns[] = {0, 1};
  const Sparse row("row", 1, 2, 2, Values(left.elements, 2), Integers(row_map, 2),
                   Integers(columns, 2));
  const Sparse product = kograd::sparse_kron(space, row, row);
  CALL(kograd::sparse_kron_grad(space, row, row, product.values, Values(two.elements, 2),
                                kograd::none),
       two, 5, 10);
#endif
}

struct SelectInKernel {
  double* results;

  KOKKOS_FUNCTION void operator()(const Kokkos::TeamPolicy<Space>::member_type& team) const {
    double values[] = {7, 1, 3, 9};
    const double by_team[] = {kograd::team_median(team, values, 4, kograd::Mode::avg),
                              kograd::team_nanmedian(team, values, 4, kograd::Mode::min),
                              kograd::team_kth_value(team, values, 4, -1)};
    const double by_network[] = {kograd::thread_median(values, kograd::Mode::avg),
                                 kograd::thread_nanmedian(values, kograd::Mode::min),
                                 kograd::thread_kth_value(values, -1)};
    const double in_place[] = {kograd::thread_median_in_place(values, 4, kograd::Mode::avg),
                               kograd::thread_nanmedian_in_place(values, 4, kograd::Mode::min),
                               kograd::thread_kth_value_in_place(values, 4, -1)};
    for (int i = 0; i < 3; ++i) {
      results[i] = by_team[i] == by_network[i] && by_team[i] == in_place[i] ? by_team[i] : -1;
    }
  }
};

void in_kernel(const Space& space) {
  Array<double> results({3});
  Kokkos::parallel_for("select in a kernel", Kokkos::TeamPolicy<Space>(space, 1, 1),
                       SelectInKernel{results.elements});
  EXPECT(results.starts_with({5, 3, 9}));
}

}  // namespace program

int main(int argc, char* argv[]) {
#ifdef PUBLIC_WITH_MPI
  int thread_support = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_support);
#endif
  {
    const Kokkos::ScopeGuard guard(argc, argv);
    const program::Space space;
    program::options();
    program::arguments();
    program::context(space);
    program::selection(space);
    program::scatter(space);
    program::kronecker(space);
    program::in_kernel(space);
  }
#ifdef PUBLIC_WITH_MPI
  MPI_Finalize();
#endif
  return program::failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
