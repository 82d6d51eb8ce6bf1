#include "map.hpp"

#include "summary.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace netcdf_median {
namespace {

// In pixels. Cells are enlarged up to the usual side; a grid past the greatest side is sampled.
constexpr std::int64_t usual_side = 900;
constexpr std::int64_t least_side = 90;
constexpr std::int64_t greatest_side = 2160;
constexpr int margin = 12;
constexpr int bar_width = 480;
constexpr int bar_height = 16;

constexpr std::size_t most_panels = 5;

/// One of the two directions of the picture. Without a dimension it has a single cell.
struct Direction {
  const Dimension* dimension = nullptr;
  std::int64_t extent = 1;
  std::int64_t stride = 0;
  bool reversed = false;
  int pixels = 0;

  std::int64_t offset(const int pixel) const {
    const std::int64_t cell = (2 * std::int64_t{pixel} + 1) * extent / (2 * std::int64_t{pixels});
    return (reversed ? extent - 1 - cell : cell) * stride;
  }
};

struct Layout {
  Direction across;
  Direction down;
  std::vector<Direction> sliced;
};

/// Moves the last candidate that has `role`, or without one the last of all, into an empty `slot`.
void assign(Direction& slot, std::vector<Direction>& candidates, const Role* role) {
  const auto found = std::find_if(candidates.rbegin(), candidates.rend(), [&](const auto& entry) {
    return role == nullptr || entry.dimension->role == *role;
  });
  if (slot.dimension == nullptr && found != candidates.rend()) {
    slot = *found;
    candidates.erase(std::next(found).base());
  }
}

Layout choose_layout(const std::vector<Dimension>& dimensions) {
  Layout layout;
  std::int64_t stride = 1;
  for (auto dimension = dimensions.rbegin(); dimension != dimensions.rend(); ++dimension) {
    if (dimension->extent > 1) {
      layout.sliced.insert(layout.sliced.begin(), {&*dimension, dimension->extent, stride});
    }
    stride *= dimension->extent;
  }

  // A section, latitude by depth, has depth down and latitude across.
  const bool has_longitude =
      std::any_of(layout.sliced.begin(), layout.sliced.end(),
                  [](const auto& entry) { return entry.dimension->role == Role::longitude; });
  const auto down_roles = has_longitude ? std::vector{Role::latitude, Role::depth, Role::height}
                                        : std::vector{Role::depth, Role::height, Role::latitude};
  for (const Role role : down_roles) {
    assign(layout.down, layout.sliced, &role);
  }
  for (const Role role : {Role::longitude, Role::latitude}) {
    assign(layout.across, layout.sliced, &role);
  }
  assign(layout.across, layout.sliced, nullptr);
  assign(layout.down, layout.sliced, nullptr);

  if (const Dimension* across = layout.across.dimension) {
    layout.across.reversed = across->descending;
  }
  if (const Dimension* down = layout.down.dimension) {
    layout.down.reversed = down->descending == (down->role == Role::depth);
  }
  const std::int64_t longest = std::max(layout.across.extent, layout.down.extent);
  const double cell_size =
      longest <= greatest_side
          ? static_cast<double>(std::max<std::int64_t>(usual_side / longest, 1))
          : static_cast<double>(greatest_side) / static_cast<double>(longest);
  for (Direction* direction : {&layout.across, &layout.down}) {
    const double side =
        direction->extent == 1 ? 0 : cell_size * static_cast<double>(direction->extent);
    direction->pixels = static_cast<int>(std::max<std::int64_t>(std::lround(side), least_side));
  }
  return layout;
}

std::string write_caption(const Layout& layout) {
  std::vector<std::string> parts;
  if (const Dimension* across = layout.across.dimension) {
    parts.push_back(across->name + " across");
  }
  if (const Dimension* down = layout.down.dimension) {
    parts.push_back(down->name + (down->role == Role::depth ? " down" : " up"));
  }
  for (const Direction& sliced : layout.sliced) {
    parts.push_back("only the first " + sliced.dimension->name);
  }
  parts.emplace_back("grey where missing");
  return join(parts);
}

/// The value under each pixel, row by row.
template <class Value>
std::vector<double> sample(const std::vector<Value>& values, const Layout& layout) {
  std::vector<double> samples;
  for (int row = 0; row < layout.down.pixels; ++row) {
    for (int column = 0; column < layout.across.pixels; ++column) {
      const std::int64_t offset = layout.down.offset(row) + layout.across.offset(column);
      samples.push_back(values.empty() ? NAN : values[offset]);
    }
  }
  return samples;
}

Colour colour_of(const double value, const FiniteRange& range) {
  if (std::isnan(value)) {
    return missing_colour;
  }
  if (std::isinf(value)) {
    return scale_colour(value > 0 ? 1 : 0);
  }
  // Halved, so that the differences of the greatest doubles stay finite.
  const double span = range.max / 2 - range.min / 2;
  return scale_colour(span > 0 ? (value / 2 - range.min / 2) / span : 0.5);
}

/// With the fewest digits, from 4 on, that tell the ends of `range` apart.
std::string print_label(const double value, const FiniteRange& range) {
  const double magnitude = std::max(std::abs(range.min), std::abs(range.max));
  const double shared_digits =
      range.min < range.max ? std::log10(magnitude / (range.max - range.min)) : 2;
  std::ostringstream text;
  text.precision(4 + static_cast<int>(std::clamp(shared_digits, 0.0, 12.0)));
  text << value;
  return text.str();
}

void draw_bar(Image& image, const int top, const FiniteRange& range) {
  for (int column = 0; column < bar_width; ++column) {
    const double fraction = range.min < range.max ? column / (bar_width - 1.0) : 0.5;
    image.fill(margin + column, top, 1, bar_height, scale_colour(fraction));
  }
  const int label_top = top + bar_height + margin / 2;
  const std::string greatest = print_label(range.max, range);
  image.draw_number(margin, label_top, print_label(range.min, range));
  image.draw_number(margin + bar_width - Image::glyph_width * static_cast<int>(greatest.size()),
                    label_top, greatest);
}

struct Panel {
  std::string label;  ///< Empty for a median.
  std::vector<double> samples;
};

std::vector<Panel> sample_panels(const std::vector<Field>& fields,
                                 const std::vector<double>& quantiles, const Layout& layout) {
  std::vector<Panel> panels(std::min(fields.size(), most_panels));
  for (std::size_t i = 0; i < panels.size(); ++i) {
    const std::size_t number = i == 0 ? 0 : i * (fields.size() - 1) / (panels.size() - 1);
    panels[i] = {quantiles.empty() ? "" : shortest_text(quantiles[number]),
                 std::visit([&](const auto& values) { return sample(values, layout); },
                            fields[number].values)};
  }
  return panels;
}

}  // namespace

Map draw_map(const std::vector<Field>& fields, const std::vector<double>& quantiles) {
  const Layout layout = choose_layout(fields[0].dimensions);
  const std::vector<Panel> panels = sample_panels(fields, quantiles, layout);
  FiniteRange range;
  for (const Panel& panel : panels) {
    for (const double value : panel.samples) {
      range.include(value);
    }
  }

  const int label_height = quantiles.empty() ? 0 : Image::glyph_height + margin / 2;
  const int panel_height = label_height + layout.down.pixels + margin;
  const int bar_top = margin + static_cast<int>(panels.size()) * panel_height;
  Image image(std::max(layout.across.pixels, bar_width) + 2 * margin,
              bar_top + bar_height + margin / 2 + Image::glyph_height + margin);
  int top = margin;
  for (const Panel& panel : panels) {
    image.draw_number(margin, top, panel.label);
    auto value = panel.samples.begin();
    for (int row = 0; row < layout.down.pixels; ++row) {
      for (int column = 0; column < layout.across.pixels; ++column) {
        image.fill(margin + column, top + label_height + row, 1, 1, colour_of(*value++, range));
      }
    }
    top += panel_height;
  }
  if (!range.empty()) {
    draw_bar(image, bar_top, range);
  }
  const std::string labels = join(panels, [](const Panel& panel) { return panel.label; });
  return {std::move(image), (quantiles.empty() ? "" : "quantiles " + labels + " from the top; ") +
                                write_caption(layout)};
}

}  // namespace netcdf_median
