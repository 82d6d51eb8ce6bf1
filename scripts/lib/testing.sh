# What scripts/test and .ci/run share. Sourced after common.sh.

source "$root/scripts/lib/background.sh"

# For Kokkos, the tests, and the builds that those start.
export CMAKE_CXX_COMPILER_LAUNCHER=$root/scripts/lib/cached_compiler

# Threads that spin or are pinned make a run crawl where they outnumber the free cores.
export OMP_PROC_BIND=false OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1

# configure_tests [CMake arguments]: build/openmp, after provide_all_parts.
configure_tests() {
  local trees=
  [[ -d $deps/src ]] && trees=$deps/src
  configure openmp --preset openmp "${all_parts[@]}" -DKOGRAD_TEST_PRECOMPILE=ON \
    -DCMAKE_CXX_COMPILER_LAUNCHER="$CMAKE_CXX_COMPILER_LAUNCHER" \
    -DKOGRAD_TEST_SOURCE_TREES="$trees" "$@"
}

# The value of a CMake variable in build/openmp.
configured() { sed -n "s/^$1:[A-Z]*=//p" "$root/build/openmp/CMakeCache.txt"; }

# provide_python_packages [--with-peers]: NumPy and pytest, and with the option the other libraries.
provide_python_packages() {
  provide_venv python "$root/python/tests/requirements.txt" \
    ${1:+"$root/python/tests/requirements-peers.txt"}
}

# test_python [--with-peers]: tests both ways of installing the Python package, then runs pytest on
# its wheel in .deps/python.
test_python() {
  # With the compiler and the flags of build/openmp, pip finds that build's objects in the cache.
  CXX=$(configured CMAKE_CXX_COMPILER)
  CMAKE_ARGS="-DKOGRAD_ENABLE_HIGHWAY=$(configured KOGRAD_ENABLE_HIGHWAY)"
  CMAKE_ARGS+=" -DKOGRAD_ENABLE_WERROR=$(configured KOGRAD_ENABLE_WERROR)"
  export CXX CMAKE_ARGS Kokkos_ROOT=$kokkos_dir

  local work
  work=$(mktemp -d -t kograd-python.XXXXXX)
  python/tests/install.sh "$work"
  "$deps/python/bin/pip" install --quiet --no-deps --force-reinstall "$work"/dist/*.whl
  rm -rf "$work"

  export OMP_NUM_THREADS=2
  "$deps/python/bin/pytest" -q python/tests "$@"
  if [[ $# != 0 && $(configured KOGRAD_ENABLE_BENCHMARKS) == ON ]]; then
    KOGRAD_BENCHMARK=$root/build/openmp/perf_tests/kograd_benchmark \
      "$deps/python/bin/pytest" -q perf_tests
  fi
}
