# shellcheck shell=bash
# Builds and starts the Worker. Source this file: each function installs what it lacks.
#
#   edge_use_node           puts Node 22.13 or later on PATH, and installs tests/node_modules
#   edge_build              builds the Worker and its page
#   edge_wrangler ARG...    runs wrangler on this project
#   edge_serve DATA PORT    migrates, then becomes `wrangler dev`; needs REFLEX_ADMIN_TOKEN

# shellcheck source=scripts/lib/setup.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/setup.sh"

EDGE_TARGET=wasm32-unknown-unknown
EDGE_NPM_BIN=$ROOT/tests/node_modules/.bin
EDGE_WORKER=$ROOT/functions/cloudflare/build/index.js

export WRANGLER_SEND_METRICS=false

edge_use_node() {
  use_node 22.13
  npm_install tests
}

edge_has_wasm_target() {
  [[ -d $(rustc --print target-libdir --target "$EDGE_TARGET" 2>/dev/null) ]]
}

# Puts a Rust that builds Wasm on PATH. Call it in a subshell, so that native builds keep theirs.
edge_use_wasm_rust() {
  use_rust
  edge_has_wasm_target && return
  if [[ ! -d $TOOLS/wasm-toolchain/lib/rustlib/$EDGE_TARGET ]]; then
    # Behind some firewalls rustup hangs instead of failing.
    timeout 45 rustup target add "$EDGE_TARGET" >/dev/null 2>&1 && edge_has_wasm_target && return
    conda_install wasm-toolchain "run 'rustup target add $EDGE_TARGET'" \
      rust=1.96.0 "rust-std-$EDGE_TARGET=1.96.0"
  fi
  export PATH=$TOOLS/wasm-toolchain/bin:$PATH
}

# edge_cargo_tool BINARY CRATE LIBRARY: installs the version that LIBRARY has in Cargo.lock.
edge_cargo_tool() {
  local binary=$1 crate=$2 library=$3 folder=$TOOLS/worker-tools version
  version=$(sed -n "/^name = \"$library\"\$/{n;s/version = \"\(.*\)\"/\1/p;}" "$ROOT/Cargo.lock")
  grep -qs "^\"$crate $version " "$folder/.crates.toml" && return
  echo "Installing $crate $version into $folder" >&2
  CARGO_PROFILE_DEV_DEBUG=false cargo install --quiet --debug --locked --root "$folder" \
    --bin "$binary" "$crate@$version" || fail "cargo could not install $crate"
}

# worker-build runs wasm-opt even when nothing has changed.
edge_worker_is_current() (
  cd "$ROOT" && [[ -f $EDGE_WORKER && -z $(find Cargo.toml Cargo.lock scripts/lib/edge.sh schema \
    functions/app functions/cloudflare/{Cargo.toml,src} -newer "$EDGE_WORKER" -print -quit) ]]
)

edge_build() (
  use_rust
  edge_use_node
  build_page || exit
  edge_worker_is_current && exit
  started=$(date +%s.%N)
  edge_cargo_tool wasm-bindgen wasm-bindgen-cli wasm-bindgen
  edge_cargo_tool worker-build worker-build worker
  edge_use_wasm_rust
  cd "$ROOT/functions/cloudflare" || exit
  # Unless it is told where these are, worker-build downloads them unpinned.
  export WASM_BINDGEN_BIN=$TOOLS/worker-tools/bin/wasm-bindgen
  export WASM_OPT_BIN=$EDGE_NPM_BIN/wasm-opt ESBUILD_BIN=$EDGE_NPM_BIN/esbuild
  # npm's wasm-opt is itself Wasm, and takes minutes longer.
  if has micromamba; then
    WASM_OPT_BIN=$TOOLS/binaryen/bin/wasm-opt
    [[ -x $WASM_OPT_BIN ]] || conda_install binaryen "install binaryen" 'binaryen>=121'
  fi
  # wasm-bindgen reads sections that stripping removes.
  CARGO_PROFILE_RELEASE_STRIP=false "$TOOLS/worker-tools/bin/worker-build" --release || exit
  # A source that was saved during the build must count as newer.
  touch --date "@$started" "$EDGE_WORKER"
)

edge_wrangler() (
  edge_use_node
  exec "$EDGE_NPM_BIN/wrangler" --config "$ROOT/wrangler.toml" "$@"
)

# Prints the name of each variable that the application reads.
edge_variables() {
  grep -ohE '"REFLEX_[A-Z0-9_]+"' "$ROOT"/functions/app/src/{config,operation/logging}.rs \
    "$ROOT/schema/src/pass.rs" | tr -d '"' | LC_ALL=C sort -u
}

# It replaces the shell that calls it, so run it last or with `&`.
edge_serve() {
  local data=$1 port=$2 output
  [[ -n ${REFLEX_ADMIN_TOKEN:-} ]] || fail "set REFLEX_ADMIN_TOKEN"
  edge_use_node
  umask 077
  mkdir -p -- "$data" || fail "cannot write to $data"
  data=$(cd -- "$data" && pwd)
  export CLOUDFLARE_CF_FETCH_ENABLED=false WRANGLER_REGISTRY_PATH=$data/registry
  output=$(CI=1 edge_wrangler d1 migrations apply DB --local --persist-to "$data" 2>&1) ||
    fail "could not migrate the database in $data: $output"
  # In a file, since every user of the machine can read a process's arguments.
  env | sed -nE "s/^($(edge_variables | paste -sd '|' -))=(.*)/\1='\2'/p" >"$data/variables.env"
  exec "$EDGE_NPM_BIN/wrangler" --config "$ROOT/wrangler.toml" dev --local \
    --ip 127.0.0.1 --port "$port" --inspector-port 0 --persist-to "$data" \
    --env-file "$data/variables.env" --show-interactive-dev-session=false
}
