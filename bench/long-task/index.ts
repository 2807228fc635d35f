import { readFileSync } from "node:fs";
import { type Benchmark, percentile, wholeNumber } from "../benchmark.ts";
import { judgeAtMost, show } from "../figures.ts";
import type { Call } from "../loop/instant-model.ts";
import { startRig } from "../loop/rig.ts";

const FILES = 2000;
const CONTEXT_TOKENS = 32_000;
const WARM_UP_STEPS = 300;
/** A step is the median of this many around it. */
const WINDOW = 15;
const TARGETS = { slowdown: 1.5, memory: 1.1, firstRequestKb: 12 };

/** Each prints about as much as a real command does. */
function callsOf(count: number): Call[] {
  return Array.from({ length: count }, (_, step) => ({
    name: "Bash",
    input: { command: `echo ${step}-{1..100}` },
  }));
}

function residentMib(pid: number, field: "VmRSS" | "VmHWM" = "VmRSS"): number {
  const status = readFileSync(`/proc/${pid}/status`, "latin1");
  return Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(status)?.[1]) / 1024;
}

/** Requests that do not begin with all of the one before: its tools, and its messages. */
function countBreaks(bodies: Buffer[]): number {
  const prompts = bodies.map((body) => {
    const { tools, messages } = JSON.parse(body.toString());
    return JSON.stringify([tools, ...messages]).slice(0, -1);
  });
  return prompts.filter((prompt, index) => index > 0 && !prompt.startsWith(prompts[index - 1] ?? "")).length;
}

export const longTask: Benchmark<"steps"> = {
  about: "whether a task slows down or grows, and what its requests hold",
  flags: { steps: { initial: "1000", about: "of the long task" } },
  async run(flags) {
    const count = wholeNumber("steps", flags.steps, 200);
    await using rig = await startRig(null, CONTEXT_TOKENS);
    const repoId = await rig.addRepo(FILES);
    // On a cold service the early steps would be the slow ones.
    await rig.runTask({ repoId, calls: callsOf(WARM_UP_STEPS), onRequest: () => {} });
    const gaps: (number | null)[] = [];
    const bodies: Buffer[] = [];
    const memory: number[] = [];
    await rig.runTask({
      repoId,
      calls: callsOf(count),
      onRequest({ gapMs, body }): void {
        gaps.push(gapMs);
        bodies.push(body);
        memory.push(residentMib(rig.service.pid));
      },
    });
    const median = (values: (number | null)[]): number =>
      percentile(
        values.filter((value) => value !== null),
        50,
      );
    const [early, late] = [median(gaps.slice(3, 3 + WINDOW)), median(gaps.slice(-WINDOW))];
    const fifth = Math.floor(count / 5);
    const [before, after] = [median(memory.slice(0, fifth)), median(memory.slice(-fifth))];
    const { compactions } = rig.model;
    show(`Step 10, and step ${count}`, `${early.toFixed(1)} and ${late.toFixed(1)} ms`);
    show("Compactions", `${compactions}`);
    show("RSS in the first fifth, and the last", `${before.toFixed(0)} and ${after.toFixed(0)} MiB`);
    show("Peak RSS since the service started", `${residentMib(rig.service.pid, "VmHWM").toFixed(0)} MiB`);
    return [
      judgeAtMost(`Step ${count} / step 10`, late / early, TARGETS.slowdown),
      judgeAtMost("Memory, last fifth / first", after / before, TARGETS.memory),
      judgeAtMost("First request, KB", (bodies[0]?.length ?? Number.NaN) / 1000, TARGETS.firstRequestKb),
      judgeAtMost("Other requests that do not extend the last", countBreaks(bodies) - compactions, 0),
    ].every(Boolean);
  },
};
