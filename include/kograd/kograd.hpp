/// \file
/// Every operator of kograd.
#pragma once

#include <kograd/along_axis.hpp>
#include <kograd/indexing.hpp>
#include <kograd/kron.hpp>
#include <kograd/median.hpp>
