import {
  advance,
  type EventOf,
  initialProgress,
  type TaskEvent,
  type TaskProgress,
  withoutRewound,
} from "@nightjar/protocol";
import { AgentTimeline } from "./agent-timeline.ts";
import { type Entry, type EntryOf, requestedInWords } from "./entries.ts";
import { optionChanges } from "./option-changes.ts";
import { placesIn } from "./places.ts";

/** Reasons that another entry tells of already. */
const SHOWN_ELSEWHERE = ["approval", "rewound", "delivery", "refused"];

/** Folds a task's log into what its page shows. Events of unknown types change nothing. */
export class Timeline {
  readonly events: TaskEvent[] = [];
  progress: TaskProgress | undefined;
  readonly #root = new AgentTimeline();
  readonly #list = this.#root.list;
  /** The index of the setup or check that runs. */
  #running: number | undefined;
  /** The proof that has started and not finished. */
  #proof: { commit: string; turn: number } | undefined;

  get entries(): Entry[] {
    return this.#list.entries;
  }

  add(events: TaskEvent[]): void {
    this.#list.entries = [...this.entries];
    for (const event of events) {
      this.events.push(event);
      if (event.turn !== this.#proof?.turn || event.type === "model.replied") this.#leaveProof();
      this.#root.apply(event);
      this.#apply(event);
      if (event.type === "task.created") this.progress = initialProgress(event);
      this.progress &&= advance(this.progress, event);
    }
  }

  #apply(event: TaskEvent): void {
    const { type, data } = event;
    switch (type) {
      case "message.sent":
        this.#list.push(event, { kind: "message", ...data });
        break;
      case "task.updated":
        this.#changeOptions(event);
        break;
      case "setup.started":
        this.#stopRunning();
        this.#running = this.#list.push(event, { kind: "setup", command: data.command, running: true });
        break;
      case "setup.finished":
        this.#list.change(this.#running, (entry) =>
          entry.kind === "setup" ? { ...entry, running: false, result: data } : entry,
        );
        break;
      case "check.started":
        this.#stopRunning();
        this.#running = this.#list.push(event, { kind: "check", ...data, running: true });
        break;
      case "check.finished":
        this.#list.change(this.#running, (entry) =>
          entry.kind === "check" ? { ...entry, running: false, result: data } : entry,
        );
        break;
      case "proof.started":
        this.#startProof(event);
        break;
      case "proof.finished":
        // A proof with nothing to run may log only its end.
        if (this.#proof?.commit !== data.commit) this.#startProof(event);
        this.#changeProof({ result: data });
        this.#leaveProof();
        break;
      case "files.hidden":
        if (data.count > 0) this.#list.push(event, { kind: "note", event });
        break;
      case "network.denied":
        this.#addRefusal(event);
        break;
      case "delivery.finished":
        if (data.commit) this.#list.push(event, { kind: "delivery", ...data, commit: data.commit });
        break;
      case "delivery.failed":
        this.#addPushFailure(event);
        break;
      case "turn.finished":
        this.#list.change(
          this.entries.findLastIndex(({ kind, rewound }) => kind === "step" && !rewound),
          (entry) => ({ ...entry, isSummary: true }),
        );
        this.#list.push(event, { kind: "note", event });
        break;
      case "status.changed":
        if (data.status !== "running") this.#stopRunning();
        this.#changeProof({ running: data.status === "running" });
        if (data.reason && !SHOWN_ELSEWHERE.includes(data.reason.code)) this.#addReason(event);
        break;
      case "task.rewound":
        this.#addRewind(event);
        break;
      case "task.forked":
        this.#cut();
        this.#list.push(event, { kind: "note", event });
        break;
      case "base.updated":
        // Otherwise an update did it, which tells of itself.
        if (data.isOnBranch) this.#list.push(event, { kind: "note", event });
        break;
      case "environment.reused":
      case "service.started":
      case "push.tried":
      case "delivery.held":
      case "delivery.requested":
      case "attempt.passedOver":
      case "pullRequest.saved":
      case "branch.moved":
      case "update.requested":
      case "update.merged":
      case "retry.requested":
      case "compaction.requested":
        this.#list.push(event, { kind: "note", event });
        break;
    }
  }

  /** A proof that is taken up again goes on in the same entry. */
  #startProof(event: EventOf<"proof.started" | "proof.finished">): void {
    const { commit } = event.data;
    if (this.#proof?.commit === commit) return;
    this.#leaveProof();
    this.#list.push(event, { kind: "proof", commit, running: true, parts: [] });
    this.#proof = { commit, turn: event.turn };
    this.#list.proofSeq = event.seq;
  }

  #changeProof(changes: Partial<EntryOf<"proof">>): void {
    if (!this.#proof) return;
    const index = this.entries.findLastIndex(({ kind }) => kind === "proof");
    this.#list.change(index, (entry) => (entry.kind === "proof" ? { ...entry, ...changes } : entry));
  }

  #leaveProof(): void {
    this.#changeProof({ running: false });
    this.#proof = undefined;
    this.#list.proofSeq = undefined;
  }

  #stopRunning(): void {
    this.#list.change(this.#running, (entry) => ("running" in entry ? { ...entry, running: false } : entry));
    this.#running = undefined;
  }

  #addPushFailure(event: EventOf<"delivery.failed">): void {
    const last = this.#list.last;
    if (last?.kind === "pushFailures")
      this.#list.replaceLast({ ...last, count: last.count + 1, last: event.data });
    else this.#list.push(event, { kind: "pushFailures", count: 1, last: event.data });
  }

  /** A wait that comes round again takes the place of the one before. */
  #addReason(event: EventOf<"status.changed">): void {
    const last = this.#list.last;
    const before =
      last?.kind === "note" && last.event.type === "status.changed" ? last.event.data : undefined;
    if (before?.resumeAt && before.reason?.code === event.data.reason?.code) this.entries.pop();
    this.#list.push(event, { kind: "note", event });
  }

  #addRewind(event: EventOf<"task.rewound">): void {
    this.#cut();
    const { by, irreversible } = event.data;
    const place = placesIn(this.entries).at(-1)?.name ?? "its start";
    this.#list.push(event, { kind: "rewind", by: by.name, place, irreversible });
  }

  #addRefusal(event: EventOf<"network.denied">): void {
    const last = this.#list.last;
    const refused = new Map(last?.kind === "refusals" ? last.refused : []).set(
      requestedInWords(event.data),
      event.data,
    );
    if (last?.kind === "refusals") this.#list.replaceLast({ ...last, refused });
    else this.#list.push(event, { kind: "refusals", refused });
  }

  #changeOptions(event: EventOf<"task.updated">): void {
    const changes = this.progress ? optionChanges(this.progress, event.data) : [];
    if (changes.length > 0) this.#list.push(event, { kind: "options", by: event.data.by.name, changes });
  }

  #cut(): void {
    this.#stopRunning();
    const counting = new Set(withoutRewound(this.events).map(({ seq }) => seq));
    this.#list.entries = this.entries.map((entry) =>
      entry.rewound === counting.has(entry.seq) ? { ...entry, rewound: !entry.rewound } : entry,
    );
    this.#root.steps = this.entries.filter(({ kind, rewound }) => kind === "step" && !rewound).length;
  }
}
