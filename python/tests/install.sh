#!/usr/bin/env bash
# install.sh WORKDIR: builds the wheel into WORKDIR/dist. Then installs it, and the last commit
# through a local git URL, each into a fresh virtual environment, and runs a median there.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(realpath "${1:?usage: install.sh WORKDIR}")
cd "$work"
unset PYTHONPATH

# One pip serves all the environments, which spares installing it into each.
python3 -m venv tools
pip=(tools/bin/pip --quiet --disable-pip-version-check)

install_and_run() {
  local venv=$1 source=$2
  python3 -m venv --without-pip "$venv"
  "${pip[@]}" --python "$venv/bin/python" install --no-compile "$source"
  "$venv/bin/python" - <<'EOF'
import importlib.metadata
import pathlib
import sys

import kograd

folder = pathlib.Path(kograd.__file__).parent
assert folder.is_relative_to(sys.prefix), folder
assert (folder / "py.typed").exists() and (folder / "_native.pyi").exists()
assert kograd.__version__ == importlib.metadata.version("kograd")
assert kograd.median([[7.0, 1, 3, 9], [2, 8, 6, 6]], axis=1).tolist() == [5, 6]
EOF
  echo "kograd runs after pip install $source"
}

"${pip[@]}" wheel --no-deps --wheel-dir dist "$root"
install_and_run from-wheel dist/kograd-*.whl
install_and_run from-git "git+file://$root"
