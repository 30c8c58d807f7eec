# shellcheck shell=bash
# Builds and starts the Spin host. Source this file: each function installs what it lacks.
#
#   spin_build              builds the component
#   spin_prepare            builds it and, unless Spin 4 is on PATH, the tests' stand-in for Spin
#   spin_serve DATA PORT    becomes `spin up` or the stand-in, with the REFLEX_ variables that are set
#   spin_manifest           prints spin.toml with every variable that the application reads

# shellcheck source=scripts/lib/edge.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/edge.sh"

SPIN_STAND_IN=$TOOLS/spin-host/release/spin-test-host

# The component needs no WASI standard library: it takes time and randomness from Spin.
spin_build() (
  build_page || exit
  edge_use_wasm_rust
  cd "$ROOT" || exit
  # spin.toml names the file, so CARGO_TARGET_DIR must not move it.
  CARGO_PROFILE_RELEASE_STRIP=false cargo rustc --locked --release --package reflex-spin \
    --target "$EDGE_TARGET" --target-dir target \
    -- -C linker=wasm-component-ld -C linker-flavor=wasm-ld
)

# Other programs are called `spin` too.
spin_is_installed() {
  [[ $(spin --version 2>/dev/null) == "spin 4."* ]]
}

spin_prepare() {
  spin_build || return
  if spin_is_installed; then
    echo "The Spin host runs on $(spin --version)" >&2
    return
  fi
  echo "Spin 4 is not on PATH, so the Spin host runs on tests/spin/host" >&2
  use_rust
  cargo build --locked --release --manifest-path "$ROOT/tests/spin/host/Cargo.toml" \
    --target-dir "$TOOLS/spin-host" && "$SPIN_STAND_IN" compile "$ROOT/spin.toml"
}

# It replaces the shell that calls it, so run it last or with `&`.
spin_serve() {
  local data=$1 port=$2 runtime=$SPIN_STAND_IN name
  # These let an instance finish the work that it does after an answer.
  local flags=(--idle-instance-timeout 90 --max-instance-reuse-count 1000000)
  [[ -z ${REFLEX_TEST_SPIN_DEFAULTS:-} ]] || flags=()
  if spin_is_installed; then runtime=spin; fi
  has "$runtime" || fail "install Spin 4, or run spin_prepare"
  for name in "${!REFLEX_@}"; do export "SPIN_VARIABLE_$name=${!name}"; done
  umask 077
  exec "$runtime" up --from "$ROOT/spin.toml" --listen "127.0.0.1:$port" --state-dir "$data" \
    "${flags[@]}"
}

# Spin gives a component no variable that its manifest does not name twice.
spin_manifest() {
  local names name
  mapfile -t names < <(edge_variables | tr '[:upper:]' '[:lower:]')
  sed '\|^# scripts/generate writes|q' "$ROOT/spin.toml"
  printf '%s = { default = "", secret = true }\n' "${names[@]}"
  printf '\n[component.reflex.variables]\n'
  for name in "${names[@]}"; do echo "$name = \"{{ $name }}\""; done
}
