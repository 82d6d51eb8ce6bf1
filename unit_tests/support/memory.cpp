#include "support/memory.hpp"

#include <cstring>
#include <new>

namespace kograd::test {
namespace {

class HostMemory final : public Memory {
 public:
  Allocation allocate(const std::size_t bytes) const override {
    return {static_cast<std::byte*>(::operator new(bytes, alignment)),
            [](std::byte* data) { ::operator delete(data, alignment); }};
  }
  void copy_in(void* to, const void* from, const std::size_t bytes) const override {
    std::memcpy(to, from, bytes);
  }
  void copy_out(void* to, const void* from, const std::size_t bytes) const override {
    copy_in(to, from, bytes);
  }
  void copy_within(void* to, const void* from, const std::size_t bytes) const override {
    copy_in(to, from, bytes);
  }

 private:
  static constexpr std::align_val_t alignment{64};
};

}  // namespace

const Memory& host_memory() {
  static const HostMemory memory;
  return memory;
}

}  // namespace kograd::test
