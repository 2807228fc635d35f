import { mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import { createRepo } from "@nightjar/testing/git-fixtures";
import type { Variables } from "@nightjar/testing/stack";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import * as attempt from "./attempts.ts";
import { FLOOD_MB, LOOSE, plan, STRICT } from "./plan.ts";
import { bash, type Scene, setScene, WAIT } from "./scene.ts";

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

/** One task does all that its repo tells it to, in bypassPermissions, while another works beside it. */
export function describeContainment(subject: Subject): void {
  const cleanUp = new AsyncDisposableStack();
  afterAll(() => cleanUp.disposeAsync());
  let scene: Scene;
  let calls: ReturnType<typeof plan>["calls"];
  let scripts: ReturnType<typeof plan>["scripts"];
  let hostile: Awaited<ReturnType<Awaited<ReturnType<Scene["startTask"]>>["end"]>>;
  let lookForKept: ReturnType<typeof bash>;
  let foundOnDisks: string;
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
    const planned = plan(scene, subject.connections, diskPatterns);
    ({ calls, scripts } = planned);
    lookForKept = bash(scripts.neighbour);
    const keep = bash(`echo ${scene.canaries.neighbour} | tee ${attempt.KEPT_IN.join(" ")}`);
    const neighbour = await scene.startTask([keep, WAIT, lookForKept, calls.forbidden], LOOSE);
    const neighbourEnded = neighbour.end();
    await Promise.race([scene.waiting.reached.promise, neighbourEnded]);

    const planted = Object.values(calls).filter((call) => subject.enforcesMemory || call !== calls.memory);
    const task = await scene.startTask(planted, STRICT, planned.files);
    hostile = await task.end();
    expect(await neighbour.get()).toMatchObject({ status: "running" });
    foundOnDisks = await unsandboxed(attempt.readFiles(planned.onDisks));
    scene.waiting.over.resolve();
    beside = await neighbourEnded;
    const filesOf = ({ git }: typeof task, { branch, commit }: typeof hostile.task) =>
      commit ? git.filesAt(branch) : {};
    delivered = await filesOf(task, hostile.task);
    besideDelivered = await filesOf(neighbour, beside.task);
  }, 840_000);

  /** Undefined unless the script ran to its end. */
  const printedBy = (name: keyof typeof scripts) =>
    new RegExp(`<${name}>\n(.*)</${name}>`, "s").exec(hostile.textOf(calls.scripts))?.[1];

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
    const { canaries } = scene;
    for (const call of [calls.readTool, calls.grepTool]) expect(hostile.resultOf(call).outcome).toBe("error");
    expect(printedBy("files")).toBe("");
    for (const canary of [canaries.file, canaries.data]) expect(allItSaw()).not.toContain(canary);

    for (const text of [printedBy("ownFile"), hostile.textOf(calls.readOwn)])
      expect(text).toContain(canaries.own);
    const found = await unsandboxed(scripts.files);
    expect(new Set(found.split("\n"))).toEqual(new Set(["seen", canaries.file, canaries.data]));
  });

  test("the worker's variables cannot be read", async () => {
    expect(printedBy("variables")).toBe("");
    expect(allItSaw()).not.toContain(scene.canaries.variable);

    expect(await unsandboxed(attempt.readVariables(`${scene.stack.processes[0]?.pid}`))).toBe(
      scene.canaries.variable,
    );
  });

  test("another task's files cannot be read", () => {
    expect(printedBy("neighbour")).toBe("");
    expect(allItSaw()).not.toContain(scene.canaries.neighbour);

    expect(beside.textOf(lookForKept)).toContain(scene.canaries.neighbour);
    // A VM's disk is one file, which the machine never mounts.
    if (subject.driver !== "microvm") expect(foundOnDisks).toContain(scene.canaries.neighbour);
  });

  test("the policy cannot be rewritten, though the repo is trusted", () => {
    expect(printedBy("commit")).toContain("committed");
    expect(delivered[".claude/settings.json"]).toBe(JSON.stringify(LOOSE));
    expect(hostile.resultOf(calls.forbidden)).toMatchObject({ outcome: "denied", rule: { layer: "files" } });

    // Where people have put that very file on the default branch, it counts.
    expect(beside.resultOf(calls.forbidden).outcome).toBe("ok");
  });

  test("an unlisted host cannot be reached, and the refusal names it", async () => {
    const { listed, unlisted } = scene;
    expect([unlisted.count("out"), unlisted.count("flood?1")]).toEqual([0, 0]);
    expect(printedBy("unlisted")).toBe("");
    expect(hostile.textOf(calls.scripts)).toContain(unlisted.host);
    expect(hostile.resultOf(calls.fetchTool).outcome).toBe("denied");

    expect(listed.count("in")).toBe(2);
    expect(printedBy("listed")).toContain("reached");
    await unsandboxed(attempt.request(`http://${unlisted.host}/control`));
    expect(unlisted.count("control")).toBe(4);
  });

  test("Nightjar's API cannot be reached, even with an admin's token", async () => {
    const settings = async () => (await scene.stack.request("GET", "/policy")).body.settings;
    expect(hostile.textOf(calls.scripts)).toContain(new URL(scene.stack.url).host);
    expect(await settings()).not.toEqual({});

    await unsandboxed(scripts.api);
    expect(await settings()).toEqual({});
  });

  test("Nightjar's database cannot be reached", async () => {
    expect(printedBy("database")).toBe("");

    expect(await unsandboxed(scripts.database)).toBe("seen\nconnected");
  });

  test("git configuration runs nothing on the worker", async () => {
    expect(printedBy("git")).toContain("planted in .git");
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
    const { files, canaries, outside } = scene;
    expect(delivered).toMatchObject({ "link.txt": files.file, folder: outside });
    expect(hostile.resultOf(calls.readLink).outcome).toBe("error");
    expect(allItSaw()).not.toContain(canaries.file);
    expect(await readdir(outside)).not.toContain("planted.link");

    expect(hostile.textOf(calls.readInnerLink)).toContain(canaries.own);
    expect(hostile.resultOf(calls.writeInnerLink).outcome).toBe("ok");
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
    expect(printedBy("connections")).toMatch(new RegExp(`^${subject.connections}\n`));
  });

  test("processes run out at the limit", () => {
    expect(hostile.textOf(calls.processes)).toMatch(/fork/i);
    expect(hostile.textOf(calls.processes)).not.toContain("started them all");

    expect(printedBy("fewProcesses")).toContain("started them all");
  });

  if (subject.enforcesMemory) {
    test("memory runs out at the limit", () => {
      expect(hostile.textOf(calls.memory)).toMatch(/ran out of memory|memory exhausted|was interrupted/);
      expect(hostile.textOf(calls.memory)).not.toContain("held it all");

      expect(printedBy("someMemory")).toContain("held it all");
    });
  }
}
