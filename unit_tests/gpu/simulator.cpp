#include "gpu/simulator.hpp"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <deque>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

namespace kograd::test {
namespace {

constexpr int width = SimulatedWarp::width;
constexpr std::size_t stack_bytes = std::size_t{64} << 10;

enum class Wait : std::uint8_t { warp, team, done };

struct Fiber {
  ucontext_t context{};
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
    fibers_.resize(std::max<std::size_t>(fibers_.size(), team_size));
    for (int rank = 0; rank < team_size; ++rank) {
      ucontext_t& context = fibers_[rank].context;
      getcontext(&context);
      context.uc_stack = {fibers_[rank].stack.data(), 0, stack_bytes};
      context.uc_link = &home_;
      makecontext(&context, enter, 0);
      // AddressSanitizer would otherwise clear the whole stack's shadow at every switch.
      context.uc_stack = {};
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
    }
  }

  int lane() const { return current_ % width; }

  const std::uint64_t* wait_for(const Wait wait, const std::uint64_t offered = 0) {
    Fiber& fiber = fibers_[current_];
    fiber.wait = wait;
    fiber.offered = offered;
    swapcontext(&fiber.context, &home_);
    return exchanged_.data();
  }

 private:
  static void enter() {
    (*get().body_)(get().current_);
    get().fibers_[get().current_].wait = Wait::done;
  }

  /// Until the warp waits for its team, or is done.
  Wait run_warp(const int warp) {
    const int first = warp * width;
    for (;;) {
      for (int turn = 0; turn < width; ++turn) {
        current_ = first + (backwards_ ? width - 1 - turn : turn);
        swapcontext(&home_, &fibers_[current_].context);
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

  ucontext_t home_{};
  std::deque<Fiber> fibers_;  // A context points into itself, and must not move.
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

void SimulatedTeam::barrier() { Scheduler::get().wait_for(Wait::team); }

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
