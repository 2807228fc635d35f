import { readFileSync } from "node:fs";
import { folderOf, GitObjectId, STATE_DIR, WORKTREES_DIR } from "@nightjar/protocol";
import type { ExecRequest, Sandbox } from "@nightjar/sandbox/contract";
import { GitError } from "./contract.ts";
import { configAsEnv, ISOLATED_ENV, readable, SAFE_CONFIG } from "./git.ts";
import type { View } from "./hidden-files.ts";
import { type LfsContent, splitFrames } from "./lfs-format.ts";
import { GIT_LIMITS, inMib } from "./limits.ts";
import { EMPTY_TREE } from "./object-store.ts";
import { TASK_BRANCH_PREFIX } from "./remote-branches.ts";
import { changesIn, garbled, parsePosition, parseScan, readSections, type Scan } from "./scan.ts";
import {
  asRecords,
  type Change,
  type FileVersion,
  fromRecords,
  type RawPath,
  SUBMODULE_MODE,
} from "./trees.ts";

function read(name: string): string {
  return readFileSync(new URL(`scripts/${name}.sh`, import.meta.url), "utf8");
}

function load(...names: string[]): string {
  return ["prelude", ...names].map(read).join("");
}

const SCRIPTS = {
  receive: load("receive"),
  switch: load("switch"),
  scan: load("submodule-tools", "scan"),
  submodules: load("submodule-tools", "sync-submodules"),
  ignored: load("ignored"),
  "check-ignore": load("check-ignore"),
  lfs: load("lfs"),
  hash: load("hash"),
  read: load("read"),
  stage: load("stage"),
  pack: load("pack"),
  remove: load("remove"),
  inspect: load("inspect"),
  index: load("index"),
  refresh: load("refresh"),
  compare: load("compare"),
  advance: load("advance"),
  worktree: load("worktree"),
};

const GIT_DIR = `${STATE_DIR}/git`;
const WORKTREE_GIT_DIRS = `${STATE_DIR}/worktree-git`;
const LFS_FILTER = read("lfs-filter");

/** The filter is in a variable, where no command can change it. */
const LFS_CONFIG = {
  "filter.lfs.clean": `bash --norc -c "$NIGHTJAR_LFS_FILTER" lfs clean ${GIT_DIR}/lfs`,
  "filter.lfs.smudge": `bash --norc -c "$NIGHTJAR_LFS_FILTER" lfs smudge ${GIT_DIR}/lfs`,
  "filter.lfs.required": "true",
};

/** Written once a worktree is whole. */
export function worktreeMarker(id: string): string {
  return `${WORKTREE_GIT_DIRS}/${id}/opened`;
}

interface Place {
  usesLfs: boolean;
  /** Without one it is the workspace. */
  worktreeId?: string;
}

function envFor({ usesLfs, worktreeId }: Place): Record<string, string> {
  const folder = folderOf(worktreeId ?? null);
  return {
    ...ISOLATED_ENV,
    GIT_DIR: worktreeId ? `${WORKTREE_GIT_DIRS}/${worktreeId}` : GIT_DIR,
    GIT_WORK_TREE: folder,
    ...(usesLfs && { NIGHTJAR_LFS_FILTER: LFS_FILTER }),
    ...configAsEnv({
      ...SAFE_CONFIG,
      "core.excludesFile": `${folder}/.git/info/exclude`,
      "core.fsmonitor": "",
      "core.safecrlf": "false",
      ...(usesLfs && LFS_CONFIG),
    }),
  };
}

const PACK_HEADER_BYTES = 12;

/** A copy of a workspace that was set up. */
interface Inspection {
  /** Those that are here, of the blobs that were asked about. */
  forbidden: string[];
  position: Scan["position"];
  /** The commit and the newest before it. */
  ancestors: string[];
  /** Tracked files that are changed or gone. */
  changed: RawPath[];
  stats: string[];
  index: Buffer;
}

function objectIds(records: string[]): string[] {
  if (!records.every((id) => GitObjectId.safeParse(id).success)) throw garbled();
  return records;
}

/** Runs Nightjar's git scripts in one sandbox. Each call is one round trip, and no answer is trusted. */
export class WorkspaceGit {
  private readonly sandbox: Sandbox;
  private readonly env: Record<string, string>;

  constructor(sandbox: Sandbox, place: Place) {
    this.env = envFor(place);
    this.sandbox = sandbox;
  }

  async receive(pack: AsyncIterable<Uint8Array>, { patterns }: View): Promise<void> {
    await this.run("receive", patterns.length > 0 ? ["--promisor"] : [], {
      stdin: pack,
      timeoutMs: GIT_LIMITS.transferMs,
    });
  }

  /** See switch.sh for `args`. */
  async switchTo(
    args: (string | null)[],
    { absent, patterns }: View,
    spared: RawPath[],
    files: "keep" | "reset",
  ): Promise<void> {
    const words = [...args, absent.length, patterns.length, files].map((arg) => String(arg ?? ""));
    const stdin = asRecords([...absent, ...patterns, ...spared]);
    const timeoutMs = GIT_LIMITS.transferMs;
    const hasSubmodules = (await this.run("switch", words, { stdin, timeoutMs })).length > 0;
    if (hasSubmodules && files === "reset")
      await this.run("submodules", [], { stdin: asRecords(spared), timeoutMs });
  }

  async scan(tree: string, mostUntracked: number, skipped: RawPath[]): Promise<Scan> {
    return parseScan(await this.run("scan", [tree, String(mostUntracked)], { stdin: asRecords(skipped) }));
  }

  async ignoredFolders(tree: string): Promise<RawPath[]> {
    return fromRecords(await this.run("ignored", [tree], {})).map((path) => path.slice("./".length));
  }

  /** Those of the paths that the ignore rules cover, and that were not added by force. */
  async ignoredOf(paths: RawPath[]): Promise<Set<RawPath>> {
    if (paths.length === 0) return new Set();
    const { next } = readSections(await this.run("check-ignore", [], { stdin: asRecords(paths) }), 2);
    return new Set(next()).difference(new Set(next()));
  }

  async inspect(commit: string | null, forbidden: string[]): Promise<Inspection> {
    const output = await this.run("inspect", [commit ?? "", commit ?? EMPTY_TREE], {
      stdin: asRecords(forbidden),
    });
    const { next, rest } = readSections(output, 5);
    return {
      forbidden: next(),
      position: parsePosition(next()),
      ancestors: objectIds(next()),
      changed: next(),
      stats: next(),
      index: rest,
    };
  }

  async refreshIndex(): Promise<void> {
    await this.run("refresh", [], {});
  }

  async replaceIndex(index: Buffer): Promise<void> {
    await this.run("index", [], { stdin: index });
  }

  async compare(
    from: string,
    to: string,
  ): Promise<{ changes: Change[]; inTheWay: RawPath[]; missing: string[] }> {
    const { next } = readSections(await this.run("compare", [from, to], {}), 3);
    return { changes: changesIn(next()), inTheWay: next(), missing: next() };
  }

  /** Makes just these changes to the files, and drops the branches of the task that `commit` was checked out for. */
  async advance(tree: string, commit: string | null, changes: Change[]): Promise<void> {
    const { gone = [], written = [] } = Object.groupBy(changes, ({ after }) => (after ? "written" : "gone"));
    if (gone.length > 0) await this.remove(gone.map(({ path }) => path));
    await this.run("advance", [tree, commit ?? "", TASK_BRANCH_PREFIX], {
      stdin: asRecords(written.map(({ path }) => path)),
      timeoutMs: GIT_LIMITS.transferMs,
    });
  }

  async hash(paths: RawPath[], form: "onDisk" | "stored"): Promise<string[]> {
    const flag = form === "stored" ? "--filters" : "--no-filters";
    return (await this.run("hash", [flag], { stdin: asRecords(paths) })).toString().split("\n");
  }

  readBlob(id: string): Promise<Buffer> {
    return this.run("read", [id], {});
  }

  /** `pinned` are submodules, by the commit that each is to point to. */
  async stage(
    removed: RawPath[],
    pinned: FileVersion[],
    added: RawPath[],
  ): Promise<{ tree: string; failed: RawPath[] }> {
    const links = pinned.map(({ id, path }) => `${SUBMODULE_MODE} ${id}\t${path}`);
    const output = await this.run("stage", [String(removed.length), String(links.length)], {
      stdin: asRecords([...removed, ...links, ...added]),
    });
    const [tree = "", ...failed] = fromRecords(output);
    if (!GitObjectId.safeParse(tree).success) throw garbled();
    return { tree, failed };
  }

  /** Null when there is no new object. */
  async pack(request: {
    against: string | null;
    withCommits: boolean;
    revisions: string[];
    maxBytes: number;
  }): Promise<Buffer | null> {
    const args = [request.against ?? "", request.withCommits ? "keep" : "", ...request.revisions];
    const pack = await this.run("pack", args, { maxOutputBytes: request.maxBytes });
    if (pack.length < PACK_HEADER_BYTES) throw garbled();
    return pack.readUInt32BE(PACK_HEADER_BYTES - 4) === 0 ? null : pack;
  }

  async lackingLfs(oids: string[]): Promise<Set<string>> {
    if (oids.length === 0) return new Set();
    return new Set(fromRecords(await this.run("lfs", ["lacking"], { stdin: asRecords(oids) })));
  }

  async writeLfs(frames: AsyncIterable<Uint8Array>): Promise<void> {
    await this.run("lfs", ["write"], { stdin: frames, timeoutMs: GIT_LIMITS.transferMs });
  }

  /** Those of them that the sandbox has. */
  async readLfs(oids: string[], maxOutputBytes: number): Promise<LfsContent[]> {
    if (oids.length === 0) return [];
    const { contents, rest } = splitFrames(
      await this.run("lfs", ["read"], { stdin: asRecords(oids), maxOutputBytes }),
    );
    const asked = new Set(oids);
    if (rest.length > 0 || !contents.every(({ oid }) => asked.delete(oid))) throw garbled();
    return contents;
  }

  /** For the workspace: removes the worktrees that are not `kept`, and makes the empty folders of a `fresh` one. */
  async arrangeWorktrees(kept: string[], fresh = ""): Promise<void> {
    const folders = [WORKTREES_DIR, WORKTREE_GIT_DIRS];
    const others = kept.filter((id) => id !== fresh);
    await this.run("worktree", [...folders, fresh, ...others], { timeoutMs: GIT_LIMITS.transferMs });
  }

  async remove(paths: RawPath[]): Promise<void> {
    await this.run("remove", [], { stdin: asRecords(paths) });
  }

  private async run(
    name: keyof typeof SCRIPTS,
    args: string[],
    options: Partial<ExecRequest>,
  ): Promise<Buffer> {
    const request = {
      argv: ["bash", "--norc", "-c", SCRIPTS[name], name, ...args],
      env: this.env,
      maxOutputBytes: GIT_LIMITS.outputBytes,
      timeoutMs: GIT_LIMITS.commandMs,
      ...options,
    };
    const result = await this.sandbox.exec(request);
    if (result.ending === "exited" && result.exitCode === 0) return result.stdout;
    const cause = {
      exited: readable(result.stderr) || `it ended with exit code ${result.exitCode}`,
      aborted: "it was stopped",
      timedOut: `it took more than ${request.timeoutMs / 1000} seconds`,
      outputLimit: `it gave more than ${inMib(request.maxOutputBytes)}`,
    }[result.ending];
    throw new GitError("checkpoint", `Git failed in the sandbox (${name}): ${cause}`);
  }
}
