# Fails unless the Markdown file DOCUMENT quotes the whole of EXAMPLE in a cpp block.

file(READ "${DOCUMENT}" document)
file(READ "${EXAMPLE}" example)
string(FIND "${document}" "```cpp\n${example}```" position)
if(position EQUAL -1)
  message(FATAL_ERROR "No cpp block of ${DOCUMENT} equals ${EXAMPLE}.")
endif()
