#include "select/in_kernel/launchers.hpp"

#include "support/test_space.hpp"

#include <kograd/in_kernel.hpp>

#include <algorithm>
#include <cstddef>

namespace kograd::test {
namespace in_kernel {

using impl::DType;
using Member = Kokkos::TeamPolicy<TestSpace>::member_type;

/// The types are told apart inside the kernels, so that only three kernels are compiled.
template <class Task, class... Arguments>
KOKKOS_FUNCTION void run_for_type(const DType type, const Task& task,
                                  const Arguments&... arguments) {
  switch (type) {
    case DType::f16:
      return task.template run<float16>(arguments...);
    case DType::bf16:
      return task.template run<bfloat16>(arguments...);
    case DType::f32:
      return task.template run<float>(arguments...);
    case DType::f64:
      return task.template run<double>(arguments...);
    case DType::i8:
      return task.template run<std::int8_t>(arguments...);
    case DType::u8:
      return task.template run<std::uint8_t>(arguments...);
    case DType::i16:
      return task.template run<std::int16_t>(arguments...);
    case DType::u16:
      return task.template run<std::uint16_t>(arguments...);
    case DType::i32:
      return task.template run<std::int32_t>(arguments...);
    default:
      return task.template run<std::int64_t>(arguments...);
  }
}

/// An accessor that returns by value.
template <class T>
struct RowOf {
  const T* start;
  const impl::select::ElementIndexer& elements;

  KOKKOS_FUNCTION T operator()(const int i) const {
    return start[elements.offset(i, impl::select::element_x)];
  }
};

struct Rows {
  impl::select::SelectProblem problem;
  int length;
  Mode mode;

  explicit Rows(const impl::select::SelectProblem& problem)
      : problem(problem),
        length(static_cast<int>(problem.row_length())),
        mode(problem.rule.method == Method::lower ? Mode::min : Mode::avg) {}

  template <class T>
  KOKKOS_FUNCTION RowOf<T> x(const int row) const {
    return {static_cast<const T*>(problem.x) + problem.rows.offset(row, impl::select::row_x),
            problem.by_position};
  }

  template <class T>
  KOKKOS_FUNCTION T& out(const int row) const {
    return static_cast<T*>(problem.out)[problem.rows.offset(row, impl::select::row_out)];
  }

  KOKKOS_FUNCTION bool is_kth() const { return problem.rule.k >= 0; }

  /// Every other row counts from the top.
  KOKKOS_FUNCTION std::int64_t k(const int row) const { return problem.rule.k - row % 2 * length; }
};

struct ByNetworks : Rows {
  using Rows::Rows;

  template <class T, class Array>
  KOKKOS_FUNCTION void select(const int row) const {
    Array values;
    for (int i = 0; i < length; ++i) {
      values[i] = x<T>(row)(i);
    }
    if (is_kth()) {
      out<T>(row) = thread_kth_value(values, k(row));
    } else {
      out<T>(row) =
          problem.rule.skip_nan ? thread_nanmedian(values, mode) : thread_median(values, mode);
    }
  }

  template <class T>
  KOKKOS_FUNCTION void run(const int row) const {
    switch (length) {
      case 1:
        return select<T, T[1]>(row);
      case 2:
        return select<T, Kokkos::Array<T, 2>>(row);
      case 9:
        return select<T, T[9]>(row);
      case 20:
        return select<T, Kokkos::Array<T, 20>>(row);
      default:
        Kokkos::abort("no network is compiled for this length");
    }
  }

  KOKKOS_FUNCTION void operator()(const int row) const { run_for_type(problem.type, *this, row); }
};

struct InPlace : Rows {
  Kokkos::View<std::int64_t*, TestMemorySpace> copies;

  explicit InPlace(const impl::select::SelectProblem& problem)
      : Rows(problem), copies("copies", problem.row_count() * problem.row_length()) {}

  template <class T>
  KOKKOS_FUNCTION void run(const int row) const {
    T* const copy = reinterpret_cast<T*>(&copies(std::int64_t{row} * length));
    for (int i = 0; i < length; ++i) {
      copy[i] = x<T>(row)(i);
    }
    if (is_kth()) {
      out<T>(row) = thread_kth_value_in_place(copy, length, k(row));
    } else {
      out<T>(row) = problem.rule.skip_nan ? thread_nanmedian_in_place(copy, length, mode)
                                          : thread_median_in_place(copy, length, mode);
    }
  }

  KOKKOS_FUNCTION void operator()(const int row) const { run_for_type(problem.type, *this, row); }
};

struct ByTeams : Rows {
  bool copies_to_scratch;

  ByTeams(const impl::select::SelectProblem& problem, const bool copies_to_scratch)
      : Rows(problem), copies_to_scratch(copies_to_scratch) {}

  using Scratch = Kokkos::View<float*, TestSpace::scratch_memory_space, Kokkos::MemoryUnmanaged>;

  template <class T, class Values>
  KOKKOS_FUNCTION void select(const Member& team, const Values& values) const {
    const int row = team.league_rank();
    const T result = is_kth()                ? team_kth_value(team, values, length, k(row))
                     : problem.rule.skip_nan ? team_nanmedian(team, values, length, mode)
                                             : team_median(team, values, length, mode);
    // Any thread must have it.
    if (team.team_rank() == team.team_size() - 1 - row * 7 % team.team_size()) {
      Kokkos::single(Kokkos::PerThread(team), [&] { out<T>(row) = result; });
    }
  }

  template <class T>
  KOKKOS_FUNCTION void run(const Member& team) const {
    select<T>(team, x<T>(team.league_rank()));
  }

  KOKKOS_FUNCTION void operator()(const Member& team) const {
    if (!copies_to_scratch) {
      run_for_type(problem.type, *this, team);
      return;
    }
    const Scratch copy(team.team_scratch(0), length);
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, length),
                         [&](const int i) { copy(i) = x<float>(team.league_rank())(i); });
    team.team_barrier();
    select<float>(team, copy);
  }
};

/// Counts its uses.
struct CountedValues {
  std::int64_t* values;
  std::int64_t* accesses;

  KOKKOS_FUNCTION std::int64_t& operator[](const int i) const {
    ++*accesses;
    return values[i];
  }
};

template <class Kernel>
void launch_by_row(const impl::select::SelectProblem& problem) {
  Kokkos::parallel_for("in_kernel::by_row", Kokkos::RangePolicy<TestSpace>(0, problem.row_count()),
                       Kernel(problem));
  TestSpace().fence();
}

}  // namespace in_kernel

void select_by_networks(const impl::select::SelectProblem& problem) {
  in_kernel::launch_by_row<in_kernel::ByNetworks>(problem);
}

void select_in_place(const impl::select::SelectProblem& problem) {
  in_kernel::launch_by_row<in_kernel::InPlace>(problem);
}

void select_by_teams(const impl::select::SelectProblem& problem, const TeamShape shape) {
  using Policy = Kokkos::TeamPolicy<TestSpace>;
  const in_kernel::ByTeams kernel(problem, shape.copies_to_scratch);
  const auto policy_for = [&](const int threads) {
    const std::size_t bytes =
        shape.copies_to_scratch ? in_kernel::ByTeams::Scratch::shmem_size(kernel.length) : 0;
    Policy policy(static_cast<int>(problem.row_count()), threads,
                  std::min(shape.lanes, Policy::vector_length_max()));
    policy.set_scratch_size(0, Kokkos::PerTeam(bytes));
    return policy;
  };
  const int most = policy_for(1).team_size_max(kernel, Kokkos::ParallelForTag());
  Kokkos::parallel_for("in_kernel::by_team", policy_for(std::min(shape.threads, most)), kernel);
  TestSpace().fence();
}

std::int64_t kth_in_place(std::vector<std::int64_t>& values, const std::int64_t n,
                          const std::int64_t k, std::int64_t& accesses) {
  return thread_kth_value_in_place(in_kernel::CountedValues{values.data(), &accesses}, n, k);
}

std::uint64_t median_in_place(std::vector<std::uint64_t> values, const std::int64_t n) {
  const Kokkos::View<std::uint64_t*, Kokkos::HostSpace> view(values.data(), values.size());
  return thread_median_in_place(view, n);
}

}  // namespace kograd::test
