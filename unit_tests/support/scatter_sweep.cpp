#include "support/scatter_sweep.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace kograd::test {
namespace {

/// Of at most `size` elements, shared out among the axes at random.
Extents draw_shape(const int rank, std::int64_t size, Random& random) {
  Extents shape;
  for (int left = rank; left > 0; --left) {
    const double share = std::min(2.5 * random.uniform() / left, 1.0);
    shape.push_back(std::clamp<std::int64_t>(std::llround(std::pow(size, share)), 1, size));
    size /= shape.back();
  }
  if (rank > 0 && random.chance(0.05)) {
    shape.back() = 0;
  }
  random.shuffle(shape);
  return shape;
}

void draw_index_shape(ScatterCase& c, Random& random) {
  const auto rank = static_cast<std::int64_t>(c.shape.size());
  const std::int64_t along = rank == 0 ? 0 : random.between(0, rank - 1);
  c.axis = random.chance(0.3) ? along - std::max<std::int64_t>(rank, 1) : along;
  c.options.broadcast = random.chance(0.6);
  c.index = any_indices(c.shape);
  const auto changes = random.pick<double>({0, 0.3, 0.3, 1});
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    std::int64_t& extent = c.index.shape[axis];
    if (axis == along) {
      extent = extent == 0 || random.chance(0.03) ? 0 : random.between(1, 2 * extent + 3);
    } else if (!random.chance(changes)) {
      continue;
    } else if (!c.options.broadcast) {
      extent = random.between(extent == 0 || random.chance(0.1) ? 0 : 1, extent);
    } else {
      (random.chance(0.4) ? c.shape[axis] : extent) = 1;
    }
  }
}

Slice draw_slice(const std::int64_t extent, Random& random) {
  constexpr std::int64_t least = std::numeric_limits<std::int64_t>::min();
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  Slice slice;
  slice.step = random.chance(0.03) ? random.pick<std::int64_t>({least, most, -most})
                                   : random.pick<std::int64_t>({1, 1, 1, -1, -1, 2, -2, 3, -5});
  for (auto* bound : {&slice.start, &slice.stop}) {
    if (random.chance(0.35)) {
      *bound = random.chance(0.05) ? random.pick<std::int64_t>({least, most})
                                   : random.between(-extent - 2, extent + 2);
    }
  }
  // Most slices that select nothing are turned round.
  if (targets_of_subscript({extent}, {slice}).elements.empty() && random.chance(0.9)) {
    slice.step = slice.step > 0 ? -1 : 1;
  }
  return slice;
}

/// The last axes of `shape`, some of them 1.
Extents draw_broadcastable(const Extents& shape, Random& random) {
  const auto rank = static_cast<std::int64_t>(shape.size());
  Extents part(shape.begin() + (random.chance(0.75) ? 0 : random.between(0, rank)), shape.end());
  for (std::int64_t& extent : part) {
    extent = random.chance(0.2) ? 1 : extent;
  }
  return part;
}

/// All tensors of the key broadcast to `entries`, whose last extent is the count of the masks.
void draw_key(ScatterCase& c, const Extents& entries, Random& random) {
  const auto rank = static_cast<std::int64_t>(c.shape.size());
  const auto indices = random.pick<double>({0, 0.3, 0.3, 0.7});
  const auto masks = random.pick<double>({0, 0, 0.2, 0.6});
  c.true_count = entries.back();
  c.key.clear();
  bool has_ellipsis = false;
  for (std::int64_t axis = 0;;) {
    const std::int64_t left = rank - axis;
    if (random.chance(0.08)) {
      c.key.emplace_back(new_axis);
    } else if (random.chance(0.04)) {
      const bool flag = c.true_count != 0 || random.chance(0.3);
      c.key.push_back(random.chance(0.5) ? SubscriptItem(flag)
                                         : filled_array(DType::boolean, {}, flag ? 1 : 0));
    } else if (!has_ellipsis && random.chance(0.12)) {
      has_ellipsis = true;
      c.key.emplace_back(ellipsis);
      axis += random.between(0, left);
    } else if (left == 0 || (!has_ellipsis && random.chance(0.08))) {
      return;
    } else {
      const std::int64_t extent = c.shape[axis];
      const auto first = c.shape.begin() + axis;
      const Extents covered(first, first + random.between(1, random.chance(0.3) ? left : 1));
      const bool is_mask = random.chance(masks) && count_elements(covered) >= c.true_count;
      axis += is_mask ? static_cast<std::int64_t>(covered.size()) : 1;
      if (is_mask) {
        c.key.emplace_back(any_mask(covered));
      } else if (extent != 0 && random.chance(indices)) {
        c.key.emplace_back(any_indices(draw_broadcastable(entries, random)));
      } else if (extent != 0 && random.chance(0.15)) {
        c.key.emplace_back(random.between(-extent, extent - 1));
      } else {
        c.key.emplace_back(draw_slice(extent, random));
      }
    }
  }
}

/// Whether the selection has an allowed rank and at most `size` points.
bool selection_fits(const ScatterCase& c, const std::int64_t size, Random& random) {
  Subscript key = c.key;
  for (SubscriptItem& item : key) {
    if (auto* array = std::get_if<Array>(&item); array != nullptr && array->words.empty()) {
      *array = array->type == DType::boolean
                   ? random_mask(array->shape, c.true_count, Hits::sorted, random)
                   : filled_array(array->type, array->shape);
    }
  }
  const Extents shape = targets_of_subscript(c.shape, key).shape;
  return shape.size() <= std::size_t{max_rank} && count_elements(shape) <= size;
}

ScatterLayouts draw_layouts(Random& random) {
  const auto common = random.pick<Layout>({Layout::row_major, Layout::row_major, Layout::row_major,
                                           Layout::column_major, random.pick(output_layouts())});
  const auto deviates = random.pick<double>({0, 0.25, 1});
  const auto draw = [&](const std::vector<Layout>& layouts) {
    return random.chance(deviates) ? random.pick(layouts) : common;
  };
  return {draw(input_layouts()),  draw(input_layouts()), draw(input_layouts()),
          draw(output_layouts()), draw(input_layouts()), draw(output_layouts())};
}

}  // namespace

ScatterCase with_random_options(ScatterCase c, Random& random, const std::vector<DType>& types) {
  c.is_gradient = random.chance(0.5);
  c.type = random.pick(types);
  const bool has_float = std::count(types.begin(), types.end(), DType::f32) != 0;
  c.type = has_float && random.chance(0.2) ? DType::f32 : c.type;
  const bool reduces = c.op == ScatterOp::put_along_axis;
  c.options.reduce = random.pick(reductions_of(reduces ? c.type : DType::boolean));
  c.options.include_self = !reduces || random.chance(0.5);
  c.summation = random.pick<Summation>(
      {Summation::repeatable, Summation::repeatable, Summation::portable, Summation::fastest});

  c.hits = random.chance(0.2) ? Hits::uniform : random.pick(all_hits());
  c.has_negative_indices = random.chance(0.3);
  c.index_type = random.chance(0.5) ? DType::i32 : DType::i64;
  c.numbers = random.pick<Numbers>({Numbers::whole, Numbers::whole, Numbers::normal,
                                    Numbers::normal, Numbers::mixed, Numbers::special});
  c.value_form = random.pick<ValueForm>(
      {ValueForm::full, ValueForm::full, ValueForm::full, ValueForm::scalar, ValueForm::one_element,
       ValueForm::stretched, ValueForm::stretched, ValueForm::oversized});

  c.layouts = draw_layouts(random);
  const std::vector<Store> stores = {Store::overwrite, Store::overwrite, Store::add, Store::skip};
  c.x_grad = random.pick(stores);
  c.value_grad = random.pick(stores);
  if (c.x_grad == Store::skip && (!c.is_put() || c.value_grad == Store::skip)) {
    c.x_grad = Store::overwrite;
  }
  c.in_place = c.is_put() && random.chance(0.3) && (!c.is_gradient || c.x_grad == Store::overwrite);
  c.omits_unread = random.chance(0.5);
  c.seed = random.bits() >> 40;
  return c;
}

std::vector<ScatterCase> variations_of(const ScatterCase& c, const int count, Random& random,
                                       const std::vector<DType>& types) {
  ScatterCase gather = c;
  gather.op = c.has_key() ? ScatterOp::index_get : ScatterOp::take_along_axis;
  std::vector<ScatterCase> cases;
  cases.reserve(count);
  for (int number = 0; number < count; ++number) {
    cases.push_back(with_random_options(number % 4 == 3 ? gather : c, random, types));
  }
  return cases;
}

ScatterCase random_scatter_case(const ScatterOp op, const int rank, const std::int64_t size,
                                Random& random) {
  ScatterCase c;
  c.op = op;
  c.shape = draw_shape(rank, size, random);
  if (!c.has_key()) {
    draw_index_shape(c, random);
    return with_random_options(c, random);
  }
  do {
    const std::int64_t most_entries = random.chance(0.7) ? std::min<std::int64_t>(size, 12) : size;
    const auto entry_rank = random.pick<int>({1, 1, 1, 2, 2, 3});
    draw_key(c, draw_shape(entry_rank, most_entries, random), random);
  } while (!selection_fits(c, 4 * size, random));
  return with_random_options(c, random);
}

}  // namespace kograd::test
