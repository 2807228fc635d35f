import { setTimeout as sleep } from "node:timers/promises";
import { NightjarClient } from "@nightjar/sdk";
import type { ScriptedReply } from "@nightjar/testing/model-server";
import { type Browser, chromium } from "playwright-core";
import which from "which";
import { type Benchmark, percentile, UsageError, wholeNumber } from "../benchmark.ts";
import { record } from "../copied-task.ts";
import { inMs, judge, show } from "../figures.ts";
import { bash, mustBe, repliesIn, type Service, startService, until } from "../service.ts";
import { measureLongTask } from "./long-task.ts";
import { TaskTab } from "./page.ts";

const PROMPT = "Take notes";
const REPLY_MS = 300;
const TARGET_MS = 100;

interface Audience extends Disposable {
  /** The last `seq` that each has. */
  cursors: number[];
  /** Of the events that were stored after `countFrom` was called. */
  delaysMs: number[];
  countFrom(seq: number): void;
}

function stepAt(step: number): ScriptedReply {
  const command = step % 4 === 0 ? `echo ${step} >> notes.txt` : `seq -f 'line %g of step ${step}' 20`;
  return {
    text: `Next is **part ${step}** of \`notes.txt\`, which the last result points to.`,
    calls: [bash(command)],
  };
}

/** Each has a websocket of its own, through the SDK that the web app uses. */
function gather({ api, cookie }: Service, taskId: string, count: number): Audience {
  const client = new NightjarClient({ baseUrl: api.url, headers: { cookie, origin: api.url } });
  const sockets = new DisposableStack();
  const cursors: number[] = Array(count).fill(0);
  const delaysMs: number[] = [];
  let firstSeq = Number.POSITIVE_INFINITY;
  for (const viewer of cursors.keys()) {
    const following = client.followTask(taskId, {
      onEvents(events): void {
        for (const { seq, at } of events) {
          cursors[viewer] = seq;
          if (seq >= firstSeq) delaysMs.push(Date.now() - Date.parse(at));
        }
      },
    });
    sockets.defer(() => following.close());
  }
  return {
    cursors,
    delaysMs,
    countFrom: (seq) => (firstSeq = seq),
    [Symbol.dispose]: () => sockets.dispose(),
  };
}

/** The worker starts only once everyone is watching. */
async function measureFollowing(
  service: Service,
  browser: Browser,
  taskId: string,
  viewers: number,
): Promise<boolean> {
  using audience = gather(service, taskId, viewers - 1);
  await using tab = await TaskTab.open(browser, service, taskId);
  await tab.untilShown();
  await until("every viewer is connected", () => audience.cursors.every((seq) => seq > 0));
  audience.countFrom((await service.client.getTask(taskId)).lastSeq + 1);
  const worker = await service.start("worker");
  const task = await service.settled(taskId);
  mustBe("finished", task);
  await until("every viewer has every event", () => audience.cursors.every((seq) => seq >= task.lastSeq));
  await worker.stop();

  const replies = (await service.events(taskId)).filter(({ type }) => type === "model.replied");
  const paintsMs: number[] = [];
  for (const [index, { at }] of replies.entries())
    paintsMs.push((await tab.paintedAtMs(index + 1)) - Date.parse(at));
  const groups = { [`${viewers - 1} sockets`]: audience.delaysMs, "Chromium's screen": paintsMs };
  return Object.entries(groups)
    .map(([name, delaysMs]) => {
      const p95Ms = percentile(delaysMs, 95);
      show(`From stored to ${name}, median of ${delaysMs.length}`, inMs(percentile(delaysMs, 50)));
      return judge(
        `From stored to ${name}, 95th percentile`,
        inMs(p95Ms),
        `under ${TARGET_MS} ms`,
        p95Ms < TARGET_MS,
      );
    })
    .every(Boolean);
}

export const viewers: Benchmark<"viewers" | "steps" | "events" | "shown"> = {
  about: "times events to many viewers of one task, and a long task's page in Chromium",
  flags: {
    viewers: { initial: "200", about: "viewers, of which one is Chromium" },
    steps: { initial: "60", about: "steps that they watch" },
    events: { initial: "10000", about: "events in the long task" },
    shown: { initial: "500", about: "at least this many of its steps are put on the page before scrolling" },
  },
  async run(flags): Promise<boolean> {
    const [count, steps] = [wholeNumber("viewers", flags.viewers, 2), wholeNumber("steps", flags.steps, 4)];
    const size = {
      events: wholeNumber("events", flags.events, 100),
      shown: wholeNumber("shown", flags.shown, 1),
    };
    const executablePath =
      which.sync("chromium", { nothrow: true }) ?? which.sync("chromium-browser", { nothrow: true });
    if (!executablePath) throw new UsageError("This benchmark needs Chromium.");
    await using service = await startService({
      files: { "notes.txt": "Notes\n" },
      script(request) {
        const step = repliesIn(request);
        return { ...(step < steps ? stepAt(step) : { text: "Done." }), hold: sleep(REPLY_MS) };
      },
    });
    // Without a graphics card it would emulate one, which takes a whole core from the service.
    await using browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
    const { id } = await service.client.createTask({
      repoId: service.repo.id,
      prompt: PROMPT,
      limits: { maxSteps: steps + 1 },
    });
    return [
      await measureFollowing(service, browser, id, count),
      await measureLongTask(service, browser, await record(service, id, PROMPT), size),
    ].every(Boolean);
  },
};
