# The default sandbox image. A worker builds it on first use, unless NIGHTJAR_SANDBOX_IMAGE names another.
# The base must be Debian or Ubuntu with Node 24.
ARG BASE_IMAGE=node:24-bookworm-slim
FROM ${BASE_IMAGE}

RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
         build-essential ca-certificates curl git jq less patch pkg-config procps \
         python-is-python3 python3 python3-dev python3-pip python3-venv ripgrep unzip xz-utils \
    && rm -rf /var/lib/apt/lists/*

# Commands are not root, so what npm and pip install globally goes into the home folder, on the task's disk.
ENV NPM_CONFIG_PREFIX=/home/agent/.local \
    PIP_BREAK_SYSTEM_PACKAGES=1 \
    PATH=${PATH}:/home/agent/.local/bin
