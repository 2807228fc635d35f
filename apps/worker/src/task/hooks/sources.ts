import type { Hook } from "@nightjar/hooks";
import { describeHandler, type HookEntry, type HookHandler } from "@nightjar/protocol";
import type { OpenHook } from "@nightjar/store";
import type { RunContext } from "../context.ts";

const FRESH_MS = 3000;

function handlerOf({ kind, target, headers, timeoutSeconds }: OpenHook): HookHandler {
  const timeout = timeoutSeconds ?? undefined;
  if (kind === "http") return { type: kind, url: target, headers, timeout };
  return kind === "command"
    ? { type: kind, command: target, timeout }
    : { type: kind, prompt: target, timeout };
}

/** Shown by its name, since only admins may see its address. */
function adminsHook(saved: OpenHook): Hook {
  const { event, matcher, name, failureBlocks } = saved;
  return {
    event,
    matcher,
    handler: handlerOf(saved),
    label: name,
    source: null,
    mayLoosen: true,
    failureBlocks,
  };
}

/** The repo's hooks, which are pinned, and the admins', which are read again every few seconds. */
export class HookSources {
  readonly #run: RunContext;
  readonly #entries: HookEntry[];
  #admins: { readAt: number; hooks: Promise<OpenHook[]> } | undefined;

  constructor(run: RunContext, entries: HookEntry[]) {
    this.#run = run;
    this.#entries = entries;
  }

  async for(event: Hook["event"]): Promise<Hook[]> {
    const { lease, store, repo } = this.#run;
    if (!this.#admins || performance.now() - this.#admins.readAt > FRESH_MS)
      this.#admins = {
        readAt: performance.now(),
        hooks: lease.withRetries(() => store.hooks.openFor(repo.id)),
      };
    const own = this.#entries
      .filter((entry) => entry.event === event)
      .map((entry) => ({
        ...entry,
        label: describeHandler(entry.handler),
        mayLoosen: repo.trusted,
        failureBlocks: false,
      }));
    return [...own, ...(await this.#admins.hooks).filter((saved) => saved.event === event).map(adminsHook)];
  }
}
