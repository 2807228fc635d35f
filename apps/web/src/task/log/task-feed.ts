import type { Task, TaskEvent, TaskKind, TaskProgress } from "@nightjar/protocol";
import type { ConnectionState, Following } from "@nightjar/sdk";
import { funnel } from "remeda";
import type { Entry } from "./entries.ts";
import { followTask } from "./head-start.ts";
import { LiveTexts } from "./live-texts.ts";
import { type Standing, standingOf } from "./standing.ts";
import { Timeline } from "./timeline.ts";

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
  readonly #loadedSeq: number;
  readonly #timeline = new Timeline();
  readonly #liveTexts = new LiveTexts();
  readonly #listeners = new Set<() => void>();
  /** Events after a lull are drawn at once, and those that follow closely are drawn together. */
  readonly #drawEvents = funnel(() => this.#draw(), { triggerAt: "both", minGapMs: DRAW_EVERY_MS });
  /** Text always waits its turn, so that a stream's last words do not hold up the event that replaces them. */
  readonly #drawText = funnel(() => this.#draw(), {
    minQuietPeriodMs: DRAW_EVERY_MS,
    maxBurstDurationMs: DRAW_EVERY_MS,
  });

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
    return followTask(this.taskId, {
      after: this.events.length,
      onEvents: (events) => {
        this.#timeline.add(events);
        for (const event of events) this.#liveTexts.see(event);
        if (this.#isLoaded) this.#drawEvents.call();
      },
      onLive: (chunk) => {
        this.#liveTexts.add(chunk);
        this.#drawText.call();
      },
      onState: (state) => {
        this.connection = state;
        this.#draw();
      },
    });
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  /** Part of a log would show approvals that have long been decided. */
  get #isLoaded(): boolean {
    return this.events.length >= this.#loadedSeq;
  }

  #draw(): void {
    const { progress, entries, events } = this.#timeline;
    if (progress && this.#isLoaded && progress !== this.log?.progress)
      this.log = { ...standingOf(events), progress, entries };
    this.live = this.#liveTexts.copy();
    for (const listener of this.#listeners) listener();
  }
}
