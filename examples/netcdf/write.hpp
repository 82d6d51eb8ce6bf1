/// \file
/// The result as a netCDF file.
#pragma once

#include "reduce.hpp"
#include "variable.hpp"

#include <filesystem>

namespace netcdf_median {

/// Writes the statistic of `source` to a new netCDF-4 file, with its units, its names, and the
/// coordinates and bounds that lie along no reduced dimension. Quantiles are a first dimension.
/// `input` is named in the history.
void write_netcdf(const std::filesystem::path& path, const Reduction& reduction,
                  const Variable& source, const std::string& input);

}  // namespace netcdf_median
