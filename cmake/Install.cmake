# Installs the library, its headers and a relocatable CMake package.

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/kograd)

if(NOT DEFINED CMAKE_INSTALL_RPATH)
  # A shared Kokkos that was built along with kograd is installed beside it.
  set_target_properties(kograd PROPERTIES INSTALL_RPATH ${KOGRAD_OWN_FOLDER})
endif()

install(TARGETS kograd EXPORT kograd-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/kograd ${PROJECT_BINARY_DIR}/include/kograd
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/kograd)
install(EXPORT kograd-targets NAMESPACE kograd:: DESTINATION ${package_dir})

get_target_property(KOGRAD_LIBRARY_TYPE kograd TYPE)
configure_package_config_file(cmake/kograd-config.cmake.in kograd-config.cmake
                              INSTALL_DESTINATION ${package_dir} NO_SET_AND_CHECK_MACRO)
# A project that asks for one release is served by every later one.
write_basic_package_version_file(kograd-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/kograd-config.cmake
              ${PROJECT_BINARY_DIR}/kograd-config-version.cmake DESTINATION ${package_dir})
