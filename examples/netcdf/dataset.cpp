#include "dataset.hpp"

#include "options.hpp"
#include "text.hpp"

#include <set>
#include <stdexcept>
#include <utility>
#include <vector>

namespace netcdf_median {
namespace {

namespace fs = std::filesystem;

struct NamedVariable {
  std::string path;
  Variable variable;
};

/// The ids that `function`, nc_inq_varids or nc_inq_grps, lists in `group`.
std::vector<int> list_ids(int (*function)(int, int*, int*), const int group) {
  int count = 0;
  check(function(group, &count, nullptr), "cannot read the header");
  std::vector<int> ids(count);
  check(function(group, &count, ids.data()), "cannot read the header");
  return ids;
}

/// The variables of `root` and of all groups below it.
std::vector<NamedVariable> list_variables(const int root) {
  std::vector<NamedVariable> variables;
  std::vector<std::pair<int, std::string>> groups = {{root, ""}};
  for (std::size_t next = 0; next < groups.size(); ++next) {
    const auto [group, prefix] = groups[next];
    for (const int id : list_ids(nc_inq_varids, group)) {
      const Variable variable{group, id};
      variables.push_back({prefix + variable.name(), variable});
    }
    for (const int child : list_ids(nc_inq_grps, group)) {
      char name[NC_MAX_NAME + 1] = {};
      check(nc_inq_grpname(child, name), "cannot read a group's name");
      groups.emplace_back(child, prefix + name + "/");
    }
  }
  return variables;
}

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

/// libnetcdf reads zeros past the end of a classic file, where HDF5 reports an error.
void refuse_truncated(const int id, const fs::path& path) {
  int format = 0;
  check(nc_inq_format_extended(id, &format, nullptr), "cannot read the header");
  if (format != NC_FORMATX_NC3) {
    return;
  }
  std::uintmax_t bytes_left = fs::file_size(path);
  for (const NamedVariable& entry : list_variables(id)) {
    const std::size_t bytes = entry.variable.element_count() * entry.variable.element_bytes();
    if (bytes > bytes_left) {
      throw std::runtime_error("'" + path.string() + "' is truncated: its " +
                               std::to_string(fs::file_size(path)) +
                               " bytes cannot hold the variables that its header declares");
    }
    bytes_left -= bytes;
  }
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
  check(nc_open(fs::canonical(path).c_str(), NC_NOWRITE, &id),
        "cannot read '" + path.string() + "'");
  Dataset dataset(id, path);
  refuse_truncated(id, path);
  return dataset;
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
