import { availableParallelism, cpus, loadavg, totalmem } from "node:os";
import { parseArgs } from "node:util";
import { type Benchmark, UsageError } from "./benchmark.ts";
import { queries } from "./queries/index.ts";

const BENCHMARKS: Record<string, Benchmark> = { queries };

function usage(): string {
  const each = Object.entries(BENCHMARKS).flatMap(([name, { about, flags }]) => [
    `${name}: ${about}`,
    ...Object.entries(flags).map(([flag, { initial, about }]) => `  --${flag} ${initial}`.padEnd(20) + about),
  ]);
  return ["npm run bench -- [BENCHMARK...] [FLAGS]", "", ...each].join("\n");
}

function readArguments(): { names: string[]; flags: Record<string, string> } {
  const known = Object.values(BENCHMARKS).flatMap(({ flags }) => Object.entries(flags));
  const options = Object.fromEntries(
    known.map(([flag, { initial }]) => [flag, { type: "string", default: initial } as const]),
  );
  try {
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const unknown = positionals.find((name) => !Object.hasOwn(BENCHMARKS, name));
    if (unknown) throw new Error(`There is no benchmark named "${unknown}".`);
    return { names: positionals.length > 0 ? positionals : Object.keys(BENCHMARKS), flags: values };
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
}

try {
  const { names, flags } = readArguments();
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  console.log(
    `${availableParallelism()} cores of ${cpus()[0]?.model}, ${memory}, load ${loadavg()[0]?.toFixed(1)}`,
  );
  for (const name of names) if (!(await BENCHMARKS[name]?.run(flags))) process.exitCode = 1;
} catch (error) {
  if (!(error instanceof UsageError)) throw error;
  console.error(`${error.message}\n\n${usage()}`);
  process.exitCode = 2;
}
