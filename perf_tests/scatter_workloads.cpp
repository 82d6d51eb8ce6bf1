/// \file
/// The workloads of put_along_axis, take_along_axis, index_put, index_get and their gradients.
#include "scatter_case.hpp"

#include <algorithm>

namespace kograd::perf {
namespace {

using Case = ScatterCase;
using Address = ScatterCase::Address;
using Change = std::function<void(Case&)>;

Case with(const Reduce reduce, Case c) {
  c.reduce = reduce;
  return c;
}

Case gather(Case c) {
  c.gathers = true;
  c.scalar_value = false;
  return c;
}

Case gradient(Case c) {
  c.is_gradient = true;
  return c;
}

Case lines(const std::int64_t count, const std::int64_t length) {
  return {Address::along_axis, {count, length}, {count, length}, 1};
}

Case bins(const std::int64_t entries, const std::int64_t count) {
  return {Address::along_axis, {count}, {entries}};
}

Case masked(const std::int64_t elements) {
  Case c{Address::mask, {elements}, {elements}};
  c.scalar_value = true;
  return c;
}

/// On hosts x shrinks along with the entries, so that as many of them meet in a target.
std::vector<Target<Case>> list_targets(const Scale large) {
  const Case rows = lines(large(16384), 4096);
  const Case edges{Address::along_axis, {large(two_to(17)), 128}, {large(two_to(21)), 1}};
  const Case many_bins = bins(large(two_to(26)), large(two_to(22)));
  const Case slices{Address::slices, {large(two_to(20)), 256}, {large(two_to(19))}};
  const Case points{Address::points, {large(8192), 8192}, {large(two_to(24))}};
  const Case mask = masked(large(two_to(28)));
  return {
      {"put-assign", {0.55, 1.2}, rows},
      {"put-add-rows", {0.55, 1.2}, with(Reduce::add, rows)},
      {"put-add-edges", {0.65, 1.2}, with(Reduce::add, edges)},
      {"put-add-bins", {1.8, 1.2}, with(Reduce::add, many_bins)},
      {"put-add-hot", {0.50, 1.2}, with(Reduce::add, bins(large(two_to(26)), 256))},
      {"put-grad-assign", {0.60, 2.5}, gradient(rows)},
      {"put-grad-mean", {0.60, 2.5}, gradient(with(Reduce::mean, rows))},
      {"put-grad-mul", {1.5, 2.5}, gradient(with(Reduce::mul, rows))},
      {"put-grad-amax", {0.90, 2.5}, gradient(with(Reduce::amax, rows))},
      {"index-rows", {0.90, 1.2}, slices},
      {"index-points", {1.3, 1.2}, points},
      {"index-grad-rows", {1.1, 2.5}, gradient(slices)},
      {"index-grad-points", {1.5, 2.5}, gradient(points)},
      {"index-grad-mask", {0.95, 2.5}, gradient(mask)},
      {"take-rows", {0, 1.2}, gather(rows)},
      {"take-edges", {0, 1.2}, gather(edges)},
      {"take-bins", {0, 1.2}, gather(many_bins)},
      {"take-grad-rows", {}, gradient(gather(rows))},
      {"index-get-rows", {}, gather(slices)},
      {"index-get-points", {}, gather(points)},
      {"index-get-mask", {}, gather(mask)},
  };
}

bool has_lines(const Case& c) { return c.address == Address::along_axis && c.x == c.index; }

void reverse_axes(Case& c) {
  std::reverse(c.x.begin(), c.x.end());
  std::reverse(c.index.begin(), c.index.end());
  c.axis = static_cast<std::int64_t>(c.x.size()) - 1 - c.axis;
}

/// The same memory, seen with the axes in the opposite order.
void transpose(Case& c) {
  reverse_axes(c);
  c.column_major = c.x.size() > 1;
}

/// Where whole rows move, moves columns.
void move_columns(Case& c) {
  if (c.address != Address::points && !has_lines(c)) {
    reverse_axes(c);
  }
}

/// The same number of entries in lines of `length`, along or across the unit stride.
Variant<Case> with_lines(const std::int64_t length, const bool across) {
  return {(across ? "across-" : "lines-") + std::to_string(length), [=](Case& c) {
            if (has_lines(c)) {
              c.x = c.index = {count_elements(c.x) / length, length};
              if (across) {
                reverse_axes(c);
              }
            }
          }};
}

Change with_odd_extents(const std::int64_t step) {
  return [step](Case& c) {
    make_odd(c.x, step);
    make_odd(c.index, step);
  };
}

/// A mask has two values anyway.
Change with_indices(const Data data) {
  return [data](Case& c) {
    c.index_data = c.address == Address::mask && data == Data::few_valued ? c.index_data : data;
  };
}

Change instead_of_add(const Reduce reduce) {
  return [reduce](Case& c) { c.reduce = c.reduce == Reduce::add ? reduce : c.reduce; };
}

Change with_summation(const Summation summation) {
  return [summation](Case& c) { c.summation = c.sums() ? summation : c.summation; };
}

bool assigns(const Case& c) { return !c.gathers && c.reduce == Reduce::assign; }

std::vector<Variant<Case>> list_variants() {
  return {
      {"odd-below", with_odd_extents(-1)},
      {"odd-above", with_odd_extents(1)},
      {"left", transpose},
      {"f64", [](Case& c) { c.type = impl::DType::f64; }},
      {"i32",
       [](Case& c) {
         c.index_type = c.address == Address::mask ? c.index_type : impl::DType::i32;
       }},
      {"sorted", with_indices(Data::sorted)},
      {"few-valued", with_indices(Data::few_valued)},
      {"all-equal", with_indices(Data::all_equal)},
      with_lines(8, false),
      with_lines(64, false),
      with_lines(16384, false),
      with_lines(65536, false),
      with_lines(64, true),
      with_lines(4096, true),
      with_lines(16384, true),
      {"across", move_columns},
      {"larger-x",
       [](Case& c) { c.x[0] *= c.address == Address::along_axis && !has_lines(c) ? 16 : 1; }},
      {"add", [](Case& c) { c.reduce = assigns(c) ? Reduce::add : c.reduce; }},
      {"assign", instead_of_add(Reduce::assign)},
      {"mul", instead_of_add(Reduce::mul)},
      {"mean", instead_of_add(Reduce::mean)},
      {"amax", instead_of_add(Reduce::amax)},
      {"portable", with_summation(Summation::portable)},
      {"fastest", with_summation(Summation::fastest)},
      {"in-place", [](Case& c) { c.in_place = assigns(c) || (!c.gathers && !c.is_gradient); }},
      {"scalar", [](Case& c) { c.scalar_value = assigns(c); }},
      {"forward", [](Case& c) { c.is_gradient = false; }},
      {"gradient", [](Case& c) { c.is_gradient = c.is_gradient || c.gathers; }},
  };
}

/// Only the pages that are hit are ever touched, so a host affords this as well as a GPU.
Case into_huge_tensor(Case c) {
  c.in_place = true;
  c.x_data = Data::unset;
  return c;
}

}  // namespace

Workloads list_scatter_workloads(const Scale large) {
  Workloads list = list_with_neighbours(list_targets(large), list_variants());
  const Case flat = bins(1000, 1000);
  const Case points{Address::points, {25, 40}, {1000}};
  const Case few = into_huge_tensor(bins(100, two_to(30)));
  const Case few_points = into_huge_tensor({Address::points, {two_to(15), two_to(15)}, {100}});
  const std::pair<std::string, Case> small[] = {
      {"put-assign", flat},
      {"put-add", with(Reduce::add, flat)},
      {"put-add-rows", with(Reduce::add, lines(100, 10))},
      {"put-grad-assign", gradient(flat)},
      {"put-grad-mul", gradient(with(Reduce::mul, flat))},
      {"take-flat", gather(flat)},
      {"take-grad", gradient(gather(flat))},
      {"index-points", points},
      {"index-grad-points", gradient(points)},
      {"index-mask", masked(1000)},
      {"index-grad-mask", gradient(masked(1000))},
      {"index-get-points", gather(points)},
      {"index-get-mask", gather(masked(1000))},
      {"put-assign-100-into-2-to-30", few},
      {"put-add-100-into-2-to-30", with(Reduce::add, few)},
      {"index-points-100-into-2-to-30", few_points},
  };
  for (const auto& [name, c] : small) {
    list.push_back({"small/" + name, c.work()});
  }
  return list;
}

}  // namespace kograd::perf
