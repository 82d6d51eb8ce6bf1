#include "cell_methods.hpp"

#include "text.hpp"

#include <algorithm>
#include <regex>

namespace netcdf_median {

std::string without_names(const std::string& cell_methods,
                          const std::function<bool(const std::string&)>& is_gone) {
  // The names, each with a colon; the method with its "where" or "over"; a comment in brackets.
  const std::regex entry(R"(((?:[^\s:()]+:\s*)+)((?:[^\s:()]+(?![^\s(])\s*)+)(\([^)]*\))?)");
  std::string kept;
  for (std::sregex_iterator match(cell_methods.begin(), cell_methods.end(), entry), end;
       match != end; ++match) {
    std::string listed = match->str(1);
    std::replace(listed.begin(), listed.end(), ':', ' ');
    std::string names;
    std::string comment = match->str(3);
    for (const std::string& name : words_of(listed)) {
      if (is_gone(name)) {
        comment.clear();  // It may hold an interval for each name.
      } else {
        append_word(names, name + ":");
      }
    }
    const std::vector<std::string> method = words_of(match->str(2));
    if (!names.empty() && std::none_of(method.begin() + 1, method.end(), is_gone)) {
      append_word(kept, names);
      for (const std::string& word : method) {
        append_word(kept, word);
      }
      append_word(kept, comment);
    }
  }
  return kept;
}

}  // namespace netcdf_median
