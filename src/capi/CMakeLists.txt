kograd_add_part(kograd_capi WITHOUT_KOKKOS
  kron.cpp operands.cpp scatter.cpp select.cpp settings.cpp status.cpp)
target_link_libraries(kograd_capi PRIVATE dlpack::dlpack)

kograd_add_part(kograd_capi_runtime runtime.cpp)
target_link_libraries(kograd_capi_runtime PRIVATE dlpack::dlpack)

target_link_libraries(kograd PUBLIC dlpack::dlpack)

# A compiled Fortran module serves one compiler only, so its two sources are what is installed.
install(FILES fortran/kograd.f90 fortran/kograd_wrap.c
        DESTINATION ${CMAKE_INSTALL_DATADIR}/kograd/fortran)
