#include "support/repeated_array.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace kograd::test {
namespace {

/// Page faults on small pages would take a third of the time of the large tests.
void ask_for_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (!backend_is_gpu() && std::align(huge_page, huge_page, data, bytes) != nullptr) {
    madvise(data, bytes, MADV_HUGEPAGE);
  }
#endif
}

}  // namespace

std::int64_t Repetition::period() const {
  return count_elements(Extents(tile.shape.begin() + axis, tile.shape.end()));
}

Word Repetition::at(const std::int64_t offset) const {
  const auto exception = exceptions.find(offset);
  const std::int64_t length = period();
  return exception != exceptions.end()
             ? exception->second
             : tile.words[offset / (length * repeats) * length + offset % length];
}

RepeatedArray::RepeatedArray(const Repetition& contents)
    : size_(size_of(contents.tile.type)),
      elements_(count_elements(contents.tile.shape) * contents.repeats),
      allocation_(backend_memory().allocate(elements_ * size_)) {
  ask_for_huge_pages(address(0), elements_ * size_);
  Extents shape = contents.tile.shape;
  shape[contents.axis] = contents.repeats;
  tensor_ = impl::make_tensor(address(0), contents.tile.type, static_cast<int>(shape.size()),
                              shape.data());
  const std::int64_t period = contents.period();
  const std::int64_t span = period * contents.repeats;
  for (std::int64_t start = 0; start < elements_; start += span) {
    store(start, &contents.tile.words[start / contents.repeats], period);
    for (std::int64_t done = period; done < span; done *= 2) {
      backend_memory().copy_within(address(start + done), address(start),
                                   std::min(done, span - done) * size_);
    }
  }
  for (const auto& [offset, word] : contents.exceptions) {
    store(offset, &word, 1);
  }
}

std::string RepeatedArray::difference_from(const Repetition& expected) const {
  constexpr std::int64_t even_windows = 64;
  const std::int64_t width = std::min<std::int64_t>(4096, elements_);
  Extents centres;
  for (std::int64_t window = 0; window <= even_windows; ++window) {
    centres.push_back(elements_ * window / even_windows);
  }
  for (std::int64_t centre = 0; centre < elements_; centre += std::int64_t{1} << 29) {
    centres.push_back(centre);
  }
  for (const auto& exception : expected.exceptions) {
    centres.push_back(exception.first);
  }
  std::vector<std::byte> bytes(width * size_);
  for (const std::int64_t centre : centres) {
    const std::int64_t start = std::clamp<std::int64_t>(centre - width / 2, 0, elements_ - width);
    backend_memory().copy_out(bytes.data(), address(start), bytes.size());
    for (std::int64_t offset = start; offset < start + width; ++offset) {
      Word word = 0;
      std::memcpy(&word, &bytes[(offset - start) * size_], size_);
      if (word != expected.at(offset)) {
        return "holds " + describe(tensor_.type, word) + " instead of " +
               describe(tensor_.type, expected.at(offset)) + " at offset " + std::to_string(offset);
      }
    }
  }
  return {};
}

std::byte* RepeatedArray::address(const std::int64_t offset) const {
  return allocation_.get() + offset * size_;
}

void RepeatedArray::store(const std::int64_t offset, const Word* words,
                          const std::int64_t count) const {
  std::vector<std::byte> bytes(count * size_);
  for (std::int64_t element = 0; element < count; ++element) {
    std::memcpy(&bytes[element * size_], &words[element], size_);
  }
  backend_memory().copy_in(address(offset), bytes.data(), bytes.size());
}

}  // namespace kograd::test
