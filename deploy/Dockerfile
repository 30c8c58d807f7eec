# One image for the server, runners and the gateway. From the repository's root:
#
#   docker build --file deploy/Dockerfile --tag reflex .

ARG BASE=docker.io/library/debian:13-slim

FROM docker.io/library/node:24-trixie-slim AS node

FROM docker.io/library/rust:1.95-trixie AS build
COPY --from=node /usr/local/ /usr/local/
COPY . /source
RUN bash -ec '. /source/scripts/lib/setup.sh; build_reflex release'

# `--build-context binary=DIR` takes DIR/reflex in place of building it.
FROM scratch AS binary
COPY --from=build /source/target/release/reflex /

FROM $BASE
# Tasks use this image's programs. These are those of sandbox-runner/sandbox/default.Dockerfile.
ARG TOOLCHAINS="build-essential cargo chromium curl default-jdk-headless fonts-liberation golang-go \
    maven nodejs npm postgresql python3-dev python3-pip python3-venv ripgrep rust-clippy"
RUN apt-get update \
    && apt-get install --yes --no-install-recommends $TOOLCHAINS \
        bubblewrap ca-certificates git openssh-client python3-pytest python3-structlog runsc tini \
    && rm -rf /var/lib/apt/lists/* \
    && if command -v npm; then npm install --global pnpm@10 yarn@1; fi \
    && if command -v pip; then pip install --no-cache-dir --break-system-packages uv; fi \
    && groupadd --gid 10001 reflex \
    && useradd --uid 10001 --gid reflex --create-home reflex \
    && install --directory --owner reflex --group reflex --mode 700 /data
COPY --from=binary /reflex /usr/local/bin/reflex

# Settings are read from /etc/reflex, and data is kept in /data/reflex.
ENV XDG_CONFIG_HOME=/etc XDG_DATA_HOME=/data REFLEX_SANDBOX_ENGINE=runsc
USER 10001:10001
WORKDIR /data
EXPOSE 7411 7412
# Git and the sandbox leave orphans, which process 1 must reap.
ENTRYPOINT ["tini", "--", "reflex"]
CMD ["up", "--listen", "0.0.0.0:7411"]
