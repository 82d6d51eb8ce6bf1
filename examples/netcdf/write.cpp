#include "write.hpp"

#include "cell_methods.hpp"
#include "coordinates.hpp"
#include "dataset.hpp"
#include "decode.hpp"
#include "output_dataset.hpp"
#include "summary.hpp"

#include <algorithm>
#include <cmath>
#include <regex>
#include <stdexcept>

namespace netcdf_median {
namespace {

/// Copies what stays true of a median, a quantile or a range. Packing, fill values, valid ranges
/// and ancillary variables do not.
void copy_description(const Variable& from, const Variable& to) {
  for (const char* attribute :
       {"long_name", "standard_name", "units", "units_metadata", "calendar", "positive"}) {
    put_text(to, attribute, from.text(attribute));
  }
  for (const char* attribute :
       {"month_lengths", "leap_year", "leap_month", "standard_error_multiplier"}) {
    copy_attribute(from, attribute, to);
  }
  remove_parametric_names(from, to);
}

/// What is left of a reduced dimension: one cell that spans it.
struct ScalarCoordinate {
  std::string name;
  std::optional<Variable> source;  ///< Without one, the range is that of the indices.
  FiniteRange range;
};

/// The range of a coordinate's cells, or else of its points. It is empty if CF cannot express it.
FiniteRange range_of(const Variable& coordinate) {
  // COARDS puts a climatology in the year 0, which CF's default calendar lacks.
  const bool has_no_dates = coordinate.text("calendar").empty() &&
                            std::regex_search(coordinate.text("units"), std::regex("since +0+-"));
  if (!coordinate.is_numeric() || has_no_dates) {
    return {};
  }
  for (const char* attribute : {"bounds", "climatology", "edges"}) {
    for (const Variable& bounds : variables_named_in(coordinate, attribute)) {
      if (bounds.is_numeric()) {
        return take_census(read_whole(bounds)).range;
      }
    }
  }
  return take_census(read_whole(coordinate)).range;
}

class Writer {
 public:
  Writer(const int file, const Reduction& reduction, const Variable& source,
         const std::set<int>& reduced)
      : reduction_(reduction), source_(source), reduced_(reduced), output_(file, reduced) {}

  void write() {
    const std::string name = output_.claim_name(source_.name());
    output_.replace(source_, "");  // The result is no coordinate of itself.
    for (const int dimension : source_.dimensions()) {
      if (reduced_.count(dimension) != 0) {
        add_scalar_coordinate(dimension);
      }
    }
    std::vector<int> dimensions;
    if (!reduction_.statistic.is_median()) {
      dimensions.push_back(write_quantiles());
    }
    for (const int dimension : source_.dimensions()) {
      if (reduced_.count(dimension) == 0) {
        dimensions.push_back(output_.copy_dimension(source_, dimension));
      }
    }
    const Variable result =
        std::visit([&](const auto& values) { return write_values(name, values, dimensions); },
                   reduction_.results[0].values);
    copy_description(source_, result);
    put_text(result, "coordinates", copy_coordinates());
    for (const char* attribute : {"grid_mapping", "cell_measures"}) {
      put_text(result, attribute, output_.copy_named_in(source_, attribute));
    }
    write_cell_methods(result);
    write_scalar_coordinates();
    output_.write_copies();
  }

 private:
  void add_scalar_coordinate(const int dimension) {
    ScalarCoordinate scalar{output_.claim_name(dimension_name(source_.group, dimension)),
                            coordinate_variable(source_, dimension),
                            {}};
    if (scalar.source) {
      scalar.range = range_of(*scalar.source);
    }
    if (scalar.source && !scalar.range.empty()) {
      output_.replace(*scalar.source, scalar.name);
    } else {
      scalar.source.reset();
      scalar.range = {0, static_cast<double>(inquire(nc_inq_dimlen, source_.group, dimension)) - 1};
    }
    scalars_.push_back(scalar);
  }

  void write_scalar_coordinates() {
    std::optional<int> ends;
    for (const auto& [name, source, range] : scalars_) {
      const Variable scalar = output_.define_variable(name, NC_DOUBLE, {});
      if (source) {
        copy_description(*source, scalar);
      } else {
        put_text(scalar, "long_name", "index along " + name);
        put_text(scalar, "units", "1");
      }
      put_doubles(scalar, {range.empty() ? NAN : range.min / 2 + range.max / 2});
      if (!range.empty()) {
        if (!ends) {
          ends = output_.define_dimension(output_.claim_name("ends"), 2);
        }
        const std::string bounds = output_.claim_name(name + "_bounds");
        put_text(scalar, "bounds", bounds);
        put_doubles(output_.define_variable(bounds, NC_DOUBLE, {*ends}), {range.min, range.max});
      }
    }
  }

  static void put_doubles(const Variable& variable, const std::vector<double>& values) {
    check(nc_put_var_double(variable.group, variable.id, values.data()),
          "cannot write " + variable.name());
  }

  /// Returns their dimension, whose name the input must not have in use.
  int write_quantiles() {
    std::string name = "quantile";
    while (source_.find(name) || source_.find_dimension(name)) {
      name += "_";
    }
    name = output_.claim_name(name);
    const std::vector<double>& quantiles = reduction_.statistic.quantiles;
    const int dimension = output_.define_dimension(name, quantiles.size());
    const Variable coordinate = output_.define_variable(name, NC_DOUBLE, {dimension});
    put_text(coordinate, "long_name", "quantile");
    put_text(coordinate, "units", "1");
    put_doubles(coordinate, quantiles);
    return dimension;
  }

  /// `first` is the first of the results.
  template <class Value>
  Variable write_values(const std::string& name, const std::vector<Value>& first,
                        const std::vector<int>& dimensions) const {
    const Value fill = NAN;
    const Variable result = output_.define_variable(name, to_number(fill).type, dimensions);
    check(nc_def_var_fill(result.group, result.id, NC_FILL, &fill), "cannot write " + name);
    // A median has no dimension for the number of the result.
    const std::size_t skipped = reduction_.statistic.is_median() ? 1 : 0;
    std::vector<std::size_t> extents{1};
    for (const Dimension& dimension : reduction_.results[0].dimensions) {
      extents.push_back(dimension.extent);
    }
    std::vector<std::size_t> starts(extents.size());
    for (; starts[0] < reduction_.results.size() && !first.empty(); ++starts[0]) {
      const auto& values = std::get<std::vector<Value>>(reduction_.results[starts[0]].values);
      check(nc_put_vara(result.group, result.id, starts.data() + skipped, extents.data() + skipped,
                        values.data()),
            "cannot write " + name);
    }
    return result;
  }

  /// Returns the names of the auxiliary and the scalar coordinates.
  std::string copy_coordinates() {
    std::string names = output_.copy_named_in(source_, "coordinates");
    const std::vector<std::string> listed = words_of(names);
    for (const ScalarCoordinate& scalar : scalars_) {
      if (std::find(listed.begin(), listed.end(), scalar.name) == listed.end()) {
        append_word(names, scalar.name);
      }
    }
    return names;
  }

  /// CF's record of what was done: "area: mean TIME: median". A dimension may occur in it only
  /// once, and quantiles are none of its methods, so a comment says the rest.
  void write_cell_methods(const Variable& result) const {
    const std::string earlier = source_.text("cell_methods");
    bool has_lost_names = false;
    const std::string rest = without_names(earlier, [&](const std::string& name) {
      const auto dimension = source_.find_dimension(name);
      const auto variable = source_.find(name);
      const bool is_gone =
          dimension ? reduced_.count(*dimension) != 0 : variable && !output_.can_copy(*variable);
      has_lost_names = has_lost_names || is_gone;
      return is_gone;
    });
    std::string methods = has_lost_names ? rest : earlier;
    std::string comment;
    if (!reduction_.statistic.is_median()) {
      comment = "Quantiles over " +
                join(scalars_, [](const ScalarCoordinate& scalar) { return scalar.name; }) +
                ", by the method " + reduction_.statistic.method_name() + ".";
    } else if (!scalars_.empty()) {
      for (const ScalarCoordinate& scalar : scalars_) {
        append_word(methods, scalar.name + ":");
      }
      append_word(methods, "median");
    }
    if (has_lost_names) {
      append_word(comment, "The cell methods of the input were: " + earlier);
    }
    put_text(result, "cell_methods", methods);
    put_text(result, "comment", comment);
  }

  const Reduction& reduction_;
  Variable source_;
  std::set<int> reduced_;
  OutputDataset output_;
  std::vector<ScalarCoordinate> scalars_;
};

}  // namespace

void write_netcdf(const std::filesystem::path& path, const Reduction& reduction,
                  const Variable& source, const std::vector<int>& axes, const std::string& input) {
  std::set<int> reduced;
  for (const int axis : axes) {
    reduced.insert(source.dimensions()[axis]);
  }
  Dataset file = Dataset::create(path);
  try {
    Writer(file.id(), reduction, source, reduced).write();
    const Variable global{file.id(), NC_GLOBAL};
    put_text(global, "Conventions", "CF-1.11");
    put_text(global, "title",
             (reduction.statistic.is_median() ? "Median of " : "Quantiles of ") + source.name());
    put_text(
        global, "history",
        (reduction.statistic.is_median() ? "kograd::nanmedian of " : "kograd::nanquantile of ") +
            reduction.results[0].name + " in " + input + " over " + describe(reduction.reduced));
    file.close();
  } catch (const std::runtime_error& error) {
    // libnetcdf reports a full disk as no more than "HDF error".
    std::error_code ignored;
    const auto free_bytes = std::filesystem::space(path, ignored).available;
    throw std::runtime_error("while writing '" + path.string() + "', with " +
                             std::to_string(free_bytes >> 10U) +
                             " KiB free on its disk: " + error.what());
  }
}

}  // namespace netcdf_median
