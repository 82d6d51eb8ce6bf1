# KOGRAD_TEST_SANITIZE: ASan and UBSan at a fraction of the compile time of the `sanitizers` preset.
# Test cases, references and checkers keep their flags, so a folder that is built reuses them.
# Sets KOGRAD_SANITIZER_OPTIONS, for the tests' kernels, and KOGRAD_SANITIZED_PRODUCT_OPTIONS, for the
# library and the examples. Both are empty unless the option is on.

option(KOGRAD_TEST_SANITIZE "Instrument the library, the examples and the tests' kernels (GCC)" OFF)

set(KOGRAD_SANITIZER_OPTIONS)
set(KOGRAD_SANITIZED_PRODUCT_OPTIONS)
if(KOGRAD_TEST_SANITIZE)
  # Checks that are calls compile faster than inline ones. Instrumented code draws false warnings.
  # ASan itself stops an access through a null or wrapped pointer, or past an object.
  set(KOGRAD_SANITIZER_OPTIONS -fsanitize=address,undefined
      -fno-sanitize=vptr,null,object-size,pointer-overflow
      -fno-sanitize-recover=all --param=asan-instrumentation-with-call-threshold=0 -g1 -w)
  set(KOGRAD_SANITIZED_PRODUCT_OPTIONS ${KOGRAD_SANITIZER_OPTIONS} -Og)
  add_link_options(-fsanitize=address,undefined)
endif()
