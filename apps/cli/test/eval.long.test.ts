import { join } from "node:path";
import { readRun, readSuite } from "@nightjar/eval";
import { createRepo } from "@nightjar/testing/git-fixtures";
import { type ScriptedReply, startModelServer } from "@nightjar/testing/model-server";
import { type Stack, startStack } from "@nightjar/testing/stack";
import { expect, onTestFinished, test } from "vitest";

const LONG = { timeout: 30 * 60_000 };

async function newStack(): Promise<Stack> {
  const stack = await startStack({ parts: [], database: "embedded" });
  onTestFinished(() => stack.stop());
  return stack;
}

function bash(command: string): ScriptedReply {
  return { calls: [{ name: "Bash", input: { command } }] };
}

test("each of our tasks fails untouched, and passes with its reference solution", LONG, async () => {
  const { code, output } = await (await newStack()).run(["eval", "check"]);
  expect(output.match(/: sound$/gm), output).toHaveLength(20);
  expect(code).toBe(0);
});

test("a suite is built from history, and a run of it goes on after a kill", LONG, async () => {
  const stack = await newStack();
  const [suite, out] = [join(stack.folder, "suite"), join(stack.folder, "run")];
  const repo = await createRepo({ value: "1\n", "tests/run.sh": "grep 1 value\n" }, { parent: stack.folder });
  const sound = await repo.commit({ value: "2\n", "tests/run.sh": "grep 2 value\n" }, "Make the value 2");
  await repo.commit({ other: "x\n", "tests/run.sh": "grep -x 2 value\n" }, "Tidy");
  await repo.commit({ value: "3\n", "tests/run.sh": "grep 4 value\n" }, "Break it");

  const built = await stack.run(["eval", "build", repo.path, "--out", suite, "--check", "bash tests/run.sh"]);
  expect(built.output).toMatch(/fail on the reference solution.*pass with nothing changed.*is kept/s);
  expect((await readSuite(suite)).tasks).toMatchObject([{ commit: sound }]);

  const hanging = Promise.withResolvers<void>();
  const question = { question: "Which?", header: "Value", options: [{ label: "1" }, { label: "2" }] };
  const replies: ScriptedReply[] = [
    ...[
      { calls: [{ name: "AskUserQuestion", input: { questions: [question] } }] },
      bash("echo 2 > value"),
      { text: "Done." },
    ],
    { text: "Thinking", hold: () => new Promise(() => hanging.resolve()) },
    ...["ls", "pwd", "date"].map(bash),
    { text: "Nothing to do." },
  ];
  const server = await startModelServer(() => replies.shift() ?? { status: 400 });
  onTestFinished(() => server.close());
  const env = { NIGHTJAR_MODEL: "openai-compatible/scripted", NIGHTJAR_MODEL_URL: server.url };
  const args = [
    "eval",
    suite,
    "--out",
    out,
    "--repeats",
    "3",
    "--parallel",
    "1",
    "--max-steps",
    "3",
    "--max-usd",
    "1",
  ];
  const first = stack.spawn(args, env);
  await Promise.race([hanging.promise, first.exited]);
  first.kill("SIGKILL");
  await first.exited;
  expect((await readRun(out)).attempts, first.output()).toMatchObject([{ outcome: "solved" }]);
  expect(server.requests[1]?.messages.at(-1)?.text).toContain("Nobody is there");
  expect(first.output()).toContain("have no price, so the spend limit does not count them");

  const resumed = await stack.run([...args, "--resume"], env);
  expect(resumed).toMatchObject({
    code: 0,
    output: expect.stringContaining("Solved 1 of 3 attempts at 1 task"),
  });
  expect((await readRun(out)).attempts.map(({ cause }) => cause)).toEqual([null, "maxSteps", "noChange"]);
});
