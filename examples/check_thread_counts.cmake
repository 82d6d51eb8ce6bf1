# Fails unless PROGRAM succeeds, and prints the same, at several numbers of OpenMP threads.

# Threads that spin or are pinned make a run crawl where they outnumber the free cores.
set(ENV{OMP_PROC_BIND} false)
set(ENV{OMP_WAIT_POLICY} passive)

foreach(threads 1 2 3 16)
  set(ENV{OMP_NUM_THREADS} ${threads})
  execute_process(COMMAND ${PROGRAM} OUTPUT_VARIABLE output RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${PROGRAM} failed with ${threads} threads (${status}):\n${output}")
  elseif(threads EQUAL 1)
    set(first "${output}")
  elseif(NOT output STREQUAL first)
    message(FATAL_ERROR "One thread printed\n${first}\nbut ${threads} printed\n${output}")
  endif()
endforeach()
message(STATUS "Every run printed\n${first}")
