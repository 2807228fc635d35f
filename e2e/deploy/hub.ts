import { once } from "node:events";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { connect, createServer, type NetConnectOpts, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { CliProcess, type Variables } from "@nightjar/testing/stack-process";
import { execa } from "execa";

/** From a range that is kept for examples. */
const SUBNET = "198.51.100";
const HUB = `${SUBNET}.1`;

export interface Machine {
  address: string;
  /** Where the hub's side finds the machine's disk. */
  disk: string;
  startWorker(env: Variables): Promise<CliProcess>;
  run(...command: string[]): Promise<{ stdout: string; failed: boolean }>;
  /** Packets are then lost in silence, and no connection is closed. */
  cutLink(): Promise<void>;
  mendLink(): Promise<void>;
}

async function ip(command: string): Promise<void> {
  await execa("ip", command.split(" "));
}

/** This process's network, with a link to each machine. Machines have no route to each other. */
export class Hub implements AsyncDisposable {
  readonly address = HUB;
  /** On each machine, this path is that machine's own disk. */
  readonly folder: string;
  readonly #open = new AsyncDisposableStack();
  readonly #hidden: string[] = [];
  #machines = 0;

  private constructor(folder: string) {
    this.folder = folder;
    this.#open.defer(() => rm(folder, { recursive: true, force: true }));
  }

  static async open(): Promise<Hub> {
    await ip(`address add ${HUB}/32 dev lo`);
    return new Hub(await mkdtemp(join(tmpdir(), "nightjar-machines-")));
  }

  /** Lets the machines reach a server on loopback, or a Postgres socket. Resolves with its URL for them. */
  async publish(localUrl: string): Promise<string> {
    const url = new URL(localUrl);
    const port = Number(url.port);
    const socketFolder = url.searchParams.get("host");
    const target: NetConnectOpts = socketFolder
      ? { path: join(socketFolder, `.s.PGSQL.${port}`) }
      : { host: "127.0.0.1", port, noDelay: true };
    const clients: Socket[] = [];
    const relay = createServer({ noDelay: true }, (client) => {
      clients.push(client);
      pipeline(client, connect(target), client, () => {});
    });
    await once(relay.listen(port, HUB), "listening");
    this.#open.defer(() => {
      relay.close();
      for (const client of clients) client.destroy();
    });
    if (socketFolder) this.hide(socketFolder);
    url.searchParams.delete("host");
    url.hostname = HUB;
    return url.href;
  }

  /** From the processes that machines start after this. */
  hide(...folders: string[]): void {
    this.#hidden.push(...folders);
  }

  async addMachine(name: string): Promise<Machine> {
    const address = `${SUBNET}.${++this.#machines + 1}`;
    const disk = join(this.folder, name);
    await mkdir(disk);
    await ip(`netns add ${name}`);
    this.#open.defer(() => ip(`netns delete ${name}`));
    await ip(`link add ${name} up type veth peer name eth0 netns ${name}`);
    await ip(`-n ${name} address add ${address} peer ${HUB} dev eth0`);
    for (const device of ["lo", "eth0"]) await ip(`-n ${name} link set ${device} up`);
    await ip(`route add ${address} dev ${name}`);

    const wrapper = (): string[] => {
      const masks = this.#hidden.map((folder) => `mount -t tmpfs none "${folder}"`);
      const steps = [`hostname ${name}`, `mount --bind "${disk}" "${this.folder}"`, ...masks, 'exec "$@"'];
      return ["netns", "exec", name, "unshare", "--uts", "--ipc", "sh", "-c", steps.join(" && "), "sh"];
    };
    return {
      address,
      disk,
      startWorker: async (env) => {
        const own = { ...env, NIGHTJAR_DATA_DIR: join(this.folder, "data") };
        const worker = new CliProcess(["worker"], own, ["ip", ...wrapper()]);
        this.#open.defer(async () => void (await worker.stop()));
        await worker.untilRunning();
        return worker;
      },
      run: (...command) => execa("ip", [...wrapper(), ...command], { reject: false }),
      cutLink: () => ip(`link set ${name} down`),
      async mendLink(): Promise<void> {
        await ip(`link set ${name} up`);
        await ip(`route add ${address} dev ${name}`);
      },
    };
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#open.disposeAsync();
  }
}
