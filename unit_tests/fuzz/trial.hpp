/// \file
/// One call of the C interface: draws its tensors, mistakes included, runs it and judges it.
#pragma once

#include "fuzz/storage.hpp"

#include <kograd/kograd.h>

#include <functional>
#include <list>
#include <utility>

namespace kograd::fuzz {

inline constexpr DLDataType int32{kDLInt, 32, 1};
inline constexpr DLDataType int64{kDLInt, 64, 1};
inline constexpr DLDataType float64{kDLFloat, 64, 1};
inline constexpr DLDataType boolean{bool_code, 8, 1};

inline constexpr int pool_size = 3;

class Trial : public Choices {
 public:
  explicit Trial(Choices choices);

  /// About the size of the call's largest tensor. The greatest reaches the regimes for long rows.
  std::int64_t budget() const { return budget_; }

  DLDataType any_type();
  std::int64_t extent(std::int64_t limit);
  Shape shape(std::int64_t limit);

  /// `coordinate`, perhaps counted from the end, or by mistake none of the `count`.
  std::int64_t spell(std::int64_t coordinate, std::int64_t count);

  template <class Options>
  Options options() {
    Options blank{};
    blank.size = errs() ? among<std::size_t>({0, sizeof blank - 1, SIZE_MAX}) : sizeof blank;
    return blank;
  }

  /// The length of a list, or by mistake less.
  int count_of(std::size_t size);

  // The descriptors live as long as the trial. By mistake one is null, or not what was asked for.
  const DLTensor* input(DLDataType type, const Shape& shape);
  const DLTensor* input(DLDataType type, const Shape& shape, Values values);
  const DLTensor* output(DLDataType type, const Shape& shape, bool is_added_to = false);

  /// Makes the call on the drawn tensors, then on packed copies and one thread. Aborts if either
  /// writes what it may not, or if they disagree. Arithmetic is compared only on tame values.
  void run(bool has_arithmetic, const std::function<kograd_status()>& call);

 private:
  enum class Role : std::uint8_t { read, overwritten, updated };

  struct Operand {
    Operand(const Role its_role, Storage storage_of_own)
        : role(its_role), own(std::move(storage_of_own)) {}

    Role role;
    Storage own;
    Storage* storage = &own;  ///< That of an earlier operand, for an update in place
    DLTensor tensor = own.describe();
    Shape false_shape;
    Shape false_strides;
  };

  const DLTensor* add(Role role, DLDataType type, Shape shape, Values values);
  void share_memory(Operand& output);
  void falsify(Operand& operand);
  bool is_written(const Storage& storage) const;
  void check_memory(kograd_status status) const;

  std::int64_t budget_;
  bool is_hollow_;  ///< Extents are 0 or huge.
  Values data_;
  bool is_malformed_ = false;  ///< The call must be refused.
  bool is_false_ = false;      ///< A descriptor is not that of its Storage.
  std::list<Operand> operands_;
};

/// Aborts, with the last error, unless `holds`.
void require(bool holds, const char* claim);

// Each draws one call of its family, forward or backward.
void try_selection(Trial& trial);
void try_along_axis(Trial& trial);
void try_key(Trial& trial);
void try_kron(Trial& trial);
void try_kron_apply(Trial& trial);

}  // namespace kograd::fuzz
