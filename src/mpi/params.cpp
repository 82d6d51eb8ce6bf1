#include "mpi/params.hpp"

#include "mpi/facts.hpp"
#include "mpi/search.hpp"

#include <cmath>

namespace kograd::impl::mpi {
namespace {

/// The most copies of a message. One thread folds them, so more would take longer than the atomics
/// that they save.
constexpr std::int64_t most_replicas = 128;

/// The greatest power of two that is at most `limit`, but at least 1.
std::int64_t power_of_two_within(const std::int64_t limit) {
  return std::int64_t{1} << (bit_width(max<std::int64_t>(limit, 1)) - 1);
}

/// Sets the work map and the number of replicas.
void distribute_work(Params& params, const std::int64_t rows, const std::int64_t length,
                     const int queries, const bool interleaves, const WorkTuning& processor) {
  const std::int64_t group = interleaves ? min<std::int64_t>(rows, processor.interleaved_rows) : 1;
  const std::int64_t gap =
      power_of_two_within(min(processor.warp_width / group, length / processor.least_steps));
  const std::int64_t wanted =
      clamp<std::int64_t>(rows * length / processor.busy_items * queries, processor.least_steps,
                          interleaves ? processor.most_interleaved_steps : processor.most_steps);
  const std::int64_t chunks = max<std::int64_t>(ceil_div(length, gap * wanted), 1);
  params.work_map = {
      rows,           length,       static_cast<int>(min(wanted, ceil_div(length, gap))),
      Divisor(group), Divisor(gap), Divisor(queries),
      Divisor(chunks)};
  params.replicas = static_cast<int>(power_of_two_within(
      min(params.work_map.per_search() / processor.items_per_replica, most_replicas)));
}

int log2_sample_size(const std::int64_t rows, const Part& part, const Tuning& tuning) {
  const std::int64_t size = power_of_two_within(
      min(min(part.whole.row_length / part.ranks / tuning.elements_per_sample, tuning.most_sample),
          tuning.batch_samples / rows));
  return size < tuning.least_sample ? 0 : ceil_log2(size);
}

/// The capacity of a work item's list. It holds the keys that a bracket, or else one digit, is
/// expected to leave, with a margin for chance. All lists together take at most half the bytes of
/// x.
int list_room(const SelectParams& params, const DType type, const Tuning& tuning) {
  const int steps = params.work_map.steps;
  const double share = params.log2_sample == 0
                           ? 2.0 / digit_bins
                           : tuning.bracket_deviations / std::sqrt(1 << params.log2_sample);
  const double room = 1.25 * share * steps + 4 * std::sqrt(share * steps);
  const double most =
      0.5 * steps * size_of(type) / key_size(type) / params.work_map.queries.value();
  return steps < least_listing_steps ? 0 : static_cast<int>(tuning.list_room * min(room, most));
}

/// The rows in a batch of bisection, or 0 if bisection does not pay. The batch is small enough that
/// one byte for each element and query takes at most half the bytes of x.
std::int64_t bisected_rows(const SelectProblem& problem, const std::int64_t most_rows,
                           const Part& part, const Tuning& tuning) {
  const BisectionLimits& limits =
      part.has_gpus ? tuning.bisected_on_gpus : tuning.bisected_on_hosts;
  const std::int64_t length = part.whole.row_length / part.ranks;
  const std::int64_t searches = most_rows * problem.rule.queries;
  const std::int64_t blocks =
      problem.row_count() / block_rows * size_of(problem.type) / (2 * problem.rule.queries);
  const bool pays = part.whole.row_length <= INT32_MAX && length <= limits.most_length &&
                    searches >= limits.least_searches &&
                    searches * (length + elements_per_search) >= limits.least_elements;
  return pays ? min(most_rows, blocks * block_rows) : 0;
}

BisectionParams lay_out_bisection(const SelectParams& params, const int key_bytes,
                                  const WorkTuning& processor, WorkspaceLayout& layout) {
  const WorkMap& work_map = params.work_map;
  const std::int64_t padded = work_map.searches() + block_rows;
  BisectionParams arrays{};
  arrays.count_size = min(ceil_div(1 << params.packing.log2_bits, 8), 4);
  arrays.copies_bytes = processor.copies_bytes;
  arrays.lows = layout.add<std::byte>(padded * key_bytes);
  arrays.bits = layout.add<std::uint8_t>(padded);
  for (Placed<std::byte>* const counts : {&arrays.ranks, &arrays.below, &arrays.up_to}) {
    *counts = layout.add<std::byte>(work_map.searches() * arrays.count_size);
  }
  const std::int64_t columns =
      ceil_div(work_map.rows, block_rows) * block_rows * work_map.queries.value();
  arrays.copies = layout.add<std::uint8_t>(arrays.copies_bytes ? columns * work_map.length : 0);
  return arrays;
}

}  // namespace

SelectParams select_params(const SelectProblem& problem, const Part& part, const Tuning& tuning,
                           const WorkTuning& processor) {
  const int queries = problem.rule.queries;
  const int key_bytes = key_size(problem.type);
  const std::int64_t most_rows =
      clamp<std::int64_t>(tuning.batch_searches / queries, 1, problem.row_count());
  SelectParams params{};
  params.log2_sample = log2_sample_size(most_rows, part, tuning);
  const std::int64_t bisected =
      params.log2_sample == 0 ? bisected_rows(problem, most_rows, part, tuning) : 0;
  const std::int64_t rows = bisected != 0 ? bisected : most_rows;
  distribute_work(params, rows, problem.row_length(), queries,
                  rows_interleave(problem.rows, problem.by_address), processor);
  const std::int64_t searches = params.work_map.searches();
  params.packing = Packing::for_length(max(part.whole.row_length, tuning.least_counted_length));
  params.list_room = bisected != 0 ? 0 : list_room(params, problem.type, tuning);
  params.list_interleave = processor.warp_width;
  params.trees = {problem.index == nullptr ? 0 : 2 * searches, problem.row_length(),
                  tuning.leaf_bits, tuning.fan_bits};

  const std::int64_t count_words =
      bisected != 0 ? searches : max(searches * params.packing.words(digit_bins), 2 * rows);
  const std::int64_t sample_words = (rows << params.log2_sample) * key_bytes / 8;
  params.sent_words = max(max(count_words, sample_words), params.trees.lookups);
  const std::int64_t items =
      ceil_div(params.work_map.items(), params.list_interleave) * params.list_interleave;
  WorkspaceLayout layout;
  params.message =
      layout.add<Word>(max(max(count_words * params.replicas, sample_words), params.trees.words()));
  params.item_counts = layout.add<int>(items);
  params.searches = layout.add<std::byte>(
      searches * (key_bytes == 8 ? sizeof(Search<std::int64_t>) : sizeof(Search<std::int32_t>)));
  params.lists = layout.add<std::byte>(items * params.list_room * key_bytes);
  params.edges = layout.add<std::byte>(params.log2_sample == 0 ? 0 : 2 * searches * key_bytes);
  if (bisected != 0) {
    params.bisection = lay_out_bisection(params, key_bytes, processor, layout);
  }
  params.bytes = layout.bytes();
  return params;
}

GradParams grad_params(const GradProblem& problem, const WorkTuning& processor) {
  const std::int64_t rows = problem.row_count();
  GradParams params{};
  distribute_work(params, rows, problem.row_length(), 1,
                  rows_interleave(problem.rows, problem.by_address), processor);
  WorkspaceLayout layout;
  if (problem.evenly) {
    params.element_words = ceil_div(2 * rows * problem.x_grad.size, 8);
    params.middle_words = params.element_words + ceil_div(2 * rows, 8);
    params.sent_words = max(params.middle_words, rows);
    params.message = layout.add<Word>(max(params.middle_words, rows * params.replicas));
    params.item_counts = layout.add<int>(params.work_map.items());
  }
  params.receivers = layout.add<std::byte>(
      problem.quantiles.size == 0 ? rows * sizeof(Receivers<std::int64_t>) : 0);
  params.queries = layout.add<GradQuery>(problem.quantiles.size);
  params.no_position = layout.add<Word>(1);
  params.checksums = layout.add<Word>(Checksums().size());
  params.bytes = layout.bytes();
  return params;
}

}  // namespace kograd::impl::mpi
