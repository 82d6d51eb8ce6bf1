/// \file
/// How the items of a host kernel reach its workers.
#include "primitives/thread_group.hpp"
#include "support/catch.hpp"

#include <algorithm>
#include <vector>

namespace kograd::test {

using impl::cpu::Range;
using impl::cpu::WorkStealingQueue;

TEST_CASE("every item is handed out once, however few of the workers come", "[core][quick]") {
  for (const int workers : {1, 3, 16, 100}) {
    for (const std::int64_t items : {0, 1, 17, 100, 4099}) {
      for (const int present : {1, workers}) {
        CAPTURE(workers, items, present);
        WorkStealingQueue queue(items, workers);
        std::vector<int> emptied(workers, 0);
        std::vector<int> visits(items, 0);
        for (std::int64_t turn = 0; turn < items + workers; ++turn) {
          const auto worker = static_cast<int>(workers - 1 - turn % present);
          const Range batch = queue.next_batch(worker, emptied[worker]);
          for (std::int64_t item = batch.first; item < batch.end(); ++item) {
            ++visits.at(item);
          }
        }
        CHECK(std::count(visits.begin(), visits.end(), 1) == items);
      }
    }
  }
}

TEST_CASE("a worker begins with its own share, whoever came first", "[core][quick]") {
  WorkStealingQueue queue(4000, 4);
  for (const int worker : {2, 0, 3, 1}) {
    int emptied = 0;
    CHECK(queue.next_batch(worker, emptied).first == 1000 * worker);
  }
}

}  // namespace kograd::test
