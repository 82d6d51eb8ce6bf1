/// \file
/// Gathers, scatters and their gradients as plain loops, in time linear in x and the points.
#pragma once

#include "support/reference/number.hpp"
#include "support/reference/targets.hpp"

#include <kograd/scatter_options.hpp>

namespace kograd::test {

/// The logical inputs of a put operator. An index_put is `assign`, or `add` if it accumulates.
struct PutInputs {
  const Array& x;
  const Targets& targets;
  const Array& value;
  Reduce reduce;
  bool include_self;
};

struct PutGradients {
  Expectation x;
  Expectation value;
};

Expectation reference_gather(const Array& x, const Targets& targets);
Expectation reference_put(const PutInputs& put);

/// A gradient is added to its `before`, if that is not null.
Expectation reference_gather_grad(const Extents& x_shape, const Targets& targets,
                                  const Array& out_grad, const Array* before);
PutGradients reference_put_grad(const PutInputs& put, const Array& out_grad, const Array* x_before,
                                const Array* value_before);

}  // namespace kograd::test
