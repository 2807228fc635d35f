import { parse } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  BATCH_LIMITS,
  type Batch,
  type BatchDetail,
  type BatchPreview,
  counted,
  type Repo,
} from "@nightjar/protocol";
import { allItems, type NightjarClient, patiently } from "@nightjar/sdk";
import { tell } from "../terminal.ts";
import { exitCodeOf, Interrupted, UsageError } from "./exit-codes.ts";
import { findRepo } from "./find-repo.ts";
import { idIn, theOne } from "./find-task.ts";
import { readBytes, readText, STANDARD_INPUT } from "./input.ts";
import { paintFor, printJson, printLines } from "./output.ts";
import { printTasks } from "./read-tasks.ts";
import { findServer, type Server } from "./server.ts";
import { rowLines } from "./summary.ts";
import { printTable } from "./table.ts";
import type { BatchOptions, CommonOptions } from "./task-options.ts";
import { dollars, oneLine, relative, shortId, statusInWords } from "./words.ts";

const POLL_MS = 2000;

function pageOf({ url }: Server, { id }: Batch): string {
  return `${url}/batches/${id}`;
}

function countsInWords({ counts }: Batch): string {
  const present = Object.entries(counts).filter(([, count]) => count > 0);
  return present.map(([state, count]) => `${count} ${state}`).join(", ");
}

async function findBatchId(client: NightjarClient, reference: string): Promise<string> {
  const { whole, matches } = idIn(reference, "batch");
  if (whole) return whole;
  const batches = await allItems((after) => client.batches.listBatches({ after, limit: 200 }));
  const found = batches.filter(({ id }) => matches(id));
  return theOne(found, { reference, noun: "batch", list: "nightjar batch ls" }).id;
}

/** The team, and the repo of the tasks that name none. */
async function findHome(
  client: NightjarClient,
  { repo: named, team }: BatchOptions,
): Promise<{ teamId: string; repoId?: string }> {
  const finding = findRepo(client, process.cwd(), named);
  // Outside a checkout, the file can still name every task's repo.
  const repo: Repo | null = named === undefined ? await finding.catch(() => null) : await finding;
  if (repo && team === undefined) return { teamId: repo.teamId, repoId: repo.id };
  const { teams } = await client.me();
  const wanted = teams.filter(
    ({ id, name }) => team === undefined || id === team || name.toLowerCase() === team.toLowerCase(),
  );
  const [only] = wanted;
  if (!only || wanted.length > 1)
    throw new UsageError(`Pass --repo, or --team with one of: ${teams.map(({ name }) => name).join(", ")}.`);
  return { teamId: only.id, repoId: named !== undefined || repo?.teamId === only.id ? repo?.id : undefined };
}

async function printPreview(client: NightjarClient, { tasks }: BatchPreview): Promise<void> {
  const names = new Map(
    (await allItems((after) => client.listRepos({ after }))).map(({ id, name }) => [id, name]),
  );
  await printTable(
    ["#", "REPO", "AFTER", "PROMPT"],
    tasks.map(({ repoId, after, issue, prompt }, at) => [
      String(at + 1),
      names.get(repoId) ?? repoId,
      after === undefined ? "" : String(after + 1),
      [issue && `Issue ${issue}`, prompt].filter(Boolean).join(": "),
    ]),
  );
}

async function printBatch(server: Server, batch: BatchDetail, { json }: CommonOptions): Promise<void> {
  if (json) return printJson({ ...batch, url: pageOf(server, batch) });
  const paint = paintFor(process.stdout);
  const { status, startAt, deadline, spentUsd, maxUsd, unpricedCalls, stoppedBy, rehearsals } = batch;
  const unpriced = unpricedCalls > 0 ? `, and ${counted(unpricedCalls, "call")} without a price` : "";
  await printLines([
    `${paint(oneLine(batch.name), "bold")} ${paint(shortId(batch.id), "dim")}`,
    ...rowLines(
      [
        ["State", [`${statusInWords(status)[0]}: ${countsInWords(batch)}`, stoppedBy?.message]],
        ["Starts", [status === "scheduled" && relative(startAt)]],
        ["Deadline", [deadline && relative(deadline)]],
        ["Spent", [`${dollars(spentUsd)}${maxUsd === null ? "" : ` of ${dollars(maxUsd)}`}${unpriced}`]],
        [
          "Problems",
          rehearsals.flatMap(({ repoName, problems }) => problems.map((each) => `${repoName}: ${each}`)),
        ],
        ["Page", [pageOf(server, batch)]],
      ],
      paint,
    ),
    "",
  ]);
  await printTasks(batch.entries.map(({ task }) => task));
}

/** Until none of its tasks runs or could start unaided. A restart of the service does not end the wait. */
async function untilEnded(
  client: NightjarClient,
  first: BatchDetail,
  signal: AbortSignal,
): Promise<BatchDetail> {
  let batch = first;
  let told = "";
  while (batch.endedAt === null) {
    if (process.stderr.isTTY && countsInWords(batch) !== told) tell(countsInWords(batch));
    told = countsInWords(batch);
    try {
      await sleep(POLL_MS, undefined, { signal });
      batch = await patiently(() => client.batches.getBatch(first.id), { signal });
    } catch (error) {
      if (!signal.aborted) throw error;
      throw new Interrupted(`\nThe batch goes on. \`nightjar batch cancel ${shortId(batch.id)}\` stops it.`);
    }
  }
  process.exitCode = Math.max(0, ...batch.entries.map(({ task }) => exitCodeOf(task)));
  return batch;
}

export async function startBatch(
  given: string | undefined,
  options: BatchOptions,
  signal: AbortSignal,
): Promise<void> {
  if (given === undefined && process.stdin.isTTY)
    throw new UsageError(
      "Name a file with a task on each line, or a CSV file. `nightjar batch --help` has examples.",
    );
  const file = given ?? STANDARD_INPUT;
  const content =
    options.csv || /\.[ct]sv$/i.test(file)
      ? { csv: (await readBytes(file, BATCH_LIMITS.csvBytes)).toString("base64") }
      : { list: await readText(file, BATCH_LIMITS.listChars) };
  const server = await findServer(options);
  const { client } = server;
  const home = await findHome(client, options);
  const preview = await client.batches.previewBatch({ ...home, ...content });
  for (const note of preview.notes) tell(note);
  if (options.dryRun) return options.json ? printJson(preview) : printPreview(client, preview);
  signal.throwIfAborted();
  const { mode, model, priority, maxUsd, maxRunning, maxToReview, rehearse, start, deadline } = options;
  const startAt = start?.(new Date());
  const batch = await client.batches.createBatch({
    ...{ mode, model, priority, maxUsd, maxRunning, maxToReview, rehearse },
    name:
      options.name ?? (file === STANDARD_INPUT ? "From the command line" : oneLine(parse(file).name, 100)),
    teamId: home.teamId,
    tasks: preview.tasks,
    startAt: startAt?.toISOString(),
    deadline: deadline?.(startAt ?? new Date()).toISOString(),
  });
  if (options.wait) return printBatch(server, await untilEnded(client, batch, signal), options);
  await (options.json || process.stdout.isTTY ? printBatch(server, batch, options) : printLines([batch.id]));
}

export async function listBatches(options: CommonOptions & { limit: number }): Promise<void> {
  const server = await findServer(options);
  const { items } = await server.client.batches.listBatches({ limit: options.limit });
  if (options.json) return printJson(items.map((batch) => ({ ...batch, url: pageOf(server, batch) })));
  if (items.length === 0) return process.stdout.isTTY ? tell("There are no batches.") : undefined;
  await printTable(
    ["ID", "STATE", "TASKS", "NAME"],
    items.map((batch) => [shortId(batch.id), statusInWords(batch.status), countsInWords(batch), batch.name]),
  );
}

export async function showBatch(
  reference: string,
  options: CommonOptions & { wait?: boolean },
  signal: AbortSignal,
): Promise<void> {
  const server = await findServer(options);
  const { client } = server;
  const batch = await client.batches.getBatch(await findBatchId(client, reference));
  await printBatch(server, options.wait ? await untilEnded(client, batch, signal) : batch, options);
}

export async function cancelBatch(reference: string, options: CommonOptions): Promise<void> {
  const server = await findServer(options);
  const { client } = server;
  await printBatch(server, await client.batches.cancelBatch(await findBatchId(client, reference)), options);
}
