/// \file
/// Checks a case against the reference with its tensor split over the ranks. Every rank makes the
/// whole case, and hands the library a slice of it.
#pragma once

#include "mpi/launch.hpp"
#include "support/check.hpp"

namespace kograd::test {

/// The seed of the case decides the cuts: even, anywhere, or with all on one rank. It also gives
/// some ranks other layouts than the rest. \pre x has an axis.
void check_split_selection(const Case& c, const Tuning& tuning = {});
void check_split_gradient(const Case& c, const Tuning& tuning = {});

}  // namespace kograd::test
