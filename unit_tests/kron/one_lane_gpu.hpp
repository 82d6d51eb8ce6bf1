/// \file
/// The simulated GPU with warps of one lane, as HIP and SYCL have. To keep the build short, it runs
/// only kernels for `float`.
#pragma once

#include "gpu/simulated_teams.hpp"
#include "kron/format.hpp"

#include <stdexcept>

namespace kograd::test {

struct OneLaneGpu {};

struct OneLaneTeam : SimulatedTeam {
  using Warp = impl::SingleLane;
};

template <class Kernel>
inline constexpr bool is_for_float = false;
template <>
inline constexpr bool is_for_float<float> = true;
template <template <class...> class Kernel, class First, class... Others>
inline constexpr bool is_for_float<Kernel<First, Others...>> = is_for_float<First>;
template <template <class, int> class Kernel, class First, int Count>
inline constexpr bool is_for_float<Kernel<First, Count>> = is_for_float<First>;
template <>
inline constexpr bool is_for_float<impl::Complex<float>> = false;

}  // namespace kograd::test

namespace kograd::impl {

template <>
struct Teams<test::OneLaneGpu> {
  using Warp = SingleLane;

  static Device device(test::OneLaneGpu /*space*/) { return {Warp::width, 64, 2048}; }

  template <class Kernel>
  static void launch(test::OneLaneGpu /*space*/, [[maybe_unused]] const char* label,
                     [[maybe_unused]] const TeamLaunch& shape,
                     [[maybe_unused]] const Kernel& kernel) {
    if constexpr (test::is_for_float<Kernel>) {
      Teams<test::SimulatedGpu>::launch({}, label, shape, [&](const test::SimulatedTeam& team) {
        kernel(test::OneLaneTeam{team});
      });
    } else {
      throw std::logic_error("only kernels for float are compiled with warps of one lane");
    }
  }
};

}  // namespace kograd::impl
