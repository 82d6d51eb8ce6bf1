#include "kron/blocks.hpp"

#include "primitives/workspace_layout.hpp"

namespace kograd::impl::kron {
namespace {

BlockedFactor cut_factor(const Factor& factor, const std::int64_t length) {
  return {factor, length, ceil_div(factor.indexer.size, length), 0, 1, factor.indexer.size, 0};
}

}  // namespace

Blocks::Blocks(const Problem& problem, const bool holds_inner, const std::int64_t held_length,
               const std::int64_t streamed_length)
    : type(problem.type),
      out_grad(problem.out),
      held(cut_factor(holds_inner ? problem.inner : problem.outer, held_length)),
      streamed(cut_factor(holds_inner ? problem.outer : problem.inner, streamed_length)) {
  held.parts = streamed.segments;
  streamed.parts = held.segments;
  WorkspaceLayout layout;
  for (BlockedFactor* factor : {&held, &streamed}) {
    if (factor->needs_folding()) {
      factor->partials_offset =
          layout.add<std::byte>(factor->parts * factor->indexer.size * partial_size(type)).offset;
    }
  }
  workspace_bytes = layout.bytes();
}

}  // namespace kograd::impl::kron
