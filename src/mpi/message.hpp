/// \file
/// The words that a rank gathers from its lanes, and then combines with those of the others.
#pragma once

#include "mpi/lanes.hpp"

#include <cstdint>

namespace kograd::impl::distributed {

using Word = std::uint64_t;

/// Counts in fields of 2^`log2_bits` bits. A field holds the length of a whole row, so sums of
/// words never carry from one into the next.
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

/// Starts as zeros, in `replicas` copies one after the other. The first gets them all, and is sent.
struct Message {
  Word* words;
  std::int64_t size;
  int replicas;    ///< A power of two.
  bool is_shared;  ///< Whether several lanes have one word.

  template <class Atomics>
  KOGRAD_FUNCTION void add(const Lane& lane, const std::int64_t place, const Word value) const {
    if (!is_shared) {
      words[place] = value;
    } else if (value != 0) {
      Atomics::add(replica_of(lane) + place, value);
    }
  }

  template <class Atomics>
  KOGRAD_FUNCTION void raise(const Lane& lane, const std::int64_t place, const Word value) const {
    if (!is_shared) {
      words[place] = value;
    } else if (value != 0) {
      Atomics::raise(replica_of(lane) + place, value);
    }
  }

 private:
  KOGRAD_FUNCTION Word* replica_of(const Lane& lane) const {
    return words + (lane.number & (replicas - 1)) * size;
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

}  // namespace kograd::impl::distributed
