enable_language(C)

add_executable(median_in_c median.c)
set_target_properties(median_in_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(median_in_c PRIVATE
  -Wall -Wextra -Wpedantic $<$<BOOL:${KOGRAD_ENABLE_WERROR}>:-Werror>)
target_link_libraries(median_in_c PRIVATE kograd::kograd)

if(KOGRAD_ENABLE_TESTS)
  add_test(NAME example.median_in_c COMMAND median_in_c)
  # The whole output: starting and finishing Kokkos must print nothing.
  set_tests_properties(example.median_in_c PROPERTIES LABELS "c;examples"
    PASS_REGULAR_EXPRESSION "^medians 5 6 of 4 and 3 values\n$")
  add_test(NAME example.c_page_quotes_it
           COMMAND ${CMAKE_COMMAND} -DDOCUMENT=${PROJECT_SOURCE_DIR}/docs/c.md
                   -DEXAMPLE=${CMAKE_CURRENT_SOURCE_DIR}/median.c
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/../check_quote.cmake)
  set_tests_properties(example.c_page_quotes_it PROPERTIES LABELS "c;examples")
endif()
