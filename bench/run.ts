import { availableParallelism, cpus, loadavg, totalmem } from "node:os";
import { parseArgs } from "node:util";
import { type Benchmark, UsageError } from "./benchmark.ts";
import { load } from "./load/index.ts";
import { longTask } from "./long-task/index.ts";
import { prompts } from "./prompts/index.ts";
import { proxy } from "./proxy/index.ts";
import { queries } from "./queries/index.ts";
import { start } from "./start/index.ts";
import { steps } from "./steps/index.ts";
import { viewers } from "./viewers/index.ts";
import { waiting } from "./waiting/index.ts";

const BENCHMARKS: Record<string, Benchmark> = {
  steps,
  "long-task": longTask,
  start,
  load,
  waiting,
  viewers,
  proxy,
  prompts,
  queries,
};

function usage(): string {
  const each = Object.entries(BENCHMARKS).flatMap(([name, { about, flags }]) => [
    `${name}: ${about}`,
    ...Object.entries(flags).map(([flag, { initial, about }]) => `  --${flag} ${initial}`.padEnd(20) + about),
  ]);
  return ["npm run bench -- [BENCHMARK...] [FLAGS]", "", ...each].join("\n");
}

interface Run {
  name: string;
  benchmark: Benchmark;
  flags: Record<string, string>;
}

/** A flag goes to each chosen benchmark that has one of that name. */
function readArguments(): Run[] {
  const known = Object.values(BENCHMARKS).flatMap(({ flags }) => Object.keys(flags));
  const options = Object.fromEntries(known.map((flag) => [flag, { type: "string" } as const]));
  try {
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const runs = (positionals.length > 0 ? positionals : Object.keys(BENCHMARKS)).map((name) => {
      const benchmark = Object.hasOwn(BENCHMARKS, name) && BENCHMARKS[name];
      if (!benchmark) throw new Error(`There is no benchmark named "${name}".`);
      const own = Object.entries(benchmark.flags).map(([flag, { initial }]) => [
        flag,
        values[flag] ?? initial,
      ]);
      return { name, benchmark, flags: Object.fromEntries(own) };
    });
    const unused = Object.keys(values).find((flag) => !runs.some(({ flags }) => flag in flags));
    if (unused) throw new Error(`--${unused} is not a flag of ${positionals.join(" or ")}.`);
    return runs;
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
}

try {
  const runs = readArguments();
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  console.log(
    `${availableParallelism()} cores of ${cpus()[0]?.model}, ${memory}, load ${loadavg()[0]?.toFixed(1)}`,
  );
  for (const { name, benchmark, flags } of runs) {
    console.log(`\n${name}: ${benchmark.about}`);
    if (!(await benchmark.run(flags))) process.exitCode = 1;
  }
} catch (error) {
  if (!(error instanceof UsageError)) throw error;
  console.error(`${error.message}\n\n${usage()}`);
  process.exitCode = 2;
}
