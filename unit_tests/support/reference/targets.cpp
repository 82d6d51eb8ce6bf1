#include "support/reference/targets.hpp"

#include <algorithm>

namespace kograd::test {
namespace {

Extents row_major_strides(const Extents& shape) {
  Extents strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;) {
    strides[axis - 1] = strides[axis] * shape[axis];
  }
  return strides;
}

std::int64_t wrapped(const std::int64_t i, const std::int64_t extent) {
  return i < 0 ? i + extent : i;
}

/// The coordinates that Python's `range(extent)[slice]` holds.
Extents coordinates_in(const Slice& slice, const std::int64_t extent) {
  const bool ascends = slice.step > 0;
  const std::int64_t first = ascends ? 0 : extent - 1;
  const std::int64_t past = ascends ? extent : -1;
  const auto clamped = [&](const std::int64_t bound) {
    return std::clamp(wrapped(bound, extent), std::min(first, past), std::max(first, past));
  };
  const std::int64_t stop = slice.stop ? clamped(*slice.stop) : past;
  Extents coordinates;
  for (__int128_t i = slice.start ? clamped(*slice.start) : first; ascends ? i < stop : i > stop;
       i += slice.step) {
    coordinates.push_back(static_cast<std::int64_t>(i));
  }
  return coordinates;
}

Targets scaled(const Extents& shape, Extents coordinates, const std::int64_t stride) {
  for (std::int64_t& coordinate : coordinates) {
    coordinate *= stride;
  }
  return {shape, std::move(coordinates)};
}

Targets slice_of_axis(const Slice& slice, const std::int64_t extent, const std::int64_t stride) {
  const Extents coordinates = coordinates_in(slice, extent);
  return scaled({static_cast<std::int64_t>(coordinates.size())}, coordinates, stride);
}

Targets indices_on_axis(const Array& index, const std::int64_t extent, const std::int64_t stride) {
  Extents coordinates;
  coordinates.reserve(index.words.size());
  for (const Word word : index.words) {
    coordinates.push_back(wrapped(to_integer(index.type, word), extent));
  }
  return scaled(index.shape, std::move(coordinates), stride);
}

/// `stride` is that of the mask's last axis, and any for rank 0.
Targets true_elements(const Array& mask, const std::int64_t stride) {
  Extents positions;
  for (std::size_t position = 0; position < mask.words.size(); ++position) {
    if (mask.words[position] != 0) {
      positions.push_back(static_cast<std::int64_t>(position));
    }
  }
  return scaled({static_cast<std::int64_t>(positions.size())}, positions, stride);
}

Targets broadcast_sum(const Targets& a, const Targets& b) {
  const bool a_is_longer = a.shape.size() > b.shape.size();
  const Extents& shorter = a_is_longer ? b.shape : a.shape;
  Targets sum{a_is_longer ? a.shape : b.shape, {}};
  std::transform(shorter.rbegin(), shorter.rend(), sum.shape.rbegin(), sum.shape.rbegin(),
                 [](const std::int64_t m, const std::int64_t n) { return m == 1 ? n : m; });
  sum.elements = positions_read(a.shape, sum.shape);
  const Extents in_b = positions_read(b.shape, sum.shape);
  for (std::size_t point = 0; point < in_b.size(); ++point) {
    sum.elements[point] = a.elements[sum.elements[point]] + b.elements[in_b[point]];
  }
  return sum;
}

Targets outer_sum(const Targets& a, const Targets& b) {
  Targets sum{a.shape, {}};
  sum.shape.insert(sum.shape.end(), b.shape.begin(), b.shape.end());
  sum.elements.reserve(a.elements.size() * b.elements.size());
  for (const std::int64_t outer : a.elements) {
    for (const std::int64_t inner : b.elements) {
      sum.elements.push_back(outer + inner);
    }
  }
  return sum;
}

std::size_t axes_used(const SubscriptItem& item) {
  if (const auto* array = std::get_if<Array>(&item)) {
    return array->type == DType::boolean ? array->shape.size() : 1;
  }
  return std::holds_alternative<Slice>(item) || std::holds_alternative<std::int64_t>(item) ? 1 : 0;
}

}  // namespace

Extents positions_read(const Extents& own, const Extents& shape) {
  const Extents own_strides = row_major_strides(own);
  Extents strides(shape.size());
  for (std::size_t back = 1; back <= std::min(own.size(), shape.size()); ++back) {
    const std::size_t axis = own.size() - back;
    strides[shape.size() - back] = own[axis] == 1 ? 0 : own_strides[axis];
  }
  return list_offsets(shape, strides);
}

Targets targets_along_axis(const Extents& x_shape, const Array& index, const std::int64_t axis,
                           const bool broadcast) {
  if (x_shape.empty()) {
    return {{}, {0}};
  }
  const auto along = static_cast<std::size_t>(wrapped(axis, x_shape.size()));
  Extents strides = row_major_strides(x_shape);
  const Targets on_axis = indices_on_axis(index, x_shape[along], strides[along]);
  Extents shape = index.shape;
  for (std::size_t d = 0; d < shape.size(); ++d) {
    shape[d] = broadcast && d != along && shape[d] == 1 ? x_shape[d] : shape[d];
    strides[d] = d == along || x_shape[d] == 1 ? 0 : strides[d];
  }
  return broadcast_sum({shape, list_offsets(shape, strides)}, on_axis);
}

std::vector<std::size_t> first_axes(const std::size_t rank, const Subscript& key) {
  std::size_t spare = rank;
  for (const SubscriptItem& item : key) {
    spare -= axes_used(item);
  }
  std::vector<std::size_t> axes = {0};
  for (const SubscriptItem& item : key) {
    axes.push_back(axes.back() +
                   (std::holds_alternative<Ellipsis>(item) ? spare : axes_used(item)));
  }
  return axes;
}

// An integer adds no axis, so it does no harm to count it as advanced when nothing else is.
Targets targets_of_subscript(const Extents& x_shape, const Subscript& key) {
  const Extents strides = row_major_strides(x_shape);
  const std::vector<std::size_t> axes = first_axes(x_shape.size(), key);
  const Targets origin{{}, {0}};
  Targets before = origin;
  Targets advanced = origin;
  Targets after = origin;
  std::vector<std::size_t> advanced_items;

  const auto add_basic = [&](const Targets& axis) {
    Targets& side = advanced_items.empty() ? before : after;
    side = outer_sum(side, axis);
  };
  const auto add_whole_axes = [&](const std::size_t begin, const std::size_t end) {
    for (std::size_t axis = begin; axis < end; ++axis) {
      add_basic(slice_of_axis({}, x_shape[axis], strides[axis]));
    }
  };
  for (std::size_t place = 0; place < key.size(); ++place) {
    const SubscriptItem& item = key[place];
    const std::size_t axis = axes[place];
    const auto add_advanced = [&](const Targets& part) {
      advanced = broadcast_sum(advanced, part);
      advanced_items.push_back(place);
    };
    if (const auto* slice = std::get_if<Slice>(&item)) {
      add_basic(slice_of_axis(*slice, x_shape[axis], strides[axis]));
    } else if (const auto* integer = std::get_if<std::int64_t>(&item)) {
      add_advanced({{}, {wrapped(*integer, x_shape[axis]) * strides[axis]}});
    } else if (const auto* flag = std::get_if<bool>(&item)) {
      add_advanced(true_elements(filled_array(DType::boolean, {}, *flag ? 1 : 0), 0));
    } else if (const auto* array = std::get_if<Array>(&item)) {
      const std::size_t end = axes[place + 1];
      add_advanced(array->type == DType::boolean
                       ? true_elements(*array, end == axis ? 0 : strides[end - 1])
                       : indices_on_axis(*array, x_shape[axis], strides[axis]));
    } else if (std::holds_alternative<NewAxis>(item)) {
      add_basic({{1}, {0}});
    } else {
      add_whole_axes(axis, axes[place + 1]);
    }
  }
  add_whole_axes(axes.back(), x_shape.size());

  const bool are_neighbours =
      advanced_items.empty() ||
      advanced_items.back() - advanced_items.front() + 1 == advanced_items.size();
  return outer_sum(are_neighbours ? outer_sum(before, advanced) : outer_sum(advanced, before),
                   after);
}

}  // namespace kograd::test
