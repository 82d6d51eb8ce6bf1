#include "output_file.hpp"

#include <unistd.h>

#include <stdexcept>
#include <string>

namespace netcdf_median {

namespace fs = std::filesystem;

OutputFile::OutputFile(const fs::path& path, const fs::path& input) : path_(path) {
  const auto refuse = [&](const std::string& reason) {
    throw std::runtime_error("cannot write '" + path.string() + "': " + reason);
  };
  const fs::path folder = fs::absolute(path).parent_path();
  if (!fs::is_directory(folder)) {
    refuse("there is no folder '" + folder.string() + "'");
  }
  if (fs::exists(path) && !fs::is_regular_file(path)) {
    refuse("it exists and is not a plain file");
  }
  if (fs::exists(path) && fs::equivalent(path, input)) {
    refuse("it is the input; choose another name with --output");
  }
  // In the same folder, so that renaming is atomic; canonical, so that it never looks like a URL.
  draft_ = fs::canonical(folder) / (path.filename().string() + ".draft" + std::to_string(getpid()));
}

OutputFile::~OutputFile() {
  std::error_code ignored;
  fs::remove(draft_, ignored);
}

void OutputFile::commit() const { fs::rename(draft_, path_); }

}  // namespace netcdf_median
