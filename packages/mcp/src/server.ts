import { type Catalog, readCatalog } from "./catalog.ts";
import { Connection, type Deadline, type Identity } from "./connection.ts";
import { MCP_LIMITS } from "./limits.ts";
import type { McpResult } from "./result.ts";
import { type Dial, McpFailure } from "./wire.ts";

/** What one use of a server brings along, since a server outlives the lease that started it. */
export interface Visit {
  /** Asked only when the server has to be started. */
  dial(): Promise<Dial>;
  onStarted(catalog: Catalog, durationMs: number): void;
  signal: AbortSignal;
  startMs?: number;
}

/** Starts on first use, and again after it has hung or died. Each method rejects with an `McpFailure`. */
export class McpServer {
  readonly name: string;
  /** As last listed. It outlasts a connection. */
  catalog: Catalog | null = null;
  readonly #identity: Identity;
  readonly #called = new WeakSet<Connection>();
  #connection: Connection | null = null;
  #starting: Promise<Connection> | null = null;
  #isWanted = false;

  constructor(name: string, identity: Identity) {
    this.name = name;
    this.#identity = identity;
  }

  /** A server that runs is asked again, since its tools can change. One that rests is left so. */
  async list(visit: Visit): Promise<Catalog> {
    const running = this.#running();
    if (running) await this.#relist(running, visit).catch(() => running.close());
    else if (!this.catalog) await this.#start(visit);
    return this.catalog as Catalog;
  }

  /** `isFirst` on each new connection, which has none of what earlier calls had set up. */
  async call(
    tool: string,
    input: Record<string, unknown>,
    visit: Visit & Deadline,
  ): Promise<McpResult & { isFirst: boolean }> {
    this.#isWanted = true;
    const attempt = async (): Promise<McpResult & { isFirst: boolean }> => {
      const connection = this.#running() ?? (await this.#start(visit));
      const find = (): string | undefined => this.catalog?.tools.find(({ name }) => name === tool)?.ownName;
      if (!find()) await this.#relist(connection, visit);
      const ownName = find();
      if (!ownName)
        throw new McpFailure("refused", `It has no tool ${tool}. Find its tools with ToolSearch.`);
      const isFirst = !this.#called.has(connection);
      const result = await connection.call(ownName, input, visit);
      this.#called.add(connection);
      return { ...result, isFirst };
    };
    return attempt().catch((error: unknown) => {
      if (error instanceof McpFailure && error.kind === "expired") return attempt();
      throw error;
    });
  }

  /** Frees the memory of a server that has only been asked for its tools. */
  rest(): void {
    if (!this.#isWanted) this.#running()?.close();
  }

  close(): void {
    this.#connection?.close();
  }

  #running(): Connection | null {
    return this.#starting || this.#connection?.isLost ? null : this.#connection;
  }

  async #relist(connection: Connection, { signal, startMs = MCP_LIMITS.startMs }: Visit): Promise<Catalog> {
    const listed = await connection.listTools({ signal, timeoutMs: startMs });
    this.catalog = readCatalog(this.name, listed, connection.instructions);
    return this.catalog;
  }

  #start(visit: Visit): Promise<Connection> {
    this.#starting ??= this.#connect(visit).finally(() => {
      this.#starting = null;
    });
    return this.#starting;
  }

  async #connect(visit: Visit): Promise<Connection> {
    const { signal, startMs = MCP_LIMITS.startMs } = visit;
    const startedAt = performance.now();
    const connection = new Connection(this.#identity);
    this.#connection = connection;
    try {
      await connection.open(await visit.dial(), { signal, timeoutMs: startMs });
      visit.onStarted(await this.#relist(connection, visit), Math.round(performance.now() - startedAt));
      return connection;
    } catch (error) {
      connection.close();
      throw error;
    }
  }
}
