import { existsSync, readFileSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import type { DockerEngine } from "@nightjar/testing/docker-engine";
import { loadToolchainImage } from "@nightjar/testing/docker-engine-toolchains";
import { execa } from "execa";

const DEBIAN = "/var/cache/nightjar/test-images/bookworm-minbase";
const ROOTS = "/etc/ssl/certs/ca-certificates.crt";

/** As Debian's own images have it. */
const AS_IN_IMAGES = "echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/unsafe-io";

/** What the Postgres image's own entrypoint does with the variables that we set. */
const POSTGRES_ENTRYPOINT = `
  set -eu
  PATH="$(echo /usr/lib/postgresql/*/bin):$PATH"
  if [ ! -s "$PGDATA/PG_VERSION" ]; then
    initdb --username="$POSTGRES_USER" --pwfile="$POSTGRES_PASSWORD_FILE" --encoding=UTF8
    echo "host all all all scram-sha-256" >>"$PGDATA/pg_hba.conf"
    echo "listen_addresses = '*'" >>"$PGDATA/postgresql.conf"
    echo "CREATE DATABASE $POSTGRES_USER" | postgres --single postgres
  fi
  exec "$@"`;

function dockerfiles(toolchains: string, npmRegistry: string): Record<string, string> {
  return {
    BASE_IMAGE: `
      FROM debian-minbase
      COPY --from=${toolchains} /opt/node /usr/local
      RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm && ${AS_IN_IMAGES}
      ENV NPM_CONFIG_REGISTRY=${npmRegistry} NODE_EXTRA_CA_CERTS=/roots.pem PIP_CERT=/roots.pem`,
    POSTGRES_IMAGE: `
      FROM ${toolchains}
      ENV PGDATA=/var/lib/postgresql/data
      RUN useradd postgres && install -d -o postgres -m 700 $PGDATA /run/postgresql
      ENTRYPOINT ${JSON.stringify(["sh", "-c", POSTGRES_ENTRYPOINT, "sh"])}`,
    REDIS_IMAGE: `
      FROM debian-minbase
      RUN ${AS_IN_IMAGES} && apt-get update && apt-get install --yes --no-install-recommends redis-server`,
  };
}

async function bootstrapDebian(): Promise<void> {
  const draft = `${DEBIAN}.${process.pid}`;
  await mkdir(dirname(DEBIAN), { recursive: true });
  try {
    const env = { PATH: `${process.env.PATH}:/usr/sbin` };
    await execa("debootstrap", ["--variant=minbase", "bookworm", draft], { env });
    await rename(draft, DEBIAN);
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

/**
 * No registry of images can be counted on, so these stand in for the official ones: a bare Debian with this Node and
 * the roots that this machine trusts, this machine's Go and Postgres, and Debian's Redis. Resolves with Compose's variables.
 */
export async function makeBaseImages(
  engine: DockerEngine,
  { npmRegistry, relay }: { npmRegistry: string; relay: string },
): Promise<Record<string, string>> {
  const run = execa({ env: { DOCKER_HOST: engine.host, DOCKER_BUILDKIT: "0" } });

  const files = ["--exclude=*.deb", "-C", DEBIAN, ".", "-C", dirname(ROOTS), "ca-certificates.crt"];
  const [toolchains] = await Promise.all([
    loadToolchainImage(engine),
    run("tar", ["-c", "--transform=s,^ca-certificates.crt$,roots.pem,", ...files], {
      buffer: { stdout: false },
    }).pipe("docker", ["--host", engine.host, "import", "-", "debian-minbase"]),
  ]);
  const variables: Record<string, string> = { GO_IMAGE: toolchains };
  for (const [variable, input] of Object.entries(dockerfiles(toolchains, npmRegistry))) {
    variables[variable] = `stand-in-${variable.toLowerCase()}`;
    await run(
      "docker",
      ["build", "--network=host", `--build-arg=http_proxy=${relay}`, "--tag", variables[variable], "-"],
      { input },
    );
  }
  return variables;
}

/** Makes the bare Debian, unless an earlier run did. Resolves with the address of its packages. */
export async function prepareDebian(): Promise<string> {
  if (!existsSync(DEBIAN)) await bootstrapDebian();
  return /^deb (\S+)/m.exec(readFileSync(`${DEBIAN}/etc/apt/sources.list`, "utf8"))?.[1] ?? "";
}
