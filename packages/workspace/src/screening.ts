import { type BranchChange, GitError, type PathPolicy, type SecretSpellings } from "./contract.ts";
import { ANY_NAME, hiddenBy, ruleAgainst } from "./hidden-files.ts";
import type { LfsFiles } from "./lfs-files.ts";
import type { TaskStore } from "./task-store.ts";
import {
  type Change,
  changesBetween,
  displayPath,
  type Entry,
  filesIn,
  LINK_MODE,
  listPaths,
  type RawPath,
  renamesBetween,
  SUBMODULE_MODE,
} from "./trees.ts";

export interface Screening {
  task: TaskStore;
  lfs: LfsFiles;
  policy: PathPolicy;
  secrets: SecretSpellings[];
  /** What people changed, oldest first, where the commit brings that along. */
  merged: BranchChange[];
  parentTree: string;
  tree: string;
  message: string;
}

const NAMED_CAUSES = 10;

function blobOf(entry: Entry | null | undefined): string[] {
  return entry && entry.mode !== SUBMODULE_MODE ? [entry.id] : [];
}

/** A link to a folder gives that folder's files new paths. Those hidden wherever they lie are not the agent's. */
async function pathsChangedBy(
  { task: { objects }, policy, tree }: Screening,
  { path, after }: Change,
): Promise<RawPath[]> {
  if (after?.mode !== LINK_MODE || path.includes("\n")) return [path];
  const found = await objects.gitLine(["cat-file", "--batch-check", "--follow-symlinks"], {
    input: Buffer.from(`${tree}:${path}\n`, "latin1"),
  });
  const folder = /^([\da-f]{40}) tree \d+$/.exec(found)?.[1];
  const files = (folder ? await filesIn(objects, folder) : []).filter((file) =>
    [path, ANY_NAME].some((parent) => !ruleAgainst(policy, "read", `${parent}/${file.path}`)),
  );
  return [path, ...files.map((file) => `${path}/${file.path}`)];
}

async function deniedEdits(screening: Screening, changes: Change[]): Promise<[string, RawPath][]> {
  const denied: [string, RawPath][] = [];
  for (const change of changes) {
    const paths = await pathsChangedBy(screening, change);
    const rule = paths
      .values()
      .map((path) => ruleAgainst(screening.policy, "edit", path))
      .find(Boolean);
    if (rule) denied.push([`The ${rule.layer} layer's rule ${rule.text} denies changes to`, change.path]);
  }
  return denied;
}

/** The names of the secrets in each blob. */
async function searchBlobs(
  { task, lfs, secrets, policy }: Screening,
  ids: string[],
): Promise<Map<string, string[]>> {
  const needles = secrets.map(({ name, spellings }) => ({
    name,
    // Windows tools save text as UTF-16.
    forms: spellings.flatMap((spelling) => [Buffer.from(spelling), Buffer.from(spelling, "utf16le")]),
  }));
  const found = new Map<string, string[]>();
  for await (const { id, bytes } of task.objects.readBlobs([...new Set(ids)])) {
    const content = (await lfs.contentOf(bytes, hiddenBy(policy))) ?? bytes;
    const held = needles.filter(({ forms }) => forms.some((form) => content.includes(form)));
    if (held.length > 0)
      found.set(
        id,
        held.map(({ name }) => name),
      );
  }
  return found;
}

function secretsIn(text: string, secrets: SecretSpellings[]): string[] {
  return secrets
    .filter(({ spellings }) => spellings.some((form) => text.includes(form)))
    .map(({ name }) => name);
}

/** A file may keep a value that it held in the base, on the branch or in people's version, also when it is moved. */
async function addedSecrets(
  screening: Screening,
  changes: Change[],
  peoples: Map<RawPath, Entry | null>,
): Promise<[string, RawPath][]> {
  const { task, secrets, parentTree, tree } = screening;
  if (secrets.length === 0) return [];
  const inPath = (path: RawPath): string[] => secretsIn(displayPath(path), secrets);
  // Only a file that was moved, or changed its mode, can be of any size.
  const moved = new Set(
    changes.flatMap(({ before, after }) => (!after || after.id === before?.id ? blobOf(before) : [])),
  );
  const fresh = changes.flatMap(({ after }) => blobOf(after)).filter((id) => !moved.has(id));
  const found = await searchBlobs(screening, fresh);
  const suspects = changes.filter(
    ({ path, before, after }) => found.has(after?.id ?? "") || (!before && inPath(path).length > 0),
  );
  if (suspects.length === 0) return [];

  const renames = await renamesBetween(task.objects, parentTree, tree);
  const oldPaths = new Map(renames.entries().map(([oldPath, path]) => [path, oldPath]));
  const entriesIn = async (from: string): Promise<Map<RawPath, Entry | null>> =>
    new Map((await changesBetween(task.objects, from, tree)).map(({ path, before }) => [path, before]));
  const onBranch = await entriesIn(parentTree);
  const inBase = await entriesIn(task.start.tree);
  const earlier = (path: RawPath): string[] =>
    [path, oldPaths.get(path) ?? path].flatMap((name) =>
      [onBranch, inBase, peoples].flatMap((entries) => blobOf(entries.get(name))),
    );
  const heldBefore = await searchBlobs(
    screening,
    suspects.flatMap(({ path }) => earlier(path)),
  );
  // What does not differ from the base has been put back as it was.
  return suspects
    .filter(({ path }) => inBase.has(path))
    .flatMap(({ path, before, after }) => {
      const old = new Set(earlier(path).flatMap((id) => heldBefore.get(id) ?? []));
      const inContent = (found.get(after?.id ?? "") ?? []).filter((name) => !old.has(name));
      return [
        ...inContent.map((name) => `The value of the secret ${name} is in`),
        ...(before ? [] : inPath(path)).map((name) => `The value of the secret ${name} is in the path`),
      ].map((cause): [string, RawPath] => [cause, path]);
    });
}

export function withoutValues(text: string, secrets: SecretSpellings[]): string {
  return secrets
    .flatMap(({ name, spellings }) => spellings.map((form) => ({ name, form })))
    .toSorted((a, b) => b.form.length - a.form.length)
    .reduce((rest, { name, form }) => rest.replaceAll(form, `[${name}]`), text);
}

/** Rejects with `withheld` when a commit would change a path that Edit is denied, or hold a secret's value. */
export async function screenCommit(screening: Screening): Promise<void> {
  const { task, secrets, merged, parentTree, tree, message } = screening;
  const peoples = new Map<RawPath, Entry | null>();
  for (const { from, to } of merged) {
    for (const { path, after } of await changesBetween(task.objects, from, to)) peoples.set(path, after);
  }
  const isPeoples = ({ path, after }: Change): boolean =>
    peoples.has(path) && peoples.get(path)?.id === after?.id && peoples.get(path)?.mode === after?.mode;
  const changes = (await changesBetween(task.objects, parentTree, tree)).filter(
    (change) => !isPeoples(change),
  );
  const findings = [
    ...(await deniedEdits(screening, changes)),
    ...(await addedSecrets(screening, changes, peoples)),
  ];
  const causes = [
    ...[...Map.groupBy(findings, ([cause]) => cause)].map(
      ([cause, rows]) =>
        `${cause} ${listPaths(rows.map(([, path]) => withoutValues(displayPath(path), secrets)))}.`,
    ),
    ...secretsIn(message, secrets).map((name) => `The value of the secret ${name} is in the commit message.`),
  ];
  if (causes.length === 0) return;
  const more =
    causes.length > NAMED_CAUSES ? [`There are ${causes.length - NAMED_CAUSES} more such causes.`] : [];
  throw new GitError("withheld", [...causes.slice(0, NAMED_CAUSES), ...more].join(" "));
}
