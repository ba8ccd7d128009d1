# What the scripts for other platforms share. They run on x86-64 Debian, as root or with sudo.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD
work=${ANYGLM_PLATFORMS:-$root/build/platforms}
python_version=3.11
mkdir -p "$work/pythons"
unset PYTHONPATH OPENBLAS_CORETYPE

debian() {
  dpkg -s "$@" >/dev/null 2>&1 && return
  local sudo=$( ((EUID == 0)) || echo sudo)
  $sudo apt-get update -qq && $sudo apt-get install -qq --no-install-recommends "$@"
}

tools() {
  [[ -d $work/tools ]] || "python$python_version" -m venv "$work/tools"
  "$work/tools/bin/pip" install --quiet cmake ninja pybind11 scikit-build-core wheel "$@"
  export PATH=$work/tools/bin:$PATH
}

# foreign_python PLATFORM: conda-forge's Python for another system, in $work/PLATFORM.
foreign_python() {
  command -v micromamba >/dev/null || { echo "install micromamba first: it fetches Python for $1" >&2; exit 1; }
  [[ -d $work/$1 ]] ||
    micromamba create --quiet --yes --prefix "$work/$1" --platform "$1" --channel conda-forge "python=$python_version"
}

# cross_wheel TAG MODULE_SUFFIX CMAKE_DEFINITION...: builds $work/wheels/*-TAG.whl.
cross_wheel() {
  local tag=$1 definitions=(ANYGLM_WERROR=ON "${@:3}")
  rm -rf "$work/$tag-wheel" "$work"/wheels/*"$tag".whl
  SETUPTOOLS_EXT_SUFFIX=$2 pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$work/$tag-wheel" . \
    -Cbuild-dir="$work/$tag-build" -Cinstall.strip=false "${definitions[@]/#/-Ccmake.define.}"
  mkdir -p "$work/wheels"
  mv "$work/$tag-wheel/$(wheel tags --platform-tag "$tag" "$work/$tag-wheel"/*.whl)" "$work/wheels"
}

# install_foreign FOLDER PLATFORM_TAG... -- REQUIREMENT...
install_foreign() {
  local folder=$1 platforms=()
  shift
  while [[ $1 != -- ]]; do platforms+=(--platform "$1") && shift; done
  pip install --quiet --upgrade --no-compile --target "$folder" "${platforms[@]}" --only-binary :all: "${@:2}"
}

# The `test` extra, without anyglm itself.
test_requirements() {
  "python$python_version" - <<'PYTHON'
import tomllib
project = tomllib.load(open("pyproject.toml", "rb"))["project"]
extras = project["optional-dependencies"]
print(*project["dependencies"], *extras["plot"], *extras["data"], *extras["dask"], *extras["test"][1:])
PYTHON
}

# launcher NAME COMMAND: sets `python` to a script that starts this platform's Python, with anyglm.
launcher() {
  python=$work/pythons/$1
  printf '#!/usr/bin/env bash\nset -o pipefail\n%s\n' "$2" >"$python"
  chmod +x "$python"
}

# zig_tools TARGET: sets `zig` to the CMake definitions that compile for that target.
zig_tools() {
  local tool
  for tool in "c++ -target $1" ar ranlib; do
    printf '#!/bin/sh\nexec "%s" -m ziglang %s "$@"\n' "$work/tools/bin/python" "$tool" >"$work/$1-${tool%% *}"
    chmod +x "$work/$1-${tool%% *}"
  done
  zig=(CMAKE_CXX_COMPILER="$work/$1-c++" CMAKE_AR="$work/$1-ar" CMAKE_RANLIB="$work/$1-ranlib"
    CMAKE_CXX_SCAN_FOR_MODULES=OFF CMAKE_LINK_DEPENDS_USE_LINKER=OFF)
}
