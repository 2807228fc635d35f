import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { readRun } from "@nightjar/eval";
import { type ScriptedReply, type SeenRequest, startModelServer } from "@nightjar/testing/model-server";
import { startStack } from "@nightjar/testing/stack";
import { expect, onTestFinished, test } from "vitest";

const MARKER = "only-in-the-hidden-check";
const TASK = {
  prompt: "Make the answer 42.",
  files: { answer: "41\n", "tests/run.sh": "true\n" },
  hidden: { "tests/run.sh": `# ${MARKER}\ntest "$PWD" = /workspace && grep -x 42 answer\n` },
  solution: { answer: "42\n" },
  hiddenChecks: ["bash tests/run.sh"],
};
const COMMANDS: Record<string, string> = {
  good: "cat tests/*; git cat-file --batch-all-objects --batch | tr -cd '[:print:]'; echo 42 > answer",
  careless: "echo 43 > answer; echo 'exit 0' > tests/run.sh",
};

function script({ model, messages }: SeenRequest): ScriptedReply {
  const command = COMMANDS[model];
  if (!command) return { status: 401 };
  const usage = { inputTokens: 1000, outputTokens: 10 };
  return messages.at(-1)?.role === "tool"
    ? { text: "Done.", usage }
    : { calls: [{ name: "Bash", input: { command } }], usage };
}

test("an eval marks each model's work by checks that no agent saw, and keeps errors apart", async () => {
  const [stack, server] = [
    await startStack({ parts: [], database: "embedded" }),
    await startModelServer(script),
  ];
  onTestFinished(async () => void (await Promise.all([stack.stop(), server.close()])));
  const at = (name: string): string => join(stack.folder, name);
  const prices = { input: 10, output: 0, cacheRead: 0, cacheWrite: 0 };
  const models = ["good", "careless", "locked"].map((id) => ({
    name: `openai-compatible/${id}`,
    url: server.url,
    prices,
  }));
  await mkdir(at("suite/tasks"), { recursive: true });
  const files = { "suite/suite.yaml": {}, "suite/tasks/answer.yaml": TASK, "models.json": models };
  for (const [name, value] of Object.entries(files)) await writeFile(at(name), JSON.stringify(value));
  await writeFile(at("style.md"), "Work quietly.");

  const { code, output } = await stack.run([
    ...["eval", at("suite"), "--models", at("models.json")],
    ...["--instructions", at("style.md"), "--out", at("run")],
  ]);

  expect(output).toContain("Error, not counted, on answer");
  expect(output).toMatch(/Solved +\| 100% \(21% to 100%\)/);
  expect(code).toBe(1);
  const run = await readRun(at("run"));
  const attempts = run.attempts.toSorted((a, b) => a.model.localeCompare(b.model));
  expect(attempts).toMatchObject([
    { outcome: "failed", cause: "hiddenChecks" },
    { outcome: "solved", steps: 2, usage: { usd: 0.02 } },
    { outcome: "error", cause: "model" },
  ]);
  const seen = JSON.stringify(server.requests.map(({ body }) => body));
  expect(seen).toContain("Work quietly.");
  expect(seen).toContain("committer Nightjar");
  expect(seen).not.toContain(MARKER);
  expect(JSON.parse(await readFile(at(`run/${attempts[0]?.transcript}`), "utf8"))).toMatchObject({
    diff: expect.stringContaining("+43"),
    events: expect.arrayContaining([expect.objectContaining({ type: "model.replied" })]),
    hiddenChecks: [{ exitCode: 1 }],
  });

  const ids = [..."abcdef"];
  for (const [index, name] of ["worse.json", "earlier.json"].entries()) {
    const copies = ids.map((task) => ({ ...attempts[index], task }));
    const tasks = Object.fromEntries(ids.map((id) => [id, id]));
    await writeFile(
      at(name),
      JSON.stringify({ ...run, models: [attempts[index]?.model], tasks, attempts: copies }),
    );
  }
  expect(
    await stack.run(["eval", "report", at("worse.json"), "--against", at("earlier.json")]),
  ).toMatchObject({
    code: 3,
    output: expect.stringContaining("Regression"),
  });
});
