if(KOGRAD_ENABLE_EXAMPLES)
  if(KOGRAD_DEFAULT_SPACE IN_LIST KOGRAD_COMPILED_SPACES AND "f64" IN_LIST KOGRAD_COMPILED_TYPES)
    add_executable(median_gradient median_gradient.cpp)
    kograd_set_compile_options(median_gradient)
    target_link_libraries(median_gradient PRIVATE kograd::kograd)
    if(KOGRAD_ENABLE_TESTS)
      add_test(NAME example.median_gradient COMMAND median_gradient)
      set_tests_properties(example.median_gradient PROPERTIES LABELS examples
        PASS_REGULAR_EXPRESSION "medians 5 6\ngradient of row 0: 0\\.5 0 0\\.5 0\n$")
    endif()

    add_executable(quartiles quartiles.cpp)
    kograd_set_compile_options(quartiles)
    target_link_libraries(quartiles PRIVATE kograd::kograd)
    if(KOGRAD_ENABLE_TESTS)
      add_test(NAME example.quartiles COMMAND quartiles)
      set_tests_properties(example.quartiles PROPERTIES LABELS examples
        PASS_REGULAR_EXPRESSION "10 20 40 of 5\n5 6 7 of 3\n$")
      add_test(NAME example.quantile_page_quotes_it
               COMMAND ${CMAKE_COMMAND} -DDOCUMENT=${PROJECT_SOURCE_DIR}/docs/quantile.md
                       -DEXAMPLE=${CMAKE_CURRENT_SOURCE_DIR}/quartiles.cpp
                       -P ${CMAKE_CURRENT_SOURCE_DIR}/check_quote.cmake)
      set_tests_properties(example.quantile_page_quotes_it PROPERTIES LABELS examples)
    endif()

    add_executable(nearest_kronecker nearest_kronecker.cpp)
    kograd_set_compile_options(nearest_kronecker)
    target_link_libraries(nearest_kronecker PRIVATE kograd::kograd)
    if(KOGRAD_ENABLE_TESTS)
      add_test(NAME example.nearest_kronecker COMMAND nearest_kronecker)
      set_tests_properties(example.nearest_kronecker PROPERTIES LABELS examples
        ENVIRONMENT "OMP_NUM_THREADS=2;OMP_PROC_BIND=false;OMP_WAIT_POLICY=passive")
    endif()

    if(KOGRAD_ENABLE_KOKKOSKERNELS)
      add_executable(laplacian laplacian.cpp)
      kograd_set_compile_options(laplacian)
      target_link_libraries(laplacian PRIVATE kograd::kograd)
      if(KOGRAD_ENABLE_TESTS)
        add_test(NAME example.laplacian COMMAND laplacian)
        set_tests_properties(example.laplacian PROPERTIES LABELS examples
          ENVIRONMENT "OMP_NUM_THREADS=2;OMP_PROC_BIND=false;OMP_WAIT_POLICY=passive")
      endif()
    endif()
  else()
    message(STATUS "kograd: median_gradient, quartiles and nearest_kronecker are left out, as they "
                   "need f64 on ${KOGRAD_DEFAULT_SPACE}")
  endif()

  if(KOGRAD_DEFAULT_SPACE IN_LIST KOGRAD_COMPILED_SPACES AND "f64" IN_LIST KOGRAD_COMPILED_TYPES
     AND "i32" IN_LIST KOGRAD_COMPILED_TYPES)
    add_executable(particle_deposit particle_deposit.cpp)
    kograd_set_compile_options(particle_deposit)
    target_link_libraries(particle_deposit PRIVATE kograd::kograd)
    if(KOGRAD_ENABLE_TESTS)
      add_test(NAME example.particle_deposit
               COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:particle_deposit>
                       -P ${CMAKE_CURRENT_SOURCE_DIR}/check_thread_counts.cmake)
      set_tests_properties(example.particle_deposit PROPERTIES LABELS examples)
    endif()
  else()
    message(STATUS
      "kograd: particle_deposit is left out, as it needs f64 and i32 on ${KOGRAD_DEFAULT_SPACE}")
  endif()

  add_executable(median_filter median_filter.cpp)
  kograd_set_compile_options(median_filter)
  target_link_libraries(median_filter PRIVATE kograd::kograd)
  if(KOGRAD_ENABLE_TESTS)
    add_test(NAME example.median_filter COMMAND median_filter)
    set_tests_properties(example.median_filter PROPERTIES LABELS examples
      ENVIRONMENT "OMP_NUM_THREADS=2;OMP_PROC_BIND=false;OMP_WAIT_POLICY=passive")
  endif()

  if(KOGRAD_ENABLE_TESTS)
    add_test(NAME example.readme_quotes_it
             COMMAND ${CMAKE_COMMAND} -DDOCUMENT=${PROJECT_SOURCE_DIR}/README.md
                     -DEXAMPLE=${CMAKE_CURRENT_SOURCE_DIR}/median_gradient.cpp
                     -P ${CMAKE_CURRENT_SOURCE_DIR}/check_quote.cmake)
    set_tests_properties(example.readme_quotes_it PROPERTIES LABELS examples)
  endif()
endif()

if(KOGRAD_ENABLE_C AND KOGRAD_HOST_SPACES AND "f64" IN_LIST KOGRAD_COMPILED_TYPES)
  if(KOGRAD_ENABLE_EXAMPLES)
    add_subdirectory(c)
  endif()
  if(KOGRAD_ENABLE_FORTRAN)
    add_subdirectory(fortran)
  endif()
endif()

if(KOGRAD_ENABLE_NETCDF)
  add_subdirectory(netcdf)
endif()
