import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";

/** How a transport reports to its connection. */
export interface Watch {
  /** False once the server has sent too much. The connection is then lost. */
  spend(bytes: number): boolean;
  /** `reason` is a sentence about the server. */
  lose(reason: string): void;
}

export type Dial = (watch: Watch) => Transport;

/** Why a server could not do what was asked. The message is for the model and for people. */
export class McpFailure extends Error {
  /** `expired`: the server no longer knows the session, and so has done nothing. */
  readonly kind: "lost" | "timedOut" | "expired" | "stopped" | "refused";

  constructor(kind: McpFailure["kind"], message: string) {
    super(message);
    this.kind = kind;
  }
}
