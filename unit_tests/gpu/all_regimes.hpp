/// \file
/// The definitions of the GPU regimes, for spaces that the library does not compile them for.
#pragma once

#include "select/gpu/by_filter.hpp"
#include "select/gpu/by_guided_probing.hpp"
#include "select/gpu/by_network.hpp"
#include "select/gpu/by_probing.hpp"
#include "select/gpu/by_sorting.hpp"
#include "select/gpu/by_team.hpp"
#include "select/gpu/gradient.hpp"
