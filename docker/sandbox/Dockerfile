# The default sandbox image. A worker builds it on first use, unless NIGHTJAR_SANDBOX_IMAGE names another.
# The base must be Debian or Ubuntu with Node 24, and Go's image must have it in /usr/local/go.
ARG BASE_IMAGE=node:24-bookworm-slim
ARG GO_IMAGE=golang:1-bookworm
FROM ${GO_IMAGE} AS go
FROM ${BASE_IMAGE}

# A service makes its own data, so the cluster that Debian sets up for Postgres goes.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
         build-essential ca-certificates curl git jq less nano patch pkg-config postgresql procps \
         python-is-python3 python3 python3-dev python3-pip python3-venv redis-server unzip vim-tiny xz-utils \
    && rm -rf /var/lib/apt/lists/* /var/lib/postgresql/* /etc/postgresql/*

# pnpm itself fetches the version that a repo pins. Yarn 1 comes with the base.
RUN npm install --global pnpm@10 mise \
    && PIP_BREAK_SYSTEM_PACKAGES=1 pip install --no-cache-dir uv \
    && pnpm --version && mise --help >/dev/null && uv --version \
    && rm -rf /root/.npm /root/.cache

COPY --from=go /usr/local/go /usr/local/go

# Commands are not root, so what npm, pip and Go install globally goes into the home folder, on the task's disk.
# The cache and the workspace are different volumes, between which uv cannot make links.
# For a setup that calls Corepack: it knows the hashes of its defaults. The latest need signatures, which many mirrors drop.
ENV NPM_CONFIG_PREFIX=/home/agent/.local \
    PIP_BREAK_SYSTEM_PACKAGES=1 \
    COREPACK_ENABLE_DOWNLOAD_PROMPT=0 \
    COREPACK_ENABLE_AUTO_PIN=0 \
    COREPACK_DEFAULT_TO_LATEST=0 \
    MISE_DISABLE_UPDATE_WARNING=1 \
    UV_LINK_MODE=copy \
    PATH=${PATH}:/usr/local/go/bin:/home/agent/.local/bin:/home/agent/go/bin
