# kograd_benchmark: every workload on every compiled space. compare.py runs it beside the peers.
find_package(benchmark 1.7 REQUIRED)

set(workload_lists apply_workloads.cpp kron_workloads.cpp median_workloads.cpp plan_workloads.cpp
  quantile_workloads.cpp scatter_case.cpp scatter_workloads.cpp select_case.cpp workload.cpp)
add_library(kograd_benchmark_driver OBJECT main.cpp measure.cpp operands.cpp ${workload_lists})
kograd_set_compile_options(kograd_benchmark_driver)
kograd_compile_without_kokkos(kograd_benchmark_driver)
target_link_libraries(kograd_benchmark_driver PRIVATE kograd_internal_headers benchmark::benchmark)

# The lists of workloads are not timed, and take long to optimise.
set_source_files_properties(${workload_lists} PROPERTIES COMPILE_OPTIONS -O0)

add_executable(kograd_benchmark backend.cpp)
kograd_set_compile_options(kograd_benchmark)
target_link_libraries(kograd_benchmark PRIVATE kograd_benchmark_driver kograd)

if(KOGRAD_ENABLE_KOKKOSKERNELS)
  target_sources(kograd_benchmark PRIVATE sparse/sparse_workloads.cpp)
  target_compile_definitions(kograd_benchmark_driver PRIVATE KOGRAD_BENCHMARK_SPARSE)
endif()

if(KOGRAD_ENABLE_MPI AND "f32" IN_LIST KOGRAD_COMPILED_TYPES)
  add_subdirectory(mpi)
endif()
