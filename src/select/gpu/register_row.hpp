/// \file
/// Operations on a row that is held in the registers of a *group*: some lanes of a warp, or a whole
/// team. Each warp holds one piece of the row, in a striped arrangement: key i of a lane is step
/// `lane + i * width` of the piece.
#pragma once

#include "primitives/lane_group.hpp"
#include "primitives/team.hpp"
#include "select/gpu/lane_mask.hpp"
#include "select/gpu/load.hpp"

#include <kograd/impl/kernels/network.hpp>

#include <cstddef>
#include <cstdint>

namespace kograd::impl::select::gpu {

template <class Key>
KOGRAD_FUNCTION void order(Key& low, Key& high) {
  const Key least = min(low, high);
  high = max(low, high);
  low = least;
}

/// The compare-exchange of the long networks. Minima and maxima saturate the integer pipeline, so
/// some maxima are computed as sum minus minimum on the idle multipliers. The factors are members
/// so that the compiler cannot fold them.
template <class Key>
struct Exchange {
  Unsigned<Key> one = 1;
  Unsigned<Key> minus_one = ~Unsigned<Key>{0};

  template <int Size>
  KOGRAD_FUNCTION void operator()(Key (&keys)[Size], const int i, const int j) const {
    if (sizeof(Key) == 4 && Size >= 24 && (i + j) % 3 == 0) {
      const Unsigned<Key> sum = one * keys[i] + keys[j];
      keys[i] = min(keys[i], keys[j]);
      keys[j] = static_cast<Key>(minus_one * keys[i] + sum);
    } else {
      order(keys[i], keys[j]);
    }
  }
};

template <class Key, int Size>
KOGRAD_FUNCTION void sort_lane(Key (&keys)[Size]) {
  sort_network<Size>([&](const int i, const int j) { order(keys[i], keys[j]); });
}

/// Bitonic sort across the lanes of a group. Afterwards key i of a lane has rank `lane * Size + i`.
/// `Size` must be a power of two. Only padding may follow the first `count` keys, and a whole warp
/// skips the merges that those do not need.
template <class Group, class Key, int Size>
KOGRAD_FUNCTION void sort_group(const Group& group, Key (&keys)[Size],
                                const int count = Group::width * Size) {
  sort_lane(keys);
  KOGRAD_UNROLL
  for (int lanes = 2; lanes <= Group::width; lanes *= 2) {
    if (Group::width == 32 && lanes > 4 && count <= lanes / 2 * Size) {
      break;
    }
    KOGRAD_UNROLL
    for (int gap = lanes / 2; gap > 0; gap /= 2) {
      // The first step of a merge compares mirrored positions, so that all runs can be ascending.
      const bool mirrors = gap == lanes / 2;
      const bool keeps_less = (group.lane() & gap) == 0;
      Key others[Size];
      KOGRAD_UNROLL
      for (int i = 0; i < Size; ++i) {
        others[i] = group.from_partner(keys[mirrors ? Size - 1 - i : i], mirrors ? lanes - 1 : gap);
      }
      KOGRAD_UNROLL
      for (int i = 0; i < Size; ++i) {
        keys[i] = keeps_less ? min(keys[i], others[i]) : max(keys[i], others[i]);
      }
    }
    KOGRAD_UNROLL
    for (int gap = Size / 2; gap > 0; gap /= 2) {
      KOGRAD_UNROLL
      for (int i = 0; i < Size; ++i) {
        if ((i & gap) == 0) {
          order(keys[i], keys[i + gap]);
        }
      }
    }
  }
}

/// After `sort_group`, returns the key of `rank` in all lanes.
template <class Group, class Key, int Size>
KOGRAD_FUNCTION Key key_of_rank(const Group& group, const Key (&keys)[Size], const int rank) {
  return group.from_lane(keys[rank % Size], rank / Size);
}

/// Sorts `count` keys as `sort_group` does, padded with `missing_key`. `key_at(i, entry)` gives
/// this lane's key i, which is number `entry` of them.
template <class Group, class Key, int Size, class KeyAt>
KOGRAD_FUNCTION void sort_padded(const Group& group, const int count, const KeyAt& key_at,
                                 Key (&keys)[Size]) {
  KOGRAD_UNROLL
  for (int i = 0; i < Size; ++i) {
    const int entry = group.lane() * Size + i;
    keys[i] = entry < count ? key_at(i, entry) : missing_key<Key>();
  }
  sort_group(group, keys, count);
}

/// Loads the keys at the first `count` of `steps` in a row, and sorts them as `sort_group` does.
template <class Group, class Key, class Step, int Size>
KOGRAD_FUNCTION void sort_steps(const Group& group, const RowReader<Key>& reader,
                                const std::int64_t row, const Step* const steps, const int count,
                                Key (&keys)[Size]) {
  const int first = group.lane() * Size;
  const auto step = [&](const int i) {
    return static_cast<std::uint32_t>(first + i < count ? steps[first + i] : 0);
  };
  reader.gather(row, step, keys);
  reader.encode(keys);
  sort_padded(
      group, count, [&](const int i, int /*entry*/) { return keys[i]; }, keys);
}

/// The batch of the steps below `end` that this lane holds, if it has room for `Size` keys.
template <int Size, class Group>
KOGRAD_FUNCTION Batch lane_batch(const Group& group, const int end) {
  constexpr int width = Group::Lanes::width;
  const int first = group.warp() * width * Size + group.lanes().lane();
  const auto reach = static_cast<unsigned>(max(end - first + width - 1, 0));
  return {first, width, min(static_cast<int>(reach / width), int{Size})};
}

/// Writes the steps of this lane's keys in `marks`, from `next` on.
template <int Size, class Group, class Step>
KOGRAD_FUNCTION void list_steps(const Group& group, const LaneMask<Size> marks, Step* next) {
  for (LaneMask<Size> rest = marks; rest != 0; rest &= rest - 1) {
    *next++ = static_cast<Step>(lane_batch<Size>(group, 0).step(lowest_bit(rest)));
  }
}

/// A set of steps of a row in registers. Each lane has one bit for each of its keys.
template <class Group, int Size>
class StepSet {
 public:
  using Mask = LaneMask<Size>;

  KOGRAD_FUNCTION StepSet(const Group& group, const int length, const Mask members)
      : group_(group), length_(length), members_(members) {}

  /// The least member that is not below `step`.
  KOGRAD_FUNCTION int first_from(const int step) const {
    const Mask rest = members_ & ~before(step);
    const int i = popcount(static_cast<Mask>(~rest & (rest - 1)));
    return group_.min(rest == 0 ? length_ : static_cast<int>(lane_batch<Size>(group_, 0).step(i)));
  }

  /// The member that has `rank` members before it.
  KOGRAD_FUNCTION int at(const int rank) const {
    if (!group_.any(rank > 0)) {
      return first_from(0);
    }
    int step = 0;
    KOGRAD_NO_UNROLL
    for (int bit = (1 << ceil_log2(length_)) / 2; bit > 0; bit /= 2) {
      step +=
          group_.sum(popcount(static_cast<Mask>(members_ & before(step + bit)))) <= rank ? bit : 0;
    }
    return step;
  }

 private:
  KOGRAD_FUNCTION Mask before(const int step) const {
    return first_keys<Size>(lane_batch<Size>(group_, step).count);
  }

  const Group& group_;
  int length_;
  Mask members_;
};

/// The positions of the `selected` keys, which have `ranks` in a stable sort of `keys`.
/// \pre NaNs have `missing_key`.
template <class Group, class Key, int Size>
KOGRAD_FUNCTION Pair<int> find_positions(const Group& group, const Key (&keys)[Size],
                                         const LaneMask<Size> dropped, const int length,
                                         const bool skip_nan, const bool undefined,
                                         const Pair<Key> selected, const Pair<int> ranks) {
  const auto ties_of = [&](const Key key) {
    return StepSet<Group, Size>(
        group, length, mark_if<Size>([&](const int i) { return keys[i] == key; }) & ~dropped);
  };
  const Key lower = undefined ? missing_key<Key>() : selected.lower;
  const int less = group.sum(popcount(mark_if<Size>([&](const int i) { return keys[i] < lower; })));
  const int p = ties_of(lower).at(undefined ? 0 : ranks.lower - less);
  const bool is_pair = !undefined && ranks.upper != ranks.lower;
  int q = p;
  if (group.any(is_pair)) {
    const int next = ties_of(selected.upper).first_from(selected.upper == lower ? p + 1 : 0);
    q = is_pair ? next : p;
  }
  return undefined && skip_nan ? Pair<int>{-1, -1} : Pair<int>{p, q};
}

/// Calls `visit(Shape())` for the first of `Shapes` that holds a row of `length`.
template <class... Shapes, class Visit>
void with_first_fit(const std::int64_t length, const Visit& visit) {
  (void)((length <= Shapes::lanes * Shapes::size && (visit(Shapes()), true)) || ...);
}

/// A row in `Width` lanes with `Size` keys each.
template <int Width, int Size>
struct RegisterShape {
  static constexpr int lanes = Width;
  static constexpr int size = Size;
};

/// Launches `kernel` with `Width` lanes and `row_bytes` of shared memory for each of `rows` rows,
/// in the largest teams that the device allows.
template <int Width, class Space, class Kernel>
void launch_rows(const Space& space, const char* label, const std::int64_t rows,
                 const std::size_t row_bytes, const Kernel& kernel) {
  const int team_size = Teams<Space>::device(space).team_size(
      Kernel::max_threads, ceil_div<std::size_t>(row_bytes, Width), Kernel::registers);
  const int team_rows = team_size / Width;
  Teams<Space>::launch(space, label, {ceil_div(rows, team_rows), team_size, team_rows * row_bytes},
                       kernel);
}

}  // namespace kograd::impl::select::gpu
