# Finds a Kokkos with Serial and OpenMP, or builds Debian's into .deps/. Sourced by common.sh.

# A deb-src line for each of the machine's own sources of Debian's main archive.
list_source_archives() {
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
    'Created-By: Packages' 'Label: Debian' 'Component: main' | sort -u
}

# Debian's binary Kokkos lacks OpenMP, but its source package of Trilinos holds the whole tree.
provide_kokkos_sources() {
  [[ -d $deps/src ]] && return
  local work=$deps/download
  say "Downloading Debian's source package trilinos, for its Kokkos, into .deps/"
  rm -rf "$work"
  mkdir -p "$work"/{lists/partial,parts,src}
  [[ $(list_source_archives) ]] || as_root apt-get -q update
  list_source_archives >"$work/sources.list"
  [[ -s $work/sources.list ]] ||
    fail "apt has no Debian archive to take Kokkos from. Name an installation in Kokkos_ROOT."

  # Private lists: this needs no root, and leaves the machine's apt as it is.
  local apt=(apt-get -q -oDir::Etc::SourceList="$work/sources.list"
    -oDir::Etc::SourceParts="$work/parts" -oDir::State::Lists="$work/lists" -oDir::Cache="$work")
  quietly "${apt[@]}" update
  (cd "$work" && "${apt[@]}" source --download-only trilinos)
  tar -xf "$work"/trilinos_*.orig.tar.* -C "$work/src" --no-same-owner --strip-components=2 \
    --wildcards --no-wildcards-match-slash '*/packages/kokkos' '*/packages/kokkos-kernels'
  mv "$work/src" "$deps/src"
  rm -rf "$work"
}

build_kokkos() {
  local work=$deps/kokkos-build
  say "Building Kokkos with Serial and OpenMP into .deps/kokkos"
  quietly cmake -S "$deps/src/kokkos" -B "$work" -G Ninja -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_CXX_STANDARD=17 -DCMAKE_CXX_EXTENSIONS=OFF -DCMAKE_POSITION_INDEPENDENT_CODE=ON \
    -DCMAKE_INSTALL_LIBDIR=lib -DKokkos_ENABLE_SERIAL=ON -DKokkos_ENABLE_OPENMP=ON
  cmake --build "$work" --parallel "$jobs"
  # Moved into place when whole, so that an interrupted run leaves no half of it.
  quietly cmake --install "$work" --prefix "$work/prefix"
  mv "$work/prefix" "$deps/kokkos"
  rm -rf "$work"
}

# Sets kokkos_dir to the folder of the KokkosConfig.cmake to use.
provide_kokkos() {
  # A folder of its own, as two scripts may run at once.
  local probe
  probe=$(mktemp -d -t kograd-find-kokkos.XXXXXX)
  if cmake -S "$root/scripts/lib/find_kokkos" -B "$probe" -G Ninja >"$probe/log" 2>&1; then
    kokkos_dir=$(<"$probe/kokkos_dir")
  elif [[ ${Kokkos_ROOT:-} ]]; then
    cat "$probe/log" >&2
    rm -rf "$probe"
    fail "Kokkos_ROOT is $Kokkos_ROOT, which holds no usable Kokkos with Serial and OpenMP."
  else
    if [[ ! -d $deps/kokkos ]]; then
      provide_kokkos_sources
      build_kokkos
    fi
    kokkos_dir=$deps/kokkos/lib/cmake/Kokkos
  fi
  rm -rf "$probe"
  say "Using the Kokkos of $kokkos_dir"
}

# Without its precompiled instantiations it is five small files. OpenBLAS is the variant that shares
# the threads of OpenMP: the other starts its own, which fight with those of Kokkos.
build_kokkos_kernels() {
  local work=$deps/kokkos-kernels-build blas
  blas=$(dpkg -L libopenblas-openmp-dev | grep '/libopenblas\.so$')
  say "Building Kokkos Kernels with OpenBLAS into .deps/kokkos-kernels"
  rm -rf "$work" "$deps/kokkos-kernels"
  quietly cmake -S "$deps/src/kokkos-kernels" -B "$work" -G Ninja -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_CXX_STANDARD=17 -DCMAKE_CXX_EXTENSIONS=OFF -DCMAKE_POSITION_INDEPENDENT_CODE=ON \
    -DCMAKE_INSTALL_LIBDIR=lib -DKokkos_DIR="$kokkos_dir" -DKokkosKernels_ADD_DEFAULT_ETI=OFF \
    -DKokkosKernels_ENABLE_TPL_BLAS=ON -DBLAS_LIBRARIES=openblas -DBLAS_LIBRARY_DIRS="${blas%/*}"
  cmake --build "$work" --parallel "$jobs"
  quietly cmake --install "$work" --prefix "$work/prefix"
  echo "$kokkos_dir" >"$work/prefix/kokkos_dir"
  mv "$work/prefix" "$deps/kokkos-kernels"
  rm -rf "$work"
}

# After provide_kokkos: sets kokkos_kernels_root to an installation of Kokkos Kernels. That is
# KokkosKernels_ROOT, else Debian's, built into .deps/. The latter needs Kokkos 3, so beside a
# later one of the user's it is left empty.
provide_kokkos_kernels() {
  kokkos_kernels_root=${KokkosKernels_ROOT:-}
  if [[ $kokkos_kernels_root ]]; then
    say "Using the Kokkos Kernels of $kokkos_kernels_root"
  elif grep -q '^set(PACKAGE_VERSION "3\.' "$kokkos_dir/KokkosConfigVersion.cmake"; then
    kokkos_kernels_root=$deps/kokkos-kernels
    if ! grep -qsxF "$kokkos_dir" "$kokkos_kernels_root/kokkos_dir"; then
      provide_kokkos_sources
      build_kokkos_kernels
    fi
  else
    say "Leaving out Kokkos Kernels: name one that suits this Kokkos in KokkosKernels_ROOT"
  fi
}
