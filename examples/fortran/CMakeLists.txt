enable_language(C Fortran)

set(module ${PROJECT_SOURCE_DIR}/src/capi/fortran)
kograd_add_example(climatology SOURCES climatology.f90 ${module}/kograd.f90 ${module}/kograd_wrap.c
  LABELS fortran OUTPUT "^median 112.0 122.0 .*\nkograd::median: out has shape \\(2\\)[^\n]*\n$")
