#include "support/stored_scatter.hpp"

#include "support/catch.hpp"
#include "support/reference/scatter.hpp"

#include <algorithm>
#include <cstring>
#include <exception>
#include <numeric>

namespace kograd::test {
namespace {

std::string role_of_item(const int item) {
  return item < 0 ? "index" : "item " + std::to_string(item);
}

bool is_blank(const Array& array) { return array.words.empty(); }

Word index_word(const ScatterCase& c, const std::int64_t coordinate, const std::int64_t extent,
                Random& random) {
  const bool is_negative = c.has_negative_indices && random.chance(0.5);
  return truncate(c.index_type, static_cast<Word>(coordinate - (is_negative ? extent : 0)));
}

Array random_index_along_axis(const ScatterCase& c, Random& random) {
  Array index = filled_array(c.index_type, c.index.shape);
  const auto rank = static_cast<std::int64_t>(c.shape.size());
  const std::int64_t extent = rank == 0 ? 1 : c.shape[(c.axis + rank) % rank];
  const Rows lines(index.shape, Extents{c.axis});
  for (const std::int64_t start : lines.starts) {
    const Extents slots = random_slots(static_cast<std::int64_t>(lines.offsets.size()),
                                       std::max<std::int64_t>(extent, 1), c.hits, random);
    for (std::size_t entry = 0; entry < slots.size(); ++entry) {
      index.words[start + lines.offsets[entry]] = index_word(c, slots[entry], extent, random);
    }
  }
  return index;
}

/// The index tensors are the digits of one list of slots, so that together they follow `hits`.
void fill_key(ScatterCase& c, Random& random) {
  const std::vector<std::size_t> axes = first_axes(c.shape.size(), c.key);
  std::vector<std::pair<Array*, std::int64_t>> digits;
  std::int64_t slots = 1;
  for (std::size_t item = 0; item < c.key.size(); ++item) {
    Array* const array = std::get_if<Array>(&c.key[item]);
    if (array != nullptr && is_blank(*array) && array->type == DType::boolean) {
      const std::int64_t half = (count_elements(array->shape) + random.between(0, 1)) / 2;
      *array = random_mask(array->shape, c.true_count < 0 ? half : c.true_count, c.hits, random);
    } else if (array != nullptr && is_blank(*array)) {
      digits.emplace_back(array, std::max<std::int64_t>(c.shape[axes[item]], 1));
      slots *= digits.back().second;
    }
  }
  const Random same_start(random.bits());
  std::int64_t place_value = slots;
  for (const auto& [array, extent] : digits) {
    Random same = same_start;
    place_value /= extent;
    array->type = c.index_type;
    for (const std::int64_t slot :
         random_slots(count_elements(array->shape), slots, c.hits, same)) {
      array->words.push_back(index_word(c, slot / place_value % extent, extent, random));
    }
  }
}

/// A stride of 0 changes the count of a mask, which must agree with other tensors of the key.
Layout layout_of_item(const ScatterCase& c, const Array& array) {
  const auto is_tensor = [](const SubscriptItem& item) {
    return std::holds_alternative<Array>(item) || std::holds_alternative<bool>(item);
  };
  const bool keeps_count =
      array.type == DType::boolean && std::count_if(c.key.begin(), c.key.end(), is_tensor) > 1;
  return keeps_count && c.layouts.index == Layout::broadcast ? Layout::strided : c.layouts.index;
}

Extents draw_value_shape(const ScatterCase& c, Extents shape, Random& random) {
  if (c.value_form == ValueForm::scalar) {
    return {};
  }
  const bool stretches =
      c.value_form == ValueForm::stretched || c.value_form == ValueForm::one_element;
  for (std::int64_t& extent : shape) {
    if (stretches && (c.value_form == ValueForm::one_element || random.chance(0.5))) {
      extent = 1;
    } else if (c.value_form == ValueForm::oversized && !c.has_key() && !c.options.broadcast) {
      extent += random.chance(3.0 / (2.0 + static_cast<double>(shape.size()))) ? 1 : 0;
    }
  }
  while (stretches && !shape.empty() && shape.front() == 1 && random.chance(0.7)) {
    shape.erase(shape.begin());
  }
  while (stretches && c.has_key() && shape.size() < std::size_t{max_rank} && random.chance(0.15)) {
    shape.insert(shape.begin(), 1);
  }
  return shape;
}

std::int64_t most_operands(const Extents& x_shape, const Targets& targets) {
  Extents counts(count_elements(x_shape), 1);
  std::int64_t most = 1;
  for (const std::int64_t target : targets.elements) {
    most = std::max(most, ++counts[target]);
  }
  return most;
}

}  // namespace

StoredScatter::StoredScatter(const ScatterCase& c, const Memory& memory)
    : case_(c), memory_(&memory) {
  if (!c.is_put()) {
    case_.options.reduce = Reduce::assign;
  }
  case_.in_place = c.in_place && c.is_put() && !(c.is_gradient && c.x_grad == Store::skip);
  Random random(c.seed);
  store_indices(random);
  store_data(random);
}

// Equal layouts give equal strides to tensors of one shape, but for the indices.
Array StoredScatter::store(const std::string& role, const Array& array, const Layout layout) {
  const std::uint64_t seed = case_.seed + (role.front() == 'i' ? role.back() : 0);
  tensors_.erase(role);
  const StoredArray& stored =
      tensors_.try_emplace(role, array, layout, seed, *memory_).first->second;
  return layout == Layout::broadcast ? stored.initial() : array;
}

void StoredScatter::store_indices(Random& random) {
  ScatterCase& c = case_;
  if (!c.has_key()) {
    c.index = store("index", is_blank(c.index) ? random_index_along_axis(c, random) : c.index,
                    c.layouts.index);
    targets_ = targets_along_axis(c.shape, c.index, c.axis, c.options.broadcast);
    return;
  }
  fill_key(c, random);
  for (std::size_t item = 0; item < c.key.size(); ++item) {
    if (Array* const array = std::get_if<Array>(&c.key[item])) {
      *array = store(role_of_item(static_cast<int>(item)), *array, layout_of_item(c, *array));
    }
  }
  targets_ = targets_of_subscript(c.shape, c.key);
}

void StoredScatter::store_data(Random& random) {
  ScatterCase& c = case_;
  const bool multiplies = c.options.reduce == Reduce::mul;
  const std::int64_t factors = multiplies ? most_operands(c.shape, targets_) : 0;
  const auto data = [&](const std::vector<Word>& given, const Extents& shape, const Numbers numbers,
                        const bool are_factors) {
    if (!given.empty()) {
      return Array{c.type, shape, given};
    }
    return are_factors ? random_factors(c.type, shape, numbers, factors, random)
                       : random_array(c.type, shape, numbers, random);
  };
  const auto store_output = [&](const char* role, const Extents& shape, const Layout layout,
                                const bool is_added_to) {
    store(role, is_added_to ? data({}, shape, c.numbers, false) : poisoned_array(c.type, shape),
          layout);
  };

  const bool x_is_out = c.in_place && !c.is_gradient;
  c.x = store(x_is_out ? "out" : "x", data(c.x, c.shape, c.numbers, multiplies),
              x_is_out ? c.layouts.out : c.layouts.x)
            .words;
  if (c.is_put()) {
    const Extents shape = c.value_shape.value_or(draw_value_shape(c, targets_.shape, random));
    // One factor of 2 that stands for many would overflow.
    const bool repeats = count_elements(shape) < count_elements(targets_.shape) ||
                         c.value_form != ValueForm::full || c.layouts.value == Layout::broadcast;
    const Numbers numbers = repeats && factors > 16 ? Numbers::normal : c.numbers;
    c.value = store("value", data(c.value, shape, numbers, multiplies), c.layouts.value).words;
    c.value_shape = shape;
    if (c.is_gradient) {
      store_output("value_grad", shape, c.layouts.value_grad, c.value_grad == Store::add);
    }
  }
  const Extents& out_shape = c.is_put() ? c.shape : targets_.shape;
  if (c.is_gradient) {
    // Products must not overflow, and an infinite complex one depends on the grouping.
    const bool is_wild =
        c.numbers == Numbers::mixed || (c.numbers == Numbers::special && is_complex(c.type));
    const Numbers numbers = multiplies && is_wild ? Numbers::normal : c.numbers;
    c.out_grad = store(c.in_place ? "out" : "out_grad", data(c.out_grad, out_shape, numbers, false),
                       c.in_place ? c.layouts.out : c.layouts.out_grad)
                     .words;
  }
  if (!c.in_place) {
    store_output("out", c.is_gradient ? c.shape : out_shape, c.layouts.out,
                 c.is_gradient && c.x_grad == Store::add);
  }
}

void StoredScatter::spoil(const int item, const std::int64_t position, const std::int64_t content) {
  Array& array = item < 0 ? case_.index : std::get<Array>(case_.key[item]);
  array.words.at(position) = truncate(array.type, static_cast<Word>(content));
  store(role_of_item(item), array, case_.layouts.index);
}

// The one input that may be missing is the one that is updated in place.
const impl::Tensor& StoredScatter::tensor(const std::string& role) const {
  return tensors_.at(tensors_.count(role) != 0 ? role : "out").tensor();
}

impl::Value StoredScatter::value() const {
  if (case_.value_form != ValueForm::scalar) {
    return tensor("value");
  }
  impl::HostScalar scalar;
  const int size = size_of(component_of(case_.type));
  for (std::size_t part = 0; part < case_.value.size(); ++part) {
    std::memcpy(scalar.bytes + part * size, &case_.value[part], size);
  }
  return scalar;
}

impl::Gradient StoredScatter::gradient(const Store store, const std::string& role) const {
  return {store, store == Store::skip ? impl::Tensor() : tensor(role)};
}

impl::KeyItems StoredScatter::key() const {
  impl::KeyItems items;
  for (const SubscriptItem& item : case_.key) {
    std::visit(
        [&](const auto& content) {
          if constexpr (std::is_same_v<decltype(content), const Array&>) {
            items.emplace_back(tensor(role_of_item(static_cast<int>(items.size()))));
          } else {
            items.emplace_back(content);
          }
        },
        item);
  }
  return items;
}

impl::ScatterArguments StoredScatter::arguments() const {
  const ScatterCase& c = case_;
  const TakeOptions take{c.options.broadcast};
  const IndexPutOptions put{c.options.reduce == Reduce::add};
  if (!c.is_gradient) {
    const impl::Tensor& x = tensor("x");
    const impl::Tensor& out = tensor("out");
    switch (c.op) {
      case ScatterOp::put_along_axis:
        return impl::PutAlongAxisArguments{x, tensor("index"), value(), out, c.axis, c.options};
      case ScatterOp::take_along_axis:
        return impl::TakeAlongAxisArguments{x, tensor("index"), out, c.axis, take};
      case ScatterOp::index_put:
        return impl::IndexPutArguments{x, key(), value(), out, put};
      case ScatterOp::index_get:
        return impl::IndexGetArguments{x, key(), out};
    }
  }
  const impl::Tensor& g = tensor("out_grad");
  const impl::Gradient x_grad = gradient(c.x_grad, "out");
  if (c.op == ScatterOp::take_along_axis) {
    return impl::TakeAlongAxisGradArguments{tensor("index"), g, x_grad, c.axis, take};
  }
  if (c.op == ScatterOp::index_get) {
    return impl::IndexGetGradArguments{key(), g, x_grad};
  }
  const impl::Gradient value_grad = gradient(c.value_grad, "value_grad");
  if (c.op == ScatterOp::index_put) {
    return impl::IndexPutGradArguments{key(), g, x_grad, value_grad, put};
  }
  impl::PutAlongAxisGradArguments call{tensor("x"), tensor("index"), value(), g,
                                       x_grad,      value_grad,      c.axis,  c.options};
  const Reduce reduce = c.options.reduce;
  if (c.omits_unread &&
      (reduce == Reduce::assign || reduce == Reduce::add || reduce == Reduce::mean)) {
    call.x.reset();
    call.value.reset();
  }
  return call;
}

std::string StoredScatter::report(
    const std::function<std::string(const std::string&, const StoredArray&)>& difference) const {
  std::string lines;
  for (const auto& [role, stored] : tensors_) {
    lines += line(role == "out" && case_.is_gradient ? "x_grad" : role, difference(role, stored));
  }
  return lines;
}

std::string StoredScatter::faults() const {
  const ScatterCase& c = case_;
  const Array x{c.type, c.shape, c.x};
  const Array value{c.type, c.value_shape.value_or(Extents()), c.value};
  const Array g{c.type, c.is_put() ? c.shape : targets_.shape, c.out_grad};
  const PutInputs put{x, targets_, value, c.options.reduce, c.options.include_self};
  std::map<std::string, Array> addends;
  const auto before = [&](const char* role, const Store store) {
    return store == Store::add ? &(addends[role] = tensors_.at(role).initial()) : nullptr;
  };

  std::map<std::string, Expectation> expected;
  if (!c.is_gradient) {
    expected.emplace("out", c.is_put() ? reference_put(put) : reference_gather(x, targets_));
  } else if (c.is_put()) {
    PutGradients gradients =
        reference_put_grad(put, g, before("out", c.x_grad), before("value_grad", c.value_grad));
    expected.emplace("out", std::move(gradients.x));
    if (c.value_grad != Store::skip) {
      expected.emplace("value_grad", std::move(gradients.value));
    }
  } else {
    expected.emplace("out", reference_gather_grad(c.shape, targets_, g, before("out", c.x_grad)));
  }
  if (c.is_gradient && c.x_grad == Store::skip) {
    expected.erase("out");
  }
  return report([&](const std::string& role, const StoredArray& stored) {
    return expected.count(role) != 0 ? stored.difference_from(expected.at(role)) : stored.change();
  });
}

std::string StoredScatter::damage(const bool was_deferred) const {
  return report([&](const std::string& role, const StoredArray& stored) {
    const Store store = role == "out" ? case_.x_grad : case_.value_grad;
    const bool is_updated =
        (role == "out" && case_.in_place) || (case_.is_gradient && store == Store::add);
    const bool is_unspecified =
        (role == "out" || role == "value_grad") && (was_deferred || !is_updated);
    return is_unspecified ? stored.difference_from(stored.current()) : stored.change();
  });
}

std::string StoredScatter::changes() const {
  return report([](const std::string&, const StoredArray& stored) { return stored.change(); });
}

std::string scatter_faults(const ScatterCase& c, const ScatterRunner& runner,
                           const Memory& memory) {
  const StoredScatter call(c, memory);
  try {
    runner(call.arguments(), c.summation);
  } catch (const std::exception& error) {
    return line("the call threw", error.what());
  }
  return call.faults();
}

void check_scatter(const ScatterCase& c, const ScatterRunner& runner, const Memory& memory) {
  INFO(describe(c));
  CHECK(scatter_faults(c, runner, memory) == std::string());
}

}  // namespace kograd::test
