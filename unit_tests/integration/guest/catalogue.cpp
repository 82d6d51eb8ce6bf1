#include "integration/guest/catalogue.hpp"

#include "support/backend.hpp"

#include <utility>

namespace kograd::test {
namespace {

using namespace impl;
using Store = Gradient::Store;

Gradient into(Operands& make, const Extents& shape) {
  return {Store::overwrite, make.output(shape)};
}

Gradient onto(Operands& make, const Extents& shape) { return {Store::add, make.updated(shape)}; }

/// Adds entries that share a description of their shapes.
class Section {
 public:
  Section(std::vector<Entry>& entries, std::string shapes)
      : entries_(entries), shapes_(std::move(shapes)) {}

  void add(const char* op, const std::string& variant, const Waits waits,
           std::function<AnyArguments(Operands&)> make,
           const Summation summation = Summation::repeatable) const {
    entries_.push_back(
        {op, op + (" " + variant + " " + shapes_), waits, std::move(make), summation});
  }

  /// For the selections, whose arguments name the operator.
  void add(const char* op, const Waits waits,
           const std::function<AnyArguments(const char*, Operands&)>& make) const {
    add(op, "of", waits, [=](Operands& operands) { return make(op, operands); });
  }

 private:
  std::vector<Entry>& entries_;
  std::string shapes_;
};

Quantiles spread_quantiles(const int count) {
  std::vector<double> q(count);
  for (int i = 0; i < count; ++i) {
    q[i] = (i + 0.5) / count;
  }
  return q;
}

void add_selections(std::vector<Entry>& entries, const Extents& x, const int axis) {
  const Section section(entries, describe(x) + " along " + std::to_string(axis));
  const std::int64_t length = x[axis];
  const std::int64_t rows = x[1 - axis];
  const auto missing = [=](Operands& make) { return MissingData{7, make.mask(x)}; };

  section.add("kograd::median", Waits::never, [=](const char* op, Operands& make) {
    return MedianArguments{op, false, make.data(x), make.output({rows}), {}, axis, {}};
  });
  section.add("kograd::nanmedian_with_index", Waits::never, [=](const char* op, Operands& make) {
    return MedianArguments{op,
                           true,
                           make.data_with_nans(x),
                           make.output({rows}),
                           make.output({rows, 2}, DType::i64),
                           axis,
                           {},
                           missing(make),
                           make.output({rows}, DType::i64)};
  });
  if (length == 0) {
    return;
  }
  section.add("kograd::median_grad", Waits::for_indices, [=](const char* op, Operands& make) {
    return MedianGradArguments{op,
                               {},
                               make.index({rows, 2}, length),
                               make.data({rows}),
                               into(make, x),
                               axis,
                               {Mode::avg, Ties::indexed}};
  });
  section.add("kograd::nanmedian_grad", Waits::for_indices, [=](const char* op, Operands& make) {
    return MedianGradArguments{op,
                               make.data_with_nans(x),
                               make.index({rows, 2}, length),
                               make.data({rows}),
                               onto(make, x),
                               axis,
                               {},
                               missing(make)};
  });
  section.add("kograd::quantile", Waits::never, [=](const char* op, Operands& make) {
    return QuantileArguments{
        op, false, make.data(x), spread_quantiles(3), make.output({3, rows}), {}, axis, {}};
  });
  section.add("kograd::nanquantile_with_index", Waits::never, [=](const char* op, Operands& make) {
    return QuantileArguments{op,
                             true,
                             make.data_with_nans(x),
                             spread_quantiles(9),
                             make.output({9, rows}),
                             make.output({9, rows, 2}, DType::i64),
                             axis,
                             {}};
  });
  section.add("kograd::nanquantile_grad", Waits::for_indices, [=](const char* op, Operands& make) {
    return QuantileGradArguments{op,
                                 true,
                                 spread_quantiles(9),
                                 make.index({9, rows, 2}, length),
                                 make.index({rows}, length),
                                 make.data({9, rows}),
                                 onto(make, x),
                                 axis,
                                 {}};
  });
  section.add("kograd::kth_value_with_index", Waits::never, [=](const char* op, Operands& make) {
    return KthValueArguments{op,
                             make.data_with_nans(x),
                             length / 4,
                             make.output({rows}),
                             make.output({rows}, DType::i64),
                             axis};
  });
  section.add("kograd::kth_value_grad", Waits::for_indices, [=](const char* op, Operands& make) {
    return KthValueGradArguments{op, make.index({rows}, length), make.data({rows}), into(make, x),
                                 axis};
  });
}

struct AlongAxis {
  Extents x;
  Extents index;
  int axis = 0;
  bool crowded = false;
};

/// Each call twice: with the index, and with a plan of it.
void add_along_axis(std::vector<Entry>& entries, const AlongAxis& shapes) {
  const Extents x = shapes.x;
  const int axis = shapes.axis;
  const Section section(entries, describe(x) + " at " + describe(shapes.index));
  Extents points = x;
  points[axis] = shapes.index[axis];
  const auto plan_arguments = [=](Operands& make) {
    return ScatterPlanArguments{
        make.index(shapes.index, x[axis], shapes.crowded),
        make_tensor(nullptr, DType::f32, static_cast<int>(x.size()), x.data()).shape, axis};
  };
  section.add(ScatterPlanArguments::op, "of", Waits::to_build, plan_arguments);

  using Make = std::function<ScatterArguments(Operands&, const Tensor& index)>;
  const auto add = [&](const char* op, const std::string& variant, const Make& call,
                       const Summation summation = Summation::repeatable) {
    section.add(
        op, variant, Waits::for_indices,
        [=](Operands& make) { return call(make, plan_arguments(make).index); }, summation);
    if (summation == Summation::repeatable && !shapes.crowded) {
      section.add(op, variant + " by a plan", Waits::never, [=](Operands& make) {
        return PlannedArguments{call(make, {}), Caller()(plan_arguments(make)).plan};
      });
    }
  };

  const Make add_in_place = [=](Operands& make, const Tensor& index) {
    const Tensor out = make.updated(x);
    return PutAlongAxisArguments{out, index, make.data(points), out, axis, {Reduce::add}};
  };
  const char* const put = PutAlongAxisArguments::op;
  const char* const put_grad = PutAlongAxisGradArguments::op;
  add(put, "add in place", add_in_place);
  add(put_grad, "amax onto both", [=](Operands& make, const Tensor& index) {
    return PutAlongAxisGradArguments{make.data(x), index,         make.data_with_nans(points),
                                     make.data(x), onto(make, x), onto(make, points),
                                     axis,         {Reduce::amax}};
  });
  if (shapes.crowded) {
    return;
  }
  add(put, "portable add in place", add_in_place, Summation::portable);
  add(put, "fastest add in place", add_in_place, Summation::fastest);
  add(put, "assign", [=](Operands& make, const Tensor& index) {
    return PutAlongAxisArguments{make.data(x), index, make.data(points), make.output(x), axis, {}};
  });
  add(put, "mean of a number in place", [=](Operands& make, const Tensor& index) {
    const Tensor out = make.updated(x);
    return PutAlongAxisArguments{out, index, scalar_of(3.0F), out, axis, {Reduce::mean}};
  });
  add(put_grad, "add of a number onto both", [=](Operands& make, const Tensor& index) {
    return PutAlongAxisGradArguments{
        {}, index, {}, make.data(x), onto(make, x), onto(make, {}), axis, {Reduce::add}};
  });
  add(put_grad, "assign of a number onto both", [=](Operands& make, const Tensor& index) {
    return PutAlongAxisGradArguments{{},   index, {}, make.data(x), onto(make, x), onto(make, {}),
                                     axis, {}};
  });
  add(put_grad, "mul by a number in place", [=](Operands& make, const Tensor& index) {
    const Tensor both = make.updated(x);
    return PutAlongAxisGradArguments{
        make.data(x),   index, scalar_of(-1.0F), both, {Store::overwrite, both},
        into(make, {}), axis,  {Reduce::mul}};
  });
  add(TakeAlongAxisArguments::op, "of", [=](Operands& make, const Tensor& index) {
    return TakeAlongAxisArguments{make.data(x), index, make.output(points), axis, {}};
  });
  add(TakeAlongAxisGradArguments::op, "onto", [=](Operands& make, const Tensor& index) {
    return TakeAlongAxisGradArguments{index, make.data(points), onto(make, x), axis, {}};
  });
}

/// The four operators with one key, whose selection and value have these shapes.
void add_by_key(const Section& section, const std::string& variant, const Extents& x,
                const std::function<KeyItems(Operands&)>& key, const Extents& selection,
                const Extents& value, const Waits of_put, const Waits of_get) {
  section.add(IndexPutArguments::op, variant, of_put, [=](Operands& make) {
    const Tensor out = make.updated(x);
    return IndexPutArguments{out, key(make), make.data(value), out, {true}};
  });
  section.add(IndexPutGradArguments::op, variant, of_put, [=](Operands& make) {
    return IndexPutGradArguments{key(make), make.data(x), onto(make, x), onto(make, value), {}};
  });
  section.add(IndexGetArguments::op, variant, of_get, [=](Operands& make) {
    return IndexGetArguments{make.data(x), key(make), make.output(selection)};
  });
  section.add(IndexGetGradArguments::op, variant, of_get, [=](Operands& make) {
    return IndexGetGradArguments{key(make), make.data(selection), onto(make, x)};
  });
}

void add_indexing(std::vector<Entry>& entries, const std::int64_t rows,
                  const std::int64_t columns) {
  const Extents x{rows, columns};
  const Section section(entries, describe(x));
  const std::int64_t half = rows * columns / 2;
  constexpr Waits checks = Waits::for_indices;
  const auto of_rows = [=](Operands& make) { return KeyItems{make.index({2 * rows}, rows)}; };
  const auto of_points = [=](Operands& make) {
    return KeyItems{make.index({half}, rows), make.index({half}, columns)};
  };
  const auto of_mask = [=](Operands& make) { return KeyItems{make.mask(x)}; };
  const auto of_slices = [](Operands& /*make*/) { return KeyItems{Slice{{}, {}, -2}}; };
  add_by_key(section, "rows", x, of_rows, {2 * rows, columns}, {columns}, checks, checks);
  add_by_key(section, "points", x, of_points, {half}, {half}, checks, checks);
  add_by_key(section, "mask", x, of_mask, {half}, {half}, checks, checks);
  add_by_key(section, "mask and a number", x, of_mask, {half}, {}, Waits::never, checks);
  add_by_key(section, "slices", x, of_slices, {rows / 2, columns}, {columns}, Waits::never,
             Waits::never);

  section.add(IndexPutArguments::op, "two masks", Waits::to_count, [=](Operands& make) {
    const Tensor out = make.updated({columns, columns});
    return IndexPutArguments{
        out, {make.mask({columns}), make.mask({columns})}, scalar_of(1.0F), out, {}};
  });
  section.add(IndexedShapeArguments::op, "mask", Waits::to_count, [=](Operands& make) {
    return IndexedShapeArguments{{2, {rows, columns}}, of_mask(make)};
  });
}

void add_kron(std::vector<Entry>& entries, const Extents& x, const Extents& y) {
  const Section section(entries, describe(x) + " and " + describe(y));
  const Extents out{x[0] * y[0], x[1] * y[1]};
  section.add("kograd::kron", "of", Waits::never, [=](Operands& make) {
    return KronArguments{make.data(x), make.data(y), make.output(out)};
  });
  section.add("kograd::kron_grad", "of", Waits::never, [=](Operands& make) {
    return KronGradArguments{make.data(x), make.data(y), make.data(out), onto(make, x),
                             onto(make, y)};
  });
}

void add_kron_apply(std::vector<Entry>& entries, const std::vector<Extents>& shapes,
                    const std::int64_t batch) {
  Extents x{1, batch};
  Extents out{1, batch};
  std::string text = std::to_string(batch) + " vectors";
  for (const Extents& shape : shapes) {
    out[0] *= shape[0];
    x[0] *= shape[1];
    text += " " + describe(shape);
  }
  const auto factors = [=](Operands& make) {
    std::vector<KronFactor<Tensor>> list;
    for (const Extents& shape : shapes) {
      list.push_back({make.data(shape)});
    }
    return list;
  };
  const Section section(entries, text);
  section.add("kograd::kron_apply", "of", Waits::never, [=](Operands& make) {
    return KronApplyArguments{factors(make), make.data(x), make.output(out), {}};
  });
  section.add("kograd::kron_apply_grad", "onto all", Waits::never, [=](Operands& make) {
    KronApplyGradArguments call{factors(make), make.data(x), make.data(out), {}, onto(make, x), {}};
    for (const Extents& shape : shapes) {
      call.factor_grads.push_back(onto(make, shape));
    }
    return call;
  });
}

/// Both factors have `rows` rows of two entries.
void add_sparse_kron(std::vector<Entry>& entries, const std::int64_t rows) {
  const std::int64_t count = 2 * rows;
  const auto factor = [=](Operands& make) {
    Array row_map = filled_array(DType::i64, {rows + 1});
    Array columns = filled_array(DType::i32, {count});
    for (std::int64_t entry = 0; entry < count; ++entry) {
      row_map.words[entry / 2 + 1] = entry + 1;
      columns.words[entry] = (entry + 1) / 2;
    }
    return SparseTensors{make.constant(row_map), make.constant(columns), make.data({count}),
                         static_cast<int>(rows + 1)};
  };
  const auto factors = [=](Operands& make) {
    return SparseKronArguments{factor(make), factor(make)};
  };
  const Section section(entries, std::to_string(rows) + " rows");
  section.add("kograd::sparse_kron", "of", Waits::to_build, factors);
  section.add("kograd::sparse_kron_grad", "of", Waits::never, [=](Operands& make) {
    return SparseKronGradArguments{factors(make), make.data({count * count}), make.updated({count}),
                                   make.output({count})};
  });
}

}  // namespace

std::vector<Entry> selections(const std::vector<Extents>& shapes) {
  std::vector<Entry> entries;
  for (const Extents& shape : shapes) {
    add_selections(entries, shape, 1);
  }
  return entries;
}

std::vector<Entry> catalogue(const Sizes sizes) {
  std::vector<Entry> entries;
  add_selections(entries, {2, 6}, 1);
  add_along_axis(entries, {{2, 5}, {2, 4}, 1});
  add_indexing(entries, 4, 4);
  add_kron(entries, {2, 3}, {3, 2});
  add_kron_apply(entries, {{2, 3}, {3, 2}}, 2);
  if (can_call_sparse_kron()) {
    add_sparse_kron(entries, 2);
  }
  if (sizes == Sizes::tiny) {
    return entries;
  }

  for (const std::int64_t length : {0, 64, 365, 1024, 5000, 20000, 140000}) {
    const std::int64_t rows = 2 + 8000 / (length + 100);
    add_selections(entries, {rows, length}, 1);
    add_selections(entries, {length, rows}, 0);
  }
  add_along_axis(entries, {{50, 200}, {40, 200}});       // Across short lines.
  add_along_axis(entries, {{2, 14000}, {2, 17000}, 1});  // Lines that do not fit on chip.
  add_along_axis(entries, {{100}, {70000}});             // Few targets, hit often.
  add_along_axis(entries, {{270000}, {40000}});          // Many targets.
  add_along_axis(entries, {{100000}, {500}});            // Few of them hit.
  add_along_axis(entries, {{300, 64}, {700, 1}});        // Whole rows.
  add_along_axis(entries, {{270000}, {270000}, 0, true});
  add_indexing(entries, 4200, 16);
  add_kron(entries, {30, 20}, {20, 30});
  add_kron(entries, {1, 70000}, {1, 2});
  add_kron(entries, {2, 1}, {300, 300});
  add_kron_apply(entries, {{16, 16}, {16, 16}, {16, 16}}, 20);
  add_kron_apply(entries, {{70, 130}, {3, 2}, {5, 5}}, 3);
  add_kron_apply(entries, {{4, 4}, {130, 70}}, 300);
  if (can_call_sparse_kron()) {
    add_sparse_kron(entries, 150);
  }
  if (backend_is_gpu()) {
    add_selections(entries, {1, 1 << 21}, 1);
    add_along_axis(entries, {{7 << 20}, {1 << 20}, 0, true});  // Targets that outgrow the cache.
  }
  return entries;
}

}  // namespace kograd::test
