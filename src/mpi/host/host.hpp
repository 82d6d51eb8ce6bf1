/// \file
/// Runs a job on the threads of a CPU. It is compiled once for all host spaces.
#pragma once

#include "mpi/job.hpp"
#include "primitives/thread_group.hpp"

namespace kograd::impl::mpi {

void run_on_host(SelectJob& job, const cpu::Host& host);
void run_on_host(GradJob& job, const cpu::Host& host);

}  // namespace kograd::impl::mpi
