#include "scatter/host/plan_build.hpp"

#include "primitives/sort/host_radix_sort.hpp"
#include "scatter/host/tuning.hpp"

#include <variant>

namespace kograd::impl::scatter::host {
namespace {

template <class Step>
void run_step(const cpu::Host& host, const std::int64_t count, const Step& step) {
  const cpu::Range all{0, count};
  cpu::ThreadGroup(host, count, plan_task_elements)
      .for_each(Step::label, all.parts(plan_task_elements),
                [&](const std::int64_t number, int /*worker*/) {
                  const Step own = step;  // No store can change a copy, so it stays in registers.
                  const cpu::Range part = all.part(number, plan_task_elements);
                  for (std::int64_t i = part.first; i < part.end(); ++i) {
                    own(i);
                  }
                });
}

template <class Key>
plan::Sorted sort_as(const cpu::Host& host, plan::Memory& memory, const std::int64_t size,
                     const std::int64_t key_count, const std::function<void(plan::Numbers)>& fill) {
  const auto numbers = [](Key* const data) {
    return plan::Numbers{TypedData::of(data, dtype_of<Key>())};
  };
  const plan::Allocation allocation = memory.allocate(4 * size * sizeof(Key));
  Key* const room = reinterpret_cast<Key*>(allocation.get());
  fill(numbers(room));
  const cpu::SortBuffers<Key> sorted =
      cpu::radix_sort<Key>(cpu::ThreadGroup(host, size, plan_task_elements), size, key_count,
                           {room, room + size}, {room + 2 * size, room + 3 * size});
  return {allocation, numbers(sorted.keys), numbers(sorted.places)};
}

}  // namespace

void HostBuildKernels::run(const std::int64_t count, const plan::BuildStep& step) {
  std::visit([&](const auto& any) { run_step(host_, count, any); }, step);
}

plan::Sorted HostBuildKernels::sort(plan::Memory& memory, const std::int64_t size,
                                    const std::int64_t key_count, const DType type,
                                    const std::function<void(plan::Numbers)>& fill) {
  return type == DType::i32 ? sort_as<std::int32_t>(host_, memory, size, key_count, fill)
                            : sort_as<std::int64_t>(host_, memory, size, key_count, fill);
}

}  // namespace kograd::impl::scatter::host
