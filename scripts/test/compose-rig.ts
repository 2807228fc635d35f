import { appendFile, writeFile } from "node:fs/promises";
import type { Server } from "node:net";
import { join } from "node:path";
import type { DockerEngine } from "@nightjar/testing/docker-engine";
import { execa } from "execa";
import { makeBaseImages, prepareDebian } from "./compose-images.ts";
import { createForwarder, createRelay, pipHosts } from "./compose-network.ts";

/** Of the bridge that Compose makes, inside the engine's own network namespace. */
const [SUBNET, GATEWAY] = ["172.28.0.0/24", "172.28.0.1"];

export interface ComposeRig extends Disposable {
  /** Runs a line as a person would type it in the checkout, and resolves with its standard output. */
  shell(line: string): Promise<string>;
  /** Adds to the checkout's .env. */
  set(variables: Record<string, string>): Promise<void>;
  /** The address at which containers reach the test's server at `url`. */
  expose(url: string): Promise<string>;
}

/** Readies `checkout` for `docker compose` on a private engine. Its docker-compose.yml stays as it is. */
export async function rigCompose(
  engine: DockerEngine,
  checkout: string,
  plugins: string,
): Promise<ComposeRig> {
  const servers: Server[] = [];
  const serve = (server: Server, address?: string): Promise<number> => {
    servers.push(server);
    return engine.serve(server, address);
  };
  const set: ComposeRig["set"] = (variables) =>
    appendFile(
      join(checkout, ".env"),
      Object.entries(variables)
        .map(([name, value]) => `${name}=${value}\n`)
        .join(""),
    );
  const npmRegistry = (await execa("npm", ["config", "get", "registry"])).stdout;
  const registries = [npmRegistry, await prepareDebian()].map((url) => new URL(url).hostname);
  const relay = `http://127.0.0.1:${await serve(createRelay([...registries, ...(await pipHosts())]))}`;
  await set(await makeBaseImages(engine, { npmRegistry, relay }));
  await set({ DOCKER_SOCKET: new URL(engine.host).pathname });

  // "Host" is the engine's own namespace, where the relay listens.
  const build = { network: "host", args: { http_proxy: relay, https_proxy: relay } };
  const override = {
    services: { setup: { build }, "sandbox-image": { build } },
    networks: { default: { ipam: { config: [{ subnet: SUBNET, gateway: GATEWAY }] } } },
  };
  await writeFile(join(checkout, "docker-compose.override.yml"), JSON.stringify(override));
  await writeFile(join(checkout, ".git/config.json"), JSON.stringify({ cliPluginsExtraDirs: [plugins] }));

  const env = { PATH: process.env.PATH, DOCKER_HOST: engine.host, DOCKER_CONFIG: join(checkout, ".git") };
  const inside = [`--net=${engine.networkNamespace}`, "bash", "-o", "pipefail", "-ec"];
  return {
    set,
    shell: async (line) =>
      (await execa("nsenter", [...inside, line], { cwd: checkout, env, extendEnv: false, stdin: "ignore" }))
        .stdout,
    async expose(url) {
      const port = await serve(createForwarder(url), "0.0.0.0");
      return Object.assign(new URL(url), { host: `${GATEWAY}:${port}` }).href;
    },
    [Symbol.dispose]() {
      for (const server of servers) server.close();
    },
  };
}
