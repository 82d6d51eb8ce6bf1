#include "mpi/launch.hpp"

#include "support/test_space.hpp"

#include <kograd/mpi.hpp>

namespace kograd::test {
namespace {

impl::OnRanks<TestSpace> tuned(MPI_Comm comm, const Tuning& tuning) {
  return {impl::to_context(TestSpace()), comm, &tuning};
}

int ask_world(int (*question)(MPI_Comm, int*)) {
  int answer = 0;
  question(world(), &answer);
  return answer;
}

}  // namespace

MPI_Comm world() {
  int is_running = 0;
  MPI_Initialized(&is_running);
  if (is_running == 0) {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    Kokkos::push_finalize_hook([] { MPI_Finalize(); });
  }
  return MPI_COMM_WORLD;
}

int world_rank() { return ask_world(MPI_Comm_rank); }
int world_size() { return ask_world(MPI_Comm_size); }

void select_on(MPI_Comm comm, const SelectCall& call, const Tuning& tuning) {
  std::visit([&](const auto& given) { impl::run(tuned(comm, tuning), given); }, call);
}

void differentiate_on(MPI_Comm comm, const GradCall& call, const Tuning& tuning) {
  std::visit([&](const auto& given) { impl::run(tuned(comm, tuning), given); }, call);
}

}  // namespace kograd::test
