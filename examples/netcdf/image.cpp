#include "image.hpp"

#include <png.h>

#include <algorithm>
#include <stdexcept>
#include <string_view>

namespace netcdf_median {
namespace {

constexpr std::string_view glyph_characters = "0123456789-+.e";
constexpr int dots_across = 4;
constexpr int dot_size = Image::glyph_width / dots_across;
constexpr std::string_view glyph_rows[] = {
    "###  #  ### ### # # ### ### ### ### ###              ## ",
    "# # ##    #   # # # #   #     # # # # #      #      # # ",
    "# #  #  ### ### ### ### ###   # ### ### ### ###     ### ",
    "# #  #  #     #   #   # # #   # # #   #      #      #   ",
    "### ### ### ###   # ### ###   # ### ###          #   ## "};

}  // namespace

Image::Image(const int width, const int height)
    : width_(width), height_(height), pixels_(static_cast<std::size_t>(width) * height, paper) {}

void Image::fill(const int left, const int top, const int width, const int height,
                 const Colour colour) {
  for (int row = std::max(top, 0); row < std::min(top + height, height_); ++row) {
    for (int column = std::max(left, 0); column < std::min(left + width, width_); ++column) {
      pixels_[static_cast<std::size_t>(row) * width_ + column] = colour;
    }
  }
}

void Image::draw_number(int left, const int top, const std::string& number) {
  for (const char character : number) {
    const std::size_t first_dot = glyph_characters.find(character) * dots_across;
    for (int row = 0; row < glyph_height / dot_size; ++row) {
      for (int column = 0; column < dots_across; ++column) {
        if (glyph_rows[row].at(first_dot + column) == '#') {
          fill(left + column * dot_size, top + row * dot_size, dot_size, dot_size, ink);
        }
      }
    }
    left += glyph_width;
  }
}

void Image::write_png(const std::filesystem::path& path) const {
  static_assert(sizeof(Colour) == 3, "libpng reads the pixels as packed bytes");
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = width_;
  png.height = height_;
  png.format = PNG_FORMAT_RGB;
  if (png_image_write_to_file(&png, path.c_str(), 0, pixels_.data(), 0, nullptr) == 0) {
    throw std::runtime_error("cannot write '" + path.string() + "': " + png.message);
  }
}

}  // namespace netcdf_median
