#include "scatter/host/decode.hpp"

#include "primitives/simd/avx2.hpp"

namespace kograd::impl::scatter::host {
namespace {

/// Sets `cells[i]` to `batch(i)` plus the offset that the index gives. The result is negative if an
/// index was bad.
template <class Integer, class Lane>
std::int64_t decode(const Integer* const indices, const std::int64_t count, const Lookahead ahead,
                    const Slots& slots, const Lane batch, std::int64_t* const cells) {
  std::int64_t any_bad = 0;
  const auto decode_by = [&](const auto stride) {
    for_each_ahead<Integer>(count, {ahead}, [=, &any_bad, extent = slots.extent](const auto i) {
      const std::int64_t slot = wrapped(indices[i], extent);
      const std::int64_t bad = -std::int64_t{slot < 0} | -std::int64_t{slot >= extent};
      any_bad |= bad;
      cells[i] = batch(i) + (slot & ~bad) * stride;
    });
  };
  if (slots.stride == 1) {
    decode_by(std::integral_constant<std::int64_t, 1>());
  } else {
    decode_by(slots.stride);
  }
  return any_bad;
}

/// Calls `decode_all(array, places)` with the indices as they are stored, in packed rows if
/// `takes_rows` and else all packed.
template <class DecodeAll>
void with_indices(const Slots& slots, const StridedBlock& given, const bool takes_rows,
                  const DecodeAll& decode_all) {
  Table room;
  const bool stays = takes_rows ? given.has_packed_rows() : given.is_packed();
  const StridedBlock places =
      stays ? given : packed_block(room.entries, given.type, given.rows, given.width);
  if (!stays) {
    move(given, places);
  }
  cpu::with_widest_vectors([&] {
    const std::int64_t any_bad =
        places.type == DType::i32
            ? decode_all(reinterpret_cast<const std::int32_t*>(places.data), places)
            : decode_all(reinterpret_cast<const std::int64_t*>(places.data), places);
    if (any_bad < 0) {
      slots.bad_index.store(true, std::memory_order_relaxed);
    }
  });
}

/// Makes all runs from the first, twice as many in each round.
void repeat_first_run(const Runs runs, std::int64_t* const cells) {
  cpu::with_widest_vectors([=] {
    for (std::int64_t done = 1; done < runs.count; done *= 2) {
      std::int64_t* __restrict const later = cells + done * runs.length;
      const std::int64_t count = min(done, runs.count - done) * runs.length;
      for (std::int64_t i = 0; i < count; ++i) {
        later[i] = cells[i] + done * runs.run_stride;
      }
    }
  });
}

}  // namespace

void add_slots(const Slots& slots, const StridedBlock& indices, std::int64_t* const cells) {
  with_indices(slots, indices, false, [&](const auto* const array, const StridedBlock& places) {
    return decode(
        array, places.count(), places, slots, [cells](const auto i) { return cells[i]; }, cells);
  });
}

void set_cells(const Slots& slots, const StridedBlock& indices, const Runs& runs,
               std::int64_t* const cells) {
  const bool are_rows_runs = indices.rows == runs.count && indices.offsets == nullptr;
  if (runs.count > 1 && are_rows_runs && indices.row_stride == 0) {
    set_cells(slots, indices.part({0, 1}), {1, runs.length, runs.first_cell, runs.cell_stride, 0},
              cells);
    repeat_first_run(runs, cells);
    return;
  }
  if (runs.count > 1 && (runs.length % vector_group != 0 || runs.length < 2 * vector_group)) {
    for (std::int64_t i = 0; i < runs.length; ++i) {
      cells[i] = runs.first_cell + i * runs.cell_stride;
    }
    repeat_first_run(runs, cells);
    add_slots(slots, indices, cells);
    return;
  }
  with_indices(
      slots, indices, are_rows_runs, [&](const auto* const array, const StridedBlock& places) {
        const std::int64_t pitch = are_rows_runs ? places.row_stride : runs.length;
        const std::int64_t ahead =
            ceil_div<std::int64_t>(prefetch_bytes, runs.length * sizeof(*array));
        std::int64_t any_bad = 0;
        for (std::int64_t run = 0; run < runs.count; ++run) {
          const auto batch = [first = runs.first_cell + run * runs.run_stride,
                              stride = runs.cell_stride](const auto i) {
            return first + i * stride;
          };
          const std::int64_t bytes = ahead * pitch * std::int64_t{sizeof(*array)};
          any_bad |=
              decode(array + run * pitch, runs.length,
                     Lookahead(array + run * pitch, places.is_packed() ? prefetch_bytes : bytes),
                     slots, batch, cells + run * runs.length);
        }
        return any_bad;
      });
}

}  // namespace kograd::impl::scatter::host
