/// \file
/// A fused pass on a CPU: tensor-times-matrix products on a tile that stays in the L2 cache.
///
/// A thread packs a tile of columns into the panels of kernels.hpp, multiplies it by each factor in
/// turn, and unpacks the result. The SIMD lanes hold different columns, so they are full whatever
/// the sizes of the factors. For a gradient it keeps the input of each factor, and goes back
/// through them.
#pragma once

#include "kron/apply/host/kernels.hpp"
#include "kron/apply/host/tuning.hpp"
#include "kron/apply/steps.hpp"
#include "kron/host/runs.hpp"
#include "primitives/thread_group.hpp"
#include "primitives/workspace_layout.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace kograd::impl::kron::apply::host {

template <class Real>
class FusedPass {
 public:
  FusedPass(const Pass& pass, const Kernels<Real>& kernels, cpu::Host& host, const Tuning& tuning)
      : pass_(pass),
        kernels_(kernels),
        planes_(is_complex(pass.type) ? 2 : 1),
        is_gradient_(has_gradients(pass.factors)) {
    const std::int64_t work = list_stages();
    threads_ = cpu::ThreadGroup(host, pass.columns.size, ceil_div(tuning.work_per_thread, work));

    const std::int64_t panel_reals = max(x_length_, out_length_) * planes_ * line;
    const std::int64_t least = pass.columns.run_stride(in_x) == 1 ? tuning.min_run_panels : 1;
    const std::int64_t panels =
        max<std::int64_t>(tuning.tile_bytes / sizeof(Real) / panel_reals, least);
    tile_columns_ = min(panels, ceil_div(pass.columns.size, line)) * line;
    tile_reals_ = tile_columns_ / line * panel_reals;
    tiles_ = ceil_div(pass.columns.size, tile_columns_);
    parts_ = is_gradient_ ? min(tiles_, tuning.max_parts) : 0;
    threads_ = threads_.at_most(is_gradient_ ? parts_ : tiles_);
    prepare_workspace(host);
  }

  /// Runs the pass, and returns the Folds that are still to be run for the gradients of the
  /// factors.
  std::vector<Fold> run() const {
    if (!is_gradient_) {
      threads_.for_each("kograd::kron_apply::fused", tiles_,
                        [&](const std::int64_t tile, const int worker) { forward(tile, worker); });
      return {};
    }
    threads_.for_each("kograd::kron_apply_grad::fused", parts_,
                      [&](const std::int64_t part, const int worker) {
                        double* const sums = running_sums_ + worker * part_reals_;
                        std::fill_n(sums, part_reals_, 0.0);
                        for (std::int64_t tile = part * tiles_ / parts_;
                             tile < (part + 1) * tiles_ / parts_; ++tile) {
                          backward(tile, worker, sums);
                        }
                        std::transform(sums, sums + part_reals_, sums_ + part * part_reals_,
                                       convert<Real, double>);
                      });
    std::vector<Fold> folds;
    for (const Stage& stage : stages_) {
      if (stage.factor->has_gradient()) {
        folds.push_back(fold_into(pass_.type, stage.factor->gradient, stage.factor->add,
                                  sums_ + stage.first_sum, parts_, part_reals_ / planes_));
      }
    }
    return folds;
  }

 private:
  static constexpr int line = max_lanes<Real>;

  /// The application of one factor.
  struct Stage {
    const Factor* factor;
    Fibres fibres;  ///< Those of one panel.
    std::int64_t first_sum = 0;
    Placed<Real> matrix{};
    Placed<Real> adjoint{};

    Fibres of_panels(const std::int64_t panels) const {
      return {fibres.outer * panels, fibres.rows, fibres.depth, fibres.inner, fibres.planes};
    }
  };

  /// Fills `stages_`, and returns the number of multiplications for one column.
  std::int64_t list_stages() {
    std::vector<std::int64_t> extents;
    for (const Factor& factor : pass_.factors) {
      extents.push_back(factor.values.columns);
      x_length_ *= factor.values.columns;
      out_length_ *= factor.values.rows;
    }
    std::int64_t work = 0;
    for (const int axis : pass_.order) {
      const Factor& factor = pass_.factors[axis];
      Fibres fibres{1, factor.values.rows, factor.values.columns, 1, planes_};
      for (int other = 0; other < static_cast<int>(extents.size()); ++other) {
        if (other != axis) {
          (other < axis ? fibres.outer : fibres.inner) *= extents[other];
        }
      }
      extents[axis] = fibres.rows;
      work += fibres.outer * fibres.rows * fibres.depth * fibres.inner * planes_ * planes_;
      stages_.push_back({&factor, fibres, part_reals_});
      if (factor.has_gradient()) {
        part_reals_ += fibres.rows * fibres.depth * planes_;
        last_wanted_ = static_cast<int>(stages_.size()) - 1;
        first_needed_ = min(first_needed_, pass_.data[in_x_grad] != nullptr ? 0 : last_wanted_);
      }
    }
    return work;
  }

  void prepare_workspace(cpu::Host& host) {
    WorkspaceLayout layout;
    for (Stage& stage : stages_) {
      const Fibres& fibres = stage.fibres;
      stage.matrix = layout.add<Real>(cpu::round_up(fibres.rows, line) * fibres.depth * planes_);
      stage.adjoint = layout.add<Real>(cpu::round_up(fibres.depth, line) * fibres.rows * planes_);
    }
    // Each part's sums start at a cache line, so that no two threads write the same line.
    part_reals_ = cpu::round_up(part_reals_, line);
    const auto sums = layout.add<Real>(parts_ * part_reals_);
    const auto running_sums = layout.add<double>(threads_.size() * part_reals_);
    const auto starts = layout.add<std::int64_t>(threads_.size() * tile_columns_);
    buffers_per_worker_ = is_gradient_ ? last_wanted_ + 3 : 2;
    const auto buffers = layout.add<Real>(threads_.size() * buffers_per_worker_ * tile_reals_);
    workspace_ = host.workspace(layout.bytes());
    sums_ = sums.in(workspace_);
    running_sums_ = running_sums.in(workspace_);
    starts_ = starts.in(workspace_);
    buffers_ = buffers.in(workspace_);
    for (const Stage& stage : stages_) {
      pack(stage.factor->values, stage.matrix);
      if (is_gradient_) {
        pack(stage.factor->values.adjoint(), stage.adjoint);
      }
    }
  }

  void pack(const Matrix& matrix, const Placed<Real> place) const {
    std::vector<std::int64_t> starts(matrix.rows);
    for (std::int64_t row = 0; row < matrix.rows; ++row) {
      starts[row] = row * matrix.row_stride;
    }
    kernels_.pack(
        {matrix.data, starts.data(), matrix.rows, matrix.columns, matrix.column_stride, planes_},
        matrix.conjugate, place.in(workspace_), matrix.columns * planes_ * line);
  }

  Real* buffer(const int worker, const int number) const {
    return buffers_ + (worker * buffers_per_worker_ + number) * tile_reals_;
  }

  cpu::Range columns_of(const std::int64_t tile) const {
    return cpu::Range{0, pass_.columns.size}.part(tile, tile_columns_);
  }

  MatrixView view(const int operand, const cpu::Range columns, const int worker) const {
    std::int64_t* const starts = starts_ + worker * tile_columns_;
    kron::host::list_offsets(pass_.columns, operand, columns, starts);
    return {pass_.data[operand],   starts,
            columns.count,         operand == in_out ? out_length_ : x_length_,
            pass_.stride[operand], planes_};
  }

  void load(const MatrixView& from, Real* to) const {
    kernels_.pack(from, false, to, from.rows * planes_ * line);
  }

  void store(Real* from, const MatrixView& to) const {
    kernels_.unpack(to, pass_.add, from, to.rows * planes_ * line);
  }

  void forward(const std::int64_t tile, const int worker) const {
    const cpu::Range columns = columns_of(tile);
    Real* from = buffer(worker, 0);
    Real* to = buffer(worker, 1);
    load(view(in_x, columns, worker), from);
    for (const Stage& stage : stages_) {
      kernels_.multiply(stage.of_panels(columns.parts(line)), stage.matrix.in(workspace_), from, to,
                        false);
      std::swap(from, to);
    }
    store(from, view(in_out, columns, worker));
  }

  /// Buffer `n` keeps the input of stage `n`. The last two buffers alternate in holding the
  /// gradient of such an input.
  void backward(const std::int64_t tile, const int worker, double* sums) const {
    const cpu::Range columns = columns_of(tile);
    const std::int64_t panels = columns.parts(line);
    load(view(in_x, columns, worker), buffer(worker, 0));
    for (int number = 0; number < last_wanted_; ++number) {
      const Stage& stage = stages_[number];
      kernels_.multiply(stage.of_panels(panels), stage.matrix.in(workspace_),
                        buffer(worker, number), buffer(worker, number + 1), false);
    }
    Real* from = buffer(worker, last_wanted_ + 1);
    Real* to = buffer(worker, last_wanted_ + 2);
    load(view(in_out, columns, worker), from);
    const bool has_x_grad = pass_.data[in_x_grad] != nullptr;
    for (int number = static_cast<int>(stages_.size()) - 1; number >= first_needed_; --number) {
      const Stage& stage = stages_[number];
      Fibres fibres = stage.of_panels(panels);
      if (stage.factor->has_gradient()) {
        kernels_.contract(fibres, from, buffer(worker, number), sums + stage.first_sum);
      }
      if (has_x_grad || number > first_needed_) {
        std::swap(fibres.rows, fibres.depth);
        kernels_.multiply(fibres, stage.adjoint.in(workspace_), from, to, false);
        std::swap(from, to);
      }
    }
    if (has_x_grad) {
      store(from, view(in_x_grad, columns, worker));
    }
  }

  const Pass& pass_;
  const Kernels<Real>& kernels_;
  int planes_;
  bool is_gradient_;
  std::vector<Stage> stages_;
  std::int64_t x_length_ = 1;
  std::int64_t out_length_ = 1;
  int first_needed_ =
      static_cast<int>(pass_.factors.size());  ///< The first stage that the way back must reach.
  int last_wanted_ = 0;                        ///< The last stage whose factor has a gradient.

  cpu::ThreadGroup threads_;
  std::int64_t tile_columns_ = 0;
  std::int64_t tile_reals_ = 0;
  std::int64_t tiles_ = 0;
  std::int64_t parts_ = 0;
  std::int64_t part_reals_ = 0;
  std::int64_t buffers_per_worker_ = 0;

  std::byte* workspace_ = nullptr;
  Real* sums_ = nullptr;            ///< The partial sums of each part.
  double* running_sums_ = nullptr;  ///< The sums of the part that each worker is on.
  std::int64_t* starts_ = nullptr;
  Real* buffers_ = nullptr;
};

}  // namespace kograd::impl::kron::apply::host
