/// \file
/// The public interface of kron and kron_apply: Views, none and add_to.
#include "support/catch.hpp"
#include "support/test_space.hpp"

#include <kograd/kron.hpp>
#include <kograd/kron_apply.hpp>

#include <optional>
#include <vector>

namespace kograd::test {
namespace {

template <class Data, class Layout = Kokkos::LayoutRight>
using Device = Kokkos::View<Data, Layout, TestMemorySpace>;

/// Both take the elements in the order of memory.
template <class View>
View filled(const View& view, const std::vector<typename View::value_type>& values) {
  const auto host = Kokkos::create_mirror_view(view);
  std::copy(values.begin(), values.end(), host.data());
  Kokkos::deep_copy(view, host);
  return view;
}

template <class View>
std::vector<typename View::value_type> contents(const View& view) {
  const auto host = Kokkos::create_mirror_view(view);
  Kokkos::deep_copy(host, view);
  return {host.data(), host.data() + host.size()};
}

}  // namespace

TEST_CASE("kron takes Views of any rank and layout, none and add_to", "[kron][quick]") {
  using Values = std::vector<double>;
  const TestSpace space;
  const Device<const double*> x = filled(Device<double*>("x", 2), {1, 2});
  const auto y = filled(Device<double**, Kokkos::LayoutLeft>("y", 2, 2), {1, 100, 10, 1000});
  const Device<double**> out("out", 2, 4);
  kron(space, x, y, out);
  CHECK(contents(out) == Values{1, 10, 2, 20, 100, 1000, 200, 2000});

  const auto out_grad = filled(out, {1, 2, 3, 4, 5, 6, 7, 8});
  const Device<double**> columns("columns", 2, 2);
  const auto x_grad = Kokkos::subview(columns, Kokkos::ALL, 1);
  const Device<double**> y_grad("y_grad", 2, 2);
  kron_grad(space, x, y, out_grad, x_grad, y_grad);
  kron_grad(space, none, y, out_grad, add_to(x_grad), none);
  CHECK(contents(columns) == Values{0, 2 * 6521, 0, 2 * 8743});
  kron_grad(space, x, none, out_grad, none, add_to(y_grad));
  CHECK(contents(y_grad) == Values{14, 20, 38, 44});
}

TEST_CASE("kron takes Kokkos::complex and rank 0", "[kron][quick]") {
  using Complex = Kokkos::complex<float>;
  const auto x = filled(Device<Complex>("x"), {{1, 2}});
  const Device<Complex> out("out");
  kron(TestSpace(), x, x, TensorRef<Complex, TestMemorySpace>(out.data()));
  CHECK((contents(out)[0] == Complex(-3, 4)));
}

TEST_CASE("kron needs no workspace, and kron_grad little", "[kron]") {
  const Context<TestSpace> context{TestSpace()};
  const Device<float*> x("x", 1500);
  const Device<float*> x_grad("x_grad", 1500);
  const Device<float*> y_grad("y_grad", 1500);
  const Device<float*> out("out", 1500 * 1500);
  kron(context, x, x, out);
  CHECK(context.workspace_bytes() == 0);
  kron_grad(context, x, x, out, x_grad, y_grad);
  CHECK(context.workspace_bytes() <= 1'000'000);
}

TEST_CASE("kron_apply takes factors in braces and in containers", "[kron_apply][quick]") {
  using Values = std::vector<double>;
  using Matrix = Device<double**>;
  const TestSpace space;
  const Matrix a = filled(Matrix("a", 1, 2), {1, 10});
  const Device<const double**, Kokkos::LayoutLeft> b =
      filled(Device<double**, Kokkos::LayoutLeft>("b", 2, 2), {1, 2, 3, 4});
  const auto x = filled(Device<double*>("x", 4), {1, 2, 3, 4});
  const Device<double*> out("out", 2);
  kron_apply(space, {a, b}, x, out);
  CHECK(contents(out) == Values{157, 230});
  kron_apply(space, {a, transposed(b)}, x, out);
  CHECK(contents(out) == Values{115, 261});

  const Matrix rows = filled(Matrix("rows", 2, 1), {1, 2});
  const Matrix long_rows("long_rows", 2, 4);
  kron_apply(space, std::vector<Matrix>{a, a}, rows, long_rows, {-1, true});
  CHECK(contents(long_rows) == Values{1, 10, 10, 100, 2, 20, 20, 200});

  const auto out_grad = filled(out, {1, 0});
  const Matrix a_grad("a_grad", 1, 2);
  const Matrix b_grad("b_grad", 2, 2);
  const Device<double*> x_grad("x_grad", 4);
  kron_apply_grad(space, {a, b}, x, out_grad, {a_grad, none}, x_grad);
  kron_apply_grad(space, {a, b}, none, out_grad, none, add_to(x_grad));
  CHECK(contents(a_grad) == Values{7, 15});
  CHECK(contents(x_grad) == Values{2, 6, 20, 60});
  kron_apply_grad(space, {a, b}, x, out_grad, {add_to(a_grad), b_grad}, none);
  const std::vector<std::optional<AddTo<Matrix>>> only_b{std::nullopt, add_to(b_grad)};
  kron_apply_grad(space, {a, b}, x, out_grad, only_b, none);
  CHECK(contents(a_grad) == Values{14, 30});
  CHECK(contents(b_grad) == Values{62, 84, 0, 0});
}

}  // namespace kograd::test
