import { BranchName, GitObjectId } from "@nightjar/protocol";
import { GitError } from "./contract.ts";
import {
  asRecords,
  type Change,
  displayPath,
  type FileVersion,
  fromRecords,
  parseChanges,
  type RawPath,
} from "./trees.ts";

export interface FileOnDisk {
  path: RawPath;
  type: "file" | "link" | "folder" | "other";
  bytes: number;
}

/** How a workspace differs from a tree. */
export interface Scan {
  /** Null when the workspace's own `.git` is gone or unreadable. */
  position: { head: string | null; headBranch: string | null } | null;
  /** The tree's files that changed or vanished, and what is now in their place. */
  changes: Change[];
  changedOnDisk: Map<RawPath, FileOnDisk>;
  untracked: FileOnDisk[];
  nestedRepos: RawPath[];
  /** In the tree, though ignored and not in the agent's index. */
  ignored: RawPath[];
  /** Ignored and not in the tree, but added to the agent's index by force. */
  forced: FileOnDisk[];
  submodules: SubmoduleFacts;
}

export interface SubmoduleFacts {
  /** Hold files without being checked out. */
  filled: RawPath[];
  /** Checked out and named in .gitmodules, but not in the tree. */
  fresh: RawPath[];
  /** Moved here, with the pointer that each had at its old path. */
  moved: FileVersion[];
  /** New in the agent's index and in .gitmodules, but not checked out. */
  empty: RawPath[];
  /** In the tree, but the agent has made plain folders of them. */
  dissolved: RawPath[];
  /** At a commit that their remote is not known to have. */
  unpublished: RawPath[];
  /** A restore could not move them to their pointer. */
  behind: RawPath[];
  /** Tracked files inside them. */
  edited: RawPath[];
  /** Untracked files and folders inside them. */
  added: RawPath[];
}

const SECTIONS = 8;
const TYPES: Record<string, FileOnDisk["type"]> = { "8": "file", a: "link", "4": "folder" };

export function garbled(): GitError {
  return new GitError("checkpoint", "Git in the sandbox gave an answer that makes no sense.");
}

function parseFile(record: string): FileOnDisk {
  const [, type = "", bytes, path] = /^([\da-f])[\da-f]{3} (\d+) \.\/(.+)$/s.exec(record) ?? [];
  if (path === undefined) throw garbled();
  return { path, type: TYPES[type] ?? "other", bytes: Number(bytes) };
}

export function parsePosition([branchRecord = "", headRecord = ""]: string[]): Scan["position"] {
  const head = GitObjectId.length(40).safeParse(headRecord.replace("head ", "")).data ?? null;
  const name = /^branch refs\/heads\/(.+)$/s.exec(branchRecord)?.[1] ?? "";
  const headBranch = BranchName.safeParse(displayPath(name)).data ?? null;
  return head === null && headBranch === null ? null : { head, headBranch };
}

function parseSubmodules(records: string[]): SubmoduleFacts {
  const of = (kind: keyof SubmoduleFacts): RawPath[] =>
    records.filter((record) => record.startsWith(`${kind} `)).map((record) => record.slice(kind.length + 1));
  return {
    filled: of("filled"),
    fresh: of("fresh"),
    moved: of("moved").map((record) => {
      const [, id, path] = /^([\da-f]{40}) (.+)$/s.exec(record) ?? [];
      if (!id || !path) throw garbled();
      return { id, path };
    }),
    empty: of("empty"),
    dissolved: of("dissolved"),
    unpublished: of("unpublished"),
    behind: of("behind"),
    edited: of("edited"),
    added: of("added"),
  };
}

/** Scripts print sections of records, each ended by an empty record. `next` gives them in turn. */
export function readSections(output: Buffer, count: number): { next(): string[]; rest: Buffer } {
  const sections: string[][] = [];
  let start = 0;
  while (sections.length < count) {
    const end = output[start] === 0 ? start : output.indexOf("\0\0", start) + 1;
    if (end === 0 && output[start] !== 0) throw garbled();
    sections.push(fromRecords(output.subarray(start, end)));
    start = end + 1;
  }
  return { next: () => sections.shift() ?? [], rest: output.subarray(start) };
}

export function changesIn(records: string[]): Change[] {
  return parseChanges(asRecords(records).toString("latin1"));
}

/** Reads what scan.sh printed. */
export function parseScan(output: Buffer): Scan {
  const { next, rest } = readSections(output, SECTIONS);
  if (rest.length > 0) throw garbled();
  return {
    position: parsePosition(next()),
    changes: changesIn(next()),
    changedOnDisk: new Map(
      next()
        .map(parseFile)
        .map((file) => [file.path, file]),
    ),
    nestedRepos: next(),
    untracked: next().map(parseFile),
    ignored: next(),
    forced: next().map(parseFile),
    submodules: parseSubmodules(next()),
  };
}
