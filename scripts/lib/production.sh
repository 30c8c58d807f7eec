# shellcheck shell=bash
# What the tests of deploy/ need. Source this file after setup.sh and sandbox.sh.

# deploy_tool PROGRAM CONDA_PACKAGE
deploy_tool() {
  export PATH=$PATH:$TOOLS/$1/bin
  has "$1" || conda_install "$1" "install $1" "$2"
}

# For tests/production/*.test.mjs. They also need the built Worker.
deploy_quick_tools() {
  deploy_tool helm kubernetes-helm
  npm_install tests/production/kubernetes
}

# For tests/production/peers.
deploy_peers() {
  deploy_quick_tools
  npm_install tests/production/cloudflare
  deploy_tool kube-apiserver kubernetes-server
  deploy_tool kubectl kubernetes-client
  deploy_tool etcd etcd
  deploy_tool docker-compose docker-compose
  deploy_tool caddy caddy
  need openssl openssl openssl
  need podman podman
  need runc runc
  sandbox_gvisor
  deploy_base_image
  deploy_image
}

# Builds deploy/Dockerfile around REFLEX_BIN, with Python as its only toolchain.
deploy_image() (
  local folder
  folder=$(mktemp -d)
  trap 'rm -r "$folder"' EXIT
  strip -o "$folder/reflex" "$REFLEX_BIN"
  podman --runtime runc build --quiet --layers --network host --ulimit nofile=4096 --ulimit nproc=4096 \
    --build-arg BASE=localhost/reflex-debian:13 --build-arg TOOLCHAINS= \
    --build-context binary="$folder" --label reflex-test --file "$ROOT/deploy/Dockerfile" \
    --tag localhost/reflex-test "$folder" >/dev/null || fail "the image does not build"
  podman image prune --force --filter label=reflex-test >/dev/null
)

# Stands in for debian:13-slim, so that no image registry is needed.
deploy_base_image() {
  local image=localhost/reflex-debian:13 archive=$TOOLS/debian.tar
  podman image exists "$image" && return
  need mmdebstrap mmdebstrap
  sandbox_debian trixie "$archive" --variant=minbase
  podman import --quiet "$archive" "$image" >/dev/null
  rm "$archive"
}
