/// \file
/// Every operator of kograd.
#pragma once

#include <kograd/median.hpp>
