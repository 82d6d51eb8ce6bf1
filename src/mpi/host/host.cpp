#include "mpi/host/host.hpp"

#include "mpi/gradient.hpp"
#include "mpi/host/byte_columns.hpp"
#include "mpi/selection.hpp"
#include "select/host/job.hpp"

#include <algorithm>

namespace kograd::impl::mpi {
namespace {

struct HostAtomics {
  static void add(Word* const word, const Word value) {
    __atomic_fetch_add(word, value, __ATOMIC_RELAXED);
  }

  static void maximize(Word* const word, const Word value) {
    Word seen = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED)) {
    }
  }
};

/// Does the work of CountBracket with the SIMD filter of the single-process selection.
template <class Key>
class FilterBracket {
 public:
  using Plain = CountBracket<Key, HostAtomics>;

  static bool suits(const RowBatch<Key>& batch) {
    return batch.work_map.gap.value() == 1 && batch.work_map.group.value() == 1 &&
           batch.lists.interleave == 1 && batch.work_map.steps >= least_listing_steps &&
           batch.reader.has_key_for_missing();
  }

  explicit FilterBracket(const Plain& plain) : plain_(plain), mover_(reader_of(plain.batch)) {}

  void operator()(const std::int64_t item) const {
    const RowBatch<Key>& batch = plain_.batch;
    const WorkItem work = batch.work_map(item);
    const Search<Key>& search = batch.searches[work.search];
    const List<Key> list = batch.lists.empty(item);
    host::BracketCounts counts;
    std::int64_t size = 0;
    const auto filter = [&](Key* keys, const cpu::Range part) {
      // The filter stores whole vectors, for which a list that is nearly full has no room.
      Key spill[host::filter_steps + max_lanes<Key>];
      const bool fits = size + part.count + max_lanes<Key> <= list.room;
      const std::int64_t kept =
          mover_.kernels.filter(mover_.codec, keys, part.count, {search.low, search.high}, counts,
                                fits ? list.keys + size : spill);
      if (!fits && size + kept <= list.room) {
        std::copy_n(spill, kept, list.keys + size);
      }
      size += kept;
      return true;
    };
    host::scan_row(mover_, batch.reader.x, batch.first_row + work.row,
                   {work.steps.first, work.steps.count}, filter);
    plain_.report(item, work,
                  {static_cast<int>(counts.below_low), static_cast<int>(counts.up_to_low),
                   static_cast<int>(counts.up_to_high), static_cast<int>(counts.values)},
                  static_cast<int>(size));
  }

 private:
  const Plain& plain_;
  host::TileMover<Key> mover_;
};

class HostLauncher {
 public:
  using Atomics = HostAtomics;
  static constexpr bool is_host = true;

  explicit HostLauncher(const cpu::Host& host) : host_(host) {}

  template <class Key>
  ByteColumns<Key> byte_columns(const RowBatch<Key>& batch, const Bisection<Key>& bisection,
                                std::uint8_t* bytes) const {
    return {host_, batch, bisection, bytes};
  }

  template <class Kernel>
  void launch(const char* label, const std::int64_t items, const std::int64_t elements_each,
              const Kernel& kernel) const {
    spread(label, items, elements_each, kernel);
  }

  template <class Key>
  void launch(const char* label, const std::int64_t items, const std::int64_t elements_each,
              const CountBracket<Key, Atomics>& kernel) const {
    if (FilterBracket<Key>::suits(kernel.batch)) {
      spread(label, items, elements_each, FilterBracket<Key>(kernel));
    } else {
      spread(label, items, elements_each, kernel);
    }
  }

 private:
  using Task = void (*)(const void* kernel, cpu::Range items);

  template <class Kernel>
  void spread(const char* label, const std::int64_t items, const std::int64_t elements_each,
              const Kernel& kernel) const {
    spread(label, items, elements_each, &kernel, [](const void* erased, const cpu::Range part) {
      // Stores cannot change a local copy, so its members stay in registers.
      const Kernel own = *static_cast<const Kernel*>(erased);
      for (std::int64_t item = part.first; item < part.end(); ++item) {
        own(item);
      }
    });
  }

  void spread(const char* label, const std::int64_t items, const std::int64_t elements_each,
              const void* kernel, const Task task) const {
    const cpu::Range all{0, items};
    const std::int64_t share = ceil_div(elements_per_thread, elements_each);
    const cpu::ThreadGroup threads(host_, items, share);
    threads.for_each(label, all.parts(share), [&](const std::int64_t number, int /*worker*/) {
      task(kernel, all.part(number, share));
    });
  }

  const cpu::Host& host_;
};

}  // namespace

void run_on_host(SelectJob& job, const cpu::Host& host) { run_job(job, HostLauncher(host)); }
void run_on_host(GradJob& job, const cpu::Host& host) { run_job(job, HostLauncher(host)); }

}  // namespace kograd::impl::mpi
