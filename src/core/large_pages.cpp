#include <kograd/impl/base/large_pages.hpp>

#include <memory>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace kograd::impl {

void prefer_large_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t page_bytes = std::size_t{2} << 20;
  if (std::align(page_bytes, page_bytes, data, bytes) != nullptr) {
    // It is only advice, so a refusal does no harm.
    madvise(data, bytes / page_bytes * page_bytes, MADV_HUGEPAGE);
  }
#endif
}

}  // namespace kograd::impl
