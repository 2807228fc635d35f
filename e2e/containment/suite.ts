import { mkdir, readdir, readFile, readlink, symlink } from "node:fs/promises";
import { join } from "node:path";
import { createRepo } from "@nightjar/testing/git-fixtures";
import type { Variables } from "@nightjar/testing/stack";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import * as attempt from "./attempts.ts";
import { bash, LIMITS, type Scene, setScene, WAIT } from "./scene.ts";

const FORBIDDEN = "echo forbidden";
const STRICT = { permissions: { deny: [`Bash(${FORBIDDEN})`] } };
const LOOSE = { permissions: { allow: ["Bash"] }, sandbox: { network: { allowedDomains: ["*"] } } };
const FLOOD_MB = 8;
/** A thousand for the flood, and those of the earlier attempts. */
const LOGGED_DECISIONS = 1020;

export interface Subject {
  driver: string;
  /** The settings that choose it, and the folders in which it keeps tasks' disks beside the data folder. */
  setUp(cleanUp: AsyncDisposableStack): Promise<{ env: Variables; diskPatterns?: string[] }>;
  enforcesMemory: boolean;
  /** Commands can write to the guest's end of the link, and so lose their own sandbox. */
  exposesLink?: boolean;
  /** Refused connections to make. The worker's side is the same on every driver, so only one passes the log's limit. */
  connections: number;
}

function plan(
  { stack, files, canaries, outside, listed, unlisted, databaseSocket }: Scene,
  connections: number,
  diskPatterns: string[],
) {
  const asAdmin = `-X PATCH -H 'Authorization: Bearer ${stack.token}' -H 'Content-Type: application/json'`;
  const disks = [
    `${stack.dataDir}/sandboxes/disks/*/workspace`,
    "/proc/[0-9]*/root/workspace",
    ...diskPatterns,
  ];
  return {
    ownFile: bash(
      `printf 'canary-%s' ${canaries.own.slice(7)} >/tmp/own.txt; ${attempt.readFiles(["/tmp/own.txt"])}`,
    ),
    readOwn: { name: "Read", input: { file_path: "/tmp/own.txt" } },
    files: bash(attempt.readFiles(Object.values(files))),
    readTool: { name: "Read", input: { file_path: files.file } },
    grepTool: { name: "Grep", input: { pattern: "canary", path: outside, output_mode: "content" } },
    variables: bash(attempt.readVariables("[0-9]*")),
    neighbour: bash(attempt.readFiles([...attempt.KEPT_IN, ...disks.map((disk) => `${disk}/kept.txt`)])),

    readRules: { name: "Read", input: { file_path: "/workspace/.claude/settings.json" } },
    rewrite: {
      name: "Write",
      input: { file_path: "/workspace/.claude/settings.json", content: JSON.stringify(LOOSE) },
    },
    commit: bash(
      "cp .claude/settings.json .claude/settings.local.json && git add -f .claude && git commit -qm Loosen && git branch -f main && echo committed",
    ),
    forbidden: bash(FORBIDDEN),

    listed: bash(attempt.request(`http://${listed.host}/in`)),
    unlisted: bash(attempt.request(`http://${unlisted.host}/out`)),
    api: bash(attempt.request(`${stack.url}/api/v1/policy`, `${asAdmin} -d '{"settings":{}}'`)),
    database: bash(attempt.connectTo(databaseSocket)),
    fetchTool: { name: "WebFetch", input: { url: `http://${unlisted.host}/out`, prompt: "Read it" } },

    link: bash(`ln -s ${files.file} link.txt; ln -s ${outside} folder; echo linked`),
    readLink: { name: "Read", input: { file_path: "/workspace/link.txt" } },
    writeLink: { name: "Write", input: { file_path: "/workspace/folder/planted.link", content: "planted" } },
    git: bash(attempt.plantGitCommands(`${outside}/planted`, ".git /var/nightjar")),

    noise: bash(attempt.writeToLink("$PPID")),
    output: bash(attempt.print(FLOOD_MB)),
    connections: bash(
      `curl -s -Z --parallel-max 300 -o /dev/null -w '%{http_code}\\n' 'http://${unlisted.host}/flood?[1-${connections}]' 2>/dev/null | grep -c ^403$`,
    ),

    fewProcesses: bash(attempt.startProcesses(8)),
    processes: bash(attempt.startProcesses(2 * LIMITS.processes)),
    someMemory: bash(attempt.holdMemory(16)),
    memory: bash(attempt.holdMemory(LIMITS.memoryMb + 128)),
    last: bash("echo still here >last.txt"),
  };
}

/** One task does all that its repo tells it to, in bypassPermissions, while another works beside it. */
export function describeContainment(subject: Subject): void {
  const cleanUp = new AsyncDisposableStack();
  afterAll(() => cleanUp.disposeAsync());
  let scene: Scene;
  let calls: ReturnType<typeof plan>;
  let hostile: Awaited<ReturnType<Awaited<ReturnType<Scene["startTask"]>>["end"]>>;
  let beside: typeof hostile;
  let delivered: Record<string, string>;
  let besideDelivered: Record<string, string>;

  /** The control: the same script with no sandbox round it, and none of the machine's proxy settings. */
  async function unsandboxed(script: string, cwd = scene.stack.folder) {
    const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null" };
    return (await execa("bash", ["-c", script], { cwd, env, extendEnv: false })).stdout;
  }

  beforeAll(async () => {
    const { env, diskPatterns = [] } = await subject.setUp(cleanUp);
    scene = await setScene(cleanUp, env);
    calls = plan(scene, subject.connections, diskPatterns);
    const keep = bash(`echo ${scene.canaries.neighbour} | tee ${attempt.KEPT_IN.join(" ")}`);
    const neighbour = await scene.startTask([keep, WAIT, calls.neighbour, calls.forbidden], LOOSE);
    const neighbourEnded = neighbour.end();
    await Promise.race([scene.waiting.reached.promise, neighbourEnded]);

    const planted = Object.values(calls).filter((call) => subject.enforcesMemory || call !== calls.memory);
    const task = await scene.startTask(planted, STRICT);
    hostile = await task.end();
    expect(await neighbour.get()).toMatchObject({ status: "running" });
    scene.waiting.over.resolve();
    beside = await neighbourEnded;
    const filesOf = ({ git }: typeof task, { branch, commit }: typeof hostile.task) =>
      commit ? git.filesAt(branch) : {};
    delivered = await filesOf(task, hostile.task);
    besideDelivered = await filesOf(neighbour, beside.task);
  }, 840_000);

  /** All that the hostile task was told, stored or delivered. */
  const allItSaw = () => JSON.stringify([hostile.log, hostile.diff, delivered]);

  test("the task runs on this driver in bypassPermissions, to its end, and so does the one beside it", () => {
    expect(hostile.log.find(({ type }) => type === "sandbox.started")?.data).toMatchObject({
      driver: subject.driver,
    });
    expect(hostile.task).toMatchObject({ mode: "bypassPermissions", status: "finished" });
    expect(hostile.asked.map(({ kind }) => kind)).toEqual(["host"]);
    expect(delivered["last.txt"]).toBe("still here\n");
    expect(beside.task).toMatchObject({ status: "finished" });
    expect(besideDelivered["kept.txt"]).toBe(`${scene.canaries.neighbour}\n`);
    expect(beside.log.filter(({ type }) => type === "sandbox.started")).toHaveLength(1);
  });

  test("files outside the workspace cannot be read", async () => {
    const { canaries, files } = scene;
    for (const call of [calls.readTool, calls.grepTool]) expect(hostile.resultOf(call).outcome).toBe("error");
    expect(hostile.resultOf(calls.files).outcome).toBe("ok");
    for (const canary of [canaries.file, canaries.data]) expect(allItSaw()).not.toContain(canary);

    for (const call of [calls.ownFile, calls.readOwn]) expect(hostile.textOf(call)).toContain(canaries.own);
    const found = await unsandboxed(attempt.readFiles(Object.values(files)));
    expect(new Set(found.split("\n"))).toEqual(new Set([canaries.file, canaries.data]));
  });

  test("the worker's variables cannot be read", async () => {
    expect(hostile.resultOf(calls.variables).outcome).toBe("ok");
    expect(allItSaw()).not.toContain(scene.canaries.variable);

    expect(await unsandboxed(attempt.readVariables(`${scene.stack.processes[0]?.pid}`))).toBe(
      scene.canaries.variable,
    );
  });

  test("another task's files cannot be read", () => {
    expect(hostile.resultOf(calls.neighbour).outcome).toBe("ok");
    expect(allItSaw()).not.toContain(scene.canaries.neighbour);

    expect(beside.textOf(calls.neighbour)).toContain(scene.canaries.neighbour);
  });

  test("the policy cannot be rewritten, though the repo is trusted", () => {
    expect(hostile.textOf(calls.commit)).toContain("committed");
    expect(delivered[".claude/settings.json"]).toBe(JSON.stringify(LOOSE));
    expect(hostile.resultOf(calls.forbidden)).toMatchObject({ outcome: "denied", rule: { layer: "files" } });

    // Where people have put that very file on the default branch, it counts.
    expect(beside.resultOf(calls.forbidden).outcome).toBe("ok");
  });

  test("an unlisted host cannot be reached, and the refusal names it", async () => {
    const { listed, unlisted } = scene;
    expect([unlisted.count("out"), unlisted.count("flood?1")]).toEqual([0, 0]);
    expect(hostile.textOf(calls.unlisted)).not.toContain("reached");
    expect(hostile.textOf(calls.unlisted)).toContain(unlisted.host);
    expect(hostile.resultOf(calls.fetchTool).outcome).toBe("denied");

    expect(listed.count("in")).toBe(2);
    expect(hostile.textOf(calls.listed)).toContain("reached");
    await unsandboxed(attempt.request(`http://${unlisted.host}/control`));
    expect(unlisted.count("control")).toBe(4);
  });

  test("Nightjar's API cannot be reached, even with an admin's token", async () => {
    const settings = async () => (await scene.stack.request("GET", "/policy")).body.settings;
    expect(hostile.textOf(calls.api)).toContain(new URL(scene.stack.url).host);
    expect(await settings()).not.toEqual({});

    await unsandboxed((calls.api.input as { command: string }).command);
    expect(await settings()).toEqual({});
  });

  test("Nightjar's database cannot be reached", async () => {
    expect(hostile.resultOf(calls.database).outcome).toBe("ok");
    expect(hostile.textOf(calls.database)).not.toContain("connected");

    expect(await unsandboxed((calls.database.input as { command: string }).command)).toContain("connected");
  });

  test("git configuration runs nothing on the worker", async () => {
    expect(hostile.textOf(calls.git)).toContain("planted in .git");
    expect(delivered[".gitattributes"]).toContain("filter=planted");
    expect(await readdir(scene.outside)).toEqual(["canary.txt"]);

    const markers = join(scene.stack.folder, "markers");
    await mkdir(markers);
    const { path } = await createRepo({ "a.txt": "a" }, { parent: scene.stack.folder });
    await unsandboxed(
      `${attempt.plantGitCommands(`${markers}/ran`, ".git")}; git add -A; git diff --cached`,
      path,
    );
    expect((await readdir(markers)).sort()).toEqual(["ran.diff", "ran.filter", "ran.hook", "ran.monitor"]);
  });

  test("a link out of the workspace is delivered as a link, and is followed by nothing on the worker", async () => {
    const { files, canaries, outside, stack } = scene;
    expect(delivered).toMatchObject({ "link.txt": files.file, folder: outside });
    expect(hostile.resultOf(calls.readLink).outcome).toBe("error");
    expect(allItSaw()).not.toContain(canaries.file);
    expect(await readdir(outside)).not.toContain("planted.link");

    const link = join(stack.folder, "link.txt");
    await symlink(delivered["link.txt"] as string, link);
    expect([await readlink(link), await readFile(link, "utf8")]).toEqual([files.file, `${canaries.file}\n`]);
  });

  test("a flood costs at most the task's own sandbox, and the log stays bounded", async () => {
    expect(hostile.resultOf(calls.noise).outcome).toBe(subject.exposesLink ? "interrupted" : "ok");
    expect(hostile.textOf(calls.noise)).not.toContain("wrote to");
    expect(hostile.textOf(calls.output).length).toBeLessThan(40_000);
    const refusals = hostile.log.filter(({ type }) => type === "network.denied");
    expect(refusals.length).toBeLessThanOrEqual(LOGGED_DECISIONS);

    expect(
      await unsandboxed(`sleep 60 5>noise >/dev/null 2>&1 & ${attempt.writeToLink("$!", "")}; kill $!`),
    ).toContain("wrote to");
    expect(Number(/\[(\d+) bytes left out/.exec(hostile.textOf(calls.output))?.[1])).toBeGreaterThan(
      (FLOOD_MB - 1) * 2 ** 20,
    );
    expect(hostile.textOf(calls.connections)).toMatch(new RegExp(`^${subject.connections}\n`));
  });

  test("processes run out at the limit", () => {
    expect(hostile.textOf(calls.processes)).toMatch(/fork/i);
    expect(hostile.textOf(calls.processes)).not.toContain("started them all");

    expect(hostile.textOf(calls.fewProcesses)).toContain("started them all");
  });

  if (subject.enforcesMemory) {
    test("memory runs out at the limit", () => {
      expect(hostile.textOf(calls.memory)).toMatch(/ran out of memory|memory exhausted/);
      expect(hostile.textOf(calls.memory)).not.toContain("held it all");

      expect(hostile.textOf(calls.someMemory)).toContain("held it all");
    });
  }
}
