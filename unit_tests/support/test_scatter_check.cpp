/// \file
/// The scatter checker must notice what a wrong kernel would do.
#include "support/catch.hpp"
#include "support/stored_scatter.hpp"

namespace kograd::test {
namespace {

/// The faults of the library's result, after `ulps` is added to the bits of one f32 of `out` or
/// `x`.
std::string faults_after(const ScatterCase& c, const bool of_x, const std::int64_t element,
                         const std::uint32_t ulps) {
  const auto runner = [&](const impl::ScatterArguments& arguments, const Summation summation) {
    run_scatter_operator(arguments, summation);
    const auto& put = std::get<impl::PutAlongAxisArguments>(arguments);
    auto* const place = static_cast<std::uint32_t*>((of_x ? put.x : put.out).data) + element;
    std::uint32_t bits = 0;
    backend_memory().copy_out(&bits, place, sizeof bits);
    bits += ulps;
    backend_memory().copy_in(place, &bits, sizeof bits);
  };
  return scatter_faults(c, runner, backend_memory()).substr(0, 9);
}

TEST_CASE("the scatter checker allows rounding and nothing else", "[scatter][harness]") {
  ScatterCase c = along_axis_case({1}, {4}, 0);
  c.x = make_array(c.type, {1}, {0.1}).words;
  c.value = make_array(c.type, {4}, {0.2, 0.3, 0.4, 0.5}).words;
  CHECK(faults_after(c, false, 0, 0) == "");
  CHECK(faults_after(c, false, 0, 1) == "out holds");
  CHECK(faults_after(c, false, 1, 1) == "out has a");
  CHECK(faults_after(c, true, 0, 1) == "x holds 0");

  c.options.reduce = Reduce::add;
  CHECK(faults_after(c, false, 0, 1) == "");
  CHECK(faults_after(c, false, 0, 12) == "out holds");
  c.x = make_array(c.type, {1}, {1}).words;
  c.value = make_array(c.type, {4}, {2, 3, 4, 5}).words;
  CHECK(faults_after(c, false, 0, 1) == "out holds");
}

}  // namespace
}  // namespace kograd::test
