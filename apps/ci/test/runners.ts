import { cp, mkdir, mkdtemp, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createRepo, type FixtureRepo } from "@nightjar/testing/git-fixtures";
import { execa, type ResultPromise } from "execa";
import { parse } from "yaml";

export const ROOT = join(import.meta.dirname, "../../..");

type Variables = Record<string, string>;

async function readYaml(path: string) {
  return parse(await readFile(join(ROOT, path), "utf8"));
}

/** The files as a runner gets them: with no node_modules above. */
export async function publishSource(): Promise<FixtureRepo> {
  const source = await createRepo({ "README.md": "Nightjar\n" });
  for (const path of ["action.yml", "apps/ci/package.json", "apps/ci/src"])
    await cp(join(ROOT, path), join(source.path, path), { recursive: true });
  await source.git("add", ".");
  await source.commit({});
  return source;
}

function start(command: string[], cwd: string, env: Variables): ResultPromise<{ all: true; reject: false }> {
  const [file = "", ...args] = command;
  return execa(file, args, {
    cwd,
    env: { PATH: process.env.PATH, CI: "true", ...env },
    extendEnv: false,
    detached: true,
    all: true,
    reject: false,
  });
}

/** As the runner reads GITHUB_OUTPUT and GITHUB_STATE. */
async function readEntries(file: string): Promise<Variables> {
  const entries = (await readFile(file, "utf8")).matchAll(
    /^([^=<\n]+)(?:=([^\n]*)|<<([^\n]+)\n(.*?)\n\3)$/gms,
  );
  return Object.fromEntries([...entries].map(([, name, plain, , long]) => [name, plain ?? long]));
}

export interface GitHubRun {
  source: FixtureRepo;
  folder: string;
  /** The values of the workflow's expressions. */
  context: Variables;
  env: Variables;
  with?: Variables;
}

/** Starts the example workflow's first step, as action.yml describes it. */
export async function startWorkflow({ source, folder, context, ...run }: GitHubRun) {
  const [{ runs, inputs, outputs }, workflow] = await Promise.all([
    readYaml("action.yml"),
    readYaml("examples/github-workflow.yml"),
  ]);
  const [step, nextStep] = workflow.jobs.task.steps;
  const cwd = await mkdtemp(join(folder, "github-"));
  const files = {
    GITHUB_OUTPUT: join(cwd, "output"),
    GITHUB_STATE: join(cwd, "state"),
    GITHUB_STEP_SUMMARY: join(cwd, "summary"),
  };
  for (const file of Object.values(files)) await writeFile(file, "");
  const evaluate = (values: Variables, known: Variables): Variables =>
    Object.fromEntries(
      Object.entries(values).map(([name, text]) => [
        name,
        text.replace(/\$\{\{ (\S+) }}/g, (_, path) => known[path] ?? ""),
      ]),
    );
  const given = { ...evaluate(step.with, context), ...run.with };
  const undeclared = Object.keys(given).find((name) => !(name in inputs));
  if (undeclared) throw new Error(`action.yml has no input ${undeclared}`);
  const env: Variables = {
    GITHUB_JOB: "task",
    GITHUB_ACTION: step.id,
    GITHUB_REF: "refs/heads/main",
    ...files,
    ...run.env,
  };
  for (const name of Object.keys(inputs)) env[`INPUT_${name.toUpperCase()}`] = given[name] ?? "";

  const main = start(["node", join(source.path, runs.main)], cwd, env);
  async function finish() {
    const { exitCode, all: log } = await main;
    const set = await readEntries(files.GITHUB_OUTPUT);
    const results = Object.entries(set).map(([name, value]) => [`steps.${step.id}.outputs.${name}`, value]);
    const next =
      exitCode === 0
        ? await start(
            ["bash", "--noprofile", "--norc", "-ec", nextStep.run],
            cwd,
            evaluate(nextStep.env, Object.fromEntries(results)),
          )
        : null;
    const state = Object.entries(await readEntries(files.GITHUB_STATE)).map(([name, value]) => [
      `STATE_${name}`,
      value,
    ]);
    const post = await start(["node", join(source.path, runs.post)], cwd, {
      ...env,
      ...Object.fromEntries(state),
    });
    const summary = await readFile(files.GITHUB_STEP_SUMMARY, "utf8");
    return {
      exitCode,
      log,
      outputs: set,
      declared: Object.keys(outputs),
      summary,
      next: next?.all,
      post: post.all,
    };
  }
  let log = "";
  main.stdout.on("data", (text) => {
    log += text;
  });
  return { kill: (signal: NodeJS.Signals) => main.kill(signal), log: () => log, done: finish() };
}

/** Runs the example's jobs in an empty project folder. `variables` win, as a project's own do. The script is killed once it has logged `killAt`. */
export async function runPipeline(folder: string, variables: Variables, killAt?: string) {
  const { nightjar: job, "use-the-result": nextJob } = await readYaml("examples/gitlab-ci.yml");
  const cwd = join(folder, `gitlab-${variables.CI_JOB_ID}`);
  await mkdir(cwd);
  const env = { CI_JOB_NAME: "nightjar", CI_COMMIT_BRANCH: "main", ...job.variables, ...variables };
  const shell = (lines: string[], own: Variables) => start(["sh", "-ec", lines.join("\n")], cwd, own);
  const script = shell(job.script, env);
  script.stdout.on("data", (text) => {
    if (killAt && String(text).includes(killAt)) process.kill(-(script.pid as number), "SIGKILL");
  });
  const { exitCode, all: log } = await script;
  const after = await shell(job.after_script, env);
  if (killAt) return { exitCode, after: [after.exitCode, after.all] };
  const dotenv = await readEntries(join(cwd, job.artifacts.reports.dotenv));
  const report = await readFile(join(cwd, job.artifacts.paths[0]), "utf8");
  const next = exitCode === 0 ? await shell(nextJob.script, dotenv) : null;
  return { exitCode, log, after: [after.exitCode, after.all], dotenv, report, next: next?.all };
}
