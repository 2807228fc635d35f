import { asCheck, type Check } from "@nightjar/protocol";
import type { Mirror } from "@nightjar/workspace";
import type { RunContext } from "./context.ts";
import { describeServices } from "./environment/services.ts";
import { describeHidden } from "./hidden-notes.ts";
import { describeSecrets } from "./secret-variables.ts";
import { describePatch } from "./starting-patch.ts";

const LISTING_CHARS = 600;
/** The listing stands in the service's own note, where a name that is a sentence would read as an order. */
const PLAIN_NAME = /^[\p{L}\p{M}\p{N}._@+-]{1,60}\/?$/u;

/** Without it a model guesses at paths. Hidden names come last, since they would crowd out the rest. */
async function describeTop(mirror: Mirror, commit: string | null): Promise<string> {
  const names = commit ? await mirror.listTop(commit) : [];
  if (names.length === 0) return "It had no files at the start.";
  const shown: string[] = [];
  const plain = names.filter((name) => PLAIN_NAME.test(name));
  for (const name of plain.toSorted((a, b) => Number(a.startsWith(".")) - Number(b.startsWith(".")))) {
    if (JSON.stringify([...shown, name]).length > LISTING_CHARS) break;
    shown.push(name);
  }
  return `At the start it held ${JSON.stringify(shown)}${shown.length < names.length ? " and more" : ""}.`;
}

function describeCheck({ command, folder, paths = [], tier }: Check): string {
  const where = folder ? `, in ${folder}` : "";
  const when = paths.length > 0 ? `, if you change ${paths.join(" ")}` : "";
  return tier === "full"
    ? `This slow check is run for you when you finish${when}${where}: ${command}`
    : `Run this check before you finish${when}${where}: ${command}`;
}

/** A fork inherits its source's briefing, which names the source's branch. */
export function briefingOnBranch(briefing: string, branch: string): string {
  return briefing.replace(/(?<=\nThe git branch is called )\S+(?=\. Today is )/, () => branch);
}

export async function writeBriefing(run: RunContext, mirror: Mirror): Promise<string> {
  const { repo, task, secrets, journal } = run;
  const { base, hidden } = journal.work;
  const facts = [
    `The repository is in /workspace, your working folder. ${await describeTop(mirror, base?.baseCommit ?? null)}`,
    `The git branch is called ${task.branch}. Today is ${new Date().toISOString().slice(0, 10)}.`,
    ...(repo.setup ? [`The repository's setup has been run: ${repo.setup}`] : []),
    ...describePatch(run),
    ...describeServices(repo.services),
    ...describeSecrets(secrets),
    // The first time a note has just said so, which a compaction then drops.
    ...(journal.state.frozen ? describeHidden(hidden) : []),
    ...repo.checks.map(asCheck).map(describeCheck),
  ];
  return facts.join("\n");
}
