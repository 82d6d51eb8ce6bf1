/// \file
/// Seeded calls of kron and kron_grad, checked against the reference.
#pragma once

#include "kron/runners.hpp"
#include "support/random_array.hpp"
#include "support/stored_array.hpp"

#include <string>
#include <vector>

namespace kograd::test {

using Store = impl::Gradient::Store;

struct KronCase {
  Extents x;
  Extents y;
  DType type = DType::f32;
  Numbers numbers = Numbers::whole;
  Layout out_layout = Layout::row_major;
  Layout factor_layout = Layout::row_major;
  Layout gradient_layout = Layout::row_major;
  Store x_store = Store::overwrite;
  Store y_store = Store::overwrite;
  std::uint64_t seed = 0;
};

std::string describe(const KronCase& c);

/// The element types of kron in this build.
std::vector<DType> kron_types();

/// The same shapes, with everything else drawn.
KronCase varied(KronCase c, Random& random);

/// Ranks from 0 to 9, and at most `max_size` elements in `out`.
KronCase random_kron_case(std::int64_t max_size, Random& random);

/// Pairs of shapes, each also the other way round: tiny factors, vectors, and sizes at the edges of
/// groups of lanes, segments and strips. Their products have at most 40,000 elements.
std::vector<KronCase> telling_shapes();

/// Checks both passes, and that they change nothing else.
void check_kron(const KronCase& c, const KronRunner& runner);

struct KronGradBits {
  std::vector<Word> x_grad;
  std::vector<Word> y_grad;
};

KronGradBits kron_grad_bits(const KronCase& c, const KronRunner& runner);

/// Checks that each gradient has the same bits alone, beside the other, and in another layout.
void check_gradients_are_independent(KronCase c, const KronRunner& runner);

}  // namespace kograd::test
