/// \file
/// Launches team kernels. Such a kernel is a functor with
///
///     static constexpr int max_threads, min_teams;  // launch bounds
///     template <class Team> KOKKOS_FUNCTION void operator()(const Team& team) const;
///
/// and is right for every team size that is a power of two and at least a warp, if not for more.
#pragma once

#include "core/rehearsal.hpp"
#include "primitives/device.hpp"
#include "primitives/intrinsics.hpp"
#include "primitives/kokkos_compat.hpp"
#include "primitives/scalar.hpp"
#include "primitives/warp.hpp"

#include <cstddef>
#include <cstdint>
#include <mutex>

namespace kograd::impl {

struct TeamLaunch {
  std::int64_t teams;
  int team_size;
  std::size_t scratch_bytes;
};

inline constexpr std::size_t scratch_alignment = 16;

/// A thread's view of its team.
template <class Member, class WarpOfSpace>
class Team {
 public:
  using Warp = WarpOfSpace;

  KOKKOS_FORCEINLINE_FUNCTION Team(const Member& member, const std::int64_t first_team)
      : member_(member), first_team_(first_team), rank_(member.team_rank()) {
    // Asking for no bytes gives the start of the team's scratch.
    scratch_ = static_cast<std::byte*>(member.team_shmem().get_shmem(0));
    scratch_ += -reinterpret_cast<std::uintptr_t>(scratch_) % scratch_alignment;
#ifdef KOGRAD_CUDA_INTRINSICS
    // Tells nvcc the address space, which Kokkos's bookkeeping hides.
    scratch_ =
        static_cast<std::byte*>(__cvta_shared_to_generic(__cvta_generic_to_shared(scratch_)));
    // Kokkos loops over the league, though each block makes one trip. Hiding that the rank stays
    // the same keeps nvcc from hoisting all that follows from it into registers.
    asm volatile("" : "+r"(rank_));
    __builtin_assume(rank_ >= 0 && rank_ < 1024);
#endif
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t number() const {
    return first_team_ + member_.league_rank();
  }
  KOKKOS_FORCEINLINE_FUNCTION int rank() const { return rank_; }
  KOKKOS_FORCEINLINE_FUNCTION int size() const { return member_.team_size(); }
  KOKKOS_FORCEINLINE_FUNCTION void barrier() const {
#ifdef KOGRAD_CUDA_INTRINSICS
    __syncthreads();  // What `team_barrier` does for a TeamPolicy, after a test and two branches.
#else
    member_.team_barrier();
#endif
  }
  KOKKOS_FORCEINLINE_FUNCTION std::byte* scratch() const { return scratch_; }

  /// The same address, kept in a register. Where registers are short, nvcc would rather derive it
  /// anew at every access, in ten instructions. All lanes of a warp must call this together.
  KOKKOS_FORCEINLINE_FUNCTION std::byte* pinned_scratch() const {
#ifdef KOGRAD_CUDA_INTRINSICS
    const auto address = static_cast<std::uint32_t>(__cvta_generic_to_shared(scratch_));
    return static_cast<std::byte*>(__cvta_shared_to_generic(__shfl_sync(~0U, address, 0)));
#else
    return scratch_;
#endif
  }

 private:
  const Member& member_;
  std::int64_t first_team_;
  int rank_;
  std::byte* scratch_;
};

template <class Kernel, class Warp>
struct TeamFunctor {
  Kernel kernel;
  std::int64_t first_team;

  template <class Member>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Member& member) const {
    kernel(Team<Member, Warp>(member, first_team));
  }
};

struct IdleTeam {
  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& /*member*/) const {}
};

template <class ExecSpace>
struct WarpOf {
  using type = SingleLane;
};

#if defined(KOKKOS_ENABLE_CUDA) && !defined(KOGRAD_NO_INTRINSICS)
template <>
struct WarpOf<Kokkos::Cuda> {
  using type = CudaWarp;
};
#endif

/// How a space runs teams. The tests specialise it for a simulated GPU.
template <class ExecSpace>
struct Teams {
  using Warp = typename WarpOf<ExecSpace>::type;

  static Device device(const ExecSpace& space) {
    const int threads = space.concurrency();
    return {Warp::width, runs_on_host<ExecSpace> ? min(threads, 2) : 1024, threads};
  }

  /// Until some launch has needed level 1 scratch, Kokkos 4 on a GPU allocates zero bytes of it at
  /// every launch. So this asks for a few, once.
  static void prepare(const ExecSpace& space) {
    Kokkos::TeamPolicy<ExecSpace> policy(space, 1, 1);
    policy.set_scratch_size(1, Kokkos::PerTeam(scratch_alignment));
    Kokkos::parallel_for("kograd::prepare_teams", policy, IdleTeam());
  }

  template <class Kernel>
  static void launch(const ExecSpace& space, const char* label, const TeamLaunch& shape,
                     const Kernel& kernel) {
    using Policy = Kokkos::TeamPolicy<ExecSpace, LightWeight,
                                      Kokkos::LaunchBounds<Kernel::max_threads, Kernel::min_teams>>;
    if (is_rehearsing) {
      return;
    }
    // Kokkos 4.6 fills its cache of a kernel's attributes without a lock.
    static std::mutex mutex;
    const std::lock_guard<std::mutex> lock(mutex);
    constexpr std::int64_t max_league = std::int64_t{1} << 30;  // A league size is an int.
    for (std::int64_t first = 0; first < shape.teams; first += max_league) {
      Policy policy(space, static_cast<int>(min(shape.teams - first, max_league)), shape.team_size);
      policy.set_scratch_size(0, Kokkos::PerTeam(shape.scratch_bytes + scratch_alignment));
      Kokkos::parallel_for(label, policy, TeamFunctor<Kernel, Warp>{kernel, first});
    }
  }
};

}  // namespace kograd::impl
