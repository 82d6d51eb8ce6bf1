# What all of kograd's own targets share.

# nvcc_wrapper passes on no flag that would undo nvcc's fast math, which flushes subnormals to zero.
# So it is dropped from what this folder inherits.
if(KOGRAD_USES_NVCC)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
  foreach(flags CMAKE_CXX_FLAGS CMAKE_CXX_FLAGS_${build_type})
    string(REGEX REPLACE "--?use_fast_math" "" ${flags} "${${flags}}")
  endforeach()
  get_directory_property(inherited COMPILE_OPTIONS)
  string(REGEX REPLACE "--?use_fast_math" "" inherited "${inherited}")
  set_directory_properties(PROPERTIES COMPILE_OPTIONS "${inherited}")
endif()

# How a run path names the folder of its own library.
set(KOGRAD_OWN_FOLDER "$ORIGIN")
if(APPLE)
  set(KOGRAD_OWN_FOLDER "@loader_path")
endif()

# Sets the warnings and the language dialect of `target`.
function(kograd_set_compile_options target)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_compile_features(${target} PRIVATE cxx_std_17)
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
    target_compile_options(${target} PRIVATE -Wall -Wextra
                           $<$<BOOL:${KOGRAD_ENABLE_WERROR}>:-Werror>)
    # These come after the flags of the user and of a parent project, and so undo -ffast-math and
    # -Ofast, under which NaNs, signed zeros and the order of sums would be lost. The first states
    # clang's default, which it would otherwise restore with a warning.
    # Intel's icpx relaxes arithmetic by default. With other compilers, core/arithmetic.hpp notices.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-ffp-contract=on>
      "$<$<CXX_COMPILER_ID:IntelLLVM>:-Wno-overriding-option;-fp-model=precise>" -fno-fast-math)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\."
     AND CMAKE_CXX_STANDARD GREATER 17)
    # In C++20, GCC 12 sees an overlap in `"x" + std::string(...)` where there is none.
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()

  set(with_kokkos $<NOT:$<BOOL:$<TARGET_PROPERTY:KOGRAD_WITHOUT_KOKKOS>>>)
  if(KOGRAD_USES_NVCC)
    # nvcc only warns when device code calls a host function, and then emits a wrong kernel.
    # 20013 and 20015 are the same fault with a constexpr function, which the first flag misses.
    target_compile_options(${target} PRIVATE $<${with_kokkos}:--Werror=cross-execution-space-call>
      "$<${with_kokkos}:SHELL:-Xcudafe --diag_error=20013 -Xcudafe --diag_error=20015>")
  endif()
  if("SYCL" IN_LIST KOGRAD_KOKKOS_DEVICES)
    # A sub-group is a warp: see primitives/warp.hpp.
    target_compile_options(${target} PRIVATE $<${with_kokkos}:-fsycl-default-sub-group-size=32>)
  endif()
  if(NOT KOGRAD_KOKKOS_IS_INSTALLED)
    # Keeps these warnings off the headers of Kokkos, as CMake does for an installed one.
    target_include_directories(${target} SYSTEM PRIVATE
      $<${with_kokkos}:$<TARGET_PROPERTY:Kokkos::kokkos,INTERFACE_INCLUDE_DIRECTORIES>>)
  endif()
endfunction()

# For a target whose files include no Kokkos header and that does not link it: keeps nvcc and
# HIP's device compiler away.
function(kograd_compile_without_kokkos target)
  set_target_properties(${target} PROPERTIES KOGRAD_WITHOUT_KOKKOS ON)
  if(CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper")
    target_compile_options(${target} PRIVATE --host-only)
  elseif(CMAKE_CXX_COMPILER MATCHES "hipcc")
    target_compile_options(${target} PRIVATE "SHELL:-x c++")
  endif()
endfunction()

# kograd_add_part(name [WITHOUT_KOKKOS] sources...) compiles sources into the library `kograd`.
function(kograd_add_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part WITHOUT_KOKKOS "" "")
  add_library(${name} OBJECT ${part_UNPARSED_ARGUMENTS})
  kograd_set_compile_options(${name})
  target_compile_options(${name} PRIVATE ${KOGRAD_SANITIZED_PRODUCT_OPTIONS})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(${name} PRIVATE kograd_internal_headers)
  if(part_WITHOUT_KOKKOS)
    kograd_compile_without_kokkos(${name})
  else()
    target_link_libraries(${name} PRIVATE Kokkos::kokkos)
  endif()
  target_sources(kograd PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()
