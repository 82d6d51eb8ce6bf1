/// \file
/// The command line.
#pragma once

#include "field.hpp"

#include <string>
#include <vector>

namespace netcdf_median {

inline constexpr const char* default_input = "/usr/share/ferret-vis/data/coads_climatology.cdf";

struct Options {
  std::string input = default_input;
  std::string variable = "SST";
  std::vector<std::string> dimensions;  ///< None: time, unless `all`.
  std::string output;                   ///< Without ".nc" or ".png". Empty: after the variable.
  bool all = false;
  bool help = false;
};

std::string usage();

/// \throws std::invalid_argument
Options parse_options(int argc, char* argv[]);

/// The axes that `options` name, in ascending order.
/// \throws std::invalid_argument, listing `dimensions`, if one is not there.
std::vector<int> choose_axes(const Options& options, const std::vector<Dimension>& dimensions);

}  // namespace netcdf_median
