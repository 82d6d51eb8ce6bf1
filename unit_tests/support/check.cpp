#include "support/check.hpp"

#include "support/catch.hpp"

#include <sstream>
#include <utility>

namespace kograd::test {
namespace {

Axes to_axes(const AxisList& axes) { return axes ? Axes(*axes) : Axes(all_axes); }

/// The x and the mask of a case in memory, and the settings with the missing data that it drew.
struct Inputs {
  Inputs(const Case& c, Random& random, const Memory& memory)
      : settings(c), x(make_x(c, settings, random), c.layout, c.seed, memory) {
    if (settings.mask) {
      // With the seed of x, equal layouts give like strides.
      settings.mask = mask.emplace(*settings.mask, c.mask_layout, c.seed, memory).initial();
      missing.mask = mask->tensor();
    }
    if (settings.fill) {
      missing.fill = is_floating(c.type) ? impl::GivenNumber(to_double(c.type, *settings.fill))
                                         : impl::GivenNumber(to_integer(c.type, *settings.fill));
    }
  }

  std::string changes() const {
    return line("x", x.change()) + line("mask", mask ? mask->change() : "");
  }

  Settings settings;
  StoredArray x;
  std::optional<StoredArray> mask;
  impl::MissingData missing;

 private:
  static Array make_x(const Case& c, Settings& settings, Random& random) {
    Array x = c.words.empty() ? make_data(c.type, c.shape, c.axes, c.pattern, c.nans, random)
                              : Array{c.type, c.shape, c.words};
    make_holes(c.holes, x, settings, random);
    return x;
  }
};

std::optional<impl::Tensor> tensor_of(const std::optional<StoredArray>& array) {
  return array ? std::optional(array->tensor()) : std::nullopt;
}

Quantiles quantiles_of(const Settings& settings) {
  return settings.q_is_list ? Quantiles(settings.q) : Quantiles(settings.q.at(0));
}

std::string describe_statistic(const Case& c) {
  if (c.statistic != Statistic::quantile) {
    return c.statistic == Statistic::median ? "median" : "kth_value " + std::to_string(c.k);
  }
  constexpr const char* methods[] = {"linear", "lower", "higher", "nearest", "midpoint"};
  std::ostringstream text;
  text.precision(17);
  text << "quantile " << methods[static_cast<int>(c.method)] << (c.q_is_list ? " list" : "");
  for (const double q : c.q) {
    text << " " << q;
  }
  return text.str();
}

/// Ordinary numbers, or values that show a multiplication by zero or a sum with it.
Array make_gradient_data(const DType type, const Extents& shape, Random& random) {
  const auto pattern =
      random.pick<Pattern>({Pattern::normal, Pattern::normal, Pattern::wide_range,
                            Pattern::infinities, Pattern::signed_zeros, Pattern::subnormals});
  const Nans nans = pattern == Pattern::infinities ? Nans::few : Nans::none;
  return make_data(type, shape, std::nullopt, pattern, nans, random);
}

void draw_pairs(Array& index, const std::int64_t length, Random& random) {
  for (std::size_t entry = 0; entry < index.words.size(); entry += 2) {
    const bool empty = length == 0 || random.chance(0.1);
    for (const std::size_t side : {entry, entry + 1}) {
      index.words[side] = static_cast<Word>(empty ? -1 : random.between(0, length - 1));
    }
  }
}

}  // namespace

std::string describe(const Case& c) {
  constexpr const char* tie_rules[] = {"automatic", "indexed", "evenly"};
  std::ostringstream text;
  text << (c.skip_nan ? "nan" : "") << describe_statistic(c) << " " << name(c.type)
       << describe(c.shape) << ", axes " << (c.axes ? describe(*c.axes) : "all") << ", mode "
       << (c.mode == Mode::avg ? "avg" : "min") << ", ties " << tie_rules[static_cast<int>(c.ties)]
       << ", " << (c.words.empty() ? name(c.pattern) : "given data") << ", NaNs " << name(c.nans)
       << ", layouts " << name(c.layout) << "/" << name(c.result_layout) << "/"
       << name(c.gradient_layout) << "/" << name(c.mask_layout) << ", seed " << c.seed;
  for (const auto& [is_set, flag] :
       {std::pair{c.keepdim, "keepdim"}, std::pair{c.with_index, "with_index"},
        std::pair{c.double_out, "double_out"}, std::pair{c.add_to, "add_to"},
        std::pair{c.omit_x, "omit_x"}, std::pair{c.any_pairs, "any_pairs"},
        std::pair{c.with_count, "with_count"}, std::pair{c.holes.fill || c.fill, "fill"},
        std::pair{c.holes.mask || c.mask, "mask"}}) {
    if (is_set) {
      text << ", " << flag;
    }
  }
  return text.str();
}

impl::MedianArguments forward_arguments(const Settings& settings, const impl::Tensor& x,
                                        const impl::Tensor& out,
                                        const std::optional<impl::Tensor>& index) {
  const char* const op = settings.skip_nan ? "kograd::nanmedian" : "kograd::median";
  return {
      op, settings.skip_nan, x, out, index, to_axes(settings.axes), {settings.mode, settings.ties}};
}

impl::MedianGradArguments gradient_arguments(const Settings& settings,
                                             const std::optional<impl::Tensor>& x,
                                             const impl::Tensor& index,
                                             const impl::Tensor& out_grad,
                                             const impl::Tensor& x_grad, const bool add_to) {
  using Store = impl::Gradient::Store;
  const char* const op = settings.skip_nan ? "kograd::nanmedian_grad" : "kograd::median_grad";
  return {op,
          x,
          index,
          out_grad,
          {add_to ? Store::add : Store::overwrite, x_grad},
          to_axes(settings.axes),
          {settings.mode, settings.ties}};
}

SelectCall call_of(const Settings& settings, const impl::MedianArguments& median) {
  if (settings.statistic == Statistic::quantile) {
    return impl::QuantileArguments{settings.skip_nan ? "kograd::nanquantile" : "kograd::quantile",
                                   settings.skip_nan,
                                   median.x,
                                   quantiles_of(settings),
                                   median.out,
                                   median.index,
                                   median.axes,
                                   {settings.method},
                                   median.missing,
                                   median.count};
  }
  if (settings.statistic == Statistic::kth_value) {
    return impl::KthValueArguments{"kograd::kth_value", median.x,     settings.k,
                                   median.out,          median.index, median.axes};
  }
  return median;
}

GradCall call_of(const Settings& settings, const impl::MedianGradArguments& median,
                 const std::optional<impl::Tensor>& count) {
  if (settings.statistic == Statistic::quantile) {
    return impl::QuantileGradArguments{
        settings.skip_nan ? "kograd::nanquantile_grad" : "kograd::quantile_grad",
        settings.skip_nan,
        quantiles_of(settings),
        median.index,
        count,
        median.out_grad,
        median.x_grad,
        median.axes,
        {settings.method}};
  }
  if (settings.statistic == Statistic::kth_value) {
    return impl::KthValueGradArguments{"kograd::kth_value_grad", median.index, median.out_grad,
                                       median.x_grad, median.axes};
  }
  return median;
}

namespace {

std::string selection_faults(const Case& c, const SelectionRunner& runner, const Memory& memory) {
  Random random(c.seed);
  const Inputs inputs(c, random, memory);
  const Statistics expected = reference_selection(inputs.x.initial(), inputs.settings);
  const auto store_poison = [&](const Array& like) {
    return StoredArray(poisoned_array(like.type, like.shape), c.result_layout, random.bits(),
                       memory);
  };
  const StoredArray out = store_poison(expected.out);
  const auto index = c.with_index ? std::optional(store_poison(expected.index)) : std::nullopt;
  const auto count = c.with_count ? std::optional(store_poison(expected.count)) : std::nullopt;
  impl::MedianArguments arguments =
      forward_arguments(c, inputs.x.tensor(), out.tensor(), tensor_of(index));
  arguments.missing = inputs.missing;
  arguments.count = tensor_of(count);
  runner(call_of(c, arguments));
  return line("out", out.difference_from(expected.out)) +
         line("index", index ? index->difference_from(expected.index) : "") +
         line("count", count ? count->difference_from(expected.count) : "") + inputs.changes();
}

std::string differentiation_faults(const Case& c, const DifferentiationRunner& runner,
                                   const Memory& memory) {
  Random random(c.seed);
  const Inputs inputs(c, random, memory);
  const Array data = inputs.x.initial();
  Statistics selected = reference_selection(data, inputs.settings);
  if (c.any_pairs && c.statistic == Statistic::median) {
    draw_pairs(selected.index, static_cast<std::int64_t>(Rows(c.shape, c.axes).offsets.size()),
               random);
  }
  const Array incoming = make_gradient_data(c.type, selected.out.shape, random);
  const Array before =
      c.add_to ? make_gradient_data(c.type, c.shape, random) : poisoned_array(c.type, c.shape);
  const StoredArray index(selected.index, c.result_layout, random.bits(), memory);
  const StoredArray out_grad(incoming, c.result_layout, random.bits(), memory);
  // The seed is that of x, so equal layouts give equal strides.
  const StoredArray x_grad(before, c.gradient_layout, c.seed, memory);
  std::optional<StoredArray> count;
  if (c.statistic == Statistic::quantile && c.skip_nan &&
      (c.with_count || c.method == Method::linear)) {
    count.emplace(selected.count, c.result_layout, random.bits(), memory);
  }

  impl::MedianGradArguments arguments = gradient_arguments(
      c, inputs.x.tensor(), index.tensor(), out_grad.tensor(), x_grad.tensor(), c.add_to);
  if (c.omit_x && !shares_evenly(c)) {
    arguments.x.reset();
  } else {
    arguments.missing = inputs.missing;
  }
  runner(call_of(c, arguments, tensor_of(count)));
  const Array expected = reference_gradient(data, index.initial(), out_grad.initial(),
                                            inputs.settings, c.add_to ? &before : nullptr);
  return line("x_grad", x_grad.difference_from(expected, /*any_nan=*/true)) + inputs.changes() +
         line("index", index.change()) + line("out_grad", out_grad.change()) +
         line("count", count ? count->change() : "");
}

SelectionRunner of_medians(const ForwardRunner& runner) {
  return [&](const SelectCall& call) { runner(std::get<impl::MedianArguments>(call)); };
}

DifferentiationRunner of_medians(const GradientRunner& runner) {
  return [&](const GradCall& call) { runner(std::get<impl::MedianGradArguments>(call)); };
}

}  // namespace

void check_selection(const Case& c, const SelectionRunner& runner, const Memory& memory) {
  INFO("forward: " << describe(c));
  CHECK(selection_faults(c, runner, memory) == std::string());
}

void check_differentiation(const Case& c, const DifferentiationRunner& runner,
                           const Memory& memory) {
  INFO("gradient: " << describe(c));
  CHECK(differentiation_faults(c, runner, memory) == std::string());
}

void check_forward(const Case& c, const ForwardRunner& runner, const Memory& memory) {
  check_selection(c, of_medians(runner), memory);
}

void check_gradient(const Case& c, const GradientRunner& runner, const Memory& memory) {
  check_differentiation(c, of_medians(runner), memory);
}

std::string forward_faults(const Case& c, const ForwardRunner& runner, const Memory& memory) {
  return selection_faults(c, of_medians(runner), memory);
}

std::string gradient_faults(const Case& c, const GradientRunner& runner, const Memory& memory) {
  return differentiation_faults(c, of_medians(runner), memory);
}

}  // namespace kograd::test
