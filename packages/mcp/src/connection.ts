import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { RequestOptions } from "@modelcontextprotocol/sdk/shared/protocol.js";
import { ListRootsRequestSchema, McpError } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { MCP_LIMITS } from "./limits.ts";
import { CallReply, type McpResult, readResult } from "./result.ts";
import { type Dial, McpFailure } from "./wire.ts";

const MAX_MESSAGE_CHARS = 4000;
/** The specification says 404, and its own sample server says 400. */
const UNKNOWN_SESSION = [400, 404];

const ToolPage = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });

export interface Deadline {
  timeoutMs: number;
  signal: AbortSignal;
}

export interface Identity {
  version: string;
  /** The folder that a server in the sandbox is to work in. */
  root?: string;
}

/**
 * One session with a server. It uses the SDK's `request` and not its `listTools` and `callTool`, which would compile
 * the server's schemas, and run their regular expressions, in the worker.
 */
export class Connection {
  readonly #client: Client;
  readonly #loss = new AbortController();
  #roomBytes: number = MCP_LIMITS.replyBytes;

  constructor({ version, root }: Identity) {
    this.#client = new Client({ name: "nightjar", version }, { capabilities: root ? { roots: {} } : {} });
    if (root)
      this.#client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: `file://${root}` }] }));
  }

  get isLost(): boolean {
    return this.#loss.signal.aborted;
  }

  get instructions(): string | undefined {
    return this.#client.getInstructions();
  }

  async open(dial: Dial, deadline: Deadline): Promise<void> {
    const transport = dial({ spend: (bytes) => this.#spend(bytes), lose: (reason) => this.close(reason) });
    await this.#ask(deadline, (options) => this.#client.connect(transport, options));
  }

  listTools(deadline: Deadline): Promise<unknown[]> {
    return this.#ask(deadline, async (options) => {
      let tools: unknown[] = [];
      if (!this.#client.getServerCapabilities()?.tools) return tools;
      let cursor: string | undefined;
      do {
        const page = await this.#client.request(
          { method: "tools/list", params: { cursor } },
          ToolPage,
          options,
        );
        tools = tools.concat(page.tools);
        cursor = page.nextCursor || undefined;
      } while (cursor && tools.length <= MCP_LIMITS.tools);
      return tools;
    });
  }

  /** A server that is only slow keeps its session. One that has hung loses it. */
  async call(name: string, input: Record<string, unknown>, deadline: Deadline): Promise<McpResult> {
    const request = { method: "tools/call", params: { name, arguments: input } };
    try {
      return readResult(
        await this.#ask(deadline, (options) => this.#client.request(request, CallReply, options)),
      );
    } catch (error) {
      if (error instanceof McpFailure && error.kind === "timedOut") {
        await this.#ask({ ...deadline, timeoutMs: MCP_LIMITS.pingMs }, (options) =>
          this.#client.ping(options),
        ).catch(({ kind }: McpFailure) => kind === "refused" || this.close("It had hung."));
      }
      throw error;
    }
  }

  close(reason = "It was closed."): void {
    if (this.isLost) return;
    this.#loss.abort(new McpFailure("lost", reason.slice(0, MAX_MESSAGE_CHARS)));
    this.#client.close().catch(() => {});
  }

  #spend(bytes: number): boolean {
    this.#roomBytes -= bytes;
    if (this.#roomBytes < 0) this.close(`It sent more than ${MCP_LIMITS.replyBytes} bytes.`);
    return !this.isLost;
  }

  /** Settles on time whatever the server does, and rejects only with an `McpFailure`. */
  async #ask<Answer>(
    { timeoutMs, signal }: Deadline,
    work: (options: RequestOptions) => Promise<Answer>,
  ): Promise<Answer> {
    const stopped = new McpFailure("stopped", "The call was stopped.");
    if (signal.aborted) throw stopped;
    this.#loss.signal.throwIfAborted();
    this.#roomBytes = MCP_LIMITS.replyBytes;
    const late = new McpFailure("timedOut", `It gave no answer in ${timeoutMs / 1000} s.`);
    const interruption = Promise.withResolvers<never>();
    const [cancelling, settled] = [new AbortController(), new AbortController()];
    const interrupt = (failure: McpFailure): void => {
      interruption.reject(failure);
      cancelling.abort(failure.message);
    };
    const timer = setTimeout(interrupt, timeoutMs, late);
    signal.addEventListener("abort", () => interrupt(stopped), settled);
    this.#loss.signal.addEventListener("abort", () => interruption.reject(this.#loss.signal.reason), settled);
    try {
      return await Promise.race([
        interruption.promise,
        work({ signal: cancelling.signal, timeout: 2 * timeoutMs }),
      ]);
    } catch (error) {
      throw error instanceof McpFailure ? error : this.#explain(error as Error);
    } finally {
      clearTimeout(timer);
      settled.abort();
    }
  }

  #explain(error: Error): McpFailure {
    const message = error.message.slice(0, MAX_MESSAGE_CHARS);
    if (error instanceof McpError) return new McpFailure("refused", message);
    if (error instanceof z.core.$ZodError) return new McpFailure("refused", "Its answer is not valid MCP.");
    const hadSession = this.#client.transport?.sessionId !== undefined;
    const status = error instanceof StreamableHTTPError ? (error.code ?? 0) : 0;
    this.close(message);
    if (hadSession && UNKNOWN_SESSION.includes(status)) return new McpFailure("expired", message);
    return new McpFailure("lost", status > 0 ? `It answered with status ${status}. ${message}` : message);
  }
}
