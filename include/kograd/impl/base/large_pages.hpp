#pragma once

#include <cstddef>

namespace kograd::impl {

/// Asks that fresh host memory be mapped in large pages, where the system has them. Mapping it in
/// small ones takes longer than most operators.
void prefer_large_pages(void* data, std::size_t bytes);

}  // namespace kograd::impl
