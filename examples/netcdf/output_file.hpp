/// \file
/// An output that appears whole or not at all.
#pragma once

#include <filesystem>

namespace netcdf_median {

/// A file is written under `draft()`, and `commit()` renames it. Otherwise the draft is removed.
class OutputFile {
 public:
  /// \throws std::runtime_error if `path` is `input` under any name, or cannot be a file.
  OutputFile(const std::filesystem::path& path, const std::filesystem::path& input);

  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  const std::filesystem::path& path() const { return path_; }
  const std::filesystem::path& draft() const { return draft_; }

  void commit() const;

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_;
};

}  // namespace netcdf_median
