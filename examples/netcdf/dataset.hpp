/// \file
/// An open netCDF file.
#pragma once

#include "variable.hpp"

#include <filesystem>
#include <string>

namespace netcdf_median {

/// Closes its file when destroyed.
class Dataset {
 public:
  /// Opens a local file to read; never a URL.
  /// \throws std::runtime_error, listing the netCDF files of its folder, if there is none; and if
  /// the file is truncated.
  static Dataset open(const std::filesystem::path& path);

  /// Opens the contents of a file, which must outlive the result. Messages call it `name`.
  static Dataset open_memory(void* data, std::size_t bytes, const std::string& name);

  /// Creates a netCDF-4 file, which must not exist.
  static Dataset create(const std::filesystem::path& path);

  Dataset(Dataset&& other) noexcept;
  Dataset& operator=(Dataset&&) = delete;
  ~Dataset();

  int id() const { return id_; }

  /// The numeric variable called `name`, or `group/name`.
  /// \throws std::runtime_error, listing those that are there, if there is none.
  Variable variable(const std::string& name) const;

  /// Unlike the destructor, throws if the last data cannot be written.
  void close();

 private:
  static constexpr int closed = -1;

  Dataset(int id, std::string name);

  int id_;
  std::string name_;
};

}  // namespace netcdf_median
