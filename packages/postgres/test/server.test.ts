import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { chmod, cp, mkdir, mkdtemp, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { type Postgres, queryOnce, startPostgres } from "../src/index.ts";
import { findInstallations, serverAccount } from "../src/installations.js";

let root: string;
let folder: string;
const inCluster = (name: string): string => join(folder, "cluster", name);
const socketDirOf = ({ url }: Postgres): string => new URL(url).searchParams.get("host") ?? "";
const readNotes = ({ url }: { url: string }) => queryOnce(url, "SELECT note FROM notes").catch(String);
const NOTES = [{ note: "kept ✓" }];

async function start(at = folder): Promise<Postgres> {
  const postgres = await startPostgres({ folder: at });
  onTestFinished(() => postgres.stop());
  return postgres;
}

async function replaceFile(path: string, change: (text: string) => string): Promise<void> {
  const before = await readFile(path, "utf8");
  await writeFile(path, change(before));
  onTestFinished(() => writeFile(path, before));
}

beforeAll(async () => {
  // mkdtemp makes it 0700, as /root is.
  root = await mkdtemp(join(tmpdir(), "nightjar-test-"));
  folder = join(root, `it's a "long" $path, ü ${"x".repeat(120)}`, "postgres");
  await mkdir(join(folder, "draft-interrupted"), { recursive: true });
  const racers = await Promise.all([startPostgres({ folder }), startPostgres({ folder })]);
  await queryOnce(racers[0].url, "CREATE TABLE notes AS SELECT 'kept ✓' AS note");
  await Promise.all(racers.map((postgres) => postgres.stop()));
});
afterAll(() => rm(root, { recursive: true, force: true }));

test("two first starts at once make one cluster, in a long odd path under a private folder", async () => {
  expect(await readdir(folder)).toEqual(["cluster"]);
  expect(await readNotes(await start())).toEqual(NOTES);
});

test("stopping leaves no process and no socket, and the address stays the same", async () => {
  const first = await start();
  const pid = first.pid as number;
  await first.stop();
  expect(() => process.kill(pid, 0)).toThrow("ESRCH");
  expect(existsSync(socketDirOf(first))).toBe(false);
  expect((await start()).url).toBe(first.url);
});

test("it listens only on a socket in a private folder", async () => {
  const postgres = await start();
  expect(await queryOnce(postgres.url, "SHOW listen_addresses")).toEqual([{ listen_addresses: "" }]);
  expect((await stat(socketDirOf(postgres))).mode & 0o777).toBe(0o700);
});

test("a socket folder that others can enter is refused", async () => {
  const postgres = await start();
  await postgres.stop();
  await mkdir(socketDirOf(postgres));
  onTestFinished(() => rm(socketDirOf(postgres), { recursive: true }));
  await chmod(socketDirOf(postgres), 0o777);
  await expect(start()).rejects.toThrow("is not private to this user");
});

describe.runIf(serverAccount())("as root", () => {
  test("the server runs under another account, which cannot connect either", async () => {
    const postgres = await start();
    expect((await stat(inCluster("postmaster.pid"))).uid).not.toBe(0);
    const pgDump = join(findInstallations()[0]?.binDir ?? "", "pg_dump");
    const { stderr } = spawnSync(pgDump, [postgres.url], { ...serverAccount(), cwd: "/", encoding: "utf8" });
    expect(stderr).toContain("Peer authentication failed");
  });
});

test("a second user of the folder attaches, and leaves the server running", async () => {
  const owner = await start();
  const attached = await start();
  expect(attached).toMatchObject({ url: owner.url, pid: null });
  await attached.stop();
  expect(await readNotes(owner)).toEqual(NOTES);
});

test("one that attached takes the server over when its owner leaves", async () => {
  const owner = await start();
  const attached = await start();
  await owner.stop();
  await expect.poll(() => readNotes(attached)).toEqual(NOTES);
  expect(attached.pid).not.toBeNull();
});

test("a server that was killed comes back", async () => {
  const postgres = await start();
  const killed = postgres.pid as number;
  process.kill(killed, "SIGKILL");
  await expect.poll(() => postgres.pid ?? killed).not.toBe(killed);
  await expect.poll(() => readNotes(postgres)).toEqual(NOTES);
});

test("the server ends when the process that ran it is killed", async () => {
  const script = `
    const { startPostgres } = await import(${JSON.stringify(new URL("../src/index.ts", import.meta.url))});
    console.log((await startPostgres({ folder: process.argv[1] })).url);`;
  const owner = spawn(process.execPath, ["--input-type=module", "-e", script, folder]);
  await once(owner.stdout, "data");
  expect(existsSync(inCluster("postmaster.pid"))).toBe(true);
  owner.kill("SIGKILL");
  await expect.poll(() => existsSync(inCluster("postmaster.pid"))).toBe(false);
  expect(await readNotes(await start())).toEqual(NOTES);
});

test("a lock whose pid now belongs to another process is cleared", async () => {
  const stranger = spawn("sleep", ["600"], { ...serverAccount(), cwd: "/" });
  onTestFinished(() => void stranger.kill());
  await writeFile(inCluster("postmaster.pid"), `${stranger.pid}\n`);
  expect(await readNotes(await start())).toEqual(NOTES);
});

test("a copy of the folder is a server of its own", async () => {
  const copyFolder = join(root, "copy");
  await cp(folder, copyFolder, { recursive: true });
  const [original, copy] = [await start(), await start(copyFolder)];
  await queryOnce(copy.url, "DELETE FROM notes");
  expect([await readNotes(original), await readNotes(copy)]).toEqual([NOTES, []]);
});

test("a folder of another major version is refused, naming the one to install", async () => {
  await replaceFile(inCluster("PG_VERSION"), () => "99\n");
  await expect(start()).rejects.toThrow(/made by Postgres 99.*Install Postgres 99/);
});

test("a server that cannot start is explained in its own words", async () => {
  await replaceFile(inCluster("postgresql.conf"), (text) => `${text}\nno_such_setting = 1\n`);
  await expect(start()).rejects.toThrow(/did not start[\s\S]*no_such_setting/);
});
