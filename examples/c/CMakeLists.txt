enable_language(C)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
add_compile_options(-Wpedantic)

# The whole output: starting and finishing Kokkos must print nothing.
kograd_add_example(median_in_c SOURCES median.c LABELS c OUTPUT "^medians 5 6 of 4 and 3 values\n$")
