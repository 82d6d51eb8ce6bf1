# What all of kograd's own targets share.

# Sets the warnings and the language dialect of `target`.
function(kograd_set_compile_options target)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_compile_features(${target} PRIVATE cxx_std_17)
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    target_compile_options(${target} PRIVATE -Wall -Wextra
                           $<$<BOOL:${KOGRAD_ENABLE_WERROR}>:-Werror>)
  endif()
endfunction()

# For a target whose files include no Kokkos header: keeps nvcc away from them.
function(kograd_compile_without_kokkos target)
  if(CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper")
    target_compile_options(${target} PRIVATE --host-only)
  endif()
endfunction()

# kograd_add_part(name [WITHOUT_KOKKOS] sources...) compiles sources into the library `kograd`.
function(kograd_add_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part WITHOUT_KOKKOS "" "")
  add_library(${name} OBJECT ${part_UNPARSED_ARGUMENTS})
  kograd_set_compile_options(${name})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(${name} PRIVATE kograd_internal_headers)
  if(part_WITHOUT_KOKKOS)
    kograd_compile_without_kokkos(${name})
  else()
    target_link_libraries(${name} PRIVATE Kokkos::kokkos)
  endif()
  target_sources(kograd PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()
