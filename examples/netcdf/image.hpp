/// \file
/// A picture in memory, and its PNG file.
#pragma once

#include "colour.hpp"

#include <filesystem>
#include <string>
#include <vector>

namespace netcdf_median {

/// Rows count from the top.
class Image {
 public:
  static constexpr int glyph_width = 12;
  static constexpr int glyph_height = 15;

  /// Blank paper.
  Image(int width, int height);

  /// Paints a rectangle, as far as it lies inside.
  void fill(int left, int top, int width, int height, Colour colour);

  /// Draws the characters of a printed number: digits, signs, the point and "e".
  void draw_number(int left, int top, const std::string& number);

  /// \throws std::runtime_error
  void write_png(const std::filesystem::path& path) const;

 private:
  int width_;
  int height_;
  std::vector<Colour> pixels_;
};

}  // namespace netcdf_median
