import type { DockerEngine } from "@nightjar/testing/docker-engine";
import { type Benchmark, percentile, progress, wholeNumber } from "../benchmark.ts";
import { inMs, judgeAtMost, show } from "../figures.ts";
import { DRIVERS_FLAG, type Driver, openEngine, readDrivers, startRig } from "../loop/rig.ts";

const FILES = 2000;
/** 20,000 files. */
const SETUP =
  "mkdir node_modules; cd node_modules; mkdir p{1..2000}; for p in p*; do for f in {1..10}; do echo $p >$p/$f.js; done; done";

async function timeDockerRun(engine: DockerEngine): Promise<number> {
  const startedAt = performance.now();
  await engine.docker("run", "--rm", "--network=none", engine.image, "true");
  return performance.now() - startedAt;
}

async function measure(driver: Driver, engine: DockerEngine, starts: number): Promise<boolean> {
  await using rig = await startRig(driver === "docker" ? engine : null);
  const repoId = await rig.addRepo(FILES, { setup: SETUP });
  const times = { request: [] as number[], result: [] as number[], dockerRun: [] as number[] };
  // The first builds the environment.
  for (let start = 0; start <= starts; start++) {
    progress(`${driver}, start ${start} of ${starts}`);
    const arrivals: number[] = [];
    const submittedAt = performance.now();
    await rig.runTask({
      repoId,
      calls: [{ name: "Bash", input: { command: "test -f node_modules/p2000/10.js" } }],
      onRequest: ({ arrivedAt }) => arrivals.push(arrivedAt - submittedAt),
    });
    if (start === 0) continue;
    times.request.push(arrivals[0] ?? Number.NaN);
    times.result.push(arrivals[1] ?? Number.NaN);
    times.dockerRun.push(await timeDockerRun(engine));
  }
  const [request = 0, result = 0, dockerRun = 0] = Object.values(times).map((each) => percentile(each, 50));
  show(`${driver}, to the first request`, inMs(request));
  show(`${driver}, to the first command's result`, inMs(result));
  show("docker run", inMs(dockerRun));
  return judgeAtMost(`${driver}, first request / docker run`, request / dockerRun, 1);
}

export const start: Benchmark<"drivers" | "starts"> = {
  about: "from submitting a task to its first model request, beside `docker run`, which needs root",
  flags: { drivers: DRIVERS_FLAG, starts: { initial: "7", about: "tasks that start from the environment" } },
  async run(flags) {
    const [drivers, starts] = [readDrivers(flags.drivers), wholeNumber("starts", flags.starts, 1)];
    await using engine = await openEngine();
    let isMet = true;
    for (const driver of drivers) isMet = (await measure(driver, engine, starts)) && isMet;
    return isMet;
  },
};
