import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer, type RequestListener } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ScriptedReply, SeenRequest } from "@nightjar/testing/model-server";
import { createPrivateCa, listen } from "@nightjar/testing/network";
import { execa } from "execa";
import { type Benchmark, percentile, progress, wholeNumber } from "../benchmark.ts";
import { inMs, judge, show } from "../figures.ts";
import { bash, mustBe, repliesIn, startService } from "../service.ts";
import { generatePackages, type Package, projectFiles } from "./packages.ts";

const TARGET_RATIO = 1.25;
const WARM_UPS = 1;

/** The same on both sides, with an empty cache. Only npm is timed. */
function installCommand(registry: string): string {
  const flags = `--registry ${registry} --cache "$cache" --no-audit --no-fund --no-update-notifier`;
  const install = `start=$(date +%s%N) && npm ci ${flags} && echo "took $(( ($(date +%s%N) - start) / 1000000 )) ms"`;
  return `cache=$(mktemp -d) && ${install}; rm -rf "$cache" node_modules`;
}

function timeIn(output: string): number {
  const [, ms] = /^took (\d+) ms/m.exec(output) ?? [];
  if (!ms) throw new Error(`npm ci failed: ${output}`);
  return Number(ms);
}

async function compare(
  scheme: "http" | "https",
  packages: Package[],
  rounds: number,
  folder: string,
): Promise<boolean> {
  const tarballs = new Map(packages.map(({ path, tarball }) => [path, tarball]));
  let served = 0;
  const serve: RequestListener = ({ url = "" }, response) => {
    if (tarballs.has(url)) served += 1;
    response.writeHead(tarballs.has(url) ? 200 : 404).end(tarballs.get(url));
  };
  using ca = createPrivateCa([]);
  using server = await listen(
    scheme === "https" ? createSecureServer(ca.server, serve) : createServer(serve),
  );
  const host = `127.0.0.1:${server.port}`;
  const command = installCommand(`${scheme}://${host}`);
  const files = { ...projectFiles(packages, `${scheme}://${host}`), ".gitignore": "node_modules\n" };
  await mkdir(folder);
  for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);

  const [direct, proxied]: [number[], number[]] = [[], []];
  // The direct install runs while the task waits for its model, so that the two take turns.
  async function script(request: SeenRequest): Promise<ScriptedReply> {
    const round = repliesIn(request);
    if (round > 0) proxied.push(timeIn(request.messages.findLast(({ role }) => role === "tool")?.text ?? ""));
    if (round === WARM_UPS + rounds) return { text: "Done." };
    const env = { PATH: process.env.PATH, HOME: folder, NODE_EXTRA_CA_CERTS: ca.caFile };
    // In a session of its own, as a sandbox is, since Linux shares the processor out by session.
    const options = { cwd: folder, env, extendEnv: false, all: true, detached: true } as const;
    direct.push(timeIn((await execa("bash", ["-c", command], options)).all));
    // A call that repeats itself would stop the task.
    return { calls: [bash(`${command} # round ${round}`)] };
  }
  await using service = await startService({ script, files, env: { NIGHTJAR_CA_FILE: ca.caFile } });
  const { client, repo } = service;
  await client.updateRepo(repo.id, { settings: { sandbox: { network: { allowedDomains: [host] } } } });
  await service.start("worker");
  const { id } = await client.createTask({ repoId: repo.id, prompt: "Install" });
  mustBe("finished", await service.settled(id));
  if (served !== 2 * (WARM_UPS + rounds) * packages.length)
    throw new Error(`The registry served ${served} tarballs, which is not each once for each install.`);

  const [directMs = 0, proxiedMs = 0] = [direct, proxied].map((times) =>
    percentile(times.slice(WARM_UPS), 50),
  );
  const [name, ratio] = [scheme.toUpperCase(), proxiedMs / directMs];
  show(`${name}, median of ${rounds}`, `direct ${inMs(directMs)}, from the sandbox ${inMs(proxiedMs)}`);
  return judge(
    `${name}, against direct`,
    `${ratio.toFixed(2)} times`,
    `at most ${TARGET_RATIO}`,
    ratio <= TARGET_RATIO,
  );
}

export const proxy: Benchmark<"packages" | "rounds"> = {
  about: "times npm ci from a local registry, through the sandbox's proxy and direct",
  flags: {
    packages: { initial: "400", about: "packages to generate and install" },
    rounds: { initial: "5", about: "installs each way, over HTTPS and again over HTTP" },
  },
  async run(flags): Promise<boolean> {
    const [count, rounds] = [
      wholeNumber("packages", flags.packages, 1),
      wholeNumber("rounds", flags.rounds, 1),
    ];
    await using made = new AsyncDisposableStack();
    const folder = made.adopt(await mkdtemp(join(tmpdir(), "nightjar-bench-")), (path) =>
      rm(path, { recursive: true }),
    );
    const packages = await generatePackages(count, folder);
    const megabytes = packages.reduce((sum, { tarball }) => sum + tarball.length, 0) / 1e6;
    progress(`Generated ${count} packages, ${megabytes.toFixed(1)} MB as tarballs`);
    return [
      await compare("https", packages, rounds, join(folder, "https")),
      await compare("http", packages, rounds, join(folder, "http")),
    ].every(Boolean);
  },
};
