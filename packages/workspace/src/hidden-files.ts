import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { type RuleSource, WORKSPACE_DIR } from "@nightjar/protocol";
import type { HiddenFile, PathPolicy } from "./contract.ts";
import { pathsInHistory, versionsIn } from "./history.ts";
import { writeTree } from "./merge.ts";
import { EMPTY_BLOB } from "./object-store.ts";
import type { TaskStore } from "./task-store.ts";
import { changesBetween, displayPath, type FileVersion, filesAt, foldersOf, type RawPath } from "./trees.ts";

export type Hides = (path: RawPath) => boolean;
type Roots = TaskStore["start"];

/** What a sandbox gets of one checkpoint. Trees always name the hidden files, so no checkpoint depends on a policy. */
export interface View {
  /** Files that stay off the disk. */
  absent: RawPath[];
  /** Cover every hidden path in its history, in the syntax of .gitignore. */
  patterns: string[];
  /** Blobs that are not sent. */
  withheld: Set<string>;
  /** Hidden files' blobs that the checkpoint also has at a readable path. */
  shared: string[];
}

/** What Read denies cover in the base. */
interface Survey {
  files: FileVersion[];
  /** In all of its history, sorted. */
  paths: RawPath[];
  blobs: Set<string>;
  /** Those that hold a readable file, or once did. */
  openFolders: Set<RawPath>;
}

/** What the task's sandbox lacks. It is kept on the disk, since the sandbox outlives a lease, and so a policy. */
interface Filling {
  surveyed: RawPath[];
  absent: RawPath[];
  withheld: string[];
}

/** For one capture. */
export interface Concealment {
  hides: Hides;
  withheld: Set<string>;
  /** False when the sandbox has all of the repo. */
  isActive: boolean;
}

const FILLING = "hidden-files.json";
const PATHS_AT_ONCE = 2000;
export const ANY_NAME = "any-name";

export function ruleAgainst(policy: PathPolicy, access: "read" | "edit", path: RawPath): RuleSource | null {
  return policy.denying(access, `${WORKSPACE_DIR}/${displayPath(path)}`);
}

/** The rule that keeps the agent from changing a path, which it cannot do without reading it either. */
export function ruleAgainstChange(policy: PathPolicy, path: RawPath): RuleSource | null {
  return ruleAgainst(policy, "read", path) ?? ruleAgainst(policy, "edit", path);
}

export function hiddenBy(policy: PathPolicy): Hides {
  return (path) => ruleAgainst(policy, "read", path) !== null;
}

/** A denied folder takes one pattern, since git tries each pattern on each file. */
function patternsFor(paths: RawPath[], openFolders: Set<RawPath>, hides: Hides): string[] {
  const literal = (path: RawPath): string => `/${path.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?")}`;
  const folders = new Set(paths.flatMap(foldersOf)).difference(openFolders);
  const closed = new Set(folders.values().filter((folder) => hides(folder + ANY_NAME)));
  const patterns = paths.map((path) => {
    const folder = foldersOf(path).find((name) => closed.has(name));
    return folder ? `${literal(folder)}**` : literal(path);
  });
  return [...new Set(patterns)];
}

/** Works out what Read denies keep from a task's sandbox, and remembers what the sandbox was filled without. */
export class HiddenFiles {
  readonly policy: () => Promise<PathPolicy>;
  private readonly task: TaskStore;
  private readonly surveys = new WeakMap<PathPolicy, Survey>();
  private readonly isKept: boolean;
  private filling: Filling | null = null;

  /** Only the agent's sandbox outlives a lease, so only its filling `isKept`. */
  constructor(task: TaskStore, policy: () => Promise<PathPolicy>, { isKept }: { isKept: boolean }) {
    this.isKept = isKept;
    this.task = task;
    this.policy = policy;
  }

  /** The base's files that the policy hides. */
  async list(policy: PathPolicy): Promise<HiddenFile[]> {
    return (await this.survey(policy)).files.flatMap(({ path }) => {
      const rule = ruleAgainst(policy, "read", path);
      return rule ? { path: displayPath(path), rule } : [];
    });
  }

  /** For an empty workspace. */
  async startAfresh(policy: PathPolicy): Promise<View> {
    const survey = await this.survey(policy);
    const view = await this.viewBy(survey, hiddenBy(policy), this.task.start);
    await this.remember({ surveyed: survey.paths, absent: view.absent, withheld: [...view.withheld] });
    return view;
  }

  /** For a workspace that has been filled. */
  async viewOf(checkpoint: Roots): Promise<View> {
    const filling = await this.filled();
    const { hides } = await this.concealment();
    const view = await this.viewBy(await this.survey(await this.policy()), hides, checkpoint, filling.absent);
    const grown = {
      surveyed: filling.surveyed,
      absent: [...new Set([...filling.absent, ...view.absent])],
      withheld: [...view.withheld.union(new Set(filling.withheld))],
    };
    if (!isDeepStrictEqual(grown, filling)) await this.remember(grown);
    return view;
  }

  /** A file that an admin has just excepted is still missing from this sandbox, and that is no deletion. */
  async concealment(): Promise<Concealment> {
    const filling = await this.filled();
    const absent = new Set(filling.absent);
    const isDenied = hiddenBy(await this.policy());
    return {
      hides: (path) => absent.has(path) || isDenied(path),
      withheld: new Set(filling.withheld),
      isActive: absent.size + filling.withheld.length > 0,
    };
  }

  /** False too when no sandbox was filled from this folder. */
  async differFromSandbox(checkpoint: Roots): Promise<boolean> {
    const filling = await this.recall();
    if (!filling) return false;
    const policy = await this.policy();
    const survey = await this.survey(policy);
    const hides = hiddenBy(policy);
    if (!isDeepStrictEqual(survey.paths, filling.surveyed) || !filling.absent.every(hides)) return true;
    const { absent } = await this.viewBy(survey, hides, checkpoint);
    return !new Set(absent).isSubsetOf(new Set(filling.absent));
  }

  /** The tree `to`, with each path that the policy hides as `from` has it. */
  async undoChanges(from: string, to: string): Promise<{ tree: string; undone: RawPath[] }> {
    const { objects } = this.task;
    const hides = hiddenBy(await this.policy());
    const changes = (await changesBetween(objects, from, to)).filter(({ path }) => hides(path));
    const entries = new Map(changes.map(({ path, before }) => [path, before]));
    return {
      tree: entries.size > 0 ? await writeTree(objects, to, entries) : to,
      undone: [...entries.keys()],
    };
  }

  private async viewBy(
    survey: Survey,
    hides: Hides,
    { tree, head }: Roots,
    stillAbsent: RawPath[] = [],
  ): Promise<View> {
    const { objects, start } = this.task;
    const absent = new Set([...survey.files.map(({ path }) => path), ...stillAbsent]);
    const versions: FileVersion[] = [];
    const readable: FileVersion[] = [];
    for (const { path, after } of await changesBetween(objects, start.tree, tree)) {
      if (!after) absent.delete(path);
      else (hides(path) ? versions : readable).push({ path, id: after.id });
    }
    for (const { path } of versions) absent.add(path);
    if (head && head !== start.head) {
      const commits = versionsIn(objects, { tip: head, known: start.head ? [start.head] : [] });
      for await (const version of commits) if (hides(version.path)) versions.push(version);
    }
    const blobs = survey.blobs.union(await this.unshared(versions, hides));
    const shared = blobs.intersection(new Set(readable.map(({ id }) => id)));
    const paths = [...survey.paths, ...absent, ...versions.map(({ path }) => path)];
    const openFolders = survey.openFolders.union(new Set(readable.flatMap(({ path }) => foldersOf(path))));
    return {
      absent: [...absent],
      patterns: patternsFor([...new Set(paths)], openFolders, hides),
      withheld: blobs.difference(shared),
      shared: [...shared],
    };
  }

  /** Their blobs, but for those that a readable file of the base has too. */
  private async unshared(versions: FileVersion[], hides: Hides, base?: FileVersion[]): Promise<Set<string>> {
    const blobs = new Set(versions.map(({ id }) => id));
    blobs.delete(EMPTY_BLOB);
    if (blobs.size === 0) return blobs;
    for (const { path, id } of base ?? (await filesAt(this.task.mirror, this.task.start.head))) {
      if (blobs.has(id) && !hides(path)) blobs.delete(id);
    }
    return blobs;
  }

  private async survey(policy: PathPolicy): Promise<Survey> {
    const survey = this.surveys.get(policy) ?? (await this.surveyBy(hiddenBy(policy)));
    this.surveys.set(policy, survey);
    return survey;
  }

  private async surveyBy(hides: Hides): Promise<Survey> {
    const { objects, mirror, start } = this.task;
    const everyPath = start.head ? await pathsInHistory(mirror, start.head) : [];
    const denied = new Set<RawPath>();
    for (const [index, path] of everyPath.entries()) {
      if (hides(path)) denied.add(path);
      if (index % PATHS_AT_ONCE === 0) await yieldToOthers();
    }
    if (!start.head || denied.size === 0)
      return { files: [], paths: [], blobs: new Set(), openFolders: new Set() };
    const [base, history] = await Promise.all([
      filesAt(mirror, start.head),
      Array.fromAsync(versionsIn(objects, { tip: start.head, known: [], only: [...denied] })),
    ]);
    const versions = history.filter(({ path }) => denied.has(path));
    return {
      files: base.filter(({ path }) => denied.has(path)),
      paths: [...new Set(versions.map(({ path }) => path))].sort(),
      blobs: await this.unshared(versions, (path) => denied.has(path), base),
      openFolders: new Set(everyPath.filter((path) => !denied.has(path)).flatMap(foldersOf)),
    };
  }

  private async recall(): Promise<Filling | null> {
    this.filling ??= await readFile(join(this.task.objects.folder, FILLING), "utf8")
      .then(JSON.parse)
      .catch(() => null);
    return this.filling;
  }

  /** With no record, the sandbox is taken to have been filled under today's policy. */
  private async filled(): Promise<Filling> {
    const filling = await this.recall();
    if (filling) return filling;
    await this.startAfresh(await this.policy());
    return this.filled();
  }

  private async remember(filling: Filling): Promise<void> {
    if (this.isKept) await this.task.objects.writeFile(FILLING, JSON.stringify(filling));
    this.filling = filling;
  }
}
