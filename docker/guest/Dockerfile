# The guest's runtime, for a worker whose own Node cannot run on the engine, as on macOS. Only /runtime is used.
ARG BASE_IMAGE=node:24-bookworm-slim
FROM ${BASE_IMAGE}
COPY collect-runtime.sh /
RUN mkdir /ripgrep && cd /ripgrep && npm install --prefix . @vscode/ripgrep@1 \
    && sh /collect-runtime.sh /runtime "$(command -v node)" "$(node -p 'require("@vscode/ripgrep").rgPath')"
