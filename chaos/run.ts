import { mkdtemp, writeFile } from "node:fs/promises";
import { availableParallelism, cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { failedChecks } from "./checks.ts";
import { describeFigure, isKept, measureFigures } from "./figures.ts";
import { report } from "./report.ts";
import { Storm } from "./storm.ts";

const FLAGS = {
  seed: { initial: 1, least: 0, about: "decides the tasks and the faults" },
  tasks: { initial: 200, least: 0, about: "tasks under faults; 0 skips them" },
  concurrency: { initial: 2, least: 1, about: "slots of each worker" },
  "lease-seconds": { initial: 5, least: 1, about: "the lease while under faults" },
  samples: { initial: 5, least: 0, about: "of each timing; 0 skips them" },
};
type Flags = Record<keyof typeof FLAGS, number>;

function readFlags(): Flags {
  const entries = Object.entries(FLAGS);
  try {
    const { values } = parseArgs({
      options: Object.fromEntries(entries.map(([name]) => [name, { type: "string" } as const])),
    });
    const read = entries.map(([name, { initial, least }]) => {
      const text = values[name] ?? String(initial);
      if (/^\d{1,9}$/.test(text) && Number(text) >= least) return [name, Number(text)];
      throw new Error(`--${name} must be a whole number from ${least}.`);
    });
    return Object.fromEntries(read);
  } catch (error) {
    console.error(`${(error as Error).message}\n\nnpm run chaos -- [FLAGS]`);
    for (const [name, { initial, about }] of entries)
      console.error(`  --${name} ${initial}`.padEnd(22) + about);
    process.exit(2);
  }
}

async function survivesFaults({
  seed,
  tasks,
  concurrency,
  "lease-seconds": leaseSeconds,
}: Flags): Promise<boolean> {
  const onProgress = (line: string): void =>
    console.log(`${process.uptime().toFixed(0).padStart(5)} s  ${line}`);
  await using storm = await Storm.prepare({ seed, tasks, concurrency, leaseSeconds, onProgress });
  const evidence = await storm.run();
  console.log(`\nSeed ${seed}, ${process.uptime().toFixed(0)} s\n\n${report(evidence)}\n`);
  if (Object.keys(failedChecks(evidence)).length === 0) return true;
  const folder = await mkdtemp(join(tmpdir(), "nightjar-chaos-failure-"));
  await writeFile(join(folder, "evidence.json"), JSON.stringify(evidence));
  await writeFile(join(folder, "processes.log"), storm.cluster.stack.output());
  console.log(`The tasks' logs and the processes' output are in ${folder}\n`);
  return false;
}

async function keepsTimes({ samples }: Flags): Promise<boolean> {
  console.log("Timing, with default settings");
  const figures = await measureFigures(samples);
  for (const figure of figures) console.log(describeFigure(figure));
  console.log(`Load over the last minute: ${loadavg()[0]?.toFixed(1)}`);
  return figures.every(isKept);
}

const flags = readFlags();
console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)}`);
if (flags.tasks > 0 && !(await survivesFaults(flags))) process.exitCode = 1;
if (flags.samples > 0 && !(await keepsTimes(flags))) process.exitCode = 1;
