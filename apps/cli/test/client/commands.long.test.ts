import { readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import type { Task } from "@nightjar/protocol";
import { listen } from "@nightjar/testing/network";
import { expect, test } from "vitest";
import { bash } from "../support.ts";
import { commandLine, inTerminal, KEYS, nightjar, Running, start } from "./command.ts";
import { call } from "./model.ts";
import { type Project, useService } from "./service.ts";

const COLOUR = /\p{Cc}\[3\dm/u;
const options = ["Red", "Green", "Blue"].map((label) => ({ label, description: label }));

const service = useService({
  "Add a file": [bash("echo new > new.txt")],
  "Add the settings": [bash("echo theirs > local.cfg")],
  "Add a third": [bash("echo third > third.txt")],
  "Write a lot": [bash("seq 200000 > big.txt; printf '\\033]0;x\\007\\n' > odd.txt")],
  "Plan a file": [call("ExitPlanMode", { plan: "Add it." })],
  "Pick colours": [
    call("AskUserQuestion", {
      questions: [{ question: "Which?", header: "Colour", multiSelect: true, options }],
    }),
  ],
});

async function finished({ repo }: Project, prompt: string): Promise<Task> {
  return service.client.waitForTask((await service.client.createTask({ repoId: repo.id, prompt })).id);
}

test("with no terminal, an approval ends the command with 8, and others can carry the task on", async () => {
  const project = await service.project({ checks: ["test ! -f new.txt"], repairRounds: 0 });
  const ran = await nightjar(["run", "--mode", "default", "Add a file"], project);
  expect(ran).toMatchObject({ code: 8, stderr: expect.stringContaining("┃ echo new > new.txt") });
  const id = /nightjar approve (\w+)/.exec(ran.stderr)?.[1] ?? "";
  const [listed, taskId = ""] = (await nightjar(["approve"], project)).stdout.split("\t");
  expect(listed).toBe(id);

  const logs = start(["logs", "-f", taskId], project);
  await logs.shows("nightjar approve");
  expect(await nightjar(["approve", id], project)).toMatchObject({ code: 0 });
  expect(await logs.finish()).toMatchObject({ code: 4, stdout: expect.stringContaining("Failing: ") });
  expect(await nightjar(["approve", id], project)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Nothing is pending"),
  });

  const denied = await nightjar(["send", "-f", "--on-approval", "deny", taskId, "Add a third"], project);
  expect(denied).toMatchObject({ code: 4, stderr: expect.stringContaining("Denied, since nobody") });
  const events = (await nightjar(["logs", "--json", taskId], project)).stdout.trimEnd().split("\n");
  expect(events.map((line) => JSON.parse(line).seq)).toEqual(events.map((_, at) => at + 1));
});

test("a push that nobody is there to allow is denied once, and the work is held", async () => {
  const project = await service.project({ checks: ["true"], pushNeedsApproval: true });
  const ran = await nightjar(["run", "--on-approval", "deny", "Add a file"], project);
  expect(ran).toMatchObject({ code: 3, stdout: expect.stringContaining("the push was denied") });
  expect(ran.stderr.match(/Denied/g)).toHaveLength(1);
});

test("with nobody there, a push and a plan are each denied once, and not sent back to be asked again", async () => {
  const project = await service.project({ checks: ["true"], pushNeedsApproval: true });
  const run = ["run", "--json", "--on-approval", "deny", "--max-steps", "4"];
  const pushing = await nightjar([...run, "Add a file"], project);
  expect([pushing.code, pushing.stderr.match(/Denied/g)]).toEqual([3, ["Denied"]]);
  const { id } = JSON.parse((await nightjar([...run, "--mode", "plan", "Plan a file"], project)).stdout);
  expect(await service.client.exportTask(id)).toContain("end your turn and ask");

  const piped = `set -o pipefail; ${commandLine(["logs", "-f", id])} | true`;
  expect(await new Running(["bash", "-c", piped], project).finish()).toMatchObject({ code: 130 });
});

test("a limit ends the command with 8, and says which", async () => {
  const ran = await nightjar(["run", "--max-steps", "1", "Add a file"], await service.project());
  expect(ran).toMatchObject({ code: 8, stderr: "", stdout: expect.stringMatching(/^Waiting: .*step/) });
});

test("Ctrl-C leaves the task going and says so, and a question can be answered later", async () => {
  const project = await service.project();
  const first = inTerminal(commandLine(["run", "Pick colours"]), project);
  await first.shows("Something else");
  first.type(KEYS.ctrlC);
  await first.shows("The task goes on.");
  expect(await first.ended).toMatchObject({ code: 130, stdout: expect.stringMatching(COLOUR) });
  const id = /logs -f (\w+)/.exec(first.text)?.[1] ?? "";
  expect(await nightjar(["approve", id], project)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--answer"),
  });

  const watching = inTerminal(commandLine(["logs", "-f", "--on-approval", "wait", id]), project);
  await watching.shows("Answer with");
  watching.type(KEYS.ctrlC);
  await watching.shows("The task goes on.");
  expect((await watching.ended).code).toBe(130);

  const again = inTerminal(commandLine(["logs", "-f", id]), {
    ...project,
    env: { ...project.env, NO_COLOR: "1" },
  });
  await again.shows("Something else");
  again.type(KEYS.space, KEYS.down, KEYS.down, KEYS.down, KEYS.space, KEYS.enter);
  await again.shows("Your answer");
  again.type("Teal", KEYS.enter);
  await again.shows(": Red, Teal");
  const { code, stdout } = await again.ended;
  expect([code, COLOUR.test(stdout)]).toEqual([0, false]);
});

test("a detached task can be sent a file and cancelled", async () => {
  const project = await service.project();
  const id = (await nightjar(["run", "-d", "Pick colours"], project)).stdout.trim();
  await writeFile(join(project.cwd, "notes.txt"), "Notes\n");
  expect(await nightjar(["send", id, "-a", "notes.txt", "See", "-"], project, "this\n")).toMatchObject({
    code: 0,
  });
  expect(await nightjar(["cancel", id], project)).toMatchObject({ code: 0, stdout: "" });
  const logs = await nightjar(["logs", "-f", id], project);
  expect(logs).toMatchObject({
    code: 7,
    stdout: expect.stringContaining("  See\n\n  this\n  Attached: notes.txt"),
  });
});

test("a large diff reaches a slow reader whole, ends quietly for one that leaves, and is safe on a terminal", async () => {
  const project = await service.project();
  const { id } = await finished(project, "Write a lot");
  const diff = commandLine(["diff", id]);
  const shell = (line: string) => new Running(["bash", "-o", "pipefail", "-c", line], project).finish();
  expect(await shell(`${diff} | (sleep 1; git apply) && wc -l < big.txt`)).toMatchObject({
    code: 0,
    stdout: "200000\n",
  });
  expect(await shell(`${diff} | head -c 4`)).toMatchObject({ code: 0, stdout: "diff", stderr: "" });
  expect(await shell(`${diff} > /dev/full`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("ENOSPC"),
  });
  const terminal = inTerminal(diff, project);
  expect((await terminal.ended).stdout.slice(-300)).toContain("+<U+001B>]0;x<U+0007>");
});

test("checkout overwrites no ignored file, and drops no commit", async () => {
  const project = await service.project();
  const { cwd, git } = project;
  const { id, branch } = await finished(project, "Add a file");
  const checkout = () => nightjar(["checkout", id], project);
  const followUp = async (text: string): Promise<Task> =>
    service.client.waitForTask((await service.client.sendMessage(id, { text })).id);
  await git("switch", "--detach");
  await git("commit", "--allow-empty", "--message", "On no branch");
  expect(await checkout()).toMatchObject({ code: 1, stderr: expect.stringContaining("on no branch") });
  await git("branch", "kept");
  expect(await checkout()).toMatchObject({ code: 0 });

  await writeFile(join(cwd, ".git/info/exclude"), "local.cfg\n");
  await writeFile(join(cwd, "local.cfg"), "mine\n");
  const { commit } = await followUp("Add the settings");
  expect(await checkout()).toMatchObject({ code: 1, stderr: expect.stringContaining("local.cfg") });
  expect(await readFile(join(cwd, "local.cfg"), "utf8")).toBe("mine\n");
  await git("clean", "-fX");
  expect(await checkout()).toMatchObject({ code: 0 });
  expect(await git("rev-parse", "HEAD")).toBe(commit);

  await git("commit", "--allow-empty", "--message", "Mine");
  await git("switch", "main");
  await followUp("Add a third");
  expect(await checkout()).toMatchObject({ code: 1, stderr: expect.stringContaining("nothing was changed") });
  expect(await git("log", "-1", "--format=%s", branch)).toBe("Mine");
});

test("a batch is read from a file as it was saved, and can be waited for", async () => {
  const project = await service.project({ checks: ["true"] });
  await writeFile(
    join(project.cwd, "night.txt"),
    Buffer.from("- Add a file for the caf\xe9\r\n- Add a third\r\n", "latin1"),
  );
  await writeFile(
    join(project.cwd, "night.csv"),
    "id;prompt;after\n1;Add a file for the café;\n2;Add a third;1\n",
  );
  const { name } = project.repo;
  const preview = await nightjar(["batch", "night.csv", "--dry-run"], project);
  expect(preview.stdout).toBe(`1\t${name}\t\tAdd a file for the café\n2\t${name}\t1\tAdd a third\n`);

  const ran = await nightjar(["batch", "night.txt", "--wait", "--no-rehearse", "--json"], project);
  expect(ran.code).toBe(0);
  expect(JSON.parse(ran.stdout)).toMatchObject({
    name: "night",
    entries: [
      { task: { title: "Add a file for the café", verdict: "verified" } },
      { task: { verdict: "verified" } },
    ],
  });
  const later = await nightjar(
    ["batch", "--start", "2099-01-01T18:00", "--no-rehearse"],
    project,
    "Add a file\n",
  );
  const cancelled = await nightjar(["batch", "cancel", later.stdout.trim().slice(-8)], project);
  expect(cancelled.stdout).toContain("Cancelled: 1 cancelled");
});

test("a token goes only to its own server, and each refusal says what to do", async () => {
  const project = await service.project();
  const { cwd, env } = project;
  const saved = { cwd, env: { XDG_CONFIG_HOME: env.XDG_CONFIG_HOME } };
  const { url } = service.stack;
  const reader = await service.client.people.createServiceToken({ name: "Reader", scopes: ["read"] });
  const refusal = (code: number, words: string) => ({
    code,
    stdout: "",
    stderr: expect.stringContaining(words),
  });
  expect(await nightjar(["login", url], saved, "wrong")).toMatchObject(
    refusal(1, "does not accept that token"),
  );
  const terminal = inTerminal(commandLine(["login", url]), saved);
  await terminal.shows("Paste the token");
  terminal.type(reader.secret, KEYS.enter);
  await terminal.shows("as Reader");
  expect(terminal.text).not.toContain(reader.secret);
  expect(await nightjar(["run", "Add a file"], saved)).toMatchObject(refusal(1, 'lacks the scope "tasks"'));

  const seen: unknown[] = [];
  const other = await listen(
    createServer(({ headers }, response) => response.end(`${seen.push(headers.authorization)}`)),
  );
  const otherUrl = `http://127.0.0.1:${other.port}`;
  for (const place of [saved, project])
    expect(await nightjar(["ls", "--url", otherUrl], place)).toMatchObject(refusal(1, "not logged in"));
  expect(await nightjar(["login", otherUrl], saved, "secret")).toMatchObject(refusal(1, "is not Nightjar"));
  expect(seen).toEqual([undefined]);
  other[Symbol.dispose]();
  expect(await nightjar(["ls", "--url", otherUrl, "--token", "x"], saved)).toMatchObject(
    refusal(1, "is it running?"),
  );

  expect(await nightjar(["run"], project)).toMatchObject(refusal(2, "The prompt is missing"));
  expect(await nightjar(["run", "--max-usd", "lots", "Go"], project)).toMatchObject(
    refusal(2, "a number above 0"),
  );
  expect(await nightjar(["run", "-a", "none.png", "Go"], project)).toMatchObject(refusal(1, "no such file"));
  expect(await nightjar(["run", "-r", "no\x1b[2Jne", "Go"], project)).toMatchObject(
    refusal(1, 'called "none"'),
  );
  expect(await nightjar(["batch", "--max-usd", "2"], project, "Go")).toMatchObject(
    refusal(1, "--max-usd: cannot"),
  );
  await nightjar(["logout"], saved);
  expect(await nightjar(["ls"], saved)).toMatchObject(refusal(1, `not logged in to ${url}`));
});
