#include "select_case.hpp"

namespace kograd::perf {
namespace {

using impl::DType;
using Marker = SelectCase::Marker;
using Pass = SelectCase::Pass;

unsigned axis_bits(const SelectCase& c) {
  unsigned bits = 0;
  for (const std::int64_t axis : c.axes) {
    bits |= 1U << axis;
  }
  return bits;
}

Form x_form(const SelectCase& c) { return {c.type, c.shape, c.column_major}; }
Form mask_form(const SelectCase& c) { return {DType::boolean, c.shape, c.column_major}; }

Form out_form(const SelectCase& c) {
  Form form{c.type, {}, c.column_major};
  if (!c.q.empty()) {
    form.shape.push_back(static_cast<std::int64_t>(c.q.size()));
  }
  for (std::size_t axis = 0; axis < c.shape.size(); ++axis) {
    if (((axis_bits(c) >> axis) & 1U) == 0) {
      form.shape.push_back(c.shape[axis]);
    }
  }
  return form;
}

Form index_form(const SelectCase& c) {
  Form form{DType::i64, out_form(c).shape, c.column_major};
  if (!c.k) {
    form.shape.push_back(2);
  }
  return form;
}

/// The tensors of the forward pass. Its result also serves as the incoming gradient.
struct Tensors {
  impl::Tensor x;
  impl::Tensor out;
  std::optional<impl::Tensor> index;
  impl::MissingData missing;

  Tensors(const SelectCase& c, Operands& operands) : out(operands.output(1, out_form(c))) {
    Contents contents{c.data, axis_bits(c), c.missing_share};
    if (c.marker == Marker::mask) {
      missing.mask = operands.input(1, mask_form(c), {Data::uniform, 0, c.missing_share});
      contents.missing_share = 0;
    } else if (c.marker == Marker::fill) {
      missing.fill = fill_value;
      contents.has_fill_value = true;
    }
    x = operands.input(0, x_form(c), contents);
    if (c.pass != Pass::forward) {
      index = operands.output(2, index_form(c));
    }
  }
};

MedianOptions median_options(const SelectCase& c) {
  return {c.is_gradient() ? Mode::min : Mode::avg,
          c.pass == Pass::gradient_evenly ? Ties::evenly : Ties::indexed};
}

Call bind_forward(const SelectCase& c, const Tensors& t, const Backend& backend) {
  const bool skips = c.missing_share > 0;
  if (c.k) {
    return backend.bind(
        impl::KthValueArguments{"kograd::kth_value", t.x, *c.k, t.out, t.index, c.axes});
  }
  if (!c.q.empty()) {
    return backend.bind(impl::QuantileArguments{"kograd::quantile", skips, t.x, c.q, t.out, t.index,
                                                c.axes, QuantileOptions{}, t.missing});
  }
  return backend.bind(impl::MedianArguments{"kograd::median", skips, t.x, t.out, t.index, c.axes,
                                            median_options(c), t.missing});
}

/// \pre A gradient is of a median, or of quantiles that skip nothing.
Call prepare(const SelectCase& c, Operands& operands) {
  const Backend& backend = operands.backend();
  const Tensors t(c, operands);
  Call forward = bind_forward(c, t, backend);
  if (!t.index || !c.is_gradient()) {
    return forward;
  }
  forward();
  const impl::Gradient x_grad = into(operands.output(0, x_form(c)));
  if (!c.q.empty()) {
    return backend.bind(impl::QuantileGradArguments{"kograd::quantile_grad", false, c.q, *t.index,
                                                    std::nullopt, t.out, x_grad, c.axes,
                                                    QuantileOptions{}});
  }
  return backend.bind(impl::MedianGradArguments{"kograd::median_grad", t.x, *t.index, t.out, x_grad,
                                                c.axes, median_options(c), t.missing});
}

}  // namespace

Work SelectCase::work() const {
  constexpr const char* passes[] = {"forward", "forward_with_index", "gradient_indexed",
                                    "gradient_evenly"};
  constexpr const char* markers[] = {"nan", "fill", "mask"};
  Description description = Description()
                                .list("shape", shape)
                                .list("axes", axes)
                                .number("nan_share", missing_share)
                                .word("step", passes[static_cast<int>(pass)])
                                .type("dtype", type)
                                .data("data", data)
                                .flag("column_major", column_major)
                                .word("marker", markers[static_cast<int>(marker)])
                                .list("q", q);
  if (k) {
    description.number("k", static_cast<double>(*k));
  }
  const std::int64_t x_bytes = x_form(*this).bytes();
  const std::int64_t bytes = x_bytes * (pass == Pass::gradient_evenly ? 2 : 1) +
                             out_form(*this).bytes() +
                             (pass == Pass::forward ? 0 : index_form(*this).bytes()) +
                             (marker == Marker::mask ? mask_form(*this).bytes() : 0);
  return {description, type, bytes, x_bytes,
          [*this](Operands& operands) { return prepare(*this, operands); }};
}

}  // namespace kograd::perf
