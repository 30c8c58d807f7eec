# shellcheck shell=bash
# Finds the tools that the scripts need, and installs those that are missing. Source this file.
#
# What is on PATH is used first. The rest goes into TOOLS, except Debian packages, which are
# installed only for root or where there is no micromamba.

ROOT=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd)
TOOLS=${XDG_CACHE_HOME:-$HOME/.cache}/reflex-dev

fail() {
  echo "error: $1" >&2
  exit 2
}

has() {
  command -v "$1" >/dev/null
}

# conda_install FOLDER ADVICE PACKAGE...: installs into TOOLS/FOLDER, or fails with ADVICE.
conda_install() {
  local prefix=$TOOLS/$1 advice=$2
  shift 2
  has micromamba || fail "$advice, or install micromamba"
  echo "Installing $* into $prefix" >&2
  micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@" >&2 ||
    fail "micromamba could not install $*; $advice"
}

apt_install() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  has apt-get || fail "install $*"
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  echo "Installing $* with apt-get" >&2
  "${as_root[@]}" sh -c 'apt-get update -qq && apt-get install -qq --yes "$@"' sh "$@" >/dev/null ||
    fail "apt-get could not install $*"
}

# need PROGRAM DEBIAN_PACKAGE [CONDA_PACKAGE]
need() {
  local program=$1 debian=$2 conda=${3:-}
  has "$program" && return
  if [[ -n $conda ]] && { ((EUID != 0)) || ! has apt-get; } && has micromamba; then
    [[ -x $TOOLS/$program/bin/$program ]] || conda_install "$program" "install $debian" "$conda"
    export PATH=$PATH:$TOOLS/$program/bin
  else
    apt_install "$debian"
  fi
}

# at_least MINIMUM COMMAND...: whether the first version that COMMAND prints is MINIMUM or later.
at_least() {
  local minimum=$1 found
  shift
  found=$("$@" 2>/dev/null | grep -oE '[0-9]+(\.[0-9]+)+' | head -n 1) || return
  [[ -n $found ]] && printf '%s\n' "$minimum" "$found" | sort --version-sort --check=quiet
}

# use_version FOLDER CONDA_PACKAGE NAME MINIMUM COMMAND...: puts a version that will do on PATH.
use_version() {
  local folder=$1 conda=$2 name=$3
  shift 3
  at_least "$@" && return
  export PATH=$TOOLS/$folder/bin:$PATH
  at_least "$@" || conda_install "$folder" "install $name $1 or later" "$conda"
  hash -r
}

use_rust() {
  local minimum
  minimum=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$ROOT/Cargo.toml")
  need cc build-essential
  need git git git
  has cargo || export PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  if ! at_least "$minimum" cargo --version && has rustup; then
    # Behind some firewalls rustup hangs instead of failing.
    timeout 300 rustup toolchain install --no-self-update "$minimum" &&
      export RUSTUP_TOOLCHAIN=$minimum
  fi
  use_version rust "rust>=$minimum" Rust "$minimum" cargo --version
}

# use_node MINIMUM
use_node() {
  use_version node 'nodejs=24.*' Node "$1" node --version
}

use_go() {
  use_version go go-nocgo Go 1.21 go version
}

# Puts a virtual environment with scripts/requirements.txt first on PATH.
use_python() {
  local wanted=$ROOT/scripts/requirements.txt environment=$TOOLS/python
  if ! cmp -s "$wanted" "$environment/requirements.txt"; then
    use_version cpython 'python=3.13' Python 3.11 python3 --version
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
    [[ -x $environment/bin/pip ]] || python3 -m venv "$environment"
    "$environment/bin/pip" install --quiet --disable-pip-version-check --requirement "$wanted" ||
      fail "pip could not install $wanted"
    cp "$wanted" "$environment/requirements.txt"
  fi
  export PATH=$environment/bin:$PATH
}

# npm_install FOLDER: installs its lockfile, unless that is done.
npm_install() {
  [[ $ROOT/$1/node_modules/.package-lock.json -nt $ROOT/$1/package-lock.json ]] ||
    npm --prefix "$ROOT/$1" ci --loglevel error --no-audit --no-fund >&2 ||
    fail "npm could not install the packages of $1"
}

# The binary embeds the page, so an unchanged page is left alone and nothing is linked again.
build_page() {
  local page=$ROOT/frontend/dist/index.html
  use_node 20.19
  npm_install frontend
  if [[ ! -f $page || -n $(find "$ROOT/frontend" \( -name node_modules -o -name dist \) -prune \
    -o -type f ! -name schema.d.ts -newer "$page" -print -quit) ]]; then
    npm --prefix "$ROOT/frontend" run --silent build -- --logLevel warn >&2
  fi
}

# build_reflex PROFILE [CARGO OPTION...]: builds the binary with its page, and names it in REFLEX_BIN.
build_reflex() {
  local profile=$1
  use_rust
  build_page || return
  npm_install sandbox-runner/workflow
  (cd "$ROOT" && cargo build --locked --profile "$profile" "${@:2}") || return
  export REFLEX_BIN=${CARGO_TARGET_DIR:-$ROOT/target}/${profile/dev/debug}/reflex
}
