/// \file
/// The dimensions, variables and attributes of the netCDF output.
#pragma once

#include "variable.hpp"

#include <map>
#include <set>
#include <string>
#include <vector>

namespace netcdf_median {

/// Fills a new file, which has no groups. A variable of the input comes with all that its
/// attributes name, and no attribute names what the file lacks.
class OutputDataset {
 public:
  /// Nothing is copied that lies along the input's dimensions `reduced`.
  OutputDataset(int file, std::set<int> reduced);

  /// Takes `name` for a dimension or a variable, with underscores after it if it is in use.
  std::string claim_name(std::string name);

  /// What names `variable` in the input shall name `name`, which the caller writes, or else
  /// nothing.
  void replace(const Variable& variable, const std::string& name);

  int define_dimension(const std::string& name, std::size_t extent) const;
  Variable define_variable(const std::string& name, nc_type type,
                           const std::vector<int>& dimensions) const;

  /// Returns the id here of a dimension of `variable`. Its coordinate variable comes with it.
  int copy_dimension(const Variable& variable, int dimension);

  /// Whether `variable` lies along no reduced dimension, and has no user-defined type.
  bool can_copy(const Variable& variable) const;

  /// Copies the variables that an attribute of `variable` names, as far as they can be, and returns
  /// the attribute's text for this file.
  std::string copy_named_in(const Variable& variable, const std::string& attribute);

  /// Until this call, the copies have no values.
  void write_copies() const;

 private:
  /// Returns the name of the copy, or nothing if there can be none.
  std::string copy(const Variable& variable);
  std::string copy_named(const Variable& variable, const std::string& name);
  std::string copy_compressed_dimensions(const Variable& variable);
  bool can_copy_formula(const Variable& variable) const;
  void copy_attributes(const Variable& variable, const Variable& copy);

  int file_;
  std::set<int> reduced_;
  std::set<std::string> claimed_;
  std::map<int, int> dimensions_;          ///< From the input's ids to those here.
  std::map<Variable, std::string> names_;  ///< From the input's variables to their names here.
  std::map<Variable, Variable> copies_;
};

/// Writes nothing if `text` is empty.
void put_text(const Variable& variable, const std::string& attribute, const std::string& text);

/// Copies nothing if the attribute is absent or has a user-defined type.
void copy_attribute(const Variable& from, const std::string& attribute, const Variable& to);

/// The standard name of a parametric vertical coordinate promises formula terms. If `coordinate` is
/// one, this removes such names from a `copy` that lacks the terms.
void remove_parametric_names(const Variable& coordinate, const Variable& copy);

}  // namespace netcdf_median
