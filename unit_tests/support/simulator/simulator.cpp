#include "support/simulator/simulator.hpp"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <deque>
#include <numeric>
#include <random>
#include <stdexcept>
#include <string_view>
#include <vector>

// Callers must assume nothing of what such a function does to registers and memory.
#if __has_attribute(noipa)
#define KOGRAD_OPAQUE __attribute__((noipa, no_sanitize_address))
#else
#define KOGRAD_OPAQUE __attribute__((noinline, no_sanitize_address))
#endif

namespace kograd::test {
namespace {

constexpr int width = SimulatedWarp::width;
constexpr std::size_t stack_bytes = std::size_t{64} << 10;

enum class Wait : std::uint8_t { warp, team, done };

// A switch of ucontext makes a system call, which takes longer than all else here. So ucontext only
// starts a fiber, and the compiler's own jumps switch between them: libc's are watched by ASan and
// _FORTIFY_SOURCE, which take a jump to another stack for a fault.
using JumpPoint = std::array<void*, 5>;

/// The compiler allows no jump within the function that set the point.
KOGRAD_OPAQUE void jump(JumpPoint& to) { __builtin_longjmp(to.data(), 1); }

KOGRAD_OPAQUE void switch_fibers(JumpPoint& from, JumpPoint& to) {
  if (__builtin_setjmp(from.data()) == 0) {
    jump(to);
  }
}

KOGRAD_OPAQUE void start_fiber(JumpPoint& from, std::vector<std::byte>& stack, void (*body)()) {
  ucontext_t context{};
  getcontext(&context);
  context.uc_stack = {stack.data(), 0, stack.size()};
  makecontext(&context, body, 0);
  if (__builtin_setjmp(from.data()) == 0) {
    setcontext(&context);
  }
}

/// Serves one rank of team after team.
struct Fiber {
  JumpPoint resume{};
  std::vector<std::byte> stack = std::vector<std::byte>(stack_bytes);
  Wait wait = Wait::done;
  std::uint64_t offered = 0;
};

/// Runs one team at a time.
class Scheduler {
 public:
  static Scheduler& get() {
    static Scheduler scheduler;
    return scheduler;
  }

  void run(const int team_size, const std::function<void(int)>& body) {
    body_ = &body;
    const auto is_stuck = [](const Fiber& fiber) { return fiber.wait != Wait::done; };
    if (std::any_of(fibers_.begin(), fibers_.end(), is_stuck)) {
      fibers_.clear();  // The last team ended in an error.
    }
    for (current_ = static_cast<int>(fibers_.size()); current_ < team_size; ++current_) {
      start_fiber(home_, fibers_.emplace_back().stack, serve);
    }
    const int warps = team_size / width;
    for (Wait wait = Wait::team; wait != Wait::done;) {
      backwards_ = !backwards_;
      for (int turn = 0; turn < warps; ++turn) {
        const Wait reached = run_warp(backwards_ ? warps - 1 - turn : turn);
        if (turn > 0 && reached != wait) {
          throw std::logic_error("a warp left while another waits at a barrier");
        }
        wait = reached;
      }
      for (int rank = 1; rank < team_size; ++rank) {
        if (fibers_[rank].offered != fibers_[0].offered) {
          throw std::logic_error("the threads of a team wait at different barriers");
        }
      }
    }
  }

  int lane() const { return current_ % width; }

  const std::uint64_t* wait_for(const Wait wait, const std::uint64_t offered = 0) {
    Fiber& fiber = fibers_[current_];
    fiber.wait = wait;
    fiber.offered = offered;
    switch_fibers(fiber.resume, home_);
    return exchanged_.data();
  }

 private:
  static void serve() {
    for (;;) {
      get().wait_for(Wait::done);
      (*get().body_)(get().current_);
    }
  }

  /// Until the warp waits for its team, or is done.
  Wait run_warp(const int warp) {
    const int first = warp * width;
    for (;;) {
      for (int turn = 0; turn < width; ++turn) {
        current_ = first + (backwards_ ? width - 1 - turn : turn);
        switch_fibers(home_, fibers_[current_].resume);
      }
      for (int lane = 0; lane < width; ++lane) {
        if (fibers_[first + lane].wait != fibers_[first].wait) {
          throw std::logic_error("the lanes of a warp wait for different things");
        }
        exchanged_[lane] = fibers_[first + lane].offered;
      }
      if (fibers_[first].wait != Wait::warp) {
        return fibers_[first].wait;
      }
    }
  }

  JumpPoint home_{};
  std::deque<Fiber> fibers_;
  std::array<std::uint64_t, width> exchanged_{};
  const std::function<void(int)>* body_ = nullptr;
  int current_ = 0;
  bool backwards_ = false;
};

}  // namespace

int SimulatedWarp::lane() { return Scheduler::get().lane(); }

const std::uint64_t* SimulatedWarp::exchange(const std::uint64_t bits) {
  return Scheduler::get().wait_for(Wait::warp, bits);
}

std::uint32_t SimulatedWarp::ballot(const bool vote) {
  const std::uint64_t* const votes = exchange(vote ? std::uint64_t{1} << lane() : 0);
  return static_cast<std::uint32_t>(std::accumulate(votes, votes + width, std::uint64_t{0}));
}

std::uint32_t SimulatedWarp::lanes_alike(const std::uint32_t value, const int bits) {
  const std::uint64_t* const values = exchange(value);
  std::uint32_t lanes = 0;
  for (int other = 0; other < width; ++other) {
    lanes |= (values[other] ^ value) % (1U << bits) == 0 ? 1U << other : 0;
  }
  return lanes;
}

void SimulatedTeam::barrier(const char* file, const int line) {
  Scheduler::get().wait_for(Wait::team, std::hash<std::string_view>()(file) + line);
}

void simulate(const std::int64_t teams, const int team_size, const std::size_t scratch_bytes,
              const std::function<void(const SimulatedTeam&)>& kernel) {
  std::vector<std::int64_t> order(teams);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(teams));
  for (const std::int64_t number : order) {
    std::vector<std::byte> scratch(scratch_bytes, std::byte{0x5a});
    Scheduler::get().run(team_size, [&](const int rank) {
      kernel(SimulatedTeam(number, rank, team_size, scratch.data()));
    });
  }
}

}  // namespace kograd::test
