/// \file
/// Numbers and lists as text.
#pragma once

#include <charconv>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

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

/// The parts of `text` between blanks.
inline std::vector<std::string> words_of(const std::string& text) {
  std::istringstream words(text);
  return {std::istream_iterator<std::string>(words), {}};
}

/// Adds `word` to `text`, with a blank between if neither is empty.
inline void append_word(std::string& text, const std::string& word) {
  text += (text.empty() || word.empty() ? "" : " ") + word;
}

}  // namespace netcdf_median
