/// \file
/// The attribute in which CF records the statistics that were taken.
#pragma once

#include <functional>
#include <string>

namespace netcdf_median {

/// `cell_methods` without the names for which `is_gone` holds, and without the methods that then
/// have no name, or that apply where such a name says. Without "time",
/// "area: time: mean time: maximum" is "area: mean".
std::string without_names(const std::string& cell_methods,
                          const std::function<bool(const std::string&)>& is_gone);

}  // namespace netcdf_median
