# The image of the API and the workers. Its context is the checkout. The base must be Debian or Ubuntu with Node 24.
ARG BASE_IMAGE=node:24-bookworm-slim

FROM ${BASE_IMAGE} AS build
WORKDIR /source
COPY . .
# A checkout may be readable by its owner alone. The build's tools go, or the engine's cache would keep a gigabyte.
RUN node scripts/bootstrap.js assemble && cp -r docker/service built/service && chmod -R a+rX built \
    && mv built /built && find . -mindepth 1 -delete && rm -rf /root/.npm

FROM ${BASE_IMAGE}
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
         ca-certificates git openssh-client \
    && rm -rf /var/lib/apt/lists/*

# A new volume takes the owner of the folder that it is mounted on.
RUN groupadd --gid 10001 nightjar && useradd --uid 10001 --gid 10001 --create-home nightjar \
    && install -d -o nightjar -g nightjar -m 700 /data \
    && install -d -o nightjar -g nightjar /secrets/key /secrets/postgres /secrets/redis \
    && ln -s /opt/nightjar/service/nightjar.sh /usr/local/bin/nightjar
COPY --from=build /built /opt/nightjar

USER 10001:10001
ENV NIGHTJAR_DATA_DIR=/data NIGHTJAR_HOST=0.0.0.0
EXPOSE 7470
ENTRYPOINT ["nightjar"]
CMD ["api"]
