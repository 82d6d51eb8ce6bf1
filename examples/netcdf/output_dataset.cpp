#include "output_dataset.hpp"

#include "coordinates.hpp"
#include "text.hpp"

#include <algorithm>
#include <utility>

namespace netcdf_median {
namespace {

/// The attributes that name variables: CF's, and Ferret's "edges".
const std::set<std::string> naming_attributes = {
    "ancillary_variables", "bounds",       "cell_measures", "climatology", "coordinates", "edges",
    "formula_terms",       "grid_mapping", "quantization"};

/// Those that tie a variable to a geometry, a mesh, a ragged array or subsampled coordinates, none
/// of which is copied.
const std::set<std::string> omitted_attributes = {"geometry",
                                                  "nodes",
                                                  "mesh",
                                                  "location",
                                                  "location_index_set",
                                                  "sample_dimension",
                                                  "instance_dimension",
                                                  "coordinate_interpolation",
                                                  "bounds_tie_points"};

bool is_key(const std::string& word) { return word.back() == ':'; }

void copy_values(const Variable& from, const Variable& to) {
  const std::size_t count = from.element_count();
  if (count == 0) {
    return;
  }
  // Pointers, for a variable of strings; other types use the space as bytes.
  std::vector<char*> buffer(count * from.element_bytes() / sizeof(char*) + 1);
  check(nc_get_var(from.group, from.id, buffer.data()), "cannot read " + from.name());
  const int status = nc_put_var(to.group, to.id, buffer.data());
  if (from.type() == NC_STRING) {
    nc_free_string(count, buffer.data());
  }
  check(status, "cannot write " + from.name());
}

}  // namespace

void put_text(const Variable& variable, const std::string& attribute, const std::string& text) {
  if (!text.empty()) {
    check(nc_put_att_text(variable.group, variable.id, attribute.c_str(), text.size(), text.data()),
          "cannot write " + attribute);
  }
}

void copy_attribute(const Variable& from, const std::string& attribute, const Variable& to) {
  nc_type type = NC_NAT;
  if (nc_inq_atttype(from.group, from.id, attribute.c_str(), &type) != NC_NOERR ||
      type > NC_STRING) {
    return;
  }
  const std::string action = "cannot copy " + from.name() + ":" + attribute;
  if (attribute != "_FillValue" || type == to.type()) {
    check(nc_copy_att(from.group, from.id, attribute.c_str(), to.group, to.id), action);
  } else if (to.is_numeric()) {
    // Old classic files may have a fill value of another type, which netCDF-4 refuses. One that
    // is out of the variable's range marks nothing.
    for (const Number& fill : from.numbers(attribute)) {
      if (nc_put_att_double(to.group, to.id, "_FillValue", to.type(), 1, &fill.value) != NC_NOERR) {
        nc_del_att(to.group, to.id, "_FillValue");
      }
    }
  }
}

void remove_parametric_names(const Variable& coordinate, const Variable& copy) {
  if (coordinate.text("formula_terms").empty()) {
    return;
  }
  for (const char* attribute : {"standard_name", "computed_standard_name", "formula"}) {
    nc_del_att(copy.group, copy.id, attribute);  // It may be absent.
  }
}

OutputDataset::OutputDataset(const int file, std::set<int> reduced)
    : file_(file), reduced_(std::move(reduced)) {}

std::string OutputDataset::claim_name(std::string name) {
  while (!claimed_.insert(name).second) {
    name += "_";
  }
  return name;
}

void OutputDataset::replace(const Variable& variable, const std::string& name) {
  names_.emplace(variable, name);
}

int OutputDataset::define_dimension(const std::string& name, const std::size_t extent) const {
  int id = 0;
  check(nc_def_dim(file_, name.c_str(), extent, &id), "cannot write the dimension " + name);
  return id;
}

Variable OutputDataset::define_variable(const std::string& name, const nc_type type,
                                        const std::vector<int>& dimensions) const {
  Variable variable{file_, 0};
  check(nc_def_var(file_, name.c_str(), type, static_cast<int>(dimensions.size()),
                   dimensions.data(), &variable.id),
        "cannot write " + name);
  return variable;
}

int OutputDataset::copy_dimension(const Variable& variable, const int dimension) {
  if (dimensions_.count(dimension) == 0) {
    dimensions_[dimension] = define_dimension(claim_name(dimension_name(variable.group, dimension)),
                                              inquire(nc_inq_dimlen, variable.group, dimension));
    if (const auto coordinate = coordinate_variable(variable, dimension)) {
      copy(*coordinate);
    }
  }
  return dimensions_.at(dimension);
}

bool OutputDataset::can_copy(const Variable& variable) const {
  const std::vector<int> along = variable.dimensions();
  return variable.type() <= NC_STRING &&
         std::none_of(along.begin(), along.end(),
                      [&](const int dimension) { return reduced_.count(dimension) != 0; });
}

/// A reader would take a term that is left out for zero, so a formula is kept whole or not at all.
bool OutputDataset::can_copy_formula(const Variable& variable) const {
  const std::vector<std::string> words = words_of(variable.text("formula_terms"));
  return std::all_of(words.begin(), words.end(), [&](const std::string& word) {
    const auto term = find_named(variable, word);
    return is_key(word) || (term && can_copy(*term));
  });
}

std::string OutputDataset::copy_named_in(const Variable& variable, const std::string& attribute) {
  if (attribute == "formula_terms" && !can_copy_formula(variable)) {
    return "";
  }
  // The text is a list of names, or of keys that are each followed by names: "area: cell_area".
  // A key is written with the first of its names that is copied. That of a grid mapping is itself
  // the name of a variable.
  std::string text;
  std::string key;
  bool is_key_lost = false;
  for (const std::string& word : words_of(variable.text(attribute))) {
    if (is_key(word)) {
      key = word.substr(0, word.size() - 1);
      is_key_lost = false;
    } else if (const std::string name = copy_named(variable, word); !name.empty()) {
      if (!key.empty()) {
        key = attribute == "grid_mapping" ? copy_named(variable, key) : key;
        is_key_lost = key.empty();
        append_word(text, is_key_lost ? "" : std::exchange(key, "") + ":");
      }
      append_word(text, is_key_lost ? "" : name);
    }
  }
  return text;
}

std::string OutputDataset::copy_named(const Variable& variable, const std::string& name) {
  const auto named = find_named(variable, name);
  return named ? copy(*named) : "";
}

std::string OutputDataset::copy(const Variable& variable) {
  const std::vector<int> along = variable.dimensions();
  std::vector<int> dimensions(along.size());
  if (can_copy(variable)) {
    // This may copy `variable` too, as a coordinate variable.
    std::transform(along.begin(), along.end(), dimensions.begin(),
                   [&](const int dimension) { return copy_dimension(variable, dimension); });
  }
  if (const auto found = names_.find(variable); found != names_.end()) {
    return found->second;
  }
  if (!can_copy(variable)) {
    return "";
  }

  // A variable that has the name of its first dimension keeps that, unless another has done so.
  const bool is_coordinate = !along.empty() &&
                             variable.name() == dimension_name(variable.group, along[0]) &&
                             !Variable{file_, NC_GLOBAL}.find(dimension_name(file_, dimensions[0]));
  std::string name =
      is_coordinate ? dimension_name(file_, dimensions[0]) : claim_name(variable.name());
  names_[variable] = name;
  copies_[variable] = define_variable(name, variable.type(), dimensions);
  copy_attributes(variable, copies_[variable]);
  return name;
}

/// The dimensions whose cells the indices of a gathered variable count.
std::string OutputDataset::copy_compressed_dimensions(const Variable& variable) {
  std::string text;
  for (const std::string& name : words_of(variable.text("compress"))) {
    const auto dimension = variable.find_dimension(name);
    if (!dimension || reduced_.count(*dimension) != 0) {
      return "";
    }
    append_word(text, dimension_name(file_, copy_dimension(variable, *dimension)));
  }
  return text;
}

void OutputDataset::copy_attributes(const Variable& variable, const Variable& copy) {
  for (const std::string& attribute : variable.attribute_names()) {
    if (attribute == "compress") {
      put_text(copy, attribute, copy_compressed_dimensions(variable));
    } else if (naming_attributes.count(attribute) != 0) {
      put_text(copy, attribute, copy_named_in(variable, attribute));
    } else if (omitted_attributes.count(attribute) == 0) {
      copy_attribute(variable, attribute, copy);
    }
  }
  if (!can_copy_formula(variable)) {
    remove_parametric_names(variable, copy);
  }
}

void OutputDataset::write_copies() const {
  for (const auto& [variable, copy] : copies_) {
    copy_values(variable, copy);
  }
}

}  // namespace netcdf_median
