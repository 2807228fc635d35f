import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { streamGit } from "./git.ts";
import { GIT_LIMITS } from "./limits.ts";
import type { ObjectStore } from "./object-store.ts";
import { type FileVersion, type RawPath, splitStream } from "./trees.ts";

const KNOWN_PATHS = "history-paths.json";
const KNOWN_TIPS = 50;
/** Past this, git is quicker at listing every change than at matching each against every path. */
const MOST_PATHSPECS = 200;

interface KnownPaths {
  tips: string[];
  paths: RawPath[];
}

/**
 * Every version that these commits gave a file, or one of the files `only` and maybe others. `rev-list --objects`
 * would not do: it names an object by just one of its paths.
 */
export async function* versionsIn(
  store: ObjectStore,
  { tip, known, only = [] }: { tip: string; known: string[]; only?: RawPath[] },
): AsyncGenerator<FileVersion> {
  const isFew = only.length > 0 && only.length <= MOST_PATHSPECS && !only.some((path) => /[\r\n]/.test(path));
  const lines = [tip, ...known.map((id) => `^${id}`), ...(isFew ? ["--", ...only] : [])];
  const flags = ["--raw", "-z", "-c", "--root", "--full-history", "--no-abbrev", "--no-renames", "--format="];
  const output = streamGit(["log", ...flags, "--stdin"], {
    gitDir: store.folder,
    env: { GIT_LITERAL_PATHSPECS: "1" },
    input: Buffer.from(`${lines.join("\n")}\n`, "latin1"),
    timeoutMs: GIT_LIMITS.transferMs,
  });
  let id: string | undefined;
  for await (const records of splitStream(output, "\0")) {
    for (const record of records) {
      if (id !== undefined && /[^0]/.test(id)) yield { path: record, id };
      id = id === undefined ? / ([\da-f]{40}) [A-Z]+$/.exec(record)?.[1] : undefined;
    }
  }
}

/** At least every path that a file has had up to this commit. The mirror keeps them, so each commit is read once. */
export async function pathsInHistory(mirror: ObjectStore, commit: string): Promise<RawPath[]> {
  const saved: KnownPaths = await readFile(join(mirror.folder, KNOWN_PATHS), "utf8")
    .then(JSON.parse)
    .catch(() => ({ tips: [], paths: [] }));
  if (saved.tips.includes(commit)) return saved.paths;
  const known = [...(await mirror.sizesOf(saved.tips)).keys()];
  const paths = new Set(saved.paths);
  for await (const { path } of versionsIn(mirror, { tip: commit, known })) paths.add(path);
  const grown: KnownPaths = { tips: [commit, ...known].slice(0, KNOWN_TIPS), paths: [...paths] };
  await mirror.writeFile(KNOWN_PATHS, JSON.stringify(grown));
  return grown.paths;
}
