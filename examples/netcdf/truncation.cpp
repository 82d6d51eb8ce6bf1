#include "truncation.hpp"

#include "dataset.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <system_error>

namespace netcdf_median {
namespace {

/// A file mapped into memory, followed by a margin of zeros. libnetcdf reads a header in blocks of
/// up to 4 KiB, so without the margin it would refuse whole files that hold little data.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path)
      : file_bytes_(std::filesystem::file_size(path)),
        data_(static_cast<char*>(
            mmap(nullptr, size(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    const int file = open(path.c_str(), O_RDONLY);
    const std::size_t last_page = file_bytes_ - file_bytes_ % sysconf(_SC_PAGE_SIZE);
    const bool mapped =
        data_ != MAP_FAILED &&
        mmap(data_, file_bytes_, PROT_READ, MAP_PRIVATE | MAP_FIXED, file, 0) != MAP_FAILED &&
        mprotect(data_ + last_page, size() - last_page, PROT_READ | PROT_WRITE) == 0;
    const int error = errno;
    close(file);
    if (!mapped) {
      munmap(data_, size());
      throw std::system_error(error, std::generic_category(),
                              "cannot map '" + path.string() + "' to check its length");
    }
  }

  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile() { munmap(data_, size()); }

  char* data() const { return data_; }
  std::size_t size() const { return file_bytes_ + margin; }
  void fill_margin(const int byte) const { std::memset(data_ + file_bytes_, byte, margin); }

 private:
  static constexpr std::size_t margin = 8192;

  std::size_t file_bytes_;
  char* data_;
};

/// The bits of the last value of `variable`, unless they lie past the end of the memory.
std::optional<std::uint64_t> read_last(const Variable& variable) {
  std::vector<std::size_t> index = variable.extents();
  for (std::size_t& position : index) {
    --position;
  }
  std::uint64_t bits = 0;
  const int status = nc_get_var1(variable.group, variable.id, index.data(), &bits);
  return status == NC_NOERR ? std::optional(bits) : std::nullopt;
}

}  // namespace

void refuse_truncated(const std::filesystem::path& path) {
  const MappedFile file(path);
  const Dataset dataset = Dataset::open_memory(file.data(), file.size(), path);
  const std::vector<NamedVariable> variables = list_variables(dataset.id());
  if (variables.empty()) {
    // The zeros after a part of a header read as empty lists.
    throw std::runtime_error("'" + path.string() + "' has no variables; it may be truncated");
  }
  for (const auto& [name, variable] : variables) {
    if (variable.element_count() == 0) {
      continue;
    }
    // A value that reaches into the margin changes with it.
    file.fill_margin(0x00);
    const auto last = read_last(variable);
    file.fill_margin(0xFF);
    if (!last || last != read_last(variable)) {
      throw std::runtime_error("'" + path.string() + "' is truncated: its " +
                               std::to_string(std::filesystem::file_size(path)) +
                               " bytes end before the last value of " + name);
    }
  }
}

}  // namespace netcdf_median
