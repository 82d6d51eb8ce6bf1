# What the package tests share. Including it makes the folder `work` with a copy of the consumer
# project; a test that passes removes it.
cmake_minimum_required(VERSION 3.22)

execute_process(COMMAND mktemp -d -t kograd-package.XXXXXX OUTPUT_VARIABLE work
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(COPY ${CMAKE_CURRENT_LIST_DIR}/project DESTINATION ${work})

set(configure ${CMAKE_COMMAND} -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${COMPILER}
              -DCMAKE_CXX_FLAGS=${FLAGS} --no-warn-unused-cli)
unset(ENV{CMAKE_BUILD_TYPE})

# Runs the command in the arguments, which must succeed.
function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ECHO STDOUT COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Runs the command in the further arguments, which must fail and print a match of `pattern`.
function(expect_failure pattern)
  execute_process(COMMAND ${ARGN} RESULT_VARIABLE status OUTPUT_VARIABLE text ERROR_VARIABLE text)
  # CMake wraps its messages.
  string(REGEX REPLACE "[ \n]+" " " line "${text}")
  if(status EQUAL 0 OR NOT line MATCHES "${pattern}")
    message(FATAL_ERROR "Expected a failure with '${pattern}' from ${ARGN}, but got:\n${text}")
  endif()
endfunction()

# Configures the consumer with the arguments, builds it and runs it.
function(run_consumer)
  run(${configure} -S ${work}/project -B ${work}/consumer -DCONSUMER_SPACE=${SPACE} ${ARGN})
  run(${CMAKE_COMMAND} --build ${work}/consumer --parallel 2)
  run(${work}/consumer/consumer)
endfunction()

# Installs the folder `build` and moves the prefix to ${work}/moved.
function(install_and_move build)
  run(${CMAKE_COMMAND} --install ${build} --prefix ${work}/prefix)
  file(RENAME ${work}/prefix ${work}/moved)

  file(GLOB_RECURSE package_files ${work}/moved/*kograd-*.cmake)
  foreach(file IN LISTS package_files)
    file(READ ${file} text)
    foreach(path ${CHECKOUT}/ ${build}/ ${work}/)
      string(FIND "${text}" ${path} position)
      if(NOT position EQUAL -1)
        message(FATAL_ERROR "${file} names ${path}")
      endif()
    endforeach()
  endforeach()
endfunction()

# Builds kograd as a shared library, with the arguments, and leaves only ${work}/moved of it.
function(install_shared)
  run(${configure} -S ${CHECKOUT} -B ${work}/build -C ${CACHES}/cheapest.cmake
      -DBUILD_SHARED_LIBS=ON ${ARGN})
  run(${CMAKE_COMMAND} --build ${work}/build --parallel 2)
  install_and_move(${work}/build)
  file(REMOVE_RECURSE ${work}/build)
endfunction()

# Runs the consumer on ${work}/moved, a library of `type`, and the dependencies of this build.
function(run_installed_consumer type)
  run_consumer(-C ${CACHES}/optional_parts.cmake -DCMAKE_PREFIX_PATH=${work}/moved
               -DKokkos_DIR=${KOKKOS_DIR} -DEXPECTED_LIBRARY_TYPE=${type})
  include(${CACHES}/optional_parts.cmake)
  if(KOGRAD_ENABLE_C AND KOGRAD_ENABLE_MPI)
    run(${work}/consumer/optional_parts)
  endif()
endfunction()
