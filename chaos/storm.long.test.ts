import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { EventOf, TaskEvent } from "@nightjar/protocol";
import { hasRedis } from "@nightjar/testing/redis";
import { requires } from "@nightjar/testing/requirements";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { CHECKS, type CheckName, failedChecks } from "./checks.ts";
import { type Evidence, findLeftovers, type TaskEvidence } from "./evidence.ts";
import { consequences, report } from "./report.ts";
import { FAULT_KINDS, scheduleFaults } from "./schedule.ts";
import { Storm } from "./storm.ts";

type Damage = (task: TaskEvidence, evidence: Evidence) => unknown;

const tip = ({ commits }: TaskEvidence) => commits.at(-1) as TaskEvidence["commits"][number];
const first = <Type extends TaskEvent["type"]>({ log }: TaskEvidence, type: Type) =>
  log.find((event) => event.type === type) as EventOf<Type>;

const DAMAGE: Record<CheckName, Damage[]> = {
  "every task finished": [
    ({ task }) => Object.assign(task, { status: "running" }),
    (_, evidence) => evidence.listed++,
    (_, { tasks }) => tasks.pop(),
  ],
  "each branch has exactly the expected tree": [
    (task) => Object.assign(tip(task).files, { "notes.txt": "Notes\n" }),
    (task) => Object.assign(tip(task).files, { "built/tool": "ready\n" }),
    (task) => delete tip(task).files["commits.txt"],
    ({ commits }) => commits.splice(0),
  ],
  "each delivery is one commit and one push": [
    (task) => task.commits.push(tip(task)),
    (task) => task.pushes++,
    (task) => Object.assign(first(task, "delivery.finished").data, { commit: null }),
  ],
  "each log is without gaps": [
    ({ log }) => log.splice(5, 1),
    ({ log }) => log.pop(),
    ({ log }) => log.reverse(),
  ],
  "each call started once, and none failed": [
    (task) => task.log.push(first(task, "tool.started")),
    (task) => task.log.push(first(task, "tool.finished")),
    (task) => task.log.splice(first(task, "tool.finished").seq - 1, 1),
    (task) => Object.assign(first(task, "tool.finished").data, { outcome: "error" }),
  ],
  "each side effect happened once": [0, 2].map(
    (count) => (task) => Object.assign(task.effects, { [task.plan.effects[0] as string]: count }),
  ),
  "the client saw each event once": [
    ({ seen }) => seen.splice(5, 1),
    ({ seen }) => seen.splice(5, 0, seen[5] as TaskEvent),
  ],
  "nothing is left running": [(_, { leftovers }) => leftovers.push("process 1")],
  "nothing crashed or was refused": [
    (_, { mishaps }) => mishaps.push("a crash"),
    (_, { refusals }) => refusals.push("a call without a result"),
  ],
  "every kind of fault hit work in flight": [
    (_, evidence) =>
      Object.assign(evidence, { landed: evidence.landed.filter(({ kind }) => kind !== "killApi") }),
  ],
};

test("a seed decides the schedule, which holds every kind of fault", () => {
  expect(scheduleFaults(7, 200)).toEqual(scheduleFaults(7, 200));
  expect(scheduleFaults(7, 200)).not.toEqual(scheduleFaults(8, 200));
  expect(new Set(scheduleFaults(7, 12).map(({ kind }) => kind))).toEqual(new Set(FAULT_KINDS));
});

describe.runIf(requires("redis-server", hasRedis))("a short storm", () => {
  let storm: Storm;
  let evidence: Evidence;

  beforeAll(async () => {
    storm = await Storm.prepare({ seed: 1, tasks: 8, leaseSeconds: 4, concurrency: 1 });
    return () => storm[Symbol.asyncDispose]();
  });
  beforeAll(async () => {
    evidence = await storm.run();
    // The storm has a watchdog of its own, which a slow machine does not set off.
  }, 900_000);

  test("passes every check", () => {
    expect(failedChecks(evidence), report(evidence)).toEqual({});
  });

  test("leaves its marks in the tasks' logs", () => {
    for (const name of ["takeovers", "interrupted calls", "losses told to the model"])
      expect(consequences(evidence)[name], name).toBeGreaterThan(0);
  });

  test.each(Object.keys(CHECKS) as CheckName[])("fails the check that %s when that is not so", (name) => {
    for (const damage of DAMAGE[name]) {
      const damaged = structuredClone(evidence);
      damage(damaged.tasks[0] as TaskEvidence, damaged);
      expect(failedChecks(damaged), String(damage)).toHaveProperty([name]);
    }
  });

  test("would find a stray process and a stray disk", async () => {
    const stray = spawn("sleep", ["600"], { argv0: storm.mark });
    onTestFinished(() => void stray.kill());
    await once(stray, "spawn");
    const worker = storm.cluster.workers[0]?.process;
    // Frozen, so that its reaper does not get there first.
    worker?.kill("SIGSTOP");
    await mkdir(join(worker?.dataDir ?? "", "sandboxes", "disks", "stray"));
    expect(await findLeftovers(storm.cluster, storm.mark)).toEqual(
      expect.arrayContaining([`process ${stray.pid}: ${storm.mark} 600`, "disk stray"]),
    );
  });
});
