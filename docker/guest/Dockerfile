# Adds the guest to a sandbox image. A worker builds this on whichever image it is given, with no network.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
USER root

# An image whose own Node is older, or that has none, brings one for the guest as /opt/nightjar/bin/node.
# The guest and the init hold the link. Their programs are unreadable, so commands cannot trace them or take
# their descriptors. The link to lib is for builds of Node that load shared libraries from there.
# gVisor runs only what can be read, so it gets the same programs under readable/.
RUN PATH="/opt/nightjar/bin:$PATH" \
    && for program in bash du git mkfifo node rg; do \
         command -v "$program" >/dev/null || { echo "The image lacks $program."; exit 1; }; \
       done \
    && node="$(node -p 'parseInt(process.versions.node) >= 24 ? process.execPath : ""')" \
    && { test -n "$node" || { echo "The image has Node $(node --version)."; exit 1; }; } \
    && mkdir -p /opt/nightjar/bin /opt/nightjar/readable \
    && cp "$node" /opt/nightjar/bin/guest \
    && cp "$(command -v bash)" /opt/nightjar/bin/init \
    && chmod 0711 /opt/nightjar/bin/guest /opt/nightjar/bin/init \
    && ln -s "$node" /opt/nightjar/readable/guest \
    && ln -s "$(command -v bash)" /opt/nightjar/readable/init \
    && { test -e /opt/nightjar/lib || ln -s "$(dirname "$node")/../lib" /opt/nightjar/lib; }

# A new volume takes its owner and its first content from the folder that it is mounted on.
# Files in /var/tmp would escape the task's disk limit. gVisor would hold an empty /tmp in memory.
RUN sed -i '/^agent:/d' /etc/passwd /etc/group \
    && echo "agent:x:10001:10001:Nightjar:/home/agent:/bin/bash" >>/etc/passwd \
    && echo "agent:x:10001:" >>/etc/group \
    && cd / && rm -rf /workspace /var/tmp \
    && mkdir -p /workspace /home/agent /var/nightjar \
    && ln -s /tmp /var/tmp && touch /tmp/.on-disk \
    && chown -R 10001:10001 /workspace /home/agent /var/nightjar

COPY guest.cjs /opt/nightjar/guest.cjs
HEALTHCHECK NONE
WORKDIR /
USER 10001:10001
