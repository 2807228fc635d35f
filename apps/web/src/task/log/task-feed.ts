import type { Task, TaskEvent, TaskKind, TaskProgress } from "@nightjar/protocol";
import type { ConnectionState, Following } from "@nightjar/sdk";
import { api } from "../../lib/api.ts";
import type { Entry } from "./entries.ts";
import { LiveTexts } from "./live-texts.ts";
import { type Standing, standingOf } from "./standing.ts";
import { Timeline } from "./timeline.ts";

/** What arrives after a lull is drawn at once, and what follows within this time is drawn together. */
const DRAW_EVERY_MS = 30;

export interface TaskLog extends Standing {
  progress: TaskProgress;
  entries: readonly Entry[];
}

/** Follows one task. Its parts change apart, so that streamed text does not draw the timeline again. */
export class TaskFeed {
  readonly taskId: string;
  readonly teamId: string;
  readonly kind: TaskKind;
  log: TaskLog | undefined;
  live: ReadonlyMap<string, string> = new Map();
  connection: ConnectionState = "connecting";
  /** Until the log has come this far, nothing of it is shown, so nothing is worked out. */
  readonly #loadedSeq: number;
  readonly #timeline = new Timeline();
  readonly #liveTexts = new LiveTexts();
  readonly #listeners = new Set<() => void>();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #drawnAtMs = 0;

  constructor({ id, teamId, kind, lastSeq }: Task) {
    this.#loadedSeq = lastSeq;
    this.teamId = teamId;
    this.taskId = id;
    this.kind = kind;
  }

  get events(): readonly TaskEvent[] {
    return this.#timeline.events;
  }

  follow(): Following {
    return api.followTask(this.taskId, {
      after: this.events.length,
      onEvents: (events) => {
        this.#timeline.add(events);
        for (const event of events) this.#liveTexts.see(event);
        this.#drawSoon();
      },
      onLive: (chunk) => {
        this.#liveTexts.add(chunk);
        this.#drawSoon();
      },
      onState: (state) => {
        this.connection = state;
        this.#drawSoon();
      },
    });
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  #drawSoon(): void {
    this.#timer ??= setTimeout(() => this.#draw(), this.#drawnAtMs + DRAW_EVERY_MS - performance.now());
  }

  #draw(): void {
    this.#timer = undefined;
    this.#drawnAtMs = performance.now();
    const { progress, entries, events } = this.#timeline;
    if (progress && progress.lastSeq >= this.#loadedSeq && progress !== this.log?.progress)
      this.log = { ...standingOf(events), progress, entries };
    this.live = this.#liveTexts.copy();
    for (const listener of this.#listeners) listener();
  }
}
