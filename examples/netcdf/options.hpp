/// \file
/// The command line.
#pragma once

#include "field.hpp"

#include <kograd/quantile_options.hpp>

#include <string>
#include <vector>

namespace netcdf_median {

inline constexpr const char* default_input = "/usr/share/ferret-vis/data/coads_climatology.cdf";

/// The median, or else quantiles.
struct Statistic {
  std::vector<double> quantiles;  ///< Rising, as a coordinate must be.
  kograd::Method method = kograd::Method::linear;

  bool is_median() const { return quantiles.empty(); }
  std::string method_name() const;
};

struct Options {
  std::string input = default_input;
  std::string variable = "SST";
  std::vector<std::string> dimensions;  ///< None: time, unless `all`.
  std::string output;                   ///< Without ".nc" or ".png". Empty: after the variable.
  Statistic statistic;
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
