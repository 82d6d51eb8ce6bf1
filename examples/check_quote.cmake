# Fails unless the Markdown file DOCUMENT quotes the whole of EXAMPLE in a code block.

file(READ "${DOCUMENT}" document)
file(READ "${EXAMPLE}" example)
string(FIND "${document}" "\n${example}```" position)
if(position EQUAL -1)
  message(FATAL_ERROR "No code block of ${DOCUMENT} equals ${EXAMPLE}.")
endif()
