/// \file
/// A GPU on one host thread: every lane is a fiber. It runs the GPU kernels where there is no
/// GPU.
///
/// A lane runs alone until it needs its warp, and a warp until it needs its team. That is the most
/// skewed schedule that a GPU may choose, so a missing `sync` or barrier shows as a wrong result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>

namespace kograd::test {

struct SimulatedGpu {};

struct SimulatedWarp {
  static constexpr int width = 32;
  static constexpr bool has_reductions = false;

  template <class T>
  static T shuffle(T value, const int lane) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof(T));
    std::memcpy(&value, &exchange(bits)[lane], sizeof(T));
    return value;
  }
  template <class T>
  static T shuffle_xor(const T value, const int lane_bits) {
    return shuffle(value, lane() ^ lane_bits);
  }
  static std::uint32_t ballot(bool vote);
  template <int N>
  static void match(const int (&values)[N], const int bits, std::uint32_t (&lanes)[N]) {
    for (int k = 0; k < N; ++k) {
      lanes[k] &= lanes_alike(values[k], bits);
    }
  }
  static void sync() { exchange(0); }

 private:
  static int lane();
  static std::uint32_t lanes_alike(std::uint32_t value, int bits);

  /// Waits for the warp, and returns what each lane passed.
  static const std::uint64_t* exchange(std::uint64_t bits);
};

class SimulatedTeam {
 public:
  using Warp = SimulatedWarp;

  SimulatedTeam(const std::int64_t number, const int rank, const int size, std::byte* scratch)
      : number_(number), rank_(rank), size_(size), scratch_(scratch) {}

  std::int64_t number() const { return number_; }
  int rank() const { return rank_; }
  int size() const { return size_; }
  /// The arguments tell one call of it from another.
  static void barrier(const char* file = __builtin_FILE(), int line = __builtin_LINE());
  std::byte* scratch() const { return scratch_; }
  std::byte* pinned_scratch() const { return scratch_; }

 private:
  std::int64_t number_;
  int rank_;
  int size_;
  std::byte* scratch_;
};

/// Runs the teams one by one, in a scrambled order, with dirty scratch.
/// \throws std::logic_error if lanes of a warp, or warps of a team, wait for different things.
/// Two calls of `barrier` are different things, as they are to AMD GPUs and to SYCL.
void simulate(std::int64_t teams, int team_size, std::size_t scratch_bytes,
              const std::function<void(const SimulatedTeam&)>& kernel);

}  // namespace kograd::test
