import { readFileSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { canRunDockerEngine, type DockerEngine, startDockerEngine } from "@nightjar/testing/docker-engine";
import { canMakeToolchainImage } from "@nightjar/testing/docker-engine-toolchains";
import { createRepo, type FixtureRepo } from "@nightjar/testing/git-fixtures";
import { type GitHttpServer, startGitHttpServer } from "@nightjar/testing/git-server";
import { type ModelServer, startModelServer } from "@nightjar/testing/model-server";
import { requires } from "@nightjar/testing/requirements";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import which from "which";
import { PROGRAMS } from "../programs.js";
import { ROOT } from "../root.js";
import { type ComposeRig, rigCompose } from "./compose-rig.ts";
import { copyCheckout, MINUTES, scratchFolder } from "./support.ts";

const TOKEN = "a-token-for-this-test-alone";
const SITE = "http://127.0.0.1:7470";
const UP = "docker compose up --detach --wait --scale worker=2";
const PATIENTLY = { timeout: 10 * MINUTES, interval: 1000 };
/** Each task's commands show that it has the sandbox image's tools, and that its ignored files last. */
const COMMANDS = [
  "go version && pnpm --version && uv --version && echo kept > ignored",
  "cat ignored > new.txt",
];

/** The shell blocks under a heading of the manual, and after it. */
function blocksUnder(heading: string): string[] {
  const [, text = ""] = readFileSync(join(ROOT, "docs/install.md"), "utf8").split(`### ${heading}\n`);
  return [...text.matchAll(/```sh\n(.*?)```/gs)].map(([, block = ""]) => block);
}

const canRun =
  canRunDockerEngine() &&
  canMakeToolchainImage() &&
  requires(
    "Docker Compose and debootstrap",
    PROGRAMS.compose.isInstalled() && PROGRAMS.debootstrap.isInstalled(),
  );

describe.runIf(canRun)("docker compose", { timeout: 30 * MINUTES }, () => {
  let secondStep = Promise.withResolvers<void>();
  const taskIds: string[] = [];
  let scratch: string;
  let engine: DockerEngine;
  let rig: ComposeRig;
  let model: ModelServer;
  let repo: FixtureRepo;
  let forge: GitHttpServer;

  const api = async (path: string, body?: object) => {
    const sent = body ? `--json '${JSON.stringify(body)}'` : "";
    const url = `${SITE}/api/v1${path}`;
    return JSON.parse(await rig.shell(`curl -sS --fail-with-body --oauth2-bearer ${TOKEN} ${sent} ${url}`));
  };
  const workers = async () =>
    (await api("/system")).workers
      .map(({ hostname, running }: Record<string, unknown>) => `${hostname} runs ${running}`)
      .sort();
  const owners = async (kind: "ps" | "volume ls") => {
    const format = `--format '{{.Label "nightjar.installation"}}'`;
    return [
      ...new Set((await rig.shell(`docker ${kind} --filter label=nightjar.disk ${format}`)).split("\n")),
    ].sort();
  };
  const secrets = () => rig.shell("docker compose exec -T api sh -c 'cat /secrets/*/value'");

  beforeAll(async () => {
    scratch = await scratchFolder();
    engine = await startDockerEngine();
    await copyCheckout(join(scratch, "checkout"));
    rig = await rigCompose(engine, join(scratch, "checkout"), dirname(which.sync("docker-compose")));
    model = await startModelServer(async ({ messages }) => {
      const step = messages.filter(({ role }) => role === "assistant").length;
      if (step === 1) await secondStep.promise;
      const command = COMMANDS[step];
      return command ? { calls: [{ name: "Bash", input: { command } }] } : { text: "Done." };
    });
    repo = await createRepo({ ".gitignore": "ignored\n" }, { parent: scratch, bare: true });
    forge = await startGitHttpServer(repo);
    await rig.set({
      NIGHTJAR_ADMIN_TOKEN: TOKEN,
      NIGHTJAR_MODEL: "openai-compatible/scripted",
      NIGHTJAR_MODEL_URL: await rig.expose(model.url),
      NIGHTJAR_CONCURRENCY: "1",
    });
    await rig.shell(UP);
  }, 60 * MINUTES);

  afterAll(async () => {
    secondStep.resolve();
    await engine?.stop();
    rig?.[Symbol.dispose]();
    await Promise.all([model?.close(), forge?.close()]);
    await rm(scratch, { recursive: true, force: true });
  });

  test("every part is healthy, and the first admin's link is in the API's log", async () => {
    const states = await rig.shell("docker compose ps --format '{{.Service}} {{.Health}}'");
    expect(states.split("\n").sort()).toEqual(
      ["api", "postgres", "redis", "worker", "worker"].map((name) => `${name} healthy`),
    );
    expect(await rig.shell("docker compose port api 7470")).toBe("127.0.0.1:7470");
    expect(await rig.shell("docker compose logs api | grep welcome")).toMatch(
      /http:\/\/127\.0\.0\.1:7470\/welcome#token=\S+/,
    );
    expect(await rig.shell("curl -sf http://127.0.0.1:7470/welcome")).toContain("<html");
  });

  test("secrets are random and needed, and no part of ours runs as root", async () => {
    const values = (await secrets()).split("\n");
    expect(new Set(values.filter((value) => /^[\da-f]{64}$/.test(value))).size).toBe(3);
    expect(await rig.shell("docker compose exec -T redis redis-cli ping || true")).toContain("NOAUTH");
    const processes = await rig.shell(
      "for id in $(docker compose ps -q); do docker top $id -o pid,uid,args; done",
    );
    expect(processes.match(/^\d+ +10001 +node .*main\.js/gm)).toHaveLength(3);
    const roots = processes.match(/^\d+ +0 .*/gm) ?? [];
    expect(roots.filter((line) => !/docker-init|health/.test(line))).toEqual([]);
    for (const value of values)
      expect(processes + (await rig.shell("docker compose logs"))).not.toContain(value);
  });

  test("two workers each run a task, and neither's disks are touched by the other or lost with its container", async () => {
    const { id: repoId } = await api("/repos", {
      url: await rig.expose(forge.url),
      checks: ["test -s new.txt"],
    });
    for (const prompt of ["One", "Two"]) taskIds.push((await api("/tasks", { repoId, prompt })).id);
    await expect.poll(() => model.requests.length, PATIENTLY).toBe(4);
    await expect.poll(workers).toEqual(["worker-1 runs 1", "worker-2 runs 1"]);
    const scopes = await owners("ps");
    expect(scopes).toHaveLength(2);

    // A worker reaps as it starts.
    const sandboxes = () => rig.shell("docker ps -q --filter label=nightjar.disk");
    const before = await sandboxes();
    await rig.shell("docker compose up --detach --wait --scale worker=3");
    await expect.poll(workers).toEqual(["worker-1 runs 1", "worker-2 runs 1", "worker-3 runs 0"]);
    expect(await sandboxes()).toBe(before);
    await rig.shell(UP);

    secondStep.resolve();
    for (const id of taskIds) {
      await expect
        .poll(() => api(`/tasks/${id}`), PATIENTLY)
        .toMatchObject({ status: "finished", verdict: "verified" });
      expect(await repo.filesAt((await api(`/tasks/${id}`)).branch)).toMatchObject({ "new.txt": "kept\n" });
    }

    const made = await secrets();
    await rig.shell(`docker compose down && ${UP}`);
    expect(await secrets()).toBe(made);
    expect(await workers()).toEqual(["worker-1 runs 0", "worker-2 runs 0"]);
    const { id } = await api("/tasks", { repoId, prompt: "Three" });
    await expect.poll(() => api(`/tasks/${id}`), PATIENTLY).toMatchObject({ status: "finished" });
    expect(await owners("volume ls")).toEqual(scopes);
  });

  test("the manual's backup restores into new volumes", async () => {
    const [backup = "", restore = ""] = blocksUnder("Backup and restore");
    await rig.shell(backup);
    await rig.shell("docker compose down --volumes");
    await rig.shell(restore);
    expect(await api(`/tasks/${taskIds[0]}`)).toMatchObject({ verdict: "verified" });
  });

  test("reset-password in the API's container gives a password that signs in", async () => {
    const token = /#token=(\S+)/.exec(await rig.shell("docker compose logs api | grep welcome"))?.[1];
    const email = "admin@example.com";
    const post = (path: string, body: object) =>
      rig.shell(
        `curl -s -o /dev/null -w '%{http_code}' -H 'Origin: ${SITE}' --json '${JSON.stringify(body)}' ${SITE}/api/v1${path}`,
      );
    const forgotten = { email, password: "a password soon forgotten" };
    expect(await post("/auth/first-admin", { ...forgotten, token, name: "Admin" })).toBe("201");

    const password = await rig.shell(`docker compose exec api nightjar reset-password ${email}`);
    expect(await post("/auth/sign-in", { email, password })).toBe("200");
    expect(await post("/auth/sign-in", forgotten)).toBe("401");
  });

  test("the manual's upgrade lets a reply in progress end, and starts WORKERS workers of the new version", async () => {
    await rig.set({ WORKERS: "2" });
    await rig.shell("docker compose up --detach --wait");
    secondStep = Promise.withResolvers();
    const asked = model.requests.length;
    const { repoId } = await api(`/tasks/${taskIds[0]}`);
    const { id } = await api("/tasks", { repoId, prompt: "Four" });
    await expect.poll(() => model.requests.length, PATIENTLY).toBe(asked + 2);

    await writeFile(join(scratch, "checkout/docker/service/news"), "upgraded");
    const upgrade = rig.shell(blocksUnder("Upgrade")[0] ?? "");
    const running = async () =>
      (await rig.shell(`docker ps --filter name=nightjar-worker --filter name=nightjar-api --quiet`)).split(
        "\n",
      );
    // The API and the idle worker have gone, so the busy one has been told to stop.
    await Promise.race([
      upgrade,
      expect.poll(running, { ...PATIENTLY, timeout: 20 * MINUTES }).toHaveLength(1),
    ]);
    expect(model.requests[asked + 1]?.signal.aborted).toBe(false);
    secondStep.resolve();
    await upgrade;

    await expect.poll(() => api(`/tasks/${id}`), PATIENTLY).toMatchObject({ status: "finished" });
    await expect.poll(workers).toEqual(["worker-1 runs 0", "worker-2 runs 0"]);
    for (const part of ["api", "worker"]) {
      expect(await rig.shell(`docker compose exec ${part} cat /opt/nightjar/service/news`)).toBe("upgraded");
    }
  });

  test("the manual's removal leaves no container and no volume", async () => {
    await rig.shell("docker compose down --volumes");
    expect(await rig.shell("docker volume ls --quiet")).not.toBe("");
    await rig.shell(blocksUnder("Removal")[0] ?? "");
    expect(await rig.shell("docker ps --all --quiet && docker volume ls --quiet")).toBe("");
  });
});
