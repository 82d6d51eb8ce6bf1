#include "kron/apply/gpu/program.hpp"

#include <algorithm>
#include <cstdlib>

namespace kograd::impl::kron::apply::gpu {
namespace {

/// The bytes that the banks of shared memory serve in one cycle.
constexpr int bank_bytes = 128;

/// The most tiles of one team in a gradient. It bounds the rounding error, because a team adds the
/// sums of its tiles one after the other, in the type of the elements.
constexpr std::int64_t max_tiles_of_gradient = 64;

int longer_side(const Matrix& matrix) {
  return static_cast<int>(std::max(matrix.rows, matrix.columns));
}

/// Returns how many warps share the fibres for each block of a factor's gradient. That is more than
/// one if there are fewer blocks than warps.
int slices_of(const Matrix& matrix, const int size, const int warps) {
  const std::int64_t blocks =
      ceil_div(matrix.rows, block_rows(size)) * ceil_div(matrix.columns, block_columns(size));
  return static_cast<int>(std::max<std::int64_t>(warps / blocks, 1));
}

/// Returns how many columns fit in shared memory beside the matrices and their sums.
std::int64_t room_for_columns(const Factor* factors, const int count, const bool is_gradient,
                              const int size, const Tuning& tuning) {
  constexpr int most_warps = 4;
  std::int64_t volume = 1;
  std::int64_t left = tuning.scratch_bytes / size - 8;  // Both tiles are rounded up to 16 bytes.
  for (int number = 0; number < count; ++number) {
    const Matrix& matrix = factors[number].values;
    const int side = longer_side(matrix);
    volume *= number + 1 == count ? side | 1 : side;
    left -=
        side * padded_length(side) * (is_gradient ? 2 + slices_of(matrix, size, most_warps) : 1);
  }
  return left / volume / (is_gradient ? 2 : 1);
}

/// Lays out a tile in shared memory, and lists the ops of a pass. A *stage* is the turn of one
/// factor.
class ProgramBuilder {
 public:
  /// A tile takes the first `whole_axes` axes of the columns, and `taken` steps of the next.
  ProgramBuilder(const Pass& pass, const int whole_axes, const std::int64_t taken, const int warps,
                 const Tuning& tuning)
      : pass_(pass), tuning_(tuning), size_(size_of(pass.type)), warps_(std::min(warps, 4)) {
    const auto add_columns = [&](const bool are_inner) {
      for (int number = 0; number <= whole_axes; ++number) {
        const StridedIndexer<3>::Axis& axis = pass.columns.axes[number];
        const std::int64_t stride = axis.stride[in_x];
        if (are_inner == (stride != 0 && stride < std::abs(pass.stride[in_x]))) {
          const auto extent = static_cast<int>(number < whole_axes ? axis.extent.value() : taken);
          add_axis(extent, extent, extent, axis.stride);
        }
      }
    };
    add_columns(true);
    first_factor_axis_ = static_cast<int>(axes_.size() + pass.factors.size()) - 1;
    Offsets<3> stride = pass.stride;
    for (auto factor = pass.factors.rbegin(); factor != pass.factors.rend(); ++factor) {
      const Matrix& matrix = factor->values;
      // With an odd pitch, the fibres of the last factor start in different banks.
      const bool is_padded = factor == pass.factors.rbegin() && tile_elements_ * size_ < bank_bytes;
      add_axis(matrix.columns, matrix.rows, longer_side(matrix) | (is_padded ? 1 : 0), stride);
      for (int operand = 0; operand < 3; ++operand) {
        stride[operand] *= operand == in_out ? matrix.rows : matrix.columns;
      }
    }
    add_columns(false);
  }

  Program write() {
    reserve(tile_elements_);
    if (has_gradients(pass_.factors)) {
      write_gradient();
    } else {
      write_forward();
    }
    return program_;
  }

 private:
  struct Axis {
    int x_extent;
    int out_extent;
    int scratch_stride;
    Offsets<3> stride;
  };

  void add_axis(const int x_extent, const int out_extent, const int room,
                const Offsets<3>& stride) {
    axes_.push_back({x_extent, out_extent, tile_elements_, stride});
    tile_elements_ *= room;
  }

  /// Reserves shared memory that is aligned to 16 bytes, and returns its offset.
  int reserve(const int elements) {
    const int offset = program_.scratch_elements;
    program_.scratch_elements += ceil_div(elements, 4) * 4;
    return offset;
  }

  int stages() const { return static_cast<int>(pass_.order.size()); }
  const Factor& factor_of(const int stage) const { return pass_.factors[pass_.order[stage]]; }
  int axis_of(const int stage) const { return first_factor_axis_ - pass_.order[stage]; }

  /// Returns an indexer over a tile that has been through `done` stages, without the axis
  /// `skipped`. Its operand 0 is shared memory, and its operand 1 is global memory.
  StridedIndexer<2> indexer_through(const int done, const int skipped, const Op& op) const {
    std::vector<int> extents;
    extents.reserve(axes_.size());
    for (const Axis& axis : axes_) {
      extents.push_back(axis.x_extent);
    }
    for (int stage = 0; stage < done; ++stage) {
      extents[axis_of(stage)] = axes_[axis_of(stage)].out_extent;
    }
    IndexerBuilder<2> builder;
    for (int number = 0; number < static_cast<int>(axes_.size()); ++number) {
      const Axis& axis = axes_[number];
      builder.add(
          number == skipped ? 1 : extents[number],
          {{axis.scratch_stride, op.access == Op::Access::none ? 0 : axis.stride[op.operand]}});
    }
    return op.access == Op::Access::none ? builder.in_order() : lanes_in_memory(builder);
  }

  TileIndexer places(const StridedIndexer<2>& indexer) const {
    TileIndexer result{static_cast<int>(indexer.size), indexer.rank, {}};
    for (int number = 0; number < indexer.rank; ++number) {
      const std::int64_t extent = indexer.axes[number].extent.value();
      result.axes[number] = {indexer.axes[number].stride[1] * size_,
                             static_cast<std::uint32_t>((std::int64_t{1} << 32) / extent + 1),
                             static_cast<std::uint16_t>(extent),
                             static_cast<std::uint16_t>(indexer.axes[number].stride[0] * size_)};
    }
    return result;
  }

  /// A tile is laid out like `x`, but for coalescing, the lanes should follow the operand that they
  /// access.
  static StridedIndexer<2> lanes_in_memory(const IndexerBuilder<2>& builder) {
    const StridedIndexer<2> sorted = builder.following(1);
    return sorted.origin[0] == 0 ? sorted : builder.in_order();
  }

  /// Whether a stage can access `operand` in global memory itself, because the lanes that take its
  /// fibres find contiguous runs of at least `least_bytes` there.
  bool is_direct(const int stage, const int operand, const int least_bytes) const {
    return std::abs(axes_[axis_of(stage)].stride[operand]) * size_ >= least_bytes;
  }

  Op& add_op(const Op::Kind kind, const Op::Access access, const int operand, const int tile) {
    Op& op = program_.ops[program_.op_count++];
    op.kind = kind;
    op.access = access;
    op.operand = static_cast<std::uint8_t>(operand);
    op.tile = tile;
    return op;
  }

  void copy(const Op::Access access, const int operand, const int tile) {
    Op& op = add_op(Op::Kind::copy, access, operand, tile);
    StridedIndexer<2> indexer = indexer_through(operand == in_out ? stages() : 0, -1, op);
    // The team covers the start of the slowest axis, and then steps along it.
    StridedIndexer<2>::Axis& slowest = indexer.axes[indexer.rank - 1];
    const std::int64_t elements = indexer.size;
    const std::int64_t inner = elements / slowest.extent.value();
    const std::int64_t taken =
        clamp<std::int64_t>(tuning_.team_size / inner, 1, slowest.extent.value());
    slowest.extent = Divisor(taken);
    indexer.size = inner * taken;
    op.places = places(indexer);
    op.rows = static_cast<int>(elements / indexer.size);
    op.columns = static_cast<int>(elements % indexer.size);
    op.scratch_step = static_cast<int>(taken * slowest.stride[0]) * size_;
    op.step = taken * slowest.stride[1] * size_;
  }

  void follow_fibres(Op& op, const int stage, const Matrix& matrix) const {
    op.rows = static_cast<int>(matrix.rows);
    op.columns = static_cast<int>(matrix.columns);
    op.scratch_step = axes_[axis_of(stage)].scratch_stride * size_;
    op.step = axes_[axis_of(stage)].stride[op.operand] * size_;
    op.places = places(indexer_through(stage, axis_of(stage), op));
  }

  void apply(const int stage, const bool is_adjoint, const Op::Access access, const int operand) {
    const Matrix matrix = is_adjoint ? factor_of(stage).values.adjoint() : factor_of(stage).values;
    int& offset = matrix_offsets_[is_adjoint ? 1 : 0][stage];
    if (offset == 0) {
      const int width = padded_length(static_cast<int>(matrix.columns));
      offset = reserve(static_cast<int>(matrix.rows) * width);
      program_.loads[program_.load_count++] = {matrix, offset, (1 << 16) / width + 1};
    }
    Op& op = add_op(Op::Kind::apply, access, operand, is_adjoint ? program_.gradient_tile : 0);
    op.matrix = offset;
    follow_fibres(op, stage, matrix);
  }

  void contract(const int stage) {
    const Matrix& matrix = factor_of(stage).values;
    const int slices = slices_of(matrix, size_, warps_);
    const auto entries = static_cast<int>(matrix.rows * matrix.columns);
    Op& op = add_op(Op::Kind::contract, Op::Access::none, in_x, 0);
    op.slices = static_cast<std::uint8_t>(slices);
    op.matrix = reserve(slices * entries);
    follow_fibres(op, stage, matrix);
    program_.sums[program_.sums_count++] = {op.matrix, slices, entries};
    program_.part_entries += entries;
  }

  /// Reads `x`, and takes it through the first `count` stages.
  void advance(const int count) {
    const bool reads = count > 0 && is_direct(0, in_x, tuning_.direct_read_bytes);
    if (!reads) {
      copy(Op::Access::read, in_x, 0);
    }
    for (int stage = 0; stage < count; ++stage) {
      apply(stage, false, stage == 0 && reads ? Op::Access::read : Op::Access::none, in_x);
    }
  }

  /// Applies the stage that gives the result, and writes that.
  void finish(const int stage, const bool is_adjoint, const int operand) {
    if (!pass_.add && is_direct(stage, operand, tuning_.direct_write_bytes)) {
      apply(stage, is_adjoint, Op::Access::write, operand);
    } else {
      apply(stage, is_adjoint, Op::Access::none, operand);
      copy(Op::Access::write, operand, is_adjoint ? program_.gradient_tile : 0);
    }
  }

  void write_forward() {
    if (stages() == 1 && is_direct(0, in_x, tuning_.direct_read_bytes)) {
      advance(1);
      copy(Op::Access::write, in_out, 0);
    } else {
      advance(stages() - 1);
      finish(stages() - 1, false, in_out);
    }
  }

  /// Shared memory has no room to keep the input of each stage, so each input is recomputed from
  /// `x`, which the cache still holds.
  void write_gradient() {
    program_.gradient_tile = reserve(tile_elements_);
    const bool has_x_grad = pass_.data[in_x_grad] != nullptr;
    int first = 0;
    while (!has_x_grad && !factor_of(first).has_gradient()) {
      ++first;
    }
    copy(Op::Access::read, in_out, program_.gradient_tile);
    for (int stage = stages() - 1; stage >= first; --stage) {
      if (factor_of(stage).has_gradient()) {
        advance(stage);
        contract(stage);
      }
      if (stage > first) {
        apply(stage, true, Op::Access::none, in_x);
      }
    }
    if (has_x_grad) {
      finish(0, true, in_x_grad);
    }
  }

  const Pass& pass_;
  const Tuning& tuning_;
  int size_;
  int warps_;
  std::vector<Axis> axes_;  ///< In the order of scratch, the fastest first.
  int first_factor_axis_ = 0;
  int tile_elements_ = 1;
  int matrix_offsets_[2][max_factors] = {};
  Program program_{};
};

std::int64_t columns_per_tile(const Pass& pass, const Tuning& tuning) {
  const int size = size_of(pass.type);
  const bool is_gradient = has_gradients(pass.factors);
  std::int64_t column_bytes = is_gradient ? 2 * size : size;
  for (const Factor& factor : pass.factors) {
    column_bytes *= longer_side(factor.values);
  }
  const std::int64_t run = pass.columns.run_stride(in_x) == 1 ? tuning.min_run_bytes / size : 1;
  const std::int64_t least = std::max(tuning.min_tile_bytes / column_bytes, run);
  const std::int64_t wanted = std::max(
      std::min(tuning.tile_bytes / column_bytes, pass.columns.size / tuning.wanted_tiles), least);
  const std::int64_t room = room_for_columns(
      pass.factors.data(), static_cast<int>(pass.factors.size()), is_gradient, size, tuning);
  return clamp<std::int64_t>(wanted, 1, room);
}

/// Returns how many steps along `axis` a tile takes, which is at most `most`.
std::int64_t steps_per_tile(const StridedIndexer<3>::Axis& axis, const std::int64_t most) {
  const std::int64_t extent = axis.extent.value();
  if (most >= extent) {
    return extent;
  }
  // A contiguous run should end where a sector or a cache line does.
  const std::int64_t unit = axis.stride[in_x] != 1 ? 1 : std::min(1 << (bit_width(most) - 1), 32);
  // A divisor of the extent that is nearly as large saves the second launch, for the remainder.
  const std::int64_t steps = most / unit * unit;
  for (std::int64_t fewer = steps; 3 * fewer >= 2 * steps; fewer -= unit) {
    if (extent % fewer == 0) {
      return fewer;
    }
  }
  return steps;
}

}  // namespace

bool fits_a_tile(const FusionCandidate& candidate, const Tuning& tuning) {
  const int size = size_of(candidate.type);
  const int most =
      std::min(tuning.max_group, candidate.is_gradient ? max_gradient_factors : max_factors);
  if (candidate.longest > std::min(tuning.max_side, max_fused_side(size)) ||
      (candidate.is_gradient &&
       candidate.longest > max_gradient_side(candidate.type == DType::f64)) ||
      candidate.count > most) {
    return false;
  }
  // A gradient has two tiles, so each needs only half the run.
  const std::int64_t run =
      std::max(tuning.min_run_bytes / size / (candidate.is_gradient ? 2 : 1), 1);
  return room_for_columns(candidate.factors, candidate.count, candidate.is_gradient, size,
                          tuning) >= std::min(candidate.run, run);
}

std::vector<Program> make_programs(const Pass& pass, const int warps, const Tuning& tuning) {
  const StridedIndexer<3>& columns = pass.columns;
  std::int64_t most = columns_per_tile(pass, tuning);
  int whole_axes = 0;
  for (; whole_axes + 1 < columns.rank && columns.axes[whole_axes].extent.value() <= most;
       ++whole_axes) {
    most /= columns.axes[whole_axes].extent.value();
  }
  const StridedIndexer<3>::Axis& cut = columns.axes[whole_axes];
  const bool is_gradient = has_gradients(pass.factors);
  const auto result = reinterpret_cast<std::uintptr_t>(pass.data[is_gradient ? in_x_grad : in_out]);

  std::vector<Program> programs;
  std::int64_t taken = steps_per_tile(cut, most);
  for (std::int64_t first = 0; first < cut.extent.value();) {
    taken = std::min(taken, cut.extent.value() - first);
    const std::int64_t count = (cut.extent.value() - first) / taken;
    Program& program =
        programs.emplace_back(ProgramBuilder(pass, whole_axes, taken, warps, tuning).write());
    Offsets<3> stride{};
    for (int operand = 0; operand < 3; ++operand) {
      program.data[operand] = advanced(pass.data[operand], first * cut.stride[operand], pass.type);
      stride[operand] = taken * cut.stride[operand];
    }
    IndexerBuilder<3> tiles;
    tiles.add(count, stride);
    for (int axis = whole_axes + 1; axis < columns.rank; ++axis) {
      tiles.add(columns.axes[axis].extent.value(), columns.axes[axis].stride);
    }
    program.tiles = tiles.in_order();
    program.tiles_per_team =
        ceil_div(program.tiles.size, is_gradient ? tuning.max_gradient_teams : tuning.max_teams);
    if (is_gradient) {
      program.tiles_per_team = std::min(program.tiles_per_team, max_tiles_of_gradient);
    }
    program.add = pass.add;
    program.is_aligned = result % size_of(pass.type) == 0;
    first += count * taken;
  }
  return programs;
}

}  // namespace kograd::impl::kron::apply::gpu
