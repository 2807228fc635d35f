import { hasEnded } from "@nightjar/protocol";
import type { Deed } from "@nightjar/slack";
import type { SlackListener } from "@nightjar/slack/bolt";
import type { LogNotice } from "@nightjar/store";
import { Chore } from "../live/chore.ts";
import { type Reply, runDeed, runReply, storeDeed } from "./jobs.ts";
import type { Session } from "./session.ts";
import { catchUp } from "./threads.ts";

/** Finds what no notice brings: paced edits, retries, and the work of an API that has gone. */
const SWEEP_MS = 2000;
const HEARTBEAT_MS = 15_000;
const PRUNE_MS = 3_600_000;

/** This API's share of the work for one connection. All state is in Postgres, so any API can do any of it. */
export class Runner {
  readonly session: Session;
  readonly listener: SlackListener;
  /** Unfinished tasks whose threads this API has written in. Another task's notice costs one look-up here. */
  readonly #watched = new Set<string>();
  readonly #inFlight = new Set<Promise<unknown>>();
  readonly #timers: NodeJS.Timeout[];
  #isStopped = false;
  readonly #deeds: Chore;
  readonly #replies: Chore;
  readonly #threads: Chore;

  constructor(session: Session, Listener: typeof SlackListener) {
    this.session = session;
    const { store, logger, connection } = session;
    const { slack } = store;
    this.#deeds = this.#drain(
      () => slack.jobs.take<Deed>("deed"),
      async (job) => {
        await runDeed(session, job);
        this.#replies.request();
        this.#threads.request();
      },
    );
    this.#replies = this.#drain(
      () => slack.jobs.take<Reply>("reply"),
      (job) => runReply(session, job),
    );
    this.#threads = this.#drain(
      () => slack.threads.take(),
      async (thread) => {
        this.#watched.add(thread.taskId);
        const task = await catchUp(session, thread);
        if (!task || hasEnded(task.status)) this.#watched.delete(thread.taskId);
      },
    );
    this.listener = new Listener({
      connection,
      onDeed: async (deed) => {
        if (await storeDeed(session, deed)) this.#deeds.request();
      },
      onSocket: (trouble) =>
        this.#track(
          trouble === null ? slack.connection.noteHeard() : slack.connection.noteSocketTrouble(trouble),
        ),
      onError: (err) => logger.warn({ err }, "could not take in something from Slack"),
    });
    const prune = (): unknown => this.#track(Promise.all([slack.jobs.prune(), slack.threads.prune()]));
    this.#timers = [
      setInterval(() => this.#sweep(), SWEEP_MS),
      setInterval(() => this.listener.hasSocket && this.#track(slack.connection.noteHeard()), HEARTBEAT_MS),
      setInterval(prune, PRUNE_MS),
    ];
    store.feed.on("log", this.#onLog);
    this.#sweep();
  }

  /** Lets a post that is on its way be recorded. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    this.session.store.feed.off("log", this.#onLog);
    for (const timer of this.#timers) clearInterval(timer);
    await this.listener.close();
    await Promise.all(this.#inFlight);
  }

  readonly #onLog = ({ taskId }: LogNotice): void => {
    if (this.#watched.has(taskId)) this.#threads.request();
  };

  #sweep(): void {
    for (const chore of [this.#deeds, this.#replies, this.#threads]) chore.request();
  }

  #track(work: Promise<unknown>): Promise<unknown> {
    const settled = work
      .catch((err: unknown) => this.session.logger.debug({ err }, "could not reach Slack's tables"))
      .finally(() => this.#inFlight.delete(settled));
    this.#inFlight.add(settled);
    return settled;
  }

  #drain<Item>(take: () => Promise<Item | null>, run: (item: Item) => Promise<void>): Chore {
    const drain = async (): Promise<void> => {
      while (!this.#isStopped) {
        const item = await take();
        if (!item) return;
        await run(item);
      }
    };
    return new Chore(async () => void (await this.#track(drain())), this.session.logger);
  }
}
