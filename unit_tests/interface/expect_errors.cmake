# Builds TARGET in BINARY_DIR, which must fail with each message that SOURCE expects.
execute_process(COMMAND ${CMAKE_COMMAND} --build ${BINARY_DIR} --target ${TARGET}
                RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
file(STRINGS ${SOURCE} expectations REGEX "^ *// expect: ")
list(TRANSFORM expectations REPLACE "^ *// expect: " "")
if(status EQUAL 0 OR NOT expectations)
  message(FATAL_ERROR "${SOURCE} compiled, or expects no error")
endif()
foreach(expected IN LISTS expectations)
  if(NOT output MATCHES "error[^\n]*kograd::[^\n]*${expected}")
    message(FATAL_ERROR "No error says \"${expected}\":\n${output}")
  endif()
endforeach()
