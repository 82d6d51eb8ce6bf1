/// \file
/// The way of the operators over ranks into the compiled library. They pass an OnRanks for the
/// space to the front ends of the single-process operators, which then find these overloads.
#pragma once

#include <kograd/impl/entry/median_front_end.hpp>
#include <kograd/impl/entry/quantile_front_end.hpp>

#include <mpi.h>

namespace kograd::impl {

namespace mpi {
struct Tuning;
}

template <class ExecSpace>
struct OnRanks {
  Context<ExecSpace> context;
  MPI_Comm comm;
  const mpi::Tuning* tuning = nullptr;  ///< Null for the library's own.
};

template <class ExecSpace>
struct SpaceOf<OnRanks<ExecSpace>> : SpaceOf<ExecSpace> {};

template <class Space>
OnRanks<typename SpaceOf<Space>::type> on_ranks(const Space& space, MPI_Comm comm) {
  return {to_context(space), comm};
}

template <class ExecSpace>
const OnRanks<ExecSpace>& to_context(const OnRanks<ExecSpace>& ranks) {
  return ranks;
}

/// `Arguments` are those of a selection or of its gradient.
template <class ExecSpace, class Arguments>
void run(const OnRanks<ExecSpace>& ranks, const Arguments& arguments);

}  // namespace kograd::impl
