find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_program(NCGEN ncgen REQUIRED)
find_program(NCDUMP ncdump REQUIRED)

function(add_netcdf_test topic label)
  add_test(NAME example.netcdf.${topic} COMMAND Python3::Interpreter -B -m unittest test_${topic}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set(environment NETCDF_MEDIAN=$<TARGET_FILE:netcdf_median> NCGEN=${NCGEN} NCDUMP=${NCDUMP}
      OMP_PROC_BIND=false ${ARGN})
  set_tests_properties(example.netcdf.${topic} PROPERTIES LABELS ${label}
                       ENVIRONMENT "${environment}")
endfunction()

foreach(topic cf conventions coads flags maps outputs quantiles refusals truncation)
  add_netcdf_test(${topic} examples)
endforeach()

if(KOGRAD_ENABLE_MPI)
  add_netcdf_test(ranks mpi MPIEXEC=${MPIEXEC_EXECUTABLE} OMP_NUM_THREADS=1
                  ${KOGRAD_MPI_TEST_ENVIRONMENT})
  set_tests_properties(example.netcdf.ranks PROPERTIES PROCESSORS 4 TIMEOUT 300)
endif()
