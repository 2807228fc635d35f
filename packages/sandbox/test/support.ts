import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { type AddressInfo, connect, type Server, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { NO_EGRESS, TEST_LIMITS } from "@nightjar/testing/sandbox";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import {
  createEgress,
  type DriverOptions,
  type EgressDecision,
  type Sandbox,
  type SandboxDriver,
  type SandboxSpec,
  type ShellRequest,
  type ShellResult,
} from "../src/index.ts";

const ADDRESSES: Record<string, string[]> = {
  localhost: ["127.0.0.1"],
  "allowed.test": ["11.0.0.1"],
  "rebound.test": ["11.0.0.1", "10.0.0.1"],
};

/** The driver under test, and the options that open another like it. Filled in by `beforeAll`. */
export interface Subject {
  driver: SandboxDriver;
  options: DriverOptions;
}

export function sh(
  sandbox: Sandbox,
  command: string,
  request: Partial<ShellRequest> = {},
): Promise<ShellResult> {
  return sandbox.shell({ command, cwd: "/workspace", timeoutMs: 90_000, ...request });
}

export async function outputOf(sandbox: Sandbox, command: string): Promise<string> {
  return (await sh(sandbox, command)).output.trim();
}

/** How many processes in the sandbox have exactly this command line. */
export async function countOf(sandbox: Sandbox, commandLine: string): Promise<number> {
  const script = `for f in /proc/[0-9]*/cmdline; do tr '\\0' ' ' <$f; echo; done 2>/dev/null`;
  return (await outputOf(sandbox, script)).split("\n").filter((line) => line.trim() === commandLine).length;
}

/** A sandbox for one test. */
export async function startOwn(driver: SandboxDriver, spec: Partial<SandboxSpec> = {}): Promise<Sandbox> {
  const { diskId = crypto.randomUUID() } = spec;
  onTestFinished(() => driver.removeDisk(diskId));
  return driver.start({ limits: TEST_LIMITS, egress: NO_EGRESS, ...spec, diskId });
}

export interface Shared {
  sandbox: Sandbox;
  /** Ports of the test's own servers. They are allowed as `localhost` and as `allowed.test`. */
  allowedPorts: Set<number>;
  decisions: EgressDecision[];
}

/** One sandbox for all tests of a `describe`. */
export function shareSandbox(subject: Subject): Shared {
  const shared = { allowedPorts: new Set(), decisions: [] as EgressDecision[] } as Shared;
  const diskId = crypto.randomUUID();
  const egress = createEgress({
    rule: ({ host, port }) =>
      host in ADDRESSES && shared.allowedPorts.has(port)
        ? { allowed: true, allowPrivate: host === "localhost", reason: "Listed." }
        : { allowed: false, reason: "It is not listed." },
    onDecision: (decision) => shared.decisions.push(decision),
    resolve: async (host) => ADDRESSES[host] ?? [],
    // Whatever the address, only a server of the test's own is ever reached.
    dial: async (_address, port) => {
      if (!shared.allowedPorts.has(port)) throw new Error(`Port ${port} is not one of this test's.`);
      const socket = connect({ host: "127.0.0.1", port, noDelay: true });
      await once(socket, "connect");
      return socket;
    },
  });
  beforeAll(async () => {
    shared.sandbox = await subject.driver.start({ diskId, limits: TEST_LIMITS, egress });
  });
  afterAll(() => subject.driver.removeDisk(diskId));
  return shared;
}

/** Listens on loopback until the test ends. */
export async function serve(
  server: Server,
  shared?: Shared,
): Promise<{ port: number; sockets: Set<Socket> }> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => {
    sockets.add(socket);
    socket.on("error", () => {}).on("close", () => sockets.delete(socket));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  shared?.allowedPorts.add(port);
  onTestFinished(() => {
    shared?.allowedPorts.delete(port);
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return { port, sockets };
}

export async function tempFolder(): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "nightjar test "));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

export function driverOptions(dataDir: string, overrides: Partial<DriverOptions> = {}): DriverOptions {
  return {
    choice: "bubblewrap",
    dataDir,
    installationId: "test",
    image: null,
    hiddenFolders: [],
    ...overrides,
  };
}

/** Both drivers' processes show in this machine's own process table. */
export function isRunningOnHost(commandLine: string): boolean {
  const wanted = `${commandLine.replaceAll(" ", "\0")}\0`;
  return readdirSync("/proc").some((entry) => {
    try {
      return /^\d+$/.test(entry) && readFileSync(`/proc/${entry}/cmdline`, "utf8") === wanted;
    } catch {
      return false;
    }
  });
}
