/// \file
/// The result as a netCDF file.
#pragma once

#include "reduce.hpp"
#include "variable.hpp"

#include <filesystem>

namespace netcdf_median {

/// Writes the statistic of `source` over `axes` to a new netCDF-4 file that follows CF, with its
/// units, its names, and the coordinates that lie along no reduced dimension. Each reduced
/// dimension becomes a scalar coordinate. Quantiles are a first dimension. `input` is named in the
/// history.
void write_netcdf(const std::filesystem::path& path, const Reduction& reduction,
                  const Variable& source, const std::vector<int>& axes, const std::string& input);

}  // namespace netcdf_median
