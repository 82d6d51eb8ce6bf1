/// \file
/// Launches team kernels. Such a kernel is a functor with
///
///     static constexpr int max_threads;  // The largest team.
///     static constexpr int registers;    // What nvcc may give each thread: see Architecture.
///     template <class Team> KOKKOS_FUNCTION void operator()(const Team& team) const;
///
/// A team is a whole number of warps, and all of them must wait at the same call of `barrier`.
#pragma once

#include "primitives/device.hpp"
#include "primitives/device_query.hpp"
#include "primitives/intrinsics.hpp"
#include "primitives/kokkos_compat.hpp"
#include "primitives/league.hpp"
#include "primitives/scalar.hpp"
#include "primitives/warp.hpp"

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <stdexcept>
#include <string>

namespace kograd::impl {

struct TeamLaunch {
  std::int64_t teams;
  int team_size;
  std::size_t scratch_bytes;
};

/// The threads that Kokkos is to see as the vector lanes of one thread of a team. SYCL runtimes may
/// form sub-groups from those alone.
#ifdef KOKKOS_ENABLE_SYCL
inline constexpr int vector_length = Device::warp_width;
#else
inline constexpr int vector_length = 1;
#endif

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
    __builtin_assume(rank_ >= 0 && rank_ < max_threads_of_any_team);
#elif defined(__SYCL_DEVICE_ONLY__)
    // Kokkos makes a work-group of two dimensions: the team's threads, and their vector lanes. Each
    // row of it is a sub-group, and so a warp. On a device that has no sub-groups of that size, the
    // SYCL runtime refuses the kernel.
    rank_ = rank_ * vector_length + static_cast<int>(member.item().get_local_id(1));
#endif
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t number() const {
    return first_team_ + member_.league_rank();
  }
  KOKKOS_FORCEINLINE_FUNCTION int rank() const { return rank_; }
  KOKKOS_FORCEINLINE_FUNCTION int size() const { return member_.team_size() * vector_length; }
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

/// How a GPU's execution space runs teams. The tests specialise it for a simulated GPU.
template <class ExecSpace>
struct Teams {
  using Warp = WarpOf<ExecSpace>;

  static Device device(const ExecSpace& space) { return device_of(space); }

  /// Until some launch has needed level 1 scratch, Kokkos 4 on a GPU allocates zero bytes of it at
  /// every launch. So this asks for a few, once.
  static void prepare(const ExecSpace& space) {
    Kokkos::TeamPolicy<ExecSpace> policy(space, 1, 1);
    policy.set_scratch_size(1, Kokkos::PerTeam(scratch_alignment));
    run("kograd::prepare_teams", policy, IdleTeam());
  }

  /// \throws std::runtime_error if the teams do not fit the device. Nothing is launched then.
  template <class Kernel>
  static void launch(const ExecSpace& space, const char* label, const TeamLaunch& shape,
                     const Kernel& kernel) {
    constexpr LaunchBounds bounds =
        architecture_of<ExecSpace>.bounds(Kernel::max_threads, Kernel::registers);
    using Policy = Kokkos::TeamPolicy<ExecSpace, LightWeight,
                                      Kokkos::LaunchBounds<bounds.threads, bounds.teams>>;
    // HIP counts the threads of a launch in 32 bits.
    const std::int64_t max_league = UINT32_MAX / shape.team_size;
    for (std::int64_t first = 0; first < shape.teams; first += max_league) {
      Policy policy(space, static_cast<int>(min(shape.teams - first, max_league)),
                    shape.team_size / vector_length, vector_length);
      policy.set_scratch_size(0, Kokkos::PerTeam(shape.scratch_bytes + scratch_alignment));
      run(label, policy, TeamFunctor<Kernel, Warp>{kernel, first});
    }
  }

 private:
  template <class Policy, class Functor>
  static void run(const char* label, const Policy& policy, const Functor& functor) {
    // Kokkos fills its cache of a kernel's attributes without a lock.
    static std::mutex mutex;
    const std::lock_guard<std::mutex> lock(mutex);
    // Kokkos would refuse this too, but only after it has taken one of an instance's ten scratch
    // buffers. It never returns that one, and the eleventh launch would wait for ever.
    if (policy.team_size() > policy.team_size_max(functor, Kokkos::ParallelForTag())) {
      throw std::runtime_error(label +
                               (": this GPU cannot run a team of " +
                                std::to_string(policy.team_size() * vector_length)) +
                               " threads with " + std::to_string(policy.scratch_size(0)) +
                               " bytes of scratch");
    }
    Kokkos::parallel_for(label, policy, functor);
  }
};

/// Launches team kernels on one instance. In a dry run it launches none, so that the steps of a
/// call do no more than ask for their workspace.
template <class Space>
struct TeamLauncher {
  const Space& space;
  bool is_dry_run = false;

  template <class Kernel>
  void operator()(const char* label, const TeamLaunch& shape, const Kernel& kernel) const {
    if (!is_dry_run) {
      Teams<Space>::launch(space, label, shape, kernel);
    }
  }

  template <class Kernel>
  void launch(const char* label, const League& league, const Kernel& kernel,
              const std::size_t scratch_bytes = 0) const {
    (*this)(label, TeamLaunch{league.teams, league.team_size, scratch_bytes}, kernel);
  }
};

}  // namespace kograd::impl
