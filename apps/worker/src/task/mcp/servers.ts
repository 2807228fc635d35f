import type { Surroundings } from "@nightjar/agent";
import { McpFailure, McpServer, toolPrefix, type Visit } from "@nightjar/mcp";
import { type McpServerEntry, type NewEvent, WORKSPACE_DIR } from "@nightjar/protocol";
import type { Sandbox } from "@nightjar/sandbox";
import type { RunContext } from "../context.ts";
import type { InstallPlugins } from "../repo-programs.ts";
import { type Outlet, remoteDialling, stdioDialling } from "./dial.ts";

const CLOSED: Outlet = {
  egress: { connect: () => Promise.reject(new Error("The task is not running.")) },
  credentials: [],
};

interface Pool {
  servers: Map<string, McpServer>;
  /** Why each took too long to start, so that not every search waits for it again. */
  hung: Map<string, string>;
  outlet: Outlet;
}

/** By sandbox, so that servers keep their state while a task waits for an approval, and end with it. */
const pools = new WeakMap<Sandbox, Pool>();

export interface ServersParts {
  run: RunContext;
  entries: McpServerEntry[];
  installPlugins: InstallPlugins;
}

/** What one use of a server came to, and what is to be logged of it. */
export type Used<Value> = { events: NewEvent[] } & ({ value: Value } | { failure: string });

/** A task's servers during one lease. */
export class Servers {
  readonly #parts: ServersParts;
  readonly #used = new Set<Pool>();

  constructor(parts: ServersParts) {
    this.#parts = parts;
  }

  /** A server's name can hold `__` too, so the longest that fits wins. */
  ownerOf(tool: string): McpServerEntry | undefined {
    const fitting = this.#parts.entries.filter(({ name }) => tool.startsWith(toolPrefix(name)));
    return fitting.sort((one, other) => other.name.length - one.name.length)[0];
  }

  server({ name, type }: McpServerEntry, sandbox: Sandbox): McpServer {
    const { servers } = this.#poolOf(sandbox);
    const identity = {
      version: this.#parts.run.settings.version,
      root: type === "stdio" ? WORKSPACE_DIR : undefined,
    };
    const server = servers.get(name) ?? new McpServer(name, identity);
    servers.set(name, server);
    return server;
  }

  whyHung({ name }: McpServerEntry, sandbox: Sandbox): string | undefined {
    return this.#poolOf(sandbox).hung.get(name);
  }

  async use<Value>(
    entry: McpServerEntry,
    around: Surroundings,
    work: (server: McpServer, visit: Visit) => Promise<Value>,
  ): Promise<Used<Value>> {
    const pool = this.#poolOf(around.sandbox);
    const server = this.server(entry, around.sandbox);
    if (entry.type !== "stdio") pool.outlet = await this.#outletFor(around);
    const events: NewEvent[] = [];
    let warnings: string[] = [];
    const visit: Visit = {
      signal: around.signal,
      dial: async () => {
        if (entry.source.pluginRoot) await this.#parts.installPlugins(around.sandbox);
        const dialling =
          entry.type === "stdio"
            ? await stdioDialling(entry, around)
            : remoteDialling(entry, around, () => pool.outlet);
        warnings = dialling.warnings;
        return dialling.dial;
      },
      onStarted: (catalog, durationMs) => {
        pool.hung.delete(entry.name);
        events.push({
          type: "mcp.connected",
          data: {
            server: entry.name,
            transport: entry.type,
            tools: catalog.tools.length,
            warnings: [...warnings, ...catalog.warnings],
            durationMs,
          },
        });
      },
    };
    try {
      return { value: await work(server, visit), events };
    } catch (error) {
      if (!(error instanceof McpFailure)) throw error;
      if (around.signal.aborted) return { failure: "The call was stopped.", events };
      const hasStarted = server.catalog !== null;
      const message = [error.message, ...(hasStarted ? [] : warnings)].join("\n");
      if (!hasStarted && error.kind === "timedOut") pool.hung.set(entry.name, message);
      if (!hasStarted || error.kind !== "refused")
        events.push({ type: "mcp.failed", data: { server: entry.name, transport: entry.type, message } });
      return { failure: message, events };
    }
  }

  /** At the end of the lease. An SSE server's stream cannot outlast it. */
  letGo(): void {
    for (const pool of this.#used) {
      pool.outlet = CLOSED;
      for (const { name, type } of this.#parts.entries) if (type === "sse") pool.servers.get(name)?.close();
    }
  }

  /** Read for each use, so that a credential which is replaced or deleted is so at once. */
  async #outletFor({ network }: Surroundings): Promise<Outlet> {
    const { lease, store, repo, journal } = this.#parts.run;
    const credentials = await lease.withRetries(() => store.mcpCredentials.open(repo.id));
    journal.masker.learn(credentials.map(({ value }) => ({ name: "MCP_CREDENTIAL", value })));
    return { egress: network, credentials };
  }

  #poolOf(sandbox: Sandbox): Pool {
    const pool = pools.get(sandbox) ?? newPool(sandbox);
    this.#used.add(pool);
    return pool;
  }
}

function newPool(sandbox: Sandbox): Pool {
  const pool: Pool = { servers: new Map(), hung: new Map(), outlet: CLOSED };
  pools.set(sandbox, pool);
  void sandbox.closed.then(() => {
    for (const server of pool.servers.values()) server.close();
  });
  return pool;
}
