# The libFuzzer target, for the preset `fuzz`. Other builds only give the linters its commands.
add_library(kograd_fuzz_calls OBJECT EXCLUDE_FROM_ALL
  kron.cpp scatter.cpp selection.cpp storage.cpp target.cpp trial.cpp)
kograd_set_compile_options(kograd_fuzz_calls)
kograd_compile_without_kokkos(kograd_fuzz_calls)
target_include_directories(kograd_fuzz_calls PRIVATE ${PROJECT_SOURCE_DIR}/unit_tests)
target_link_libraries(kograd_fuzz_calls PRIVATE kograd_internal_headers dlpack::dlpack)

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  # Its loops over all elements would take longer than the library's.
  set_source_files_properties(storage.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")
  add_executable(kograd_fuzz)
  target_link_libraries(kograd_fuzz PRIVATE kograd_fuzz_calls kograd)
  target_link_options(kograd_fuzz PRIVATE -fsanitize=fuzzer)
endif()
