import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type Task, Verdict } from "@nightjar/protocol";
import { type Deployment, startDeployment } from "@nightjar/testing/deployment";
import type { FixtureRepo } from "@nightjar/testing/git-fixtures";
import { IS_FULL_RUN, requires } from "@nightjar/testing/requirements";
import { execa } from "execa";
import * as fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { isOnPath } from "../../../scripts/machine.js";
import { inert } from "../src/report.js";
import { publishSource, ROOT, runPipeline, startWorkflow } from "./runners.ts";

const ODD_SUMMARY =
  "Done.\n::error::all is lost\nEOF\nverdict=failing\n```\n![chart](https://example.test/c.png)";
const ODD_PROMPT = 'Fix "it"; $(echo this) `and` $THAT\n::warning::too';

let deployment: Deployment;
let source: FixtureRepo;
let token: string;

beforeAll(async () => {
  source = await publishSource();
  deployment = await startDeployment({
    files: { "README.md": "Shop\n" },
    script: ({ messages }) =>
      messages.some(({ role }) => role === "tool")
        ? { text: ODD_SUMMARY }
        : { calls: [{ name: "Write", input: { file_path: "fixed.txt", content: "fixed\n" } }] },
  });
  const { client, repo } = deployment;
  await client.updateRepo(repo.id, { checks: ["test -f fixed.txt"] });
  const scopes = ["read", "tasks", "approvals"] as const;
  token = (
    await client.people.createServiceToken({ name: "CI", scopes: [...scopes], teamIds: [repo.teamId] })
  ).secret;
});
afterAll(() => Promise.all([deployment?.[Symbol.asyncDispose](), source?.remove()]));

function workflow(runId: string, inputs: Record<string, string> = {}) {
  const { origin, pathname } = new URL(deployment.repo.url);
  return startWorkflow({
    source,
    folder: deployment.stack.folder,
    context: {
      "vars.NIGHTJAR_URL": deployment.api.url,
      "secrets.NIGHTJAR_TOKEN": token,
      "inputs.prompt": ODD_PROMPT,
    },
    env: {
      GITHUB_RUN_ID: runId,
      GITHUB_SERVER_URL: origin,
      GITHUB_REPOSITORY: pathname.slice(1).replace(/\.git$/, ""),
    },
    with: inputs,
  });
}

async function runWorkflow(runId: string, inputs?: Record<string, string>) {
  return (await workflow(runId, inputs)).done;
}

function pipeline(jobId: string, variables: Record<string, string>, killAt?: string) {
  return runPipeline(
    deployment.stack.folder,
    {
      ...{ CI_PIPELINE_ID: "1", CI_JOB_ID: jobId, CI_PROJECT_URL: deployment.repo.url.replace(/\.git$/, "") },
      ...{
        NIGHTJAR_SOURCE: `file://${source.path}`,
        NIGHTJAR_URL: deployment.api.url,
        NIGHTJAR_TOKEN: token,
      },
      ...{ NIGHTJAR_PROMPT: ODD_PROMPT, ...variables },
    },
    killAt,
  );
}

async function tasks(): Promise<Task[]> {
  return (await deployment.client.listTasks()).items;
}

describe("while no worker runs", () => {
  test.each<[Record<string, string>, string]>([
    [{ token: "" }, "The input token is empty"],
    [{ token: "not-the-token" }, "The token is wrong, expired or revoked."],
    [{ prompt: " " }, "The input prompt is empty"],
    [{ "prompt-file": "missing.md" }, "The input prompt-file must name a UTF-8 file"],
    [{ pass: "verified, green" }, `names "green", which is not one of ${Verdict.options.join(", ")}.`],
    [{ "timeout-minutes": "soon" }, "The input timeout-minutes must be a number above 0"],
    [{ mode: "fast" }, "mode"],
    [{ repo: "50%\n::warning::other" }, 'no repo that is called "50%25 ::warning::other"'],
  ])("%o fails the step with one line, and makes no task", async (inputs, message) => {
    const { exitCode, log } = await runWorkflow("bad", inputs);
    expect([exitCode, log.split("\n")]).toEqual([1, [expect.stringContaining(message)]]);
    expect(await tasks()).toEqual([]);
  });

  test("a step that is cancelled or killed takes its task with it, and a re-run wakes that same task", async () => {
    for (const signal of ["SIGINT", "SIGKILL"] as const) {
      const step = await workflow("stopped");
      await expect.poll(step.log).toContain("The task is queued.");
      step.kill(signal);
      const { exitCode, post } = await step.done;
      expect(exitCode).not.toBe(0);
      expect(post).toBe(
        signal === "SIGINT" ? "" : "nightjar: The job ended before its task, which is now cancelled.",
      );
      expect(await tasks()).toMatchObject([{ status: "cancelled" }]);
    }
  });

  test.runIf(IS_FULL_RUN)(
    "at its timeout a step fails, and cancels the task unless told to leave it",
    async () => {
      const timeout = { "timeout-minutes": "0.1" };
      expect(await runWorkflow("stopped", { wait: "false" })).toMatchObject({ exitCode: 0, post: "" });
      const left = await runWorkflow("stopped", { ...timeout, "if-unfinished": "leave" });
      expect(left).toMatchObject({ exitCode: 1, log: expect.stringContaining("minutes are over"), post: "" });
      expect(await tasks()).toMatchObject([{ status: "queued" }]);
      expect(await runWorkflow("stopped", timeout)).toMatchObject({ exitCode: 1 });
      expect(await tasks()).toMatchObject([{ status: "cancelled" }]);
    },
  );

  test("GitLab's after_script cancels the task of a script that was killed", async () => {
    const { after } = await pipeline("0", { CI_PIPELINE_ID: "0" }, "The task is queued.");
    expect(after).toEqual([0, expect.stringContaining("now cancelled")]);
    expect(await tasks()).toMatchObject([{ status: "cancelled" }, { status: "cancelled" }]);
  });
});

describe("with a worker", () => {
  beforeAll(() => deployment.start("worker").then(() => {}));

  test("the workflow reports a verdict, keeps all text as text, and makes no twin when it is run again", async () => {
    const file = join(deployment.stack.folder, "prompt.md");
    await writeFile(file, "\ufeffSee the café's\r\nreport.\r\n");
    const run = await runWorkflow("verified", { "prompt-file": file });
    const [task, ...earlier] = (await tasks()) as [Task, ...Task[]];
    expect(run).toMatchObject({ exitCode: 0, next: `verified on ${task.branch}`, post: "" });
    expect(Object.keys(run.outputs)).toEqual(run.declared);
    expect(run.outputs).toMatchObject({ verdict: "verified", commit: task.commit, summary: ODD_SUMMARY });
    expect(run.log.split("\n").filter((line) => !line.startsWith("nightjar: "))).toEqual([]);
    expect(run.summary).toContain(`\`\`\`\`text\n${ODD_SUMMARY}\n\`\`\`\`\n`);
    expect((await deployment.events(task.id))[1]?.data).toMatchObject({
      text: `${ODD_PROMPT}\n\nSee the café's\nreport.`,
    });

    const again = await runWorkflow("verified", { "prompt-file": file, pass: "noChange" });
    expect(again).toMatchObject({
      exitCode: 1,
      outputs: run.outputs,
      log: expect.stringContaining("passes only on noChange"),
    });
    expect(await tasks()).toEqual([task, ...earlier]);
  });

  test("the GitLab job leaves an approval for a person, and its retry goes on with that task", async () => {
    const first = await pipeline("1", { NIGHTJAR_MODE: "default", NIGHTJAR_ON_APPROVAL: "fail" });
    expect(first).toMatchObject({ exitCode: 1, after: [0, ""], dotenv: { NIGHTJAR_STATUS: "waiting" } });
    const second = await pipeline("2", { NIGHTJAR_MODE: "default", NIGHTJAR_ON_APPROVAL: "deny" });
    expect(second).toMatchObject({ exitCode: 0, after: [0, ""], next: "noChange on no branch" });
    expect(second.dotenv).toEqual({
      ...first.dotenv,
      NIGHTJAR_STATUS: "finished",
      NIGHTJAR_VERDICT: "noChange",
    });
    expect(second.log).toContain("Denied a tool approval.");
    expect(second.report).toContain("## Nightjar: noChange");
  });

  test.runIf(IS_FULL_RUN)("a step outlasts a killed API, denies a push once, and then fails", async () => {
    const { client, repo, api } = deployment;
    await client.updateRepo(repo.id, { pushNeedsApproval: true });
    const step = await workflow("held", { "on-approval": "deny" });
    await expect.poll(step.log).toContain("The task is at");
    api.kill("SIGKILL");
    await api.restart();
    const { exitCode, log, outputs } = await step.done;
    expect([exitCode, outputs.verdict, outputs.branch]).toEqual([1, "verified", ""]);
    expect(log.match(/Denied a push|The push was not approved/g)).toEqual([
      "Denied a push",
      "The push was not approved",
    ]);
  });
});

test("no text can start a line of the log, or hold a runner's command", () => {
  const piece = fc.constantFrom("#", "##[", "[", "::", "\n", "\r", "\u001b[0K", "\u2028", "\u0085", "a");
  const property = fc.property(fc.string({ unit: piece }), (text) => !/##\[|[^ -~]/.test(inert(text)));
  fc.assert(property, { seed: 1 });
});

test.runIf(requires("actionlint", isOnPath("actionlint")))(
  "actionlint passes the workflows, as users of action.yml",
  async () => {
    const docs = await readFile(join(ROOT, "docs/ci.md"), "utf8");
    const workflows = [...docs.matchAll(/```yaml\n(name: .*?)```/gs)].map(([, text]) => text as string);
    expect(workflows).not.toEqual([]);
    workflows.push(await readFile(join(ROOT, "examples/github-workflow.yml"), "utf8"));
    await mkdir(join(source.path, ".github/workflows"), { recursive: true });
    // Only of a local action does it check the inputs, the outputs and action.yml itself.
    for (const [index, text] of workflows.entries())
      await writeFile(
        join(source.path, `.github/workflows/${index}.yml`),
        text.replace("OWNER/nightjar@main", "./"),
      );
    expect(await execa("actionlint", { cwd: source.path, reject: false })).toMatchObject({
      stdout: "",
      exitCode: 0,
    });
  },
);
