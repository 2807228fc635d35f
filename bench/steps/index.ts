import { join } from "node:path";
import { execa } from "execa";
import { type Benchmark, percentile, progress, wholeNumber } from "../benchmark.ts";
import { judgeAtMost, show } from "../figures.ts";
import type { Call } from "../loop/instant-model.ts";
import { DRIVERS_FLAG, type Driver, openEngine, type Rig, readDrivers, startRig } from "../loop/rig.ts";
import { pathOfFile } from "../loop/source-tree.ts";

const STEPS = 30;
const SMALL_FILES = 2000;
const TARGETS = { unchanged: 3, edit: 5, largeRepo: 2 };
/** A prime, so that each edit goes to another file and folder. */
const STRIDE = 1607;

type Case = "bare loop" | "no change" | "edit" | "edit, large";

function commands(commandOf: (step: number) => string): Call[] {
  return Array.from({ length: STEPS }, (_, step) => ({ name: "Bash", input: { command: commandOf(step) } }));
}

const ECHOES = commands((step) => `echo ${step}`);

function edits(files: number): Call[] {
  return commands((step) => `echo '// ${step}' >>${pathOfFile((step * STRIDE) % files)}`);
}

async function timeBareLoop({ model }: Rig): Promise<number[]> {
  const gaps: number[] = [];
  model.play({ calls: ECHOES, onRequest: ({ gapMs }) => gapMs !== null && gaps.push(gapMs) });
  await execa(process.execPath, [join(import.meta.dirname, "bare-loop.ts"), model.url]);
  return gaps;
}

async function timeTask(rig: Rig, repoId: string, calls: Call[]): Promise<number[]> {
  const gaps: number[] = [];
  const task = await rig.runTask({
    repoId,
    calls,
    onRequest: ({ gapMs }) => gapMs !== null && gaps.push(gapMs),
  });
  const edited = (await rig.client.getDiff(task.id).catch(() => "")).match(/^\+\/\/ \d+$/gm)?.length ?? 0;
  if (edited !== (calls === ECHOES ? 0 : STEPS)) throw new Error(`The task's diff holds ${edited} edits.`);
  return gaps;
}

/** The cases take turns, so that a slow moment falls on all alike. The first round only warms the service up. */
async function timeCases(driver: Driver, rounds: number, largeFiles: number): Promise<Map<Case, number[]>> {
  await using engine = driver === "docker" ? await openEngine() : null;
  await using rig = await startRig(engine);
  const [small, large] = [await rig.addRepo(SMALL_FILES), await rig.addRepo(largeFiles)];
  const cases: [Case, () => Promise<number[]>][] = [
    ["bare loop", () => timeBareLoop(rig)],
    ["no change", () => timeTask(rig, small, ECHOES)],
    ["edit", () => timeTask(rig, small, edits(SMALL_FILES))],
    ["edit, large", () => timeTask(rig, large, edits(largeFiles))],
  ];
  const times = new Map<Case, number[]>();
  for (let round = 0; round <= rounds; round++) {
    progress(`${driver}, round ${round} of ${rounds}`);
    for (const [name, time] of cases) {
      const gaps = await time();
      if (round > 0) times.set(name, [...(times.get(name) ?? []), ...gaps]);
    }
  }
  return times;
}

function report(driver: Driver, times: Map<Case, number[]>): boolean {
  const median = (name: Case): number => percentile(times.get(name) ?? [], 50);
  for (const [name, gaps] of times) {
    const mean = gaps.reduce((sum, gap) => sum + gap) / gaps.length;
    const spread = `mean ${mean.toFixed(1)}, p95 ${percentile(gaps, 95).toFixed(1)}, most ${Math.max(...gaps).toFixed(0)}`;
    show(`${driver}, ${name}`, `median ${median(name).toFixed(1)} ms (${spread})`);
  }
  return [
    judgeAtMost(
      `${driver}, no change / bare loop`,
      median("no change") / median("bare loop"),
      TARGETS.unchanged,
    ),
    judgeAtMost(`${driver}, edit / bare loop`, median("edit") / median("bare loop"), TARGETS.edit),
    judgeAtMost(
      `${driver}, edit in the large repo / edit`,
      median("edit, large") / median("edit"),
      TARGETS.largeRepo,
    ),
  ].every(Boolean);
}

export const steps: Benchmark<"drivers" | "rounds" | "large-repo"> = {
  about: "from the end of a model's reply to the next request, beside a bare loop",
  flags: {
    drivers: DRIVERS_FLAG,
    rounds: { initial: "3", about: `tasks of ${STEPS} steps for each case` },
    "large-repo": { initial: "50000", about: "its files" },
  },
  async run(flags) {
    const rounds = wholeNumber("rounds", flags.rounds, 1);
    const largeFiles = wholeNumber("large-repo", flags["large-repo"], SMALL_FILES);
    let isMet = true;
    for (const driver of readDrivers(flags.drivers))
      isMet = report(driver, await timeCases(driver, rounds, largeFiles)) && isMet;
    return isMet;
  },
};
