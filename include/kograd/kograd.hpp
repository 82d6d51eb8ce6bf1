/// \file
/// Every operator of kograd.
#pragma once

#include <kograd/along_axis.hpp>
#include <kograd/indexing.hpp>
#include <kograd/kron.hpp>
#include <kograd/kron_apply.hpp>
#include <kograd/kth_value.hpp>
#include <kograd/median.hpp>
#include <kograd/quantile.hpp>
