#include "dataset.hpp"

#include "options.hpp"
#include "text.hpp"
#include "truncation.hpp"

#include <netcdf_mem.h>

#include <set>
#include <stdexcept>
#include <utility>
#include <vector>

namespace netcdf_median {
namespace {

namespace fs = std::filesystem;

std::string explain_missing_file(const fs::path& path) {
  const std::string fault = "'" + path.string() + "' is not a local file";
  if (path == default_input) {
    return fault + "; Debian's package ferret-datasets has it";
  }
  fs::path folder = path;
  std::error_code error;
  while (!fs::is_directory(folder, error)) {
    folder = folder.has_parent_path() ? folder.parent_path() : ".";
  }
  const std::set<fs::path> extensions = {".nc", ".nc4", ".cdf", ".netcdf"};
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (extensions.count(entry.path().extension()) != 0) {
      names.insert(entry.path().filename());
    }
  }
  return fault + "; the netCDF files in '" + folder.string() + "' are: " + join(names);
}

}  // namespace

Dataset::Dataset(const int id, std::string name) : id_(id), name_(std::move(name)) {}

Dataset::Dataset(Dataset&& other) noexcept
    : id_(std::exchange(other.id_, closed)), name_(std::move(other.name_)) {}

Dataset::~Dataset() {
  if (id_ != closed) {
    nc_close(id_);
  }
}

Dataset Dataset::open(const fs::path& path) {
  if (!fs::is_regular_file(path)) {
    throw std::runtime_error(explain_missing_file(path));
  }
  // libnetcdf would fetch a name that looks like a URL; a canonical path never does.
  int id = closed;
  const int status = nc_open(fs::canonical(path).c_str(), NC_NOWRITE, &id);
  // A positive status is an error of the system, such as a lack of permission.
  check(status, "cannot read '" + path.string() + "'" +
                    (status < 0 ? ", which may be truncated or no netCDF file" : ""));
  Dataset dataset(id, path);
  int format = 0;
  check(nc_inq_format_extended(id, &format, nullptr), "cannot read the header");
  if (format == NC_FORMATX_NC3) {
    refuse_truncated(path);
  }
  return dataset;
}

Dataset Dataset::open_memory(void* const data, const std::size_t bytes, const std::string& name) {
  int id = closed;
  check(nc_open_mem("memory", NC_NOWRITE, bytes, data, &id), "cannot read '" + name + "'");
  return {id, name};
}

Dataset Dataset::create(const fs::path& path) {
  int id = closed;
  check(nc_create(path.c_str(), NC_NETCDF4 | NC_NOCLOBBER, &id),
        "cannot create '" + path.string() + "'");
  return {id, path};
}

Variable Dataset::variable(const std::string& name) const {
  std::vector<std::string> numeric;
  std::string fault = "has no variable '" + name + "'";
  for (const auto& [path, variable] : list_variables(id_)) {
    const bool named = path == name || "/" + path == name;
    if (variable.is_numeric()) {
      if (named) {
        return variable;
      }
      numeric.push_back(path);
    } else if (named) {
      fault = "holds no numbers in '" + name + "'";
    }
  }
  throw std::runtime_error("'" + name_ + "' " + fault +
                           "; its numeric variables are: " + join(numeric));
}

void Dataset::close() {
  check(nc_close(std::exchange(id_, closed)), "cannot finish '" + name_ + "'");
}

}  // namespace netcdf_median
