/// \file
/// Jobs on the threads of a host, compiled once for all host spaces.
#pragma once

#include "mpi/job.hpp"
#include "primitives/thread_group.hpp"

namespace kograd::impl::distributed {

void run_on_host(SelectJob& job, const cpu::Host& host);
void run_on_host(GradJob& job, const cpu::Host& host);

}  // namespace kograd::impl::distributed
