# What a build for 64-bit Arm needs beside the cross-compiler. Sourced after common.sh.

aarch64_packages=(g++-aarch64-linux-gnu qemu-user)

# Unpacks Debian's Highway for Arm into .deps/aarch64, and sets aarch64_highway to its CMake package.
provide_aarch64_highway() {
  local work=$deps/aarch64-download package
  aarch64_highway=$deps/aarch64/usr/lib/aarch64-linux-gnu/cmake/hwy
  [[ -d $deps/aarch64 ]] && return
  say "Downloading Debian's Highway for arm64 into .deps/aarch64"
  rm -rf "$work"
  mkdir -p "$work/lists/partial"
  # Private lists: this needs no root, and adds no architecture to the machine's apt.
  local apt=(apt-get -q -oAPT::Architecture=arm64 -oAPT::Architectures=arm64
    -oDir::State::Lists="$work/lists" -oDir::Cache="$work")
  quietly "${apt[@]}" update
  (cd "$work" && quietly "${apt[@]}" download libhwy-dev 'libhwy1*')
  for package in "$work"/*.deb; do
    dpkg -x "$package" "$work/prefix"
  done
  mv "$work/prefix" "$deps/aarch64"
  rm -rf "$work"
}
