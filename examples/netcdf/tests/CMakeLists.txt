find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_program(NCGEN ncgen REQUIRED)
find_program(NCDUMP ncdump REQUIRED)

foreach(topic conventions coads maps outputs refusals)
  add_test(NAME example.netcdf.${topic} COMMAND Python3::Interpreter -B -m unittest test_${topic}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(example.netcdf.${topic} PROPERTIES LABELS examples ENVIRONMENT
    "NETCDF_MEDIAN=$<TARGET_FILE:netcdf_median>;NCGEN=${NCGEN};NCDUMP=${NCDUMP};OMP_PROC_BIND=false")
endforeach()
