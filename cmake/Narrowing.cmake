# Resolves KOGRAD_SPACES and KOGRAD_TYPES, and writes kograd/config.hpp.
# Sets KOGRAD_COMPILED_TYPES, KOGRAD_COMPILED_SPACES (split into KOGRAD_HOST_SPACES and
# KOGRAD_GPU_SPACES), and KOGRAD_DEFAULT_SPACE to the default of Kokkos, compiled or not.

set(KOGRAD_SPACES "" CACHE STRING "Execution spaces to compile, such as OpenMP;Cuda (empty: all that Kokkos has)")
set(KOGRAD_TYPES "" CACHE STRING "Element types to compile, such as f32;f64 (empty: all)")

# Sets `result` to the entries of `offered` that the list `option` names, or to all if it is empty.
function(kograd_narrow option offered result)
  string(TOUPPER "${${option}}" wanted)
  set(chosen)
  set(unknown ${wanted})
  foreach(entry IN LISTS offered)
    string(TOUPPER ${entry} name)
    if(NOT wanted OR name IN_LIST wanted)
      list(APPEND chosen ${entry})
      list(REMOVE_ITEM unknown ${name})
    endif()
  endforeach()
  if(unknown)
    message(FATAL_ERROR "${option} names ${unknown}, but the choices here are: ${offered}")
  endif()
  set(${result} ${chosen} PARENT_SCOPE)
endfunction()

set(gpu_spaces Cuda HIP SYCL)
set(offered_spaces)
foreach(space Serial OpenMP Threads ${gpu_spaces})
  string(TOUPPER ${space} device)
  if(device IN_LIST KOGRAD_KOKKOS_DEVICES)
    list(APPEND offered_spaces ${space})
  endif()
endforeach()
kograd_narrow(KOGRAD_SPACES "${offered_spaces}" spaces)
list(GET offered_spaces -1 KOGRAD_DEFAULT_SPACE)

foreach(kind HOST GPU)
  set(KOGRAD_${kind}_SPACES)
  set(KOGRAD_${kind}_SPACE_CALLS)
endforeach()
foreach(space IN LISTS spaces)
  set(kind HOST)
  if(space IN_LIST gpu_spaces)
    set(kind GPU)
  endif()
  list(APPEND KOGRAD_${kind}_SPACES ${space})
  string(APPEND KOGRAD_${kind}_SPACE_CALLS " X(Kokkos::${space})")
endforeach()

# In the order of impl::DType.
set(offered_types f16 bf16 f32 f64 i8 u8 i16 u16 i32 i64 c64 c128 bool)
kograd_narrow(KOGRAD_TYPES "${offered_types}" types)
set(KOGRAD_TYPE_MASK 0)
foreach(type IN LISTS types)
  list(FIND offered_types ${type} bit)
  math(EXPR KOGRAD_TYPE_MASK "${KOGRAD_TYPE_MASK} | (1 << ${bit})" OUTPUT_FORMAT HEXADECIMAL)
endforeach()

set(KOGRAD_COMPILED_SPACES ${spaces})
set(KOGRAD_COMPILED_TYPES ${types})

math(EXPR KOGRAD_VERSION_NUMBER
     "10000 * ${PROJECT_VERSION_MAJOR} + 100 * ${PROJECT_VERSION_MINOR} + ${PROJECT_VERSION_PATCH}")
configure_file(cmake/config.hpp.in include/kograd/config.hpp @ONLY)
message(STATUS "kograd: spaces ${spaces}; types ${types}")
