# kograd_benchmark: every workload on every compiled space. compare.py runs it beside the peers.
find_package(benchmark 1.7 REQUIRED)

add_library(kograd_benchmark_driver OBJECT main.cpp measure.cpp operands.cpp workload.cpp
  kron_workloads.cpp median_workloads.cpp scatter_case.cpp scatter_workloads.cpp)
kograd_set_compile_options(kograd_benchmark_driver)
kograd_compile_without_kokkos(kograd_benchmark_driver)
target_link_libraries(kograd_benchmark_driver PRIVATE kograd_internal_headers benchmark::benchmark)

# The lists of workloads are not timed, and take long to optimise.
set_source_files_properties(kron_workloads.cpp median_workloads.cpp scatter_workloads.cpp
                            PROPERTIES COMPILE_OPTIONS -O1)

add_executable(kograd_benchmark backend.cpp)
kograd_set_compile_options(kograd_benchmark)
target_link_libraries(kograd_benchmark PRIVATE kograd_benchmark_driver kograd)
