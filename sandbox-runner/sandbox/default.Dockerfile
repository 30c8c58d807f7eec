# The image for containers, unless the settings name another. `reflex sandbox image` builds it.
FROM docker.io/library/debian:13-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        build-essential ca-certificates cargo chromium curl default-jdk-headless fonts-liberation \
        git golang-go maven nodejs npm postgresql python3-dev python3-pip python3-pytest \
        python3-venv ripgrep rust-clippy \
    && rm -rf /var/lib/apt/lists/* \
    && npm install --global pnpm@10 yarn@1 \
    && pip install --no-cache-dir --break-system-packages uv
