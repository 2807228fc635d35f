import { mkdir, readFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import {
  MAX_REPEATS,
  type Plan,
  RunFolder,
  readRun,
  requireComparable,
  runSuite,
  summarise,
} from "@nightjar/eval";
import { TaskLimits } from "@nightjar/protocol";
import { z } from "zod";
import { settingsFor } from "../settings-for.ts";
import { tell } from "../terminal.ts";
import { chooseModels, type ModelOptions, saveModels } from "./models.ts";
import { printSummary, type ReportOptions } from "./report.ts";
import { startRig } from "./rig.ts";
import { openSuite, type Selection } from "./suites.ts";

export interface RunOptions extends Selection, ReportOptions, ModelOptions, Partial<TaskLimits> {
  localModel?: string | true;
  instructions?: string;
  repeats: number;
  parallel?: number;
  out?: string;
  resume?: boolean;
}

function limitsOf(ofSuite: TaskLimits, options: RunOptions): TaskLimits {
  const { data, error } = TaskLimits.safeParse({ ...ofSuite, ...options });
  if (error) throw new Error(z.prettifyError(error));
  return data;
}

function blame(option: string): (error: Error) => never {
  return ({ message }) => {
    throw new Error(`Cannot use ${option}: ${message}`);
  };
}

/** Only a folder can be hidden. A run's file under another name has no transcripts beside it. */
function foldersOfRun(path: string | undefined): string[] {
  if (path === undefined) return [];
  if (!path.endsWith(".json")) return [resolve(path)];
  return basename(path) === "run.json" ? [dirname(resolve(path))] : [];
}

export async function runEval(
  suiteFolder: string | undefined,
  options: RunOptions,
  signal: AbortSignal,
): Promise<void> {
  const { repeats, resume, against, localModel } = options;
  if (repeats > MAX_REPEATS)
    throw new Error(`--repeats is at most ${MAX_REPEATS}. More tasks tell more than that.`);
  if (resume && options.out === undefined) throw new Error("--resume needs --out, the folder of the run.");
  const out = resolve(
    options.out ?? join("eval-runs", new Date().toISOString().slice(0, 19).replaceAll(":", "-")),
  );
  const settings = settingsFor("eval");
  const models = localModel === undefined ? await chooseModels(options, settings.model) : [];
  const earlier = against === undefined ? null : await readRun(against);
  const instructions =
    options.instructions === undefined
      ? ""
      : await readFile(options.instructions, "utf8").catch(blame("--instructions"));
  await using suite = await openSuite(suiteFolder, options);
  const { scratch, exams } = suite;
  const limits = limitsOf(suite.limits, options);

  // Transcripts quote the hidden checks, and only a folder that exists as the service starts is hidden.
  if (!resume) await mkdir(out, { recursive: true }).catch(blame("--out"));
  // A local model answers one request at a time, and an attempt would spend its minutes in the queue.
  const concurrency = options.parallel ?? (localModel === undefined ? settings.concurrency : 1);
  await using rig = await startRig({
    scratch,
    hiddenFolders: [...suite.hiddenFolders, out, ...foldersOfRun(against)],
    settings: { ...settings, model: models[0] ?? null, concurrency },
    localModel,
    signal,
  });
  const plan: Plan = {
    version: settings.version,
    models: localModel === undefined ? models.map(({ name }) => name) : [rig.model],
    tasks: Object.fromEntries(exams.map(({ task, fingerprint }) => [task.id, fingerprint])),
    limits,
    instructions,
    repeats,
  };
  if (earlier) requireComparable(plan, earlier);
  await saveModels(rig.client, models);
  for (const { id } of (await rig.client.people.listTeams()).items)
    await rig.client.agentConfig.saveTeamInstructions(id, { text: instructions });

  const folder = await (resume ? RunFolder.resume(out, plan) : RunFolder.create(out, plan));
  tell(`The run is saved in ${out} as it goes.`);
  await runSuite(rig, exams, folder, concurrency);
  printSummary(summarise(folder.run, earlier), options);
}
