/// \file
/// The operators over ranks on the space under test, for tests that include no Kokkos.
#pragma once

#include "mpi/tuning.hpp"
#include "support/backend.hpp"

#include <mpi.h>

namespace kograd::test {

using impl::mpi::Tuning;

/// MPI_COMM_WORLD. The first call starts MPI, which then ends with Kokkos.
MPI_Comm world();
int world_rank();
int world_size();

/// The tensors of the call are this rank's part.
void select_on(MPI_Comm comm, const SelectCall& call, const Tuning& tuning = {});
void differentiate_on(MPI_Comm comm, const GradCall& call, const Tuning& tuning = {});

}  // namespace kograd::test
