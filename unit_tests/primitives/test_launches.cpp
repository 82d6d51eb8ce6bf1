/// \file
/// Launches and warps on a real device.
#include "primitives/team.hpp"
#include "support/catch.hpp"
#include "support/simulator/gpu_under_test.hpp"
#include "support/test_space.hpp"
#include "support/thrown.hpp"

#include <stdexcept>
#include <string>

namespace kograd::test {
namespace {

using Teams = impl::Teams<Gpu>;

/// Each thread stores what its neighbour in the warp left at the end of scratch.
template <int Registers>
struct SwapRanks {
  static constexpr int max_threads = 128;
  static constexpr int registers = Registers;

  int* ranks;
  std::size_t scratch_bytes;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    int* const last = reinterpret_cast<int*>(team.scratch() + scratch_bytes) - team.size();
    last[team.rank()] = team.rank();
    team.barrier();
    ranks[team.rank()] = Team::Warp::shuffle_xor(last[team.size() - 1 - team.rank()], 1);
  }
};

template <int Registers>
void launch_with(const std::size_t scratch_bytes) {
  constexpr int threads = SwapRanks<Registers>::max_threads;
  const Kokkos::View<int*, TestMemorySpace> ranks("ranks", threads);
  Teams::launch(Gpu(), "test", {1, threads, scratch_bytes},
                SwapRanks<Registers>{ranks.data(), scratch_bytes});
  const auto found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), ranks);
  for (int rank = 0; rank < threads; ++rank) {
    REQUIRE(found(rank) == threads - 1 - (rank ^ 1));
  }
}

TEST_CASE("a kernel gets all the scratch that Device offers", "[gpu][quick]") {
  const impl::Device device = Teams::device(Gpu());
  launch_with<48>(device.scratch_bytes(128, 48));
  launch_with<128>(device.scratch_bytes(128, 128));
}

/// Every thousandth team adds its number.
struct AddNumbers {
  static constexpr int max_threads = 128;
  static constexpr int registers = 64;

  std::uint64_t* sum;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    if (team.rank() == 0 && team.number() % 1000 == 0) {
      Kokkos::atomic_add(sum, static_cast<std::uint64_t>(team.number()));
    }
  }
};

TEST_CASE("a launch of over 2^32 threads runs each team once", "[gpu][large]") {
  constexpr std::uint64_t thousands = 70'000;
  const Kokkos::View<std::uint64_t, TestMemorySpace> sum("sum");
  Teams::launch(Gpu(), "test", {1000 * thousands, 128, 0}, AddNumbers{sum.data()});
  CHECK(impl::read_back(TestSpace(), sum.data()) == 1000 * thousands * (thousands - 1) / 2);
}

TEST_CASE("launches that do not fit are refused, and leave the instance usable", "[gpu][quick]") {
  const std::size_t too_many = Teams::device(Gpu()).team_shared_bytes;
  for (int attempt = 0; attempt < 30; ++attempt) {
    CHECK(thrown<std::runtime_error>([&] { launch_with<128>(too_many); }) ==
          "test: this GPU cannot run a team of 128 threads with " +
              std::to_string(too_many + impl::scratch_alignment) + " bytes of scratch");
  }
  launch_with<128>(1024);
}

}  // namespace
}  // namespace kograd::test
