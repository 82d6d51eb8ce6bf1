# The module kograd._native. Outside pip, this folder of the build is fit for PYTHONPATH.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
if(NOT nanobind_ROOT)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(kograd_python NB_STATIC NB_SUPPRESS_WARNINGS native/array.cpp native/module.cpp)
kograd_compile_without_kokkos(kograd_python)
kograd_compile_without_kokkos(nanobind-static)
kograd_set_compile_options(kograd_python)
target_include_directories(kograd_python PRIVATE ${PROJECT_SOURCE_DIR}/include)

# It calls only the C interface, so it is compiled without the flags of Kokkos.
add_library(kograd_link_only INTERFACE)
target_link_libraries(kograd_link_only INTERFACE $<LINK_ONLY:kograd>)
target_link_libraries(kograd_python PRIVATE kograd_link_only dlpack::dlpack)
# Another module of the process may hold a Kokkos of its own, and ELF would merge their symbols.
include(CheckLinkerFlag)
check_linker_flag(CXX LINKER:--exclude-libs,ALL KOGRAD_LINKER_EXCLUDES_LIBS)
if(KOGRAD_LINKER_EXCLUDES_LIBS)
  target_link_options(kograd_python PRIVATE LINKER:--exclude-libs,ALL)
endif()
set_target_properties(kograd_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY kograd
                      INSTALL_RPATH ${KOGRAD_OWN_FOLDER} INSTALL_RPATH_USE_LINK_PATH ON)

if(SKBUILD)
  install(TARGETS kograd_python LIBRARY DESTINATION kograd COMPONENT python)
  if(BUILD_SHARED_LIBS)
    foreach(library kograd kokkoscore kokkoscontainers kokkossimd kokkoskernels)
      if(TARGET ${library})
        set_target_properties(${library} PROPERTIES INSTALL_RPATH ${KOGRAD_OWN_FOLDER}
                              INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
        # A wheel holds no links, so each library goes in once, under the name that is loaded.
        install(PROGRAMS $<TARGET_FILE:${library}> DESTINATION kograd COMPONENT python
                RENAME $<TARGET_SONAME_FILE_NAME:${library}>)
      endif()
    endforeach()
  endif()
else()
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} kograd/*.py* kograd/py.typed)
  foreach(file IN LISTS files)
    configure_file(${file} ${file} COPYONLY)
  endforeach()
endif()
