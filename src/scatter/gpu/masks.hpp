/// \file
/// Stream compaction of a mask. One kernel counts the true elements in each team's span, the counts
/// are scanned, and a second kernel writes the coordinates.
#pragma once

#include "primitives/peers.hpp"
#include "primitives/sort/scan.hpp"
#include "scatter/gpu/launchers.hpp"

namespace kograd::impl::scatter::gpu {

/// Calls `visit(first, set)` for each batch of the team's span. Bit `k` of `set` is the element at
/// position `first + k * Warp::width`.
template <class Team, class Visit>
KOGRAD_FUNCTION void for_each_mask_batch(const Team& team, const MaskParams& params,
                                         const Visit& visit) {
  constexpr int width = Team::Warp::width;
  const std::int64_t begin = team.number() * params.span;
  const std::int64_t end = min(begin + params.span, params.indexer.size);
  for (std::int64_t batch = begin; batch < end; batch += team.size() * batch_length) {
    const std::int64_t first = batch + place_in_batch(team);
    const unsigned valid = valid_below<width>(end - first);
    unsigned set = 0;
    if (params.indexer.rank == 1 ||
        params.indexer.place_in_run(first) + (batch_length - 1) * width <
            params.indexer.run_length()) {
      set = load_mask<batch_length>(
          params.mask,
          Spaced{params.indexer.offset(first, 0), width * params.indexer.run_stride(0)}, valid);
    } else {
      KOGRAD_NO_UNROLL
      for (int k = 0; has(valid, k); ++k) {
        set |= load_mask<1>(params.mask, params.indexer(first + std::int64_t{k} * width).of, 1)
               << k;
      }
    }
    visit(first, set);
  }
}

/// Loads 32 elements of a packed mask. Bit `i` is the element at `first + i`, if that is below
/// `end`.
KOGRAD_FUNCTION std::uint32_t load_mask_word(const MaskParams& params, const std::int64_t first,
                                             const std::int64_t end) {
  constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
  constexpr std::uint64_t to_high_byte = 0x0002040810204081;  // Collects the top bit of each byte.
  std::uint32_t set = 0;
  if (first + mask_word_length <= end) {
    KOGRAD_UNROLL
    for (int i = 0; i < mask_word_length; i += 8) {
      const auto bytes = element_at<std::uint64_t>(params.mask.bytes, first + i);
      const std::uint64_t tops = (((bytes & low_bits) + low_bits) | bytes) & ~low_bits;
      set |= static_cast<std::uint32_t>(tops * to_high_byte >> 56) << i;
    }
  } else {
    KOGRAD_NO_UNROLL
    for (int i = 0; first + i < end; ++i) {
      set |= element_at<std::uint8_t>(params.mask.bytes, first + i) != 0 ? 1U << i : 0;
    }
  }
  return set;
}

/// Calls `visit(first, set)` for each of this thread's words in the team's span.
template <class Team, class Visit>
KOGRAD_FUNCTION void for_each_mask_word(const Team& team, const MaskParams& params,
                                        const Visit& visit) {
  const std::int64_t begin = team.number() * params.span;
  const std::int64_t end = min(begin + params.span, params.indexer.size);
  for (std::int64_t batch = begin; batch < end; batch += team.size() * mask_word_length) {
    const std::int64_t first = batch + team.rank() * mask_word_length;
    visit(first, load_mask_word(params, first, end));
  }
}

struct CountMask : KernelLimits<40> {
  MaskParams params;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    std::uint64_t count = 0;
    const auto add = [&](std::int64_t /*first*/, const unsigned set) { count += popcount(set); };
    if (params.is_packed) {
      for_each_mask_word(team, params, add);
    } else {
      for_each_mask_batch(team, params, add);
    }
    count = TeamGroup<Team>(team, team.scratch()).sum(count);
    if (team.rank() == 0) {
      *params.scan.row(team.number()) = count;
    }
  }
};

struct ListMask : KernelLimits<48> {
  MaskParams params;
  IndexErrorSink errors;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    using Warp = typename Team::Warp;
    const auto found = static_cast<std::int64_t>(*params.scan.row(params.scan.rows));
    if (found != params.count && !(params.may_stretch && found == 1)) {
      refuse(team, found);
      return;
    }
    if (params.count == 0) {
      return;
    }
    const TeamGroup<Team> group(team, team.scratch());
    auto listed = static_cast<std::int64_t>(*params.scan.row(team.number()));
    const auto claim = [&](const unsigned set) {
      const int mine = popcount(set);
      const std::int64_t place = listed + group.sum_so_far(mine) - mine;
      listed += group.sum(mine);
      return place;
    };
    if (params.is_packed) {
      for_each_mask_word(team, params, [&](const std::int64_t first, const unsigned set) {
        write_words(team, claim(set), first, set);
      });
      return;
    }
    for_each_mask_batch(team, params, [&](const std::int64_t first, const unsigned set) {
      std::int64_t place = shuffle_any<Warp>(claim(set), 0);
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        const std::uint32_t votes = Warp::ballot(has(set, k));
        if (has(set, k)) {
          write(place + popcount(votes & lanes_before(team)),
                first + std::int64_t{k} * Warp::width);
        }
        place += popcount(votes);
      }
    });
  }

 private:
  /// A warp lists one full word at a time, so that its stores coalesce.
  template <class Team>
  KOGRAD_FUNCTION void write_words(const Team& team, std::int64_t place, std::int64_t first,
                                   std::uint32_t set) const {
    using Warp = typename Team::Warp;
    if (Warp::width != mask_word_length || Warp::ballot(popcount(set) > max_sparse_word) == 0) {
      for (; set != 0; set &= set - 1) {
        write(place++, first + highest_bit(set & -set));
      }
      return;
    }
    const int lane = lane_of(team);
    place = shuffle_any<Warp>(place, 0);
    first -= lane * mask_word_length;
    KOGRAD_UNROLL_BY_2
    for (int owner = 0; owner < Warp::width; ++owner) {
      const std::uint32_t word = Warp::shuffle(set, owner);
      if (has(word, lane)) {
        write(place + popcount(word & lanes_before(team)), first + owner * mask_word_length + lane);
      }
      place += popcount(word);
    }
  }

  KOGRAD_FUNCTION void write(const std::int64_t place, std::int64_t position) const {
    KOGRAD_NO_UNROLL
    for (int part = params.part_count - 1; part > 0; --part) {
      const std::int64_t outer = params.parts[part].quotient(position);
      params.lists[part * params.count + place] = position - outer * params.parts[part].value();
      position = outer;
    }
    if (params.part_count > 0) {
      params.lists[place] = position;
    }
  }

  template <class Team>
  KOGRAD_FUNCTION void refuse(const Team& team, const std::int64_t found) const {
    if (thread_number(team) == 0) {
      params.guard.notice();
      errors.report(0, found);
    }
    for (std::int64_t i = thread_number(team); i < params.part_count * params.count;
         i += params.threads.teams * team.size()) {
      params.lists[i] = 0;
    }
  }
};

/// Repeats the only true element.
struct StretchList : KernelLimits<32> {
  MaskParams params;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const std::int64_t place = thread_number(team);
    if (*params.scan.row(params.scan.rows) == 1 && place > 0 && place < params.count) {
      for (int part = 0; part < params.part_count; ++part) {
        params.lists[part * params.count + place] = params.lists[part * params.count];
      }
    }
  }
};

template <class Space>
void count_mask(const TeamLauncher<Space>& launcher, const MaskParams& params) {
  launcher.launch("kograd::scatter::count_mask", params.threads, CountMask{{}, params},
                  team_group_scratch_bytes);
  scan_columns(launcher, params.scan);
}

template <class Space>
void list_mask(const TeamLauncher<Space>& launcher, const MaskParams& params,
               const IndexErrorSink& errors) {
  launcher.launch("kograd::scatter::list_mask", params.threads, ListMask{{}, params, errors},
                  team_group_scratch_bytes);
  if (params.may_stretch && params.count > 1) {
    launcher.launch("kograd::scatter::stretch_list",
                    League::for_each_of(params.count, params.threads.team_size),
                    StretchList{{}, params});
  }
}

}  // namespace kograd::impl::scatter::gpu
