# Adds a source that is compiled for each instruction set. `contract` says whether the compiler may
# fuse a product with its sum, which would make the bits depend on the instruction set.
function(kograd_add_kron_simd_part name contract source)
  kograd_add_part(${name} WITHOUT_KOKKOS ${source})
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
    target_compile_options(${name} PRIVATE -ffp-contract=${contract})
  endif()
  if(KOGRAD_ENABLE_HIGHWAY)
    target_link_libraries(${name} PRIVATE hwy::hwy)
    target_compile_definitions(${name} PRIVATE KOGRAD_ENABLE_HIGHWAY)
  endif()
endfunction()

# The GPU's launch parameters are always compiled, because the tests also run its kernels in a
# simulator.
kograd_add_part(kograd_kron_params WITHOUT_KOKKOS blocks.cpp problem.cpp strips.cpp gpu/params.cpp)
kograd_add_part(kograd_kron kron.cpp)

if(KOGRAD_HOST_SPACES)
  kograd_add_part(kograd_kron_host WITHOUT_KOKKOS host/gradient.cpp host/product.cpp)
  kograd_add_kron_simd_part(kograd_kron_loops off host/loops.cpp)
endif()
if(KOGRAD_GPU_SPACES)
  kograd_add_part(kograd_kron_gpu gpu/gradient.cpp gpu/product.cpp)
endif()

add_subdirectory(apply)
kograd_add_part(kograd_sparse_kron WITHOUT_KOKKOS sparse/checks.cpp)
