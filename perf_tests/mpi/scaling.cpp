/// \file
/// Times the operators over ranks on floats, and prints a Markdown table.
///
///     mpiexec -n RANKS kograd_mpi_scaling [LOG2_ELEMENTS_PER_RANK]
#include "traffic.hpp"

#include <kograd/mpi.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>

namespace kograd::perf {
namespace {

using Space = KOGRAD_SCALING_SPACE;

template <class T>
using Buffer = Kokkos::View<T*, Space::memory_space>;

template <class T>
TensorRef<T, Space::memory_space> shaped(const Buffer<T>& buffer,
                                         const std::vector<std::int64_t>& extents) {
  return {buffer.data(), static_cast<int>(extents.size()), extents.data()};
}

struct Timing {
  double seconds;
  Traffic traffic;
};

/// The fastest of at least 3 runs after a warm-up. A run lasts as long as its slowest rank, and has
/// the traffic of the rank that waited least.
Timing time_together(const std::function<void()>& call) {
  constexpr double enough_seconds = 0.1;
  call();
  Timing best{1e300, {}};
  double total = 0;
  for (int run = 0; run < 3 || total < enough_seconds; ++run) {
    Space().fence();
    PMPI_Barrier(MPI_COMM_WORLD);
    traffic = {};
    const double start = MPI_Wtime();
    call();
    Space().fence();
    double most[] = {MPI_Wtime() - start, -traffic.seconds};
    PMPI_Allreduce(MPI_IN_PLACE, most, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    total += most[0];
    if (most[0] < best.seconds) {
      best = {most[0], {traffic.collectives, traffic.bytes, -most[1]}};
    }
  }
  return best;
}

/// Sums of two uniform numbers, from `offset` to `offset` + 2.
Buffer<float> draw(const std::int64_t count, const int seed, const float offset) {
  const Buffer<float> values("x", count);
  const auto host = Kokkos::create_mirror_view(values);
  std::mt19937_64 random(seed);
  std::generate_n(host.data(), count, [&] {
    const std::uint64_t bits = random();
    return offset + static_cast<float>((bits >> 32) + (bits & 0xffffffff)) * 0x1p-32F;
  });
  Kokkos::deep_copy(values, host);
  return values;
}

void run(const std::int64_t count, const int rank, const int ranks) {
  const Context<Space> space{Space()};
  MPI_Comm comm = MPI_COMM_WORLD;
  const auto report = [&](const char* name, const std::function<void()>& over_ranks,
                          const std::function<void()>& alone) {
    const Timing timing = time_together(over_ranks);
    const double alone_seconds = time_together(alone).seconds;
    if (rank == 0) {
      std::printf("| %s | %d | %.3f | %.3f | %.3f | %lld | %lld |\n", name, ranks,
                  1e3 * timing.seconds, 1e3 * alone_seconds, 1e3 * timing.traffic.seconds,
                  static_cast<long long>(timing.traffic.collectives),
                  static_cast<long long>(timing.traffic.bytes));
    }
  };
  const std::int64_t most_rows = count / 64;
  const Buffer<float> out("out", most_rows);
  const auto report_median = [&](const char* name, const auto& x, const std::int64_t rows,
                                 const int axis) {
    report(
        name, [&] { mpi::median(space, comm, x, shaped(out, {rows}), axis); },
        [&] { median(space, x, shaped(out, {rows}), axis); });
  };
  if (rank == 0) {
    std::printf("%s, %lld floats a rank\n\n", Space::name(), static_cast<long long>(count));
    std::puts("| Case | Ranks | ms | ms alone | ms in MPI | Collectives | Bytes a rank |");
    std::puts("|---|--:|--:|--:|--:|--:|--:|");
  }
  const Buffer<float> x = draw(count, rank, -1);
  report_median("one row", shaped(x, {1, count}), 1, 1);
  report_median("one row, fixed total", shaped(x, {1, count / ranks}), 1, 1);
  const Buffer<float> sorted = draw(count, rank, 2.0F * static_cast<float>(rank));
  report_median("one row, sorted by rank", shaped(sorted, {1, count}), 1, 1);

  const Quantiles q{0.05, 0.5, 0.95};
  report(
      "three quantiles", [&] { mpi::quantile(space, comm, x, q, shaped(out, {3})); },
      [&] { quantile(space, x, q, shaped(out, {3})); });

  const auto value = shaped(out, {});
  const Buffer<float> own_buffer("own_value", 1);
  const auto own_value = shaped(own_buffer, {});
  const Buffer<std::int64_t> whole_index("whole_index", 2);
  const Buffer<std::int64_t> own_index("own_index", 2);
  const Buffer<float> x_grad("x_grad", count);
  report(
      "with index", [&] { mpi::median_with_index(space, comm, x, value, whole_index); },
      [&] { median_with_index(space, x, own_value, own_index); });
  report(
      "gradient", [&] { mpi::median_grad(space, comm, x, whole_index, value, x_grad); },
      [&] { median_grad(space, x, own_index, own_value, x_grad); });

  report_median("64 rows", shaped(x, {64, count / 64}), 64, 1);
  report_median("rows of 365, axis 0", shaped(x, {365, count / 4096}), count / 4096, 0);
  report_median("rows of 12, axis 0", shaped(x, {12, most_rows}), most_rows, 0);

  const auto months = shaped(x, {12, most_rows});
  const auto map = shaped(out, {most_rows});
  const Buffer<std::int64_t> pairs("pairs", 2 * most_rows);
  const auto map_index = shaped(pairs, {most_rows, 2});
  report(
      "rows of 12, with index",
      [&] { mpi::median_with_index(space, comm, months, map, map_index, 0); },
      [&] { median_with_index(space, months, map, map_index, 0); });
}

}  // namespace
}  // namespace kograd::perf

int main(int argc, char* argv[]) {
  char* end = nullptr;
  const long log2_count = argc > 1 ? std::strtol(argv[1], &end, 10) : 24;
  if (argc > 2 || (end != nullptr && *end != '\0') || log2_count < 12 || log2_count > 36) {
    std::fputs("usage: kograd_mpi_scaling [LOG2_ELEMENTS_PER_RANK, from 12 to 36]\n", stderr);
    return EXIT_FAILURE;
  }
  int provided = 0;
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  Kokkos::initialize();
  kograd::perf::run(std::int64_t{1} << log2_count, rank, ranks);
  Kokkos::finalize();
  MPI_Finalize();
}
