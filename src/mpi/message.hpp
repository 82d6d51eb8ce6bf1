/// \file
/// A *message* is an array of words that a rank accumulates from its work items, and then combines
/// with those of the other ranks.
#pragma once

#include "mpi/work_map.hpp"

#include <cstdint>

namespace kograd::impl::mpi {

using Word = std::uint64_t;

/// Packs counts into fields of 2^`log2_bits` bits. A field can hold the length of a whole row, so a
/// sum of words never carries from one field into the next.
struct Packing {
  int log2_bits;

  static Packing for_length(const std::int64_t length) {
    return {ceil_log2(max(bit_width(length), 64 / digit_bins))};
  }

  KOGRAD_FUNCTION int words(const int fields) const { return ceil_div(fields << log2_bits, 64); }

  KOGRAD_FUNCTION void add(Word* const words, const int field, const Word count) const {
    const int bit = field << log2_bits;
    words[bit >> 6] += count << (bit & 63);
  }

  KOGRAD_FUNCTION std::int64_t get(const Word* const words, const int field) const {
    const int bit = field << log2_bits;
    return static_cast<std::int64_t>(words[bit >> 6] >> (bit & 63) &
                                     ~Word{0} >> (64 - (1 << log2_bits)));
  }
};

/// A message starts as zeros. It has `replicas` consecutive copies, which spread the atomics. They
/// are then folded into the first, which is sent.
struct Message {
  Word* words;
  std::int64_t size;
  int replicas;    ///< A power of two.
  bool is_shared;  ///< Whether several work items write to the same word.

  template <class Atomics>
  KOGRAD_FUNCTION void add(const WorkItem& work, const std::int64_t place, const Word value) const {
    if (!is_shared) {
      words[place] = value;
    } else if (value != 0) {
      Atomics::add(replica_of(work) + place, value);
    }
  }

  template <class Atomics>
  KOGRAD_FUNCTION void maximize(const WorkItem& work, const std::int64_t place,
                                const Word value) const {
    if (!is_shared) {
      words[place] = value;
    } else if (value != 0) {
      Atomics::maximize(replica_of(work) + place, value);
    }
  }

 private:
  KOGRAD_FUNCTION Word* replica_of(const WorkItem& work) const {
    return words + (work.number & (replicas - 1)) * size;
  }
};

struct FillWords {
  Word* words;
  Word value;

  KOGRAD_FUNCTION void operator()(const std::int64_t place) const { words[place] = value; }
};

struct FoldReplicas {
  Message message;
  bool takes_max;

  KOGRAD_FUNCTION void operator()(const std::int64_t place) const {
    Word all = 0;
    KOGRAD_UNROLL_BY_8
    for (int replica = 0; replica < message.replicas; ++replica) {
      const Word word = message.words[replica * message.size + place];
      all = takes_max ? max(all, word) : all + word;
    }
    message.words[place] = all;
  }
};

}  // namespace kograd::impl::mpi
