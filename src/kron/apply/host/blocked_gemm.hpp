/// \file
/// A MatrixProduct on a CPU: a cache-blocked GEMM with packing, as in GotoBLAS and BLIS.
///
/// A task computes one block of `c` over one part of the depth. For each block of the depth it
/// packs `a` and `b` into the panels of kernels.hpp, and calls the micro-kernel. If `c` has few
/// blocks, the depth is cut into several parts, which a Fold adds up afterwards.
#pragma once

#include "kron/apply/host/kernels.hpp"
#include "kron/apply/host/tuning.hpp"
#include "kron/apply/steps.hpp"
#include "kron/host/runs.hpp"
#include "kron/problem.hpp"
#include "primitives/thread_group.hpp"
#include "primitives/workspace_layout.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

namespace kograd::impl::kron::apply::host {

template <class Real>
class BlockedGemm {
 public:
  /// The rows of `c` must be a single axis. Its columns become the SIMD lanes.
  BlockedGemm(const MatrixProduct& product, const Kernels<Real>& kernels, cpu::Host& host,
              const Tuning& tuning)
      : product_(product),
        kernels_(kernels),
        planes_(is_complex(product.type) ? 2 : 1),
        rows_{0, product.rows.size},
        columns_{0, product.columns.size},
        depth_{0, product.depth.size},
        block_depth_(even_length(depth_.count, tuning.block_depth, 1)) {
    const std::int64_t blocks =
        rows_.parts(tuning.block_rows) * columns_.parts(tuning.block_columns);
    const std::int64_t parts = clamp<std::int64_t>(depth_.count / tuning.min_part_depth, 1,
                                                   ceil_div(tuning.max_parts, blocks));
    part_depth_ = cpu::round_up(depth_.parts(parts), block_depth_);
    parts_ = depth_.parts(part_depth_);

    // The rows and columns of a block change no sum, so they may depend on the number of threads.
    threads_ = cpu::ThreadGroup(host, rows_.count * columns_.count,
                                ceil_div(tuning.work_per_thread, depth_.count));
    block_rows_ = even_length(rows_.count, tuning.block_rows, line);
    block_columns_ = even_length(columns_.count, tuning.block_columns, line);
    while (!threads_.is_filled_by(tasks()) && max(block_rows_, block_columns_) > 2 * line) {
      std::int64_t& longer = block_rows_ > block_columns_ ? block_rows_ : block_columns_;
      longer = cpu::round_up(longer / 2, line);
    }
    threads_ = threads_.at_most(tasks());

    const std::int64_t all_of_a = cpu::round_up(rows_.count, line) * depth_.count * planes_;
    shares_a_ = columns_.parts(block_columns_) > 1 &&
                all_of_a <= tuning.max_shared_bytes / static_cast<std::int64_t>(sizeof(Real));

    WorkspaceLayout own;
    a_ = own.add<Real>(shares_a_ ? 0 : block_rows_ * block_depth_ * planes_);
    b_ = own.add<Real>(block_columns_ * block_depth_ * planes_);
    c_ = own.add<Real>(block_rows_ * block_columns_ * planes_);
    is_carried_ = part_depth_ > max_plain_blocks * block_depth_;
    carried_ = own.add<Real>(is_carried_ ? block_rows_ * block_columns_ * planes_ : 0);
    row_starts_ = own.add<std::int64_t>(block_rows_);
    column_starts_ = own.add<std::int64_t>(block_columns_);
    worker_bytes_ = own.bytes();

    WorkspaceLayout layout;
    const auto own_blocks = layout.add<std::byte>(threads_.size() * worker_bytes_);
    const auto shared_a = layout.add<Real>(shares_a_ ? all_of_a : 0);
    const auto sums =
        layout.add<Real>(parts_ > 1 ? parts_ * rows_.count * columns_.count * planes_ : 0);
    std::byte* const workspace = host.workspace(layout.bytes());
    own_blocks_ = own_blocks.in(workspace);
    shared_a_ = shared_a.in(workspace);
    partial_sums_ = sums.in(workspace);
  }

  /// Runs the product. If the depth was cut into parts, it returns the Fold that is still to be
  /// run.
  std::vector<Fold> run() const {
    if (shares_a_) {
      const std::int64_t row_blocks = rows_.parts(block_rows_);
      threads_.for_each("kograd::kron_apply::pack", row_blocks * depth_.parts(block_depth_),
                        [&](const std::int64_t task, const int worker) {
                          pack_a(rows_.part(task % row_blocks, block_rows_),
                                 depth_.part(task / row_blocks, block_depth_),
                                 own_blocks_ + worker * worker_bytes_);
                        });
    }
    threads_.for_each("kograd::kron_apply::product", tasks(),
                      [&](const std::int64_t task, const int worker) {
                        run_task(task, own_blocks_ + worker * worker_bytes_);
                      });
    if (parts_ == 1) {
      return {};
    }
    return {fold_into(product_, partial_sums_, parts_)};
  }

 private:
  static constexpr int line = max_lanes<Real>;

  std::int64_t tasks() const {
    return rows_.parts(block_rows_) * columns_.parts(block_columns_) * parts_;
  }

  void pack(const int operand, const std::int64_t* starts, const std::int64_t count,
            const cpu::Range steps, Real* panels) const {
    const StridedIndexer<3>& depth = product_.depth;
    kron::host::for_each_run(depth, steps, [&](const cpu::Range run, const Offsets<3> start) {
      kernels_.pack({advanced(product_.data[operand], start[operand], product_.type), starts, count,
                     run.count, depth.run_stride(operand), planes_},
                    product_.conjugate[operand], panels + run.first * planes_ * line,
                    steps.count * planes_ * line);
    });
  }

  /// Returns where a block of `a` is packed: in the shared copy, or in the worker's `own` memory.
  Real* packed_a(const cpu::Range rows, const cpu::Range steps, std::byte* own) const {
    const std::int64_t before =
        steps.first * cpu::round_up(rows_.count, line) + rows.first * steps.count;
    return shares_a_ ? shared_a_ + before * planes_ : a_.in(own);
  }

  void pack_a(const cpu::Range rows, const cpu::Range steps, std::byte* own) const {
    kron::host::list_offsets(product_.rows, in_a, rows, row_starts_.in(own));
    pack(in_a, row_starts_.in(own), rows.count, steps, packed_a(rows, steps, own));
  }

  void run_task(const std::int64_t task, std::byte* own) const {
    const std::int64_t row_blocks = rows_.parts(block_rows_);
    const std::int64_t column_blocks = columns_.parts(block_columns_);
    const std::int64_t part = task / row_blocks / column_blocks;
    const cpu::Range rows = rows_.part(task % row_blocks, block_rows_);
    const cpu::Range columns = columns_.part(task / row_blocks % column_blocks, block_columns_);
    const cpu::Range depth = depth_.part(part, part_depth_);

    std::int64_t* const starts = column_starts_.in(own);
    kron::host::list_offsets(product_.columns, in_b, columns, starts);
    Real* const low = c_.in(own);
    Real* const high = carried_.in(own);
    const std::int64_t carried =
        is_carried_ ? columns.parts(line) * line * rows.count * planes_ : 0;
    std::fill_n(high, carried, Real{0});
    cpu::for_each_part(depth, block_depth_, [&](const cpu::Range steps) {
      if (!shares_a_) {
        pack_a(rows, steps, own);
      }
      pack(in_b, starts, columns.count, steps, b_.in(own));
      kernels_.multiply({columns.parts(line), rows.count, steps.count, 1, planes_},
                        packed_a(rows, steps, own), b_.in(own), low, steps.first > depth.first);
      if ((steps.end() - depth.first) % (max_plain_blocks * block_depth_) == 0) {
        for (std::int64_t i = 0; i < carried; ++i) {
          kahan_carry(low[i], high[i]);
        }
      }
    });
    std::transform(low, low + carried, high, low, std::plus<>());

    MatrixView target{product_.data[in_c],
                      starts,
                      columns.count,
                      rows.count,
                      product_.rows.run_stride(in_c),
                      planes_};
    if (parts_ == 1) {
      kron::host::list_offsets(product_.columns, in_c, columns, starts);
    } else {
      target.data = advanced(partial_sums_, part * rows_.count * columns_.count, product_.type);
      target.stride = columns_.count;
      std::iota(starts, starts + columns.count, columns.first);
    }
    target.data = advanced(target.data, rows.first * target.stride, product_.type);
    kernels_.unpack(target, product_.add && parts_ == 1, low, rows.count * planes_ * line);
  }

  const MatrixProduct& product_;
  const Kernels<Real>& kernels_;
  int planes_;
  cpu::Range rows_;
  cpu::Range columns_;
  cpu::Range depth_;
  std::int64_t block_depth_;
  std::int64_t block_rows_ = 0;
  std::int64_t block_columns_ = 0;
  std::int64_t part_depth_ = 0;
  std::int64_t parts_ = 0;
  bool shares_a_ = false;    ///< Whether `a` is packed once, and not by each task.
  bool is_carried_ = false;  ///< Whether a part is so deep that it needs Kahan's summation.
  cpu::ThreadGroup threads_;

  /// The layout of each worker's own block of the workspace.
  Placed<Real> a_{};
  Placed<Real> b_{};
  Placed<Real> c_{};
  Placed<Real> carried_{};
  Placed<std::int64_t> row_starts_{};
  Placed<std::int64_t> column_starts_{};
  std::size_t worker_bytes_ = 0;

  std::byte* own_blocks_ = nullptr;
  Real* shared_a_ = nullptr;
  Real* partial_sums_ = nullptr;
};

}  // namespace kograd::impl::kron::apply::host
