import type { EventData } from "@nightjar/protocol";
import type { Destination } from "@nightjar/sandbox";

const REPORT_EVERY_MS = 5000;
/** A process that trickles bytes for hours must not fill the log, so reports then come once a minute. */
const PROMPT_REPORTS = 120;
const LATE_REPORT_EVERY_MS = 60_000;
const HOSTS_PER_REPORT = 200;

type Hosts = EventData<"network.traffic">["hosts"];

/** Counts bytes by host, and reports them a while after they begin to move. */
export class TrafficMeter {
  readonly #onReport: (hosts: Hosts) => void;
  readonly #counts = new Map<string, Hosts[number]>();
  #timer: NodeJS.Timeout | undefined;
  #reports = 0;

  constructor(onReport: (hosts: Hosts) => void) {
    this.#onReport = onReport;
  }

  add({ host, port }: Destination, direction: "sentBytes" | "receivedBytes", bytes: number): void {
    const key = `${host}:${port}`;
    if (!this.#counts.has(key) && this.#counts.size >= HOSTS_PER_REPORT) this.report();
    const count = this.#counts.get(key) ?? { host, port, sentBytes: 0, receivedBytes: 0 };
    count[direction] += bytes;
    this.#counts.set(key, count);
    const pauseMs = this.#reports < PROMPT_REPORTS ? REPORT_EVERY_MS : LATE_REPORT_EVERY_MS;
    this.#timer ??= setTimeout(() => this.report(), pauseMs).unref();
  }

  report(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#counts.size === 0) return;
    this.#reports += 1;
    this.#onReport([...this.#counts.values()]);
    this.#counts.clear();
  }
}
