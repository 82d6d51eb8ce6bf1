# What the scripts share: progress messages, Debian packages and Kokkos. Sourced by bash.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
deps=$root/.deps
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# With what `pip install` needs, so that it works after either script.
example_packages=(g++ cmake ninja-build libhwy-dev libnetcdf-dev libpng-dev ferret-datasets
  libdlpack-dev python3-dev python3-venv)
test_packages=("${example_packages[@]}" catch2 ccache git netcdf-bin python3 gfortran libmpich-dev
  mpich libopenblas-openmp-dev)
fuzz_packages=("${example_packages[@]}" catch2 clang libclang-rt-dev libomp-dev)
lint_packages=("${test_packages[@]}" libbenchmark-dev clang-format clang-tidy-22)

say() { printf '\n== [%d:%02d] %s\n' $((SECONDS / 60)) $((SECONDS % 60)) "$*" >&2; }

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || {
    echo "$output" >&2
    fail "this failed: $*"
  }
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    fail "there is no sudo here. Run this as root, then try again: $*"
  fi
}

# Installs those of the named Debian packages that are missing.
install_packages() {
  command -v apt-get >/dev/null ||
    fail "this script needs Debian. docs/building.md shows how to build with plain CMake."
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "Installing Debian packages: ${missing[*]}"
  as_root sh -c 'apt-get -q update; DEBIAN_FRONTEND=noninteractive "$@"' sh \
    apt-get -q install -y --no-install-recommends "${missing[@]}"
}

source "$root/scripts/lib/kokkos.sh"

# configure FOLDER [CMake arguments]: configures build/FOLDER with the Kokkos of provide_kokkos.
configure() {
  local folder=$1
  shift
  say "Configuring build/$folder"
  # Ninja for a new folder; one that the user made with a preset keeps its generator.
  CMAKE_GENERATOR=Ninja quietly cmake -S "$root" -B "$root/build/$folder" \
    -DKokkos_DIR="$kokkos_dir" "$@"
}

build() {
  say "Building build/$1"
  cmake --build "$root/build/$1" --parallel "$jobs" "${@:2}"
}

# provide_venv NAME REQUIREMENTS...: the virtual environment .deps/NAME, with what those files list.
provide_venv() (
  local venv=$deps/$1 wanted
  wanted=$(grep -hv '^#' "${@:2}")
  # Two scripts may ask at once.
  mkdir -p "$deps"
  exec 9>"$venv.lock"
  flock 9
  [[ -f $venv/installed.txt ]] && ! grep -qvxFf "$venv/installed.txt" <<<"$wanted" && return
  local files="${*:2}"
  say "Installing ${files//"$root"\//} into .deps/$1 with pip"
  python3 -m venv --clear "$venv"
  echo "$wanted" >"$venv/wanted.txt"
  quietly "$venv/bin/pip" install --no-deps --no-compile --no-cache-dir -r "$venv/wanted.txt"
  mv "$venv/wanted.txt" "$venv/installed.txt"
)

# Provides all dependencies of the optional parts, and sets all_parts to the CMake arguments for them.
provide_all_parts() {
  provide_kokkos
  all_parts=(-DKOGRAD_ENABLE_HIGHWAY=ON -DKOGRAD_ENABLE_NETCDF=ON -DKOGRAD_ENABLE_C=ON
    -DKOGRAD_ENABLE_FORTRAN=ON -DKOGRAD_ENABLE_MPI=ON)
  provide_kokkos_kernels
  if [[ $kokkos_kernels_root ]]; then
    all_parts+=(-DKOGRAD_ENABLE_KOKKOSKERNELS=ON -DKokkosKernels_ROOT="$kokkos_kernels_root")
  fi
}
