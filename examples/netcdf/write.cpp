#include "write.hpp"

#include "coordinates.hpp"
#include "dataset.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <type_traits>

namespace netcdf_median {
namespace {

/// What stays true of a median or a quantile. Packing, fill values and ranges do not.
constexpr const char* kept_attributes[] = {"long_name", "standard_name", "units",
                                           "calendar",  "positive",      "grid_mapping"};

/// Attributes by which a coordinate names the variable that holds its cells' limits.
constexpr const char* bounds_attributes[] = {"bounds", "climatology", "edges"};

class Writer {
 public:
  Writer(const int file, const Reduction& reduction) : file_(file), reduction_(reduction) {}

  void write_result(const Variable& source) const {
    std::vector<int> dimensions;
    if (!reduction_.statistic.is_median()) {
      dimensions.push_back(write_quantiles(source));
    }
    for (const int dimension : source.dimensions()) {
      if (!is_reduced(source, dimension)) {
        dimensions.push_back(define_dimension(source, dimension));
      }
    }
    const int id = std::visit([&](const auto& values) { return write_values(values, dimensions); },
                              reduction_.results[0].values);
    for (const char* attribute : kept_attributes) {
      put_text(id, attribute, source.text(attribute));
    }
    put_text(id, "cell_methods", cell_methods(source));
    put_text(id, "coordinates", copy_coordinates(source));
  }

  void put_text(const int id, const char* attribute, const std::string& text) const {
    if (!text.empty()) {
      check(nc_put_att_text(file_, id, attribute, text.size(), text.data()),
            std::string("cannot write ") + attribute);
    }
  }

 private:
  bool is_reduced(const Variable& variable, const int dimension) const {
    const std::string name = dimension_name(variable.group, dimension);
    return std::any_of(reduction_.reduced.begin(), reduction_.reduced.end(),
                       [&](const Dimension& reduced) { return reduced.name == name; });
  }

  int define_dimension(const Variable& variable, const int dimension) const {
    const std::string name = dimension_name(variable.group, dimension);
    int id = 0;
    if (nc_inq_dimid(file_, name.c_str(), &id) != NC_NOERR) {
      check(nc_def_dim(file_, name.c_str(), inquire(nc_inq_dimlen, variable.group, dimension), &id),
            "cannot write the dimension " + name);
    }
    return id;
  }

  int define_variable(const std::string& name, const nc_type type,
                      const std::vector<int>& dimensions) const {
    int id = 0;
    check(nc_def_var(file_, name.c_str(), type, static_cast<int>(dimensions.size()),
                     dimensions.data(), &id),
          "cannot write " + name);
    return id;
  }

  /// Returns their dimension, whose name the input must not have in use.
  int write_quantiles(const Variable& source) const {
    std::string name = "quantile";
    int dimension = 0;
    while (source.find_nearby(name) ||
           nc_inq_dimid(source.group, name.c_str(), &dimension) == NC_NOERR) {
      name += "_";
    }
    const std::vector<double>& quantiles = reduction_.statistic.quantiles;
    check(nc_def_dim(file_, name.c_str(), quantiles.size(), &dimension),
          "cannot write the dimension " + name);
    const int id = define_variable(name, NC_DOUBLE, {dimension});
    put_text(id, "long_name", "quantile");
    put_text(id, "units", "1");
    check(nc_put_var_double(file_, id, quantiles.data()), "cannot write " + name);
    return dimension;
  }

  /// `first` is the first of the results.
  template <class Value>
  int write_values(const std::vector<Value>& first, const std::vector<int>& dimensions) const {
    const std::string& name = reduction_.results[0].name;
    const int id =
        define_variable(name, std::is_same_v<Value, float> ? NC_FLOAT : NC_DOUBLE, dimensions);
    const Value fill = NAN;
    check(nc_def_var_fill(file_, id, NC_FILL, &fill), "cannot write " + name);
    // A median has no dimension for the number of the result.
    const std::size_t skipped = reduction_.statistic.is_median() ? 1 : 0;
    std::vector<std::size_t> extents{1};
    for (const Dimension& dimension : reduction_.results[0].dimensions) {
      extents.push_back(dimension.extent);
    }
    std::vector<std::size_t> starts(extents.size());
    for (; starts[0] < reduction_.results.size() && !first.empty(); ++starts[0]) {
      const auto& values = std::get<std::vector<Value>>(reduction_.results[starts[0]].values);
      check(
          nc_put_vara(file_, id, starts.data() + skipped, extents.data() + skipped, values.data()),
          "cannot write " + name);
    }
    return id;
  }

  /// CF's record of what was done: "area: mean TIME: median".
  std::string cell_methods(const Variable& source) const {
    std::string methods = source.text("cell_methods");
    if (!reduction_.reduced.empty()) {
      methods += methods.empty() ? "" : " ";
      for (const Dimension& dimension : reduction_.reduced) {
        methods += dimension.name + ": ";
      }
      const Statistic& statistic = reduction_.statistic;
      methods +=
          statistic.is_median() ? "median" : "quantile (method " + statistic.method_name() + ")";
    }
    return methods;
  }

  /// Returns the names of the auxiliary coordinates that were copied.
  std::string copy_coordinates(const Variable& source) const {
    for (const int dimension : source.dimensions()) {
      if (const auto coordinate = coordinate_variable(source, dimension)) {
        copy_with_bounds(*coordinate);
      }
    }
    for (const Variable& mapping : variables_named_in(source, "grid_mapping")) {
      copy(mapping);
    }
    std::string names;
    for (const Variable& auxiliary : variables_named_in(source, "coordinates")) {
      if (copy_with_bounds(auxiliary)) {
        names += (names.empty() ? "" : " ") + auxiliary.name();
      }
    }
    return names;
  }

  bool copy_with_bounds(const Variable& coordinate) const {
    if (!copy(coordinate)) {
      return false;
    }
    for (const char* attribute : bounds_attributes) {
      for (const Variable& bounds : variables_named_in(coordinate, attribute)) {
        copy(bounds);
      }
    }
    return true;
  }

  /// Copies `variable` as it is stored, unless it lies along a reduced dimension or has a
  /// user-defined type. Returns whether the output has it now.
  bool copy(const Variable& variable) const {
    const std::string name = variable.name();
    const std::vector<int> along = variable.dimensions();
    if (variable.type() > NC_STRING ||
        std::any_of(along.begin(), along.end(),
                    [&](const int dimension) { return is_reduced(variable, dimension); })) {
      return false;
    }
    int id = 0;
    if (nc_inq_varid(file_, name.c_str(), &id) == NC_NOERR) {
      return true;
    }

    std::vector<int> dimensions(along.size());
    std::transform(along.begin(), along.end(), dimensions.begin(),
                   [&](const int dimension) { return define_dimension(variable, dimension); });
    id = define_variable(name, variable.type(), dimensions);
    copy_attributes(variable, id);
    copy_values(variable, id);
    return true;
  }

  void copy_attributes(const Variable& variable, const int id) const {
    for (const std::string& attribute : variable.attribute_names()) {
      nc_type type = NC_NAT;
      const std::string action = "cannot copy " + variable.name() + ":" + attribute;
      check(nc_inq_atttype(variable.group, variable.id, attribute.c_str(), &type), action);
      // Old classic files may have a fill value of another type, which netCDF-4 refuses.
      const bool refused = attribute == "_FillValue" && type != variable.type();
      if (type <= NC_STRING && !refused) {
        check(nc_copy_att(variable.group, variable.id, attribute.c_str(), file_, id), action);
      }
    }
  }

  void copy_values(const Variable& variable, const int id) const {
    const std::size_t count = variable.element_count();
    if (count == 0) {
      return;
    }
    // Pointers, for a variable of strings; other types use the space as bytes.
    std::vector<char*> buffer(count * variable.element_bytes() / sizeof(char*) + 1);
    check(nc_get_var(variable.group, variable.id, buffer.data()), "cannot read " + variable.name());
    const int status = nc_put_var(file_, id, buffer.data());
    if (variable.type() == NC_STRING) {
      nc_free_string(count, buffer.data());
    }
    check(status, "cannot write " + variable.name());
  }

  int file_;
  const Reduction& reduction_;
};

}  // namespace

void write_netcdf(const std::filesystem::path& path, const Reduction& reduction,
                  const Variable& source, const std::string& input) {
  Dataset file = Dataset::create(path);
  try {
    const Writer writer(file.id(), reduction);
    writer.write_result(source);
    writer.put_text(
        NC_GLOBAL, "history",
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
