/// \file
/// The launches with which the GPU engine runs each kind of step.
#pragma once

#include "kron/apply/gpu/engine.hpp"
#include "kron/apply/gpu/fold.hpp"
#include "kron/apply/gpu/fused_pass.hpp"
#include "kron/apply/gpu/tiled_gemm.hpp"
#include "primitives/team.hpp"

#include <algorithm>

namespace kograd::impl::kron::apply::gpu {

template <class Space>
void GpuEngine<Space>::run(const Pass& pass) {
  const int size = size_of(pass.type);
  std::vector<Program> programs =
      make_programs(pass, tuning_.team_size / Teams<Space>::Warp::width, tuning_);
  const int pitch = programs.front().part_entries;
  std::int64_t teams = 0;
  for (const Program& program : programs) {
    teams += program.teams();
  }
  std::byte* const parts = pitch > 0 ? workspace_(teams * pitch * size) : nullptr;

  std::byte* next = parts;
  for (Program& program : programs) {
    program.parts = next;
    next += program.teams() * pitch * size;
    with_float_or_complex(pass.type, [&](auto number) {
      launch_(pitch > 0 ? "kograd::kron_apply_grad::fused" : "kograd::kron_apply::fused",
              {program.teams(), tuning_.team_size, sizeof(number) * program.scratch_elements},
              FusedPass<decltype(number)>{program});
    });
  }

  // A program lays out the sums of the factors in the reverse of `pass.order`.
  std::vector<Fold> folds;
  next = parts;
  for (auto number = pass.order.rbegin(); number != pass.order.rend(); ++number) {
    const Factor& factor = pass.factors[*number];
    if (factor.has_gradient()) {
      folds.push_back(fold_into(pass.type, factor.gradient, factor.add, next, teams, pitch));
      next += folds.back().entries.size * size;
    }
  }
  if (!folds.empty()) {
    run_folds(folds);
  }
}

template <class Space>
void GpuEngine<Space>::run(const MatrixProduct& product) {
  const GemmParams params = gemm_params(product, workspace_, tuning_);
  with_float_or_complex(product.type, [&](auto number) {
    using Kernel = TiledGemm<decltype(number)>;
    launch_("kograd::kron_apply::product",
            {params.teams(), Kernel::threads, sizeof(typename Kernel::Scratch)}, Kernel{params});
  });
  if (params.parts > 1) {
    run(fold_into(params.product, params.partial_sums, params.parts));
  }
}

template <class Space>
void GpuEngine<Space>::run_folds(const std::vector<Fold>& folds) {
  std::int64_t entries = 0;
  for (const Fold& fold : folds) {
    entries = std::max(entries, fold.entries.size);
  }
  // `width` is the number of entries of a team. Few entries with many partial sums need more
  // threads for each entry, but a team should still read whole sectors.
  int width = max_team_size;
  while (width > min_fold_width && width * folds.front().count > max_team_size * parts_per_thread &&
         entries < width * tuning_.wanted_tiles) {
    width /= 2;
  }
  with_float_or_complex(folds.front().type, [&](auto number) {
    FoldPartials<decltype(number)> kernel{{}, ceil_div(entries, width), ceil_log2(width)};
    std::copy(folds.begin(), folds.end(), kernel.folds);
    launch_("kograd::kron_apply::fold",
            {kernel.teams_per_fold * static_cast<std::int64_t>(folds.size()), max_team_size,
             max_team_size * sizeof(Wide<decltype(number)>)},
            kernel);
  });
}

}  // namespace kograd::impl::kron::apply::gpu
