import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { hasEnded, type Repo, shortCommand, type Task } from "@nightjar/protocol";
import { allItems, type NightjarClient } from "@nightjar/sdk";
import { type Embedded, startEmbedded } from "../embedded.ts";
import { settingsFor } from "../settings-for.ts";
import { tell } from "../terminal.ts";
import { Interrupted, UsageError } from "./exit-codes.ts";
import { readCheckout } from "./find-repo.ts";
import { type Attendance, whoAnswers } from "./follow.ts";
import { loadFiles, readMessage } from "./input.ts";
import { untilStopped } from "./invoke.ts";
import { report } from "./report.ts";
import { startingPoint } from "./starting-point.ts";
import { type Order, submit } from "./submit.ts";
import type { Row } from "./summary.ts";
import type { RunOptions } from "./task-options.ts";
import { progressTeller, watch } from "./watch.ts";
import { oneLine, shortId } from "./words.ts";

const CANCEL_TIMEOUT_MS = 20_000;
const DATA_NAME = "local";

/** In the server's layer a host may be a private one, such as a company's mirror. The default rules stay. */
async function allowHosts(client: NightjarClient, allowedDomains: string[] | undefined): Promise<void> {
  const { settings } = await client.updatePolicy({ settings: null });
  if (!allowedDomains) return;
  const network = { ...settings.sandbox?.network, allowedDomains };
  await client.updatePolicy({ settings: { ...settings, sandbox: { ...settings.sandbox, network } } });
}

/** Each run says again what the repo needs. Only the hosts that were allowed for the repo carry over. */
async function register(client: NightjarClient, root: string, options: RunOptions): Promise<Repo> {
  const repos = await allItems((after) => client.listRepos({ after }));
  const { id } = repos.find(({ url }) => url === root) ?? (await client.createRepo({ url: root }));
  await allowHosts(client, options.allowHost);
  const isGiven = options.setup !== undefined && options.check !== undefined;
  const {
    found: _,
    notes,
    ...proposed
  } = isGiven
    ? { image: null, sudo: false, variables: {}, services: [], setup: null, checks: [], found: [], notes: [] }
    : await client.proposeEnvironment(id);
  const repo = await client.updateRepo(id, {
    ...proposed,
    setup: (options.setup ?? proposed.setup)?.trim() || null,
    checks: options.check?.filter((command) => command.trim()) ?? proposed.checks,
  });
  const say = progressTeller(options);
  if (repo.image) say(`Image: ${repo.image}${repo.sudo ? ", with sudo in setup" : ""}`);
  if (repo.setup) say(`Setup: ${oneLine(repo.setup)}`);
  for (const { name } of repo.services) say(`Service: ${name}`);
  for (const check of repo.checks)
    if (typeof check === "string") say(`Check: ${oneLine(shortCommand(check))}`);
  if (repo.checks.length === 0) say("There are no checks, so the work cannot be verified. --check adds one.");
  for (const note of notes) say(note);
  return repo;
}

/** The worker saves the work so far before the task ends. */
async function cancel(client: NightjarClient, { id }: Task): Promise<Task> {
  await client.cancelTask(id);
  const signal = AbortSignal.timeout(CANCEL_TIMEOUT_MS);
  return client.waitForTask(id, { signal }).catch(() => client.getTask(id));
}

/** With the service gone, work that reached no branch would be out of reach. */
async function saveUndelivered(client: NightjarClient, task: Task, folder: string): Promise<string | null> {
  if (task.status === "finished" && !task.held) return null;
  const patch = await (await client.getPatch(task.id)).bytes();
  if (patch.length === 0) return null;
  const file = join(folder, `${shortId(task.id)}.patch`);
  await writeFile(file, patch, { mode: 0o600 });
  return file;
}

async function work(
  stack: Embedded,
  order: Order & { repoId: string },
  options: RunOptions & { attendance: Attendance; signal: AbortSignal; patchFolder: string },
): Promise<void> {
  const { client } = stack;
  const made = await submit(client, order, options);
  const task = await watch(client, made, options).catch(async (error: unknown) => {
    if (error instanceof Interrupted) tell("\nCancelling the task, and stopping.");
    const cancelled = await cancel(client, made);
    const file = await saveUndelivered(client, cancelled, options.patchFolder);
    const kept = cancelled.commit ? `Its work is on ${cancelled.branch}.` : "It had changed nothing.";
    const words = file ? `Its work so far is in ${file}, for \`git apply\`.` : kept;
    if (error instanceof Interrupted) throw new Interrupted(words);
    tell(words);
    throw error;
  });
  const ended = hasEnded(task.status) ? task : await cancel(client, task);
  const patchFile = await saveUndelivered(client, ended, options.patchFolder);
  const rows: Row[] = [
    ["Patch", [patchFile]],
    ["Log", [task.status === "failed" && stack.logFile]],
    [
      "Next",
      task.commit ? [`git diff ${task.baseBranch}...${task.branch}`, `git switch ${task.branch}`] : [],
    ],
  ];
  await report(client, task, { ...options, rows, extra: { patchFile } });
  // Nothing can continue it, and a later run clears its sandbox's disk away.
  if (hasEnded(ended.status)) await client.deleteTask(task.id);
}

export async function runLocal(given: string[], flags: RunOptions, signal: AbortSignal): Promise<void> {
  // In `--local-model "Fix the cart"`, the flag has taken the prompt for its choice.
  const tookPrompt = given.length === 0 && /\s/.test(String(flags.localModel));
  const words = tookPrompt ? [String(flags.localModel)] : given;
  const options = { ...flags, localModel: tookPrompt || flags.localModel };
  if (options.onApproval === "wait")
    throw new UsageError("With --local, nobody else could answer an approval.");
  const attendance = { onApproval: whoAnswers(options.onApproval, "deny"), hasOthers: false };
  const prompt = await untilStopped(readMessage(words, "prompt"), signal);
  const files = await untilStopped(loadFiles(options.attach), signal);
  const checkout = await readCheckout(process.cwd());
  if (!checkout) throw new Error(`${process.cwd()} is not in a git checkout, which --local works on.`);
  const { root, places } = checkout;
  const start = await startingPoint({ root, remote: null }, options);
  if (!options.quiet) for (const note of start.notes) tell(note);

  const settings = settingsFor("run");
  const say = progressTeller(options);
  const repoFolders = places.filter(({ remote }) => remote === null).map(({ key }) => key);
  const { localModel } = options;
  await using stack = await startEmbedded({
    name: DATA_NAME,
    settings,
    repoFolders,
    localModel,
    onProgress: say,
    signal,
  });
  for (const caveat of stack.caveats) say(caveat);
  say(`\nRepo: ${root}\nModel: ${stack.model}`);
  const repo = await register(stack.client, root, options);
  say("");
  const patchFolder = join(settings.dataDir, DATA_NAME);
  await work(
    stack,
    { repoId: repo.id, prompt, files, start },
    { ...options, attendance, signal, patchFolder },
  );
}
