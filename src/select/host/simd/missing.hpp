/// \file
/// Kernels that mark the missing elements among keys that were just loaded.

namespace kograd::impl::select::host::KOGRAD_SIMD_TARGET {

template <class Key>
void replace(const Tile<Key>& keys, const Replacement<Key> replacement) {
  using S = Simd<Key>;
  const Tile<Key> tile = keys;
  const auto from = S::all(replacement.from);
  const auto to = S::all(replacement.to);
  const auto ceiling = S::all(replacement.ceiling);
  for (std::int64_t line = 0; line < tile.lines; ++line) {
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < tile.length; i += S::lanes) {
      const auto key = S::load(tile.line(line) + i);
      S::store(S::choose(S::equal(key, from), to, S::min(key, ceiling)), tile.line(line) + i);
    }
  }
}

/// Reads one byte of the mask for each lane.
template <class Key>
class FlagReader {
  using S = Simd<Key>;

 public:
  FlagReader() {
    std::uint8_t bytes[S::lanes][sizeof(Key)] = {};
    for (int lane = 0; lane < S::lanes && sizeof(Key) == 8; ++lane) {
      bytes[lane][lane] = 0xff;
    }
    own_byte_ = S::template load_words<Key>(bytes);
  }

  typename S::Mask are_clear(const std::uint8_t* flags) const {
    // Highway 1.0.3 cannot widen bytes to 64 bits. But with so few lanes, all their bytes fit one
    // key.
    if constexpr (sizeof(Key) == 8) {
      Key all = 0;
      std::memcpy(&all, flags, S::lanes);
      return S::equal(S::all(all) & own_byte_, S::all(0));
    } else {
      return S::equal(S::template load_words<std::uint8_t>(flags), S::all(0));
    }
  }

 private:
  typename S::Vector own_byte_;
};

/// \pre count >= lanes
template <class Key>
inline void mask_line(const FlagReader<Key>& reader, const std::uint8_t* flags,
                      const std::int64_t count, const std::int64_t ahead, const Key marker,
                      Key* keys) {
  using S = Simd<Key>;
  const std::int64_t last = count - S::lanes;
  const auto markers = S::all(marker);
  const auto tail = S::choose(reader.are_clear(flags + last), S::load(keys + last), markers);
  prefetch(flags + count - 1, ahead);
#pragma GCC unroll 2
  for (std::int64_t i = 0; i < last; i += S::lanes) {
    prefetch(flags + i, ahead);
    S::store(S::choose(reader.are_clear(flags + i), S::load(keys + i), markers), keys + i);
  }
  S::store(tail, keys + last);
}

template <class Key>
void mask_block(const std::uint8_t* flags, const Block& flag_block, const Key marker, Key* keys,
                const std::int64_t pitch) {
  const Block block = flag_block;
  const FlagReader<Key> reader;
  const auto [count, stride] = block.line;
  const std::int64_t ahead = bytes_ahead<1>(block);
  for (std::int64_t line = 0; line < block.lines.count; ++line) {
    const std::uint8_t* const from = flags + block.origin + line * block.lines.stride;
    Key* const to = keys + line * pitch;
    if (stride == 1 && count >= Simd<Key>::lanes) {
      mask_line(reader, from, count, ahead, marker, to);
    } else if (stride != 0 || *from != 0) {
      for (std::int64_t i = 0; i < count; ++i) {
        // A branch would be mispredicted for every scattered missing element.
        to[i] ^= (to[i] ^ marker) & -static_cast<Key>(from[i * stride] != 0);
      }
    }
  }
}

}  // namespace kograd::impl::select::host::KOGRAD_SIMD_TARGET
