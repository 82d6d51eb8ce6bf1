# What kograd.hpp adds to the compile time of a user's file, with the label "compile".

if(NOT KOGRAD_DEFAULT_SPACE IN_LIST KOGRAD_COMPILED_SPACES OR NOT f32 IN_LIST KOGRAD_COMPILED_TYPES)
  return()
endif()

# Never built: it gives check_ratio.py and the linters a command for each file.
add_library(kograd_compile_time OBJECT EXCLUDE_FROM_ALL kokkos_alone.cpp three_operators.cpp)
kograd_set_compile_options(kograd_compile_time)
target_link_libraries(kograd_compile_time PRIVATE kograd::kograd)

find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND OR NOT CMAKE_EXPORT_COMPILE_COMMANDS)
  message(STATUS "kograd: the test of compile time needs Python and CMAKE_EXPORT_COMPILE_COMMANDS")
  return()
endif()
add_test(NAME kograd_compile_time
         COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check_ratio.py ${CMAKE_BINARY_DIR})
set_tests_properties(kograd_compile_time PROPERTIES LABELS compile)
