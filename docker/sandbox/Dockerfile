# The default sandbox image. A worker builds it on first use, unless NIGHTJAR_SANDBOX_IMAGE names another.
# The base must be Debian or Ubuntu with Node 24.
ARG BASE_IMAGE=node:24-bookworm-slim
FROM ${BASE_IMAGE}

ARG PACKAGES="bash build-essential ca-certificates curl git jq pkg-config procps python3 python3-pip python3-venv ripgrep unzip xz-utils"
RUN dpkg --status ${PACKAGES} >/dev/null 2>&1 \
    || { apt-get update \
         && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ${PACKAGES} \
         && rm -rf /var/lib/apt/lists/*; }

# Commands are not root, so what they install globally goes into the home folder, on the task's disk.
ENV NPM_CONFIG_PREFIX=/home/agent/.local \
    PATH=${PATH}:/home/agent/.local/bin
