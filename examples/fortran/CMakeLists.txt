enable_language(C Fortran)

set(module ${PROJECT_SOURCE_DIR}/src/capi/fortran)
add_executable(climatology climatology.f90 ${module}/kograd.f90 ${module}/kograd_wrap.c)
target_compile_options(climatology PRIVATE -Wall -Wextra $<$<BOOL:${KOGRAD_ENABLE_WERROR}>:-Werror>)
target_link_libraries(climatology PRIVATE kograd::kograd)

if(KOGRAD_ENABLE_TESTS)
  add_test(NAME example.climatology COMMAND climatology)
  set_tests_properties(example.climatology PROPERTIES LABELS "fortran;examples"
    PASS_REGULAR_EXPRESSION "^median 112.0 122.0 .*\nkograd::median: out has shape \\(2\\)[^\n]*\n$")
endif()
