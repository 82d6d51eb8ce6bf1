/// \file
/// Kernels that move elements between tensors and buffers.

namespace kograd::impl::select::host::KOGRAD_SIMD_TARGET {

using impl::KOGRAD_SIMD_TARGET::Simd;

/// What `Simd::bits` gives for a full mask.
template <class Key>
inline constexpr std::uint32_t all_lanes = (1U << Simd<Key>::lanes) - 1;

/// KeyCodec for vectors.
template <class Key>
class VectorCodec {
  using S = Simd<Key>;
  using Vector = typename S::Vector;

 public:
  explicit VectorCodec(const KeyCodec<Key>& codec)
      : magnitude_bits_(S::all(magnitude_bits(codec))),
        negated_below_(S::all(is_floating(codec.type) ? 0 : least_key<Key>())),
        greatest_(S::all(codec.greatest)) {}

  /// NaNs get `missing_key`.
  Vector encode(const Vector words) const {
    return S::choose(S::less(greatest_, words & magnitude_bits_), S::all(missing_key<Key>()),
                     reflect(words));
  }

  /// Converts words to keys. For floats and doubles it also converts keys back to words.
  Vector reflect(const Vector bits) const {
    const Vector flip = S::ones_where(S::less(bits, negated_below_));
    return ((bits & magnitude_bits_) ^ flip) - flip;
  }

 private:
  /// The offset of a codec is 2^bits for unsigned types, 0 for signed ones, and else -2^(bits - 1).
  static Key magnitude_bits(const KeyCodec<Key>& codec) {
    return static_cast<Key>(is_floating(codec.type) ? ~codec.offset : codec.offset - 1);
  }

  Vector magnitude_bits_;
  Vector negated_below_;
  Vector greatest_;
};

/// Encodes `count` adjacent words, and prefetches the memory `ahead` bytes after them. `from` may
/// be `keys`. \pre count >= lanes
template <class Word, class Key>
inline void encode_line(const VectorCodec<Key>& codec, const Word* from, const std::int64_t count,
                        const std::int64_t ahead, Key* keys) {
  using S = Simd<Key>;
  const std::int64_t last = count - S::lanes;
  const auto tail = codec.encode(S::template load_words<Word>(from + last));
  prefetch(from + count - 1, ahead);
#pragma GCC unroll 2
  for (std::int64_t i = 0; i < last; i += S::lanes) {
    prefetch(from + i, ahead);
    S::store(codec.encode(S::template load_words<Word>(from + i)), keys + i);
  }
  S::store(tail, keys + last);
}

/// Turns words into keys. It runs after all are stored, because a vector load would stall on recent
/// narrow stores.
template <class Key>
void encode_in_place(const KeyCodec<Key>& codec, const Tile<Key> words) {
  using S = Simd<Key>;
  const VectorCodec<Key> vectors(codec);
  const Tile<Key> tile = words.joined();
  Key lanes[S::lanes];
  for (int lane = 0; lane < S::lanes; ++lane) {
    lanes[lane] = lane;
  }
  const auto is_inside = S::less(S::load(lanes), S::all(static_cast<Key>(tile.length)));
  for (std::int64_t number = 0; number < tile.lines; ++number) {
    Key* const line = tile.line(number);
    if (tile.length >= S::lanes) {
      encode_line(vectors, line, tile.length, 0, line);
    } else {
      S::store(S::choose(is_inside, vectors.encode(S::load(line)), S::load(line)), line);
    }
  }
}

/// The prefetch distance in bytes, for a block of elements of `Size` bytes.
template <int Size>
inline std::int64_t bytes_ahead(const Block& block) {
  // No hardware prefetcher follows short lines that lie far apart.
  const std::int64_t line_bytes = block.line.count * Size;
  return block.lines.count > 1 && line_bytes <= prefetch_bytes
             ? ceil_div(prefetch_bytes, max<int>(line_bytes, cache_line_bytes)) *
                   block.lines.stride * Size
             : prefetch_bytes;
}

template <int Size, class Key>
void load_sized(const KeyCodec<Key>& codec, const void* x, const Block block, Key* const keys,
                const std::int64_t pitch) {
  using Word = decltype(Bits<Size>::value);
  const VectorCodec<Key> vectors(codec);
  const Bits<Size>* const origin = static_cast<const Bits<Size>*>(x) + block.origin;
  const auto [count, stride] = block.line;
  const bool is_vector = stride == 1 && count >= Simd<Key>::lanes;
  const std::int64_t ahead = bytes_ahead<Size>(block);
  for (std::int64_t line = 0; line < block.lines.count; ++line) {
    const Bits<Size>* const from = origin + line * block.lines.stride;
    Key* const to = keys + line * pitch;
    if (is_vector) {
      encode_line(vectors, reinterpret_cast<const Word*>(from), count, ahead, to);
      continue;
    }
    prefetch(from, ahead);
    for (std::int64_t i = 0; i < count; ++i) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): the sign is meant to extend
      to[i] = from[i * stride].value;
    }
  }
  if (!is_vector) {
    encode_in_place<Key>(codec, {keys, block.lines.count, count, pitch});
  }
}

template <class Key>
void load_block(const KeyCodec<Key>& codec, const void* x, const Block& block, Key* keys,
                const std::int64_t pitch) {
  with_bits<Key>(codec.size,
                 [&](auto bits) { load_sized<sizeof(bits)>(codec, x, block, keys, pitch); });
}

template <class Key>
void gather(const KeyCodec<Key>& codec, const void* x, const std::int64_t* line_starts,
            const std::int64_t* offsets, const Tile<Key>& tile) {
  with_bits<Key>(codec.size, [=](auto bits) {
    for (std::int64_t line = 0; line < tile.lines; ++line) {
      const auto* const from = static_cast<const decltype(bits)*>(x) + line_starts[line];
      Key* const to = tile.line(line);
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < tile.length; ++i) {
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): the sign is meant to extend
        to[i] = from[offsets[i]].value;
      }
    }
  });
  encode_in_place(codec, tile);
}

template <int Size, class Key>
void overwrite_line(void* data, const std::int64_t first, const StridedRange line, const Key* words,
                    const bool streams) {
  using Word = decltype(Bits<Size>::value);
  Bits<Size>* const to = static_cast<Bits<Size>*>(data) + first;
  if (Size == sizeof(Key) && line.stride == 1) {
    if (streams) {
      cpu::stream_out(to, words, line.count * Size);
    } else {
      std::memcpy(to, words, line.count * Size);
    }
    return;
  }
  for (std::int64_t i = 0; i < line.count; ++i) {
    to[i * line.stride].value = static_cast<Word>(words[i]);
  }
}

/// Adds a line of words to the gradient. Most are `no_share`, and their elements are not touched.
template <class Key>
void add_line(const GradientStore x_grad, const std::int64_t first, const StridedRange line,
              const Key* words) {
  using S = Simd<Key>;
  const auto none = S::all(no_share<Key>(x_grad));
  const bool fills_lanes = x_grad.size == sizeof(Key) && line.stride == 1;
  for (std::int64_t i = 0; i < line.count; i += S::lanes) {
    const auto shares = S::load(words + i);
    const auto takes_none = S::equal(shares, none);
    std::uint32_t receivers = S::bits(takes_none) ^ all_lanes<Key>;
    if (receivers == 0) {
      continue;
    }
    if (line.count - i < S::lanes) {
      receivers &= (1U << (line.count - i)) - 1;
    } else if (fills_lanes) {
      Key* const to = static_cast<Key*>(x_grad.data) + first + i;
      const auto old = S::load(to);
      const auto sums = is_floating(x_grad.type) ? S::add_reals(old, shares) : old + shares;
      S::store(S::choose(takes_none, old, sums), to);
      continue;
    }
    for (; receivers != 0; receivers &= receivers - 1) {
      const std::int64_t receiver = i + lowest_bit(receivers);
      x_grad(first + receiver * line.stride, words[receiver]);
    }
  }
}

template <class Key>
void store_block(const GradientStore& x_grad, const Block& block, const Key* words,
                 const std::int64_t pitch, const bool streams) {
  for (std::int64_t line = 0; line < block.lines.count; ++line) {
    const std::int64_t first = block.origin + line * block.lines.stride;
    if (x_grad.add) {
      add_line(x_grad, first, block.line, words + line * pitch);
    } else {
      with_bits<Key>(x_grad.size, [&](auto bits) {
        overwrite_line<sizeof(bits)>(x_grad.data, first, block.line, words + line * pitch, streams);
      });
    }
  }
}

/// The last vector of each output line is stored first. What it spills into the next line is
/// overwritten later, so the output needs no padding between lines.
template <class Key>
void transpose(const Tile<Key>& tile, Key* const to, const std::int64_t pitch) {
  using S = Simd<Key>;
  const Tile<Key> from = tile;
  for (std::int64_t column = 0; column < from.length; column += S::columns) {
    const std::int64_t columns = from.length - column;
    for (std::int64_t line = (from.lines - 1) / S::lanes * S::lanes; line >= 0; line -= S::lanes) {
      typename S::Vector vectors[S::columns];
      S::load_columns(from.line(line) + column, from.pitch, vectors);
      for (int i = 0; i < S::columns; ++i) {
        if (i < columns) {
          S::store(vectors[i], to + (column + i) * pitch + line);
        }
      }
    }
  }
}

}  // namespace kograd::impl::select::host::KOGRAD_SIMD_TARGET
