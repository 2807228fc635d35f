import type { Duplex } from "node:stream";
import { formatDestination } from "../addresses.ts";
import type { Destination, EgressDecision, EgressOptions, Grounds } from "../contract.ts";
import { EgressRefusedError } from "../contract.ts";
import type { Outlet, Route } from "./route.ts";
import { closeWith, connectedPair } from "./streams.ts";

type Refusal = Grounds & Pick<Destination, "request"> & Partial<Pick<EgressDecision, "outcome">>;

/** Logs a refusal, and words it for the client. */
export function refuse(options: EgressOptions, destination: Destination, refusal: Refusal): Error {
  const { outcome = "blocked", reason, rule, request } = refusal;
  options.onDecision({ ...destination, outcome, reason, rule, request });
  const sentence = reason.replace(/\.?$/, ".");
  return new EgressRefusedError(`Nightjar refused ${formatDestination(destination)}: ${sentence}`);
}

/** One client's leave to talk to one host, and the connections that are made for it. */
export class Tunnel {
  readonly destination: Destination;
  readonly options: EgressOptions;
  readonly route: Route;
  readonly #closing = new AbortController();
  readonly #streams = new Set<Duplex>();

  constructor(destination: Destination, route: Route, options: EgressOptions) {
    this.destination = destination;
    this.route = route;
    this.options = options;
  }

  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  /** Its bytes are counted, and it closes with the tunnel at the latest. */
  async open(signal: AbortSignal = this.closed): Promise<Outlet> {
    const outlet = await this.route.open(signal);
    const { stream } = outlet;
    const [near, far] = connectedPair();
    closeWith(stream, far);
    closeWith(far, stream);
    this.#streams.add(stream.on("close", () => this.#streams.delete(stream)));
    stream.pipe(far).pipe(stream);
    far.on("data", ({ length }: Buffer) => this.options.onTraffic?.(this.destination, "sentBytes", length));
    stream.on("data", ({ length }: Buffer) =>
      this.options.onTraffic?.(this.destination, "receivedBytes", length),
    );
    if (this.closed.aborted) stream.destroy();
    if (stream.destroyed) far.destroy();
    return { ...outlet, stream: near };
  }

  refuse(refusal: Refusal): Error {
    return refuse(this.options, this.destination, refusal);
  }

  close(): void {
    this.#closing.abort();
    for (const stream of this.#streams) stream.destroy();
  }
}
