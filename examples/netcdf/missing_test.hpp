/// \file
/// Which stored numbers stand for missing data.
#pragma once

#include "encoding.hpp"
#include "field.hpp"
#include "text.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <stdexcept>
#include <type_traits>

namespace netcdf_median {

/// `Stored` is the type that the numbers are read as.
template <class Stored>
class MissingTest {
 public:
  /// Adds to `assumptions` how it reads each ambiguous attribute, and counts there what that
  /// reading removes.
  /// \throws std::runtime_error if the valid range of the variable called `name` is empty.
  MissingTest(const std::string& name, const Encoding& encoding,
              std::vector<Assumption>& assumptions)
      : encoding_(encoding), assumptions_(assumptions) {
    for (const Number& marker : encoding.markers) {
      if (&marker == encoding.markers.data() && encoding.has_default_fill &&
          encoding.is_sign_overridden) {
        add_inner_default_fill(marker);
      } else {
        add_marker(marker);
      }
    }
    min_ = with_stored_sign(encoding.valid_min);
    max_ = with_stored_sign(encoding.valid_max);
    const bool min_is_unpacked = min_ && encoding.is_ambiguous(*min_);
    const bool max_is_unpacked = max_ && encoding.is_ambiguous(*max_);
    if (min_ && max_ && min_is_unpacked == max_is_unpacked && *max_ < *min_) {
      throw std::runtime_error("the valid range of " + name +
                               " is empty: its minimum is above its maximum");
    }
    if (min_is_unpacked) {
      add_unpacked_bound("minimum", *std::exchange(min_, std::nullopt), -1);
    }
    if (max_is_unpacked) {
      add_unpacked_bound("maximum", *std::exchange(max_, std::nullopt), 1);
    }
  }

  bool operator()(const Stored stored) const {
    const Number number = to_number(stored);
    if ((min_ && number < *min_) || (max_ && *max_ < number) ||
        std::any_of(markers_.begin(), markers_.end(),
                    [&](const Number& marker) { return marks(marker, stored); })) {
      return true;
    }
    for (const auto& [assumption, removes] : assumed_tests_) {
      if (removes(stored)) {
        ++*assumptions_[assumption].removed;
        return true;
      }
    }
    return false;
  }

  /// For floats and doubles: whether no number is missing but NaNs and the `marker`, if any.
  bool is_plain() const {
    return !min_ && !max_ &&
           (markers_.empty() || (markers_.size() == 1 &&
                                 (std::is_same_v<Stored, float> || markers_[0].type != NC_FLOAT)));
  }

  std::optional<double> marker() const {
    return markers_.empty() ? std::nullopt
                            : std::optional<double>(static_cast<Stored>(markers_[0].value));
  }

 private:
  using Test = std::function<bool(Stored)>;

  static std::string text_of(const Number& number) {
    return number.type == NC_FLOAT ? shortest_text(static_cast<float>(number.value))
                                   : shortest_text(number.value);
  }

  /// Where an attribute overrides the sign, both -1 and 255 mark the byte with all bits set.
  bool marks(const Number& marker, const Stored stored) const {
    if constexpr (std::is_integral_v<Stored>) {
      if (encoding_.is_sign_overridden) {
        return marker == to_number(static_cast<std::make_signed_t<Stored>>(stored)) ||
               marker == to_number(static_cast<std::make_unsigned_t<Stored>>(stored));
      }
    }
    return marker == to_number(stored);
  }

  /// A bound of the variable's own type is read as its values are.
  std::optional<Number> with_stored_sign(const std::optional<Number>& bound) const {
    const bool own_type = std::is_integral_v<Stored> && bound && bound->type == encoding_.type;
    return own_type ? to_number(static_cast<Stored>(bound->bits)) : bound;
  }

  void add_marker(const Number& marker) {
    if (std::isnan(marker.value)) {
      return;
    }
    if (encoding_.is_ambiguous(marker)) {
      add_ambiguous_marker(marker);
    } else if (std::is_integral_v<Stored> || !is_plain() ||
               this->marker() != static_cast<Stored>(marker.value)) {
      markers_.push_back(marker);
    }
  }

  /// With the other sign, the default fill value may lie amid the data.
  void add_inner_default_fill(const Number& fill) {
    assume(
        "the default fill value " + std::to_string(static_cast<Stored>(fill.bits)) + " is missing",
        [this, fill](const Stored stored) { return marks(fill, stored); });
  }

  /// It is a stored number, as the conventions say, unless no stored number can equal it.
  void add_ambiguous_marker(const Number& marker) {
    const double whole = std::trunc(marker.value);
    const bool is_stored = whole == marker.value &&
                           whole >= -std::ldexp(1.0, 8 * static_cast<int>(sizeof(Stored)) - 1) &&
                           !(to_number(std::numeric_limits<Stored>::max()) < marker);
    const double packed = std::round((marker.value - encoding_.offset) / encoding_.scale);
    assume("the missing value " + text_of(marker) + " is in " +
               (is_stored ? "packed" : "unpacked") + " units",
           [this, marker, is_stored, packed](const Stored stored) {
             return is_stored ? marks(marker, stored) : static_cast<double>(stored) == packed;
           });
  }

  /// As in the NCEP reanalysis. `outward` is the sign of a step out of the range.
  void add_unpacked_bound(const std::string& end, const Number& bound, const int outward) {
    // Packing may have rounded a value at the bound by half a step.
    const double limit = outward * bound.value + std::abs(encoding_.scale) / 2;
    assume("the valid " + end + " " + text_of(bound) + " is in unpacked units",
           [this, outward, limit](const Stored stored) {
             return outward * encoding_.unpack(static_cast<double>(stored)) > limit;
           });
  }

  void assume(const std::string& text, const Test& test) {
    assumed_tests_.emplace_back(assumptions_.size(), test);
    assumptions_.push_back({text, 0});
  }

  const Encoding& encoding_;
  std::vector<Assumption>& assumptions_;
  std::vector<Number> markers_;
  std::optional<Number> min_;
  std::optional<Number> max_;
  std::vector<std::pair<std::size_t, Test>> assumed_tests_;  ///< Each with its assumption's index.
};

}  // namespace netcdf_median
