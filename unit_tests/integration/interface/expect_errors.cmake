# Builds TARGET in BINARY_DIR, which must fail with one error for each message that SOURCE expects,
# and with no other.
execute_process(COMMAND ${CMAKE_COMMAND} --build ${BINARY_DIR} --target ${TARGET}
                RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
file(STRINGS ${SOURCE} expectations REGEX "^ *// expect: ")
list(TRANSFORM expectations REPLACE "^ *// expect: " "")
if(status EQUAL 0 OR NOT expectations)
  message(FATAL_ERROR "${SOURCE} compiled, or expects no error")
endif()

# Semicolons and square brackets would split or join the items of a list.
string(REGEX REPLACE "[][;]" "." plain_output "${output}")
string(REGEX MATCHALL "[^\n]*error( #[-0-9A-Z]+)?: [^\n]*" errors "${plain_output}")
foreach(expected IN LISTS expectations)
  set(matches ${errors})
  list(FILTER matches INCLUDE REGEX "static.assert.*kograd.*${expected}")
  if(NOT matches)
    message(FATAL_ERROR "${output}\nNo error is left that says \"${expected}\".")
  endif()
  list(GET matches 0 match)
  list(FIND errors "${match}" place)
  list(REMOVE_AT errors ${place})
endforeach()
if(errors)
  list(JOIN errors "\n" errors)
  message(FATAL_ERROR "${output}\nThese errors are not expected:\n${errors}")
endif()
