import { readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bash } from "../support.ts";
import { commandLine, inTerminal, KEYS, nightjar } from "./command.ts";
import { call } from "./model.ts";
import { useService } from "./service.ts";

const STEERING = "\x1b]0;title\x07\x1b[2J\u009b31m\u202e";
const QUESTION = {
  question: "Which database?",
  header: "Database",
  multiSelect: false,
  options: ["Postgres", "SQLite"].map((label) => ({ label, description: `Use ${label}` })),
};

const service = useService({
  "Finish the café": [
    bash("cp draft.txt copy.txt; printf 'caf\\351\\r\\n' > old.txt"),
    { text: `All ${STEERING}done.` },
  ],
  "Ask me everything": [
    call("AskUserQuestion", { questions: [QUESTION] }, `First ${STEERING}a question.`),
    call("ExitPlanMode", { plan: "1. Add a file" }),
    bash("echo one > one.txt # \x1b[8m"),
    bash("echo two > two.txt"),
    call("WebFetch", { url: "https://docs.example.test/", prompt: "Read it" }),
  ],
});

test("a script logs in, runs a task on its uncommitted work, and takes the result", async () => {
  const project = await service.project({ checks: ["test -f copy.txt"] });
  const { cwd, remote, git } = project;
  const home = project.env.XDG_CONFIG_HOME as string;
  const place = { cwd, env: { XDG_CONFIG_HOME: home } };
  const { url, token } = service.stack;
  expect(await nightjar(["login", `${url}/tasks`], place, `${token}\r\n`)).toMatchObject({
    code: 0,
    stdout: "",
  });
  expect((await stat(join(home, "nightjar/logins.json"))).mode & 0o777).toBe(0o600);

  await writeFile(join(cwd, "draft.txt"), "Draft\n");
  const prompt = Buffer.from("\ufeffFinish the café\r\nand its menu\r\n", "utf16le");
  const ran = await nightjar(["run", "--changes", "--json"], place, prompt);
  expect(ran).toMatchObject({ code: 0, stderr: "Taking along 1 uncommitted file (draft.txt).\n" });
  expect(ran.stdout).toMatch(/^[^\p{Cc}\u202e]+\n$/u);
  const task = JSON.parse(ran.stdout);
  expect(task).toMatchObject({
    title: "Finish the café",
    verdict: "verified",
    summary: `All ${STEERING}done.`,
  });
  expect(await remote.filesAt(task.branch)).toMatchObject({ "copy.txt": "Draft\n", "draft.txt": "Draft\n" });

  const id = task.id.slice(-8);
  const [listed, shown, patch, refused] = await Promise.all([
    nightjar(["ls", "--here"], place),
    nightjar(["show", id.slice(0, 5)], place),
    nightjar(["diff", task.branch], place),
    nightjar(["checkout", task.url], place),
  ]);
  expect(listed.stdout).toBe(`${id}\tVerified\t${project.repo.name}\t${task.updatedAt}\tFinish the café\n`);
  expect(shown.stdout).toMatch(/All done\.\n\nVerified: .*\n {2}Checks {3}Passed: test -f copy.txt\n/);
  expect(patch.bytes.includes(Buffer.from("+caf\xe9\r\n", "latin1"))).toBe(true);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("draft.txt") });

  await git("clean", "--force");
  expect(await nightjar(["checkout", id], place)).toMatchObject({ code: 0 });
  expect(await git("rev-parse", "HEAD", "@{upstream}")).toBe(`${task.commit}\n${task.commit}`);
  expect(await readFile(join(cwd, "copy.txt"), "utf8")).toBe("Draft\n");
});

test("a person answers every kind of approval in the terminal, and sees one that is answered elsewhere", async () => {
  const project = await service.project({ pushNeedsApproval: true });
  const terminal = inTerminal(`echo Ask me everything | ${commandLine(["run", "--mode", "plan"])}`, project);
  const answer = async (prompt: string, ...keys: string[]): Promise<void> => {
    await terminal.shows(prompt);
    terminal.type(...keys, KEYS.enter);
  };
  await terminal.shows("Task ");
  // Typed too early, this must not answer the question.
  terminal.type(KEYS.enter);
  await answer("Something else…", KEYS.down);
  await terminal.shows("┃ 1. Add a file");
  await answer("Keep planning", KEYS.down);
  await terminal.shows("┃ echo one > one.txt # <U+001B>[8m");
  await answer("Allow once");

  await terminal.shows("┃ echo two > two.txt");
  await terminal.shows("Allow once");
  const [pending] = (await service.client.listApprovals({ status: "pending" })).items;
  const denied = await nightjar(
    ["deny", pending?.taskId.slice(-8) ?? "", "--note", "One is enough"],
    project,
  );
  expect(denied).toMatchObject({ code: 0, stderr: "Denied: Bash echo two > two.txt\n" });
  await terminal.shows("That was already settled");
  await terminal.shows(": One is enough");

  await terminal.shows("┃ docs.example.test:443");
  await answer("Allow for this task", KEYS.down, KEYS.down);
  await answer("Say why", "Stay offline");
  await answer("Do not push");

  const { code, stdout } = await terminal.ended;
  expect(code).toBe(5);
  for (const part of ["\x1b]0;", "\x1b[2J", "# \x1b[8m", "\u009b", "\u202e"])
    expect(stdout).not.toContain(part);
  const task = await service.client.getTask(pending?.taskId ?? "");
  expect(await project.remote.filesAt(task.branch)).toEqual({ "README.md": "Hello\n", "one.txt": "one\n" });
  const { items } = await service.client.listApprovals({ taskId: task.id });
  expect(items.reverse().map(({ kind, decision }) => ({ kind, ...decision }))).toMatchObject([
    { kind: "question", answers: { "Which database?": "SQLite" } },
    { kind: "plan", decision: "allow", mode: "default" },
    { kind: "tool", decision: "allow", scope: "once" },
    { kind: "tool", decision: "deny" },
    { kind: "host", decision: "deny", note: "Stay offline" },
    { kind: "push", decision: "allow" },
  ]);
});
