# shellcheck shell=bash
# Suite `sandbox`: the same tests on every back end. Source this file after setup.sh and tally.sh.

SANDBOX_IMAGE=localhost/reflex-sandbox-test:1
SANDBOX_MAVEN_MIRROR=(junit4 libsurefire-java libmaven-{compiler,resources}-plugin-java)
# The suites that hold for every back end.
SANDBOX_CONTRACTS=(contract environment)

# What those suites need, as part of any run of the Rust tests.
sandbox_test_tools() {
  need openssl openssl openssl
  compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || apt_install postgresql
}

sandbox_installers() {
  local prefix=$TOOLS/installers
  use_go
  need mvn maven
  need javac default-jdk-headless
  dpkg --status "${SANDBOX_MAVEN_MIRROR[@]}" &>/dev/null || apt_install "${SANDBOX_MAVEN_MIRROR[@]}"
  [[ -x $prefix/bin/uv ]] || pip install --quiet --disable-pip-version-check --ignore-installed \
    --prefix "$prefix" uv
  local npm=(npm install --loglevel error --global --prefix)
  [[ -x $prefix/bin/pnpm && -x $prefix/bin/yarn ]] || "${npm[@]}" "$prefix" pnpm@10 yarn@1 >&2
  [[ -x $prefix/modern/bin/yarn ]] || "${npm[@]}" "$prefix/modern" @yarnpkg/cli-dist@4 >&2
  ln -sf ../modern/bin/yarn "$prefix/bin/yarn-modern"
  export PATH=$PATH:$prefix/bin
  # Debian's Gradle is five major versions old.
  command -v gradle >/dev/null && return
  [[ -x $TOOLS/gradle/bin/gradle ]] || conda_install gradle "install Gradle 8 or later" gradle
  export PATH=$PATH:$TOOLS/gradle/bin
}

# Debian 12's gVisor refuses a flag that `ls` uses, so Debian 13's is unpacked to come before it.
sandbox_gvisor() {
  need runsc runsc
  [[ $(runsc --version) == *0.0~2022* ]] || return 0
  local prefix=$TOOLS/gvisor
  need mmdebstrap mmdebstrap
  [[ -x $prefix/usr/bin/runsc ]] || sandbox_debian trixie "$prefix" --variant=extract --include=runsc
  mkdir -p "$prefix/only" && ln -sf ../usr/bin/runsc "$prefix/only/runsc"
  export PATH=$prefix/only:$PATH
}

# sandbox_debian RELEASE TARGET OPTION...
sandbox_debian() {
  mkdir -p "$TOOLS"
  mmdebstrap --quiet --aptopt='Acquire::Check-Valid-Until "false"' "${@:3}" "$1" "$2" \
    "deb http://deb.debian.org/debian $1 main" || fail "mmdebstrap could not build $2"
}

# Builds the image from Debian's packages, so that no image registry is needed.
sandbox_image() {
  need podman podman
  need runc runc
  podman image exists "$SANDBOX_IMAGE" && return
  need mmdebstrap mmdebstrap
  need newuidmap uidmap
  echo "Building $SANDBOX_IMAGE" >&2
  local archive=$TOOLS/sandbox-image.tar
  sandbox_debian bookworm "$archive" --variant=essential \
    --include=python3-venv,python3-pytest,nodejs,npm,postgresql,ca-certificates
  podman import --quiet "$archive" "$SANDBOX_IMAGE" >/dev/null
  rm "$archive"
}

# sandbox_in TIER COMMAND...
sandbox_in() (
  local tier=$1 folder
  shift
  folder=$(mktemp -d)
  trap 'rm -r "$folder"' EXIT
  chmod 755 "$folder"
  printf 'engine = "podman"\nimage = "%s"\n' "$SANDBOX_IMAGE" >"$folder/sandbox.toml"
  printf '[engine]\nruntime = "runc"\n' >"$folder/containers.conf"
  REFLEX_SANDBOX=$tier REFLEX_SANDBOX_SETTINGS=$folder/sandbox.toml \
    CONTAINERS_CONF=$folder/containers.conf "$@"
)

# Builds the tests once for all back ends, and copies them to where any user can run them.
sandbox_build() {
  local folder=$1 binary name
  cargo build --locked --message-format json-render-diagnostics \
    "${SANDBOX_CONTRACTS[@]/#/--test=}" --test=sandbox --test=installers |
    sed -n '/"kind":\["test"\]/s/.*"executable":"\([^"]*\)".*/\1/p' |
    while read -r binary; do
      name=${binary##*/}
      cp "$binary" "$folder/${name%-*}"
    done
}

# sandbox_tests FOLDER NAME...
sandbox_tests() {
  local folder=$1 name status=0
  for name in "${@:2}"; do
    CARGO_MANIFEST_DIR=$folder "$folder/$name" --quiet || status=$?
  done
  return "$status"
}

# Runs the contracts as root if this is an ordinary user, and as `nobody` if this is root. Both get
# only the system's programs, since one user cannot read the other's. Variables may follow.
sandbox_as_other_user() (
  local folder=$1 name status=0 switch=(sudo)
  ((EUID != 0)) || switch=(setpriv --reuid 65534 --regid 65534 --clear-groups)
  cd "$folder" || return
  for name in "${SANDBOX_CONTRACTS[@]}"; do
    "${switch[@]}" env -i PATH=/usr/local/bin:/usr/bin:/bin HOME=/nonexistent \
      CARGO_MANIFEST_DIR="$folder" "${@:2}" "./$name" --quiet || status=$?
  done
  return "$status"
)

sandbox_system_programs() {
  [[ -x /usr/bin/bwrap ]] || apt_install bubblewrap
  [[ -x /usr/bin/npm || -x /usr/local/bin/npm ]] || apt_install npm
  /usr/bin/python3 -c 'import ensurepip, pytest' 2>/dev/null ||
    apt_install python3-venv python3-pytest
}

suite_sandbox() {
  local built tier
  sandbox_test_tools
  sandbox_system_programs
  sandbox_installers
  sandbox_gvisor
  sandbox_image
  built=$(mktemp -d) && chmod 755 "$built"
  sandbox_build "$built" || fail "the tests do not build"
  step "bubblewrap" sandbox_in bubblewrap \
    sandbox_tests "$built" "${SANDBOX_CONTRACTS[@]}" sandbox installers
  step "bubblewrap, as another user" sandbox_as_other_user "$built"
  for tier in container gvisor; do
    step "$tier" sandbox_in "$tier" sandbox_tests "$built" "${SANDBOX_CONTRACTS[@]}"
    step "$tier, from the terminal" sandbox_in "$tier" "$built/sandbox" --quiet any_tier
  done
  printf 'isolation = "gvisor"\nengine = "runsc"\n' >"$built/runsc.toml"
  cp "$(command -v runsc)" "$built"
  step "gVisor alone, as another user" sandbox_as_other_user "$built" \
    PATH="$built:/usr/local/bin:/usr/bin:/bin" REFLEX_SANDBOX_SETTINGS="$built/runsc.toml"
  rm -r "$built"
  step "unit tests" cargo test --locked --no-fail-fast --quiet --lib
}
