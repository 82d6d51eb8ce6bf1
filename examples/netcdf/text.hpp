/// \file
/// Numbers and lists as text.
#pragma once

#include <charconv>
#include <iterator>
#include <string>

namespace netcdf_median {

/// The fewest digits that tell `number` from its neighbours.
template <class Number>
std::string shortest_text(const Number number) {
  char text[32];
  return {text, std::to_chars(text, std::end(text), number).ptr};
}

/// `text(item)` for each item, with commas between; "none" if there is no item.
template <class Items, class Text>
std::string join(const Items& items, const Text& text) {
  std::string joined;
  for (const auto& item : items) {
    joined += (joined.empty() ? "" : ", ") + text(item);
  }
  return joined.empty() ? "none" : joined;
}

/// The same for items that are text.
template <class Items>
std::string join(const Items& items) {
  return join(items, [](const std::string& item) { return item; });
}

}  // namespace netcdf_median
