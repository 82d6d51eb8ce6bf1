#include "mpi/plan.hpp"

#include "mpi/facts.hpp"
#include "mpi/probe.hpp"

#include <cmath>

namespace kograd::impl::distributed {
namespace {

/// One thread folds them, so more would take longer than the atomics that they spare.
constexpr std::int64_t most_replicas = 128;

/// At least 1.
std::int64_t power_of_two_within(const std::int64_t limit) {
  return std::int64_t{1} << (bit_width(max<std::int64_t>(limit, 1)) - 1);
}

/// Sets the lanes and the replicas.
void deal(Plan& plan, const std::int64_t rows, const std::int64_t length, const int targets,
          const bool interleaves, const LaneTuning& processor) {
  const std::int64_t group = interleaves ? min<std::int64_t>(rows, processor.interleaved_rows) : 1;
  const std::int64_t gap =
      power_of_two_within(min(processor.warp_width / group, length / processor.least_steps));
  const std::int64_t wanted =
      clamp<std::int64_t>(rows * length / processor.busy_lanes * targets, processor.least_steps,
                          interleaves ? processor.most_interleaved_steps : processor.most_steps);
  const std::int64_t chunks = max<std::int64_t>(ceil_div(length, gap * wanted), 1);
  plan.lanes = {rows,           length,       static_cast<int>(min(wanted, ceil_div(length, gap))),
                Divisor(group), Divisor(gap), Divisor(targets),
                Divisor(chunks)};
  plan.replicas = static_cast<int>(power_of_two_within(
      min(plan.lanes.per_probe() / processor.lanes_per_replica, most_replicas)));
}

int log2_sample_size(const std::int64_t rows, const Part& part, const Tuning& tuning) {
  const std::int64_t size = power_of_two_within(
      min(min(part.whole.row_length / part.ranks / tuning.elements_per_sample, tuning.most_sample),
          tuning.batch_samples / rows));
  return size < tuning.least_sample ? 0 : ceil_log2(size);
}

/// Room for what a bracket, or else a digit, leaves of a lane, and for its scatter. All lists
/// together take no more than half the bytes of x.
int list_room(const SelectPlan& plan, const DType type, const int key_size, const Tuning& tuning) {
  const int steps = plan.lanes.steps;
  const double share = plan.log2_sample == 0
                           ? 2.0 / digit_bins
                           : tuning.bracket_deviations / std::sqrt(1 << plan.log2_sample);
  const double room = 1.25 * share * steps + 4 * std::sqrt(share * steps);
  const double most = 0.5 * steps * size_of(type) / key_size / plan.lanes.targets.value();
  return steps < least_listing_steps ? 0 : static_cast<int>(tuning.list_room * min(room, most));
}

/// The rows of a batch that is bisected, or 0 if they are not. A byte for each element and target
/// of a batch is no more than half the bytes of x.
std::int64_t bisected_rows(const SelectProblem& problem, const std::int64_t most_rows,
                           const Part& part, const Tuning& tuning) {
  const BisectionLimits& limits =
      part.has_gpus ? tuning.bisected_on_gpus : tuning.bisected_on_hosts;
  const std::int64_t length = part.whole.row_length / part.ranks;
  const std::int64_t probes = most_rows * problem.rule.targets;
  const std::int64_t blocks =
      problem.row_count() / block_rows * size_of(problem.type) / (2 * problem.rule.targets);
  const bool pays = part.whole.row_length <= INT32_MAX && length <= limits.most_length &&
                    probes >= limits.least_probes &&
                    probes * (length + elements_per_probe) >= limits.least_elements;
  return pays ? min(most_rows, blocks * block_rows) : 0;
}

BisectionPlan lay_out_bisection(const SelectPlan& plan, const int key_size,
                                const LaneTuning& processor, WorkspaceLayout& layout) {
  const Lanes& lanes = plan.lanes;
  const std::int64_t padded = lanes.probes() + block_rows;
  BisectionPlan arrays{};
  arrays.count_size = min(ceil_div(1 << plan.packing.log2_bits, 8), 4);
  arrays.copies_bytes = processor.copies_bytes;
  arrays.lows = layout.add<std::byte>(padded * key_size);
  arrays.bits = layout.add<std::uint8_t>(padded);
  for (Placed<std::byte>* const counts : {&arrays.ranks, &arrays.below, &arrays.up_to}) {
    *counts = layout.add<std::byte>(lanes.probes() * arrays.count_size);
  }
  const std::int64_t columns =
      ceil_div(lanes.rows, block_rows) * block_rows * lanes.targets.value();
  arrays.copies = layout.add<std::uint8_t>(arrays.copies_bytes ? columns * lanes.length : 0);
  return arrays;
}

}  // namespace

SelectPlan plan_selection(const SelectProblem& problem, const Part& part, const Tuning& tuning,
                          const LaneTuning& processor) {
  const int targets = problem.rule.targets;
  const bool is_wide = size_of(problem.type) == 8;
  const int key_size = is_wide ? 8 : 4;
  const std::int64_t most_rows =
      clamp<std::int64_t>(tuning.batch_probes / targets, 1, problem.row_count());
  SelectPlan plan{};
  plan.log2_sample = log2_sample_size(most_rows, part, tuning);
  const std::int64_t bisected =
      plan.log2_sample == 0 ? bisected_rows(problem, most_rows, part, tuning) : 0;
  const std::int64_t rows = bisected != 0 ? bisected : most_rows;
  deal(plan, rows, problem.row_length(), targets, rows_interleave(problem.rows, problem.by_address),
       processor);
  const std::int64_t probes = plan.lanes.probes();
  plan.packing = Packing::for_length(max(part.whole.row_length, tuning.least_counted_length));
  plan.list_room = bisected != 0 ? 0 : list_room(plan, problem.type, key_size, tuning);
  plan.list_weave = processor.warp_width;
  plan.trees = {problem.index == nullptr ? 0 : 2 * probes, problem.row_length(), tuning.leaf_bits,
                tuning.fan_bits};

  const std::int64_t count_words =
      bisected != 0 ? probes : max(probes * plan.packing.words(digit_bins), 2 * rows);
  const std::int64_t sample_words = (rows << plan.log2_sample) * key_size / 8;
  plan.sent_words = max(max(count_words, sample_words), plan.trees.seekers);
  const std::int64_t items = ceil_div(plan.lanes.items(), plan.list_weave) * plan.list_weave;
  WorkspaceLayout layout;
  plan.message =
      layout.add<Word>(max(max(count_words * plan.replicas, sample_words), plan.trees.words()));
  plan.lane_counts = layout.add<int>(items);
  plan.probes = layout.add<std::byte>(
      probes * (is_wide ? sizeof(Probe<std::int64_t>) : sizeof(Probe<std::int32_t>)));
  plan.lists = layout.add<std::byte>(items * plan.list_room * key_size);
  plan.edges = layout.add<std::byte>(plan.log2_sample == 0 ? 0 : 2 * probes * key_size);
  if (bisected != 0) {
    plan.bisection = lay_out_bisection(plan, key_size, processor, layout);
  }
  plan.bytes = layout.bytes();
  return plan;
}

GradPlan plan_gradient(const GradProblem& problem, const LaneTuning& processor) {
  const std::int64_t rows = problem.row_count();
  GradPlan plan{};
  deal(plan, rows, problem.row_length(), 1, rows_interleave(problem.rows, problem.by_address),
       processor);
  WorkspaceLayout layout;
  if (problem.evenly) {
    plan.element_words = ceil_div(2 * rows * problem.x_grad.size, 8);
    plan.middle_words = plan.element_words + ceil_div(2 * rows, 8);
    plan.sent_words = max(plan.middle_words, rows);
    plan.message = layout.add<Word>(max(plan.middle_words, rows * plan.replicas));
    plan.lane_counts = layout.add<int>(plan.lanes.items());
  }
  plan.takers =
      layout.add<std::byte>(problem.quantiles.size == 0 ? rows * sizeof(Takers<std::int64_t>) : 0);
  plan.targets = layout.add<GradTarget>(problem.quantiles.size);
  plan.no_position = layout.add<Word>(1);
  plan.checksums = layout.add<Word>(Checksums().size());
  plan.bytes = layout.bytes();
  return plan;
}

}  // namespace kograd::impl::distributed
