#include "support/check.hpp"

#include "support/catch.hpp"

#include <sstream>
#include <utility>

namespace kograd::test {
namespace {

Axes to_axes(const AxisList& axes) { return axes ? Axes(*axes) : Axes(all_axes); }

std::string line(const char* tensor, const std::string& difference) {
  return difference.empty() ? difference : tensor + (" " + difference) + "\n";
}

StoredArray store_x(const Case& c, Random& random, const Memory& memory) {
  const Array x = c.words.empty() ? make_data(c.type, c.shape, c.axes, c.pattern, c.nans, random)
                                  : Array{c.type, c.shape, c.words};
  return StoredArray(x, c.layout, c.seed, memory);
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
  text << (c.skip_nan ? "nanmedian " : "median ") << name(c.type) << describe(c.shape) << ", axes "
       << (c.axes ? describe(*c.axes) : "all") << ", mode " << (c.mode == Mode::avg ? "avg" : "min")
       << ", ties " << tie_rules[static_cast<int>(c.ties)] << ", "
       << (c.words.empty() ? name(c.pattern) : "given data") << ", NaNs " << name(c.nans)
       << ", layouts " << name(c.layout) << "/" << name(c.result_layout) << "/"
       << name(c.gradient_layout) << ", seed " << c.seed;
  for (const auto& [is_set, flag] :
       {std::pair{c.keepdim, "keepdim"}, std::pair{c.with_index, "with_index"},
        std::pair{c.double_out, "double_out"}, std::pair{c.add_to, "add_to"},
        std::pair{c.omit_x, "omit_x"}, std::pair{c.any_pairs, "any_pairs"}}) {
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

std::string forward_faults(const Case& c, const ForwardRunner& runner, const Memory& memory) {
  Random random(c.seed);
  const StoredArray x = store_x(c, random, memory);
  const Medians expected = reference_median(x.initial(), c);
  const auto store_poison = [&](const Array& like) {
    return StoredArray(poisoned_array(like.type, like.shape), c.result_layout, random.bits(),
                       memory);
  };
  const StoredArray out = store_poison(expected.out);
  std::optional<StoredArray> index;
  impl::MedianArguments arguments = forward_arguments(c, x.tensor(), out.tensor());
  if (c.with_index) {
    arguments.index = index.emplace(store_poison(expected.index)).tensor();
  }
  runner(arguments);
  return line("out", out.difference_from(expected.out)) +
         line("index", index ? index->difference_from(expected.index) : "") + line("x", x.change());
}

std::string gradient_faults(const Case& c, const GradientRunner& runner, const Memory& memory) {
  Random random(c.seed);
  const StoredArray x = store_x(c, random, memory);
  const Array data = x.initial();
  Medians medians = reference_median(data, c);
  if (c.any_pairs) {
    draw_pairs(medians.index, static_cast<std::int64_t>(Rows(c.shape, c.axes).offsets.size()),
               random);
  }
  const Array incoming = make_gradient_data(c.type, medians.out.shape, random);
  const Array before =
      c.add_to ? make_gradient_data(c.type, c.shape, random) : poisoned_array(c.type, c.shape);
  const StoredArray index(medians.index, c.result_layout, random.bits(), memory);
  const StoredArray out_grad(incoming, c.result_layout, random.bits(), memory);
  // The seed is that of x, so equal layouts give equal strides.
  const StoredArray x_grad(before, c.gradient_layout, c.seed, memory);

  impl::MedianGradArguments arguments = gradient_arguments(
      c, x.tensor(), index.tensor(), out_grad.tensor(), x_grad.tensor(), c.add_to);
  if (c.omit_x && !shares_evenly(c)) {
    arguments.x.reset();
  }
  runner(arguments);
  const Array expected = reference_median_grad(data, index.initial(), out_grad.initial(), c,
                                               c.add_to ? &before : nullptr);
  return line("x_grad", x_grad.difference_from(expected, /*any_nan=*/true)) +
         line("x", x.change()) + line("index", index.change()) +
         line("out_grad", out_grad.change());
}

void check_forward(const Case& c, const ForwardRunner& runner, const Memory& memory) {
  INFO("forward: " << describe(c));
  CHECK(forward_faults(c, runner, memory) == std::string());
}

void check_gradient(const Case& c, const GradientRunner& runner, const Memory& memory) {
  INFO("gradient: " << describe(c));
  CHECK(gradient_faults(c, runner, memory) == std::string());
}

}  // namespace kograd::test
