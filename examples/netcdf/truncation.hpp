/// \file
/// Finds out whether a classic file has lost its end.
#pragma once

#include <filesystem>

namespace netcdf_median {

/// libnetcdf reads zeros past the end of a classic file, where HDF5 reports an error. This reads
/// only the header and the last value of each variable.
/// \throws std::runtime_error if the classic file at `path` lacks a byte of any variable, or has no
/// variable.
void refuse_truncated(const std::filesystem::path& path);

}  // namespace netcdf_median
