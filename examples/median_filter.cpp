// Removes salt-and-pepper noise and dead pixels from an image with a 3 x 3 median filter, written
// as one kernel of its own. It checks every pixel against a sort on the host.
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <kograd/in_kernel.hpp>
#include <random>
#include <vector>

namespace denoise {

constexpr int height = 240;
constexpr int width = 320;

using Image = Kokkos::View<float[height][width]>;
using HostImage = Image::host_mirror_type;

/// Neighbour 0 to 8 of a pixel. Those beyond the border are NaN, as dead pixels are.
template <class View>
KOKKOS_FUNCTION float neighbour(const View& image, const int row, const int column, const int i) {
  const int y = row + i / 3 - 1;
  const int x = column + i % 3 - 1;
  return y < 0 || y >= height || x < 0 || x >= width ? NAN : image(y, x);
}

struct MedianFilter {
  Image noisy;
  Image filtered;

  KOKKOS_FUNCTION void operator()(const int row, const int column) const {
    float window[9];
    for (int i = 0; i < 9; ++i) {
      window[i] = neighbour(noisy, row, column, i);
    }
    filtered(row, column) = kograd::thread_nanmedian(window);
  }
};

float clean_pixel(const int row, const int column) {
  return 0.5F + 0.4F * std::sin(0.03F * static_cast<float>(row)) *
                    std::cos(0.02F * static_cast<float>(column));
}

/// One pixel in 10 is black, white or dead.
void take_picture(const HostImage& image) {
  std::mt19937 random(1);
  const float faults[] = {0, 1, NAN};
  for (int row = 0; row < height; ++row) {
    for (int column = 0; column < width; ++column) {
      const auto draw = random() % 30;
      image(row, column) = draw < 3 ? faults[draw] : clean_pixel(row, column);
    }
  }
}

float median_by_sorting(const HostImage& image, const int row, const int column) {
  std::vector<float> values;
  for (int i = 0; i < 9; ++i) {
    if (const float value = neighbour(image, row, column, i); !std::isnan(value)) {
      values.push_back(value);
    }
  }
  std::sort(values.begin(), values.end());
  return values.empty() ? NAN : (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// The pixels that are visibly off.
int count_faults(const HostImage& image) {
  int faults = 0;
  for (int row = 0; row < height; ++row) {
    for (int column = 0; column < width; ++column) {
      faults += std::abs(image(row, column) - clean_pixel(row, column)) < 0.05F ? 0 : 1;
    }
  }
  return faults;
}

bool run() {
  const MedianFilter filter{Image("noisy"), Image("filtered")};
  const HostImage noisy = Kokkos::create_mirror_view(filter.noisy);
  take_picture(noisy);
  Kokkos::deep_copy(filter.noisy, noisy);

  Kokkos::parallel_for("median_filter",
                       Kokkos::MDRangePolicy<Kokkos::Rank<2>>({0, 0}, {height, width}), filter);

  const HostImage filtered = Kokkos::create_mirror_view(filter.filtered);
  Kokkos::deep_copy(filtered, filter.filtered);
  int wrong = 0;
  for (int row = 0; row < height; ++row) {
    for (int column = 0; column < width; ++column) {
      wrong += filtered(row, column) == median_by_sorting(noisy, row, column) ? 0 : 1;
    }
  }
  std::cout << "faulty pixels: " << count_faults(noisy) << " before, " << count_faults(filtered)
            << " after\n"
            << "pixels that differ from a sort on the host: " << wrong << '\n';
  return wrong == 0 && 100 * count_faults(filtered) < count_faults(noisy);
}

}  // namespace denoise

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard guard(argc, argv);
  return denoise::run() ? EXIT_SUCCESS : EXIT_FAILURE;
}
