import {
  type AgentLog,
  type AgentState,
  Agents,
  Ledger,
  type LiveStream,
  type Pause,
  type StoredBlob,
} from "@nightjar/agent";
import {
  type LiveChunk,
  type NewEvent,
  ROOT_AGENT,
  type TaskEvent,
  withoutRewound,
} from "@nightjar/protocol";
import { type Lease, LeaseLostError, type Masker, maskEvent, type Store } from "@nightjar/store";
import pLimit from "p-limit";
import { openLiveStream } from "./live-stream.ts";
import { ProofState } from "./proof/proof-state.ts";
import { WorkState } from "./work-state.ts";

type OnChange = (newEvents: TaskEvent[]) => void;

/** A task's log as its lease holder sees it: read once, and folded as it grows. It is the root agent's view too. */
export class Journal implements AgentLog {
  readonly taskId: string;
  readonly agentId = ROOT_AGENT;
  readonly events: TaskEvent[] = [];
  readonly agents: Agents;
  readonly state: AgentState;
  readonly ledger = new Ledger();
  readonly work = new WorkState();
  readonly proof = new ProofState();
  /** Rewound ones too, since a later checkpoint can build on any of them. */
  readonly packs: { seq: number; blobId: string }[] = [];
  readonly masker: Masker;
  lastSeq = 0;
  readonly #store: Store;
  readonly #lease: Lease;
  readonly #onChange: OnChange;
  readonly #inTurn = pLimit(1);
  readonly #images = new Map<string, Promise<Uint8Array>>();
  #onGrowth: (() => void) | null = null;
  #broken = false;

  private constructor(store: Store, lease: Lease, masker: Masker, events: TaskEvent[], onChange: OnChange) {
    const [created] = events;
    if (created?.type !== "task.created") throw new LeaseLostError();
    this.taskId = lease.taskId;
    this.masker = masker;
    this.#store = store;
    this.#lease = lease;
    this.#onChange = onChange;
    this.agents = new Agents(created);
    this.state = this.agents.root;
    this.#fold(events, withoutRewound(events));
  }

  static async open(store: Store, lease: Lease, masker: Masker, onChange: OnChange): Promise<Journal> {
    return new Journal(store, lease, masker, await lease.read(), onChange);
  }

  /** One agent's view. What is appended through it is that agent's. */
  logOf(state: AgentState): AgentLog {
    if (state === this.state) return this;
    const { agentId } = state;
    const { taskId, events, ledger } = this;
    const lastSeq = (): number => this.lastSeq;
    return {
      ...{ taskId, agentId, events, state, ledger },
      get lastSeq() {
        return lastSeq();
      },
      append: (own, blobs) =>
        this.append(
          own.map((event) => ({ agentId, ...event })),
          blobs,
        ),
      readBlob: (id) => this.readBlob(id),
      mask: (text) => this.mask(text),
      maskedIn: (text) => this.maskedIn(text),
      stream: (channel, callId) => this.stream(channel, callId, agentId),
    };
  }

  /** For one listener at a time. */
  onGrowth(listener: () => void): Disposable {
    this.#onGrowth = listener;
    return {
      [Symbol.dispose]: () => {
        this.#onGrowth = null;
      },
    };
  }

  /** Takes in what people have sent. */
  async refresh(): Promise<void> {
    await this.#exchange(() => this.#lease.read());
  }

  async append(events: NewEvent[], blobs?: StoredBlob[]): Promise<void> {
    await this.#exchange(() => this.#lease.append(this.#masked(events), blobs));
  }

  /** False when input has arrived since `decidedAtSeq`, and the lease is still held. */
  async release(pause: Pause, decidedAtSeq: number): Promise<boolean> {
    const events = await this.#exchange(() => this.#lease.release(this.#masked(pause), decidedAtSeq));
    return events.some(({ type }) => type === "status.changed");
  }

  async handOver(): Promise<void> {
    await this.#inTurn(() => this.#lease.handOver());
  }

  /** For images, which every later request holds again. */
  readBlob(id: string): Promise<Uint8Array> {
    const bytes =
      this.#images.get(id) ?? this.#lease.withRetries(() => this.#store.tasks.blob(this.taskId, id));
    this.#images.set(id, bytes);
    return bytes;
  }

  stream(channel: LiveChunk["channel"], callId?: string, agentId?: string): LiveStream {
    const name = { taskId: this.taskId, channel, callId, agentId, afterSeq: this.lastSeq };
    const stream = openLiveStream(name, (chunk) => this.#store.feed.publishLive(chunk));
    const maskPiece = this.masker.forStream();
    return { ...stream, write: (text) => stream.write(maskPiece(text)) };
  }

  mask(text: string): string {
    return this.masker.mask(text);
  }

  /** Notices are logged with their secrets masked. */
  hasSaid(notice: string): boolean {
    return this.state.notices.has(this.mask(notice));
  }

  maskedIn(text: string): string | undefined {
    return this.masker.maskedIn(text);
  }

  #masked(events: NewEvent[]): NewEvent[] {
    return events.map((event) => maskEvent(event, this.masker));
  }

  /** After a failed write nobody knows what the log holds, so this holder must decide nothing more. */
  #exchange(call: () => Promise<TaskEvent[]>): Promise<TaskEvent[]> {
    return this.#inTurn(async () => {
      if (this.#broken) throw new LeaseLostError();
      const events = await call().catch((cause: unknown) => {
        this.#broken = true;
        throw new LeaseLostError({ cause });
      });
      // A running task cannot be rewound, so all that arrives counts.
      this.#fold(events, events);
      this.#onChange(events);
      if (events.length > 0) this.#onGrowth?.();
      return events;
    });
  }

  #fold(all: TaskEvent[], counting: TaskEvent[]): void {
    for (const event of all) {
      this.ledger.apply(event);
      this.lastSeq = event.seq;
      if ((event.type === "checkpoint.saved" || event.type === "worktree.saved") && event.data.packBlobId) {
        this.packs.push({ seq: event.seq, blobId: event.data.packBlobId });
      }
    }
    for (const event of counting) {
      this.events.push(event);
      this.agents.apply(event);
      this.work.apply(event);
      this.proof.apply(event);
    }
  }
}
