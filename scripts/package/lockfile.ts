import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { ROOT } from "../root.js";

type Ranges = Record<string, string>;

interface Entry {
  name?: string;
  version: string;
  /** A workspace's entry under node_modules, which `resolved` leads on from. */
  link?: boolean;
  resolved?: string;
  dependencies?: Ranges;
  optionalDependencies?: Ranges;
  peerDependencies?: Ranges;
  peerDependenciesMeta?: Record<string, { optional?: boolean }>;
}

export interface Library {
  name: string;
  /** From the checkout's root. */
  folder: string;
  /** What a package.json says to get exactly this. */
  pin: string;
  isOptional: boolean;
  /** Whether a workspace names it. */
  isDirect: boolean;
}

export interface Needs {
  /** Their folders, from the checkout's root. */
  workspaces: string[];
  libraries: Library[];
}

const ENTRIES: Record<string, Entry> = JSON.parse(
  readFileSync(join(ROOT, "package-lock.json"), "utf8"),
).packages;

function isWorkspace(folder: string): boolean {
  return !folder.includes("node_modules/");
}

/** Where Node would find `name` from `folder`. */
function locate(name: string, folder: string): string | undefined {
  const place = posix.join(folder, "node_modules", name);
  const entry = ENTRIES[place];
  if (entry) return entry.link ? entry.resolved : place;
  return folder === "." ? undefined : locate(name, posix.dirname(folder));
}

/** An optional peer is left out: the lockfile has one only because of a tool, such as Next or Prisma's own. */
function requiredBy({ dependencies, peerDependencies = {}, peerDependenciesMeta }: Entry): string[] {
  const peers = Object.keys(peerDependencies).filter((name) => !peerDependenciesMeta?.[name]?.optional);
  return [...Object.keys(dependencies ?? {}), ...peers];
}

function reachedFrom(start: string, namesIn: (entry: Entry) => string[]): Set<string> {
  const folders = new Set([start]);
  for (const folder of folders) {
    for (const name of namesIn(ENTRIES[folder] as Entry)) {
      const found = locate(name, folder);
      if (found) folders.add(found);
    }
  }
  return folders;
}

/** All that the workspace in `folder` needs in order to run, itself included. */
export function needsOf(folder: string): Needs {
  const required = reachedFrom(folder, requiredBy);
  const all = reachedFrom(folder, (entry) => [
    ...requiredBy(entry),
    ...Object.keys(entry.optionalDependencies ?? {}),
  ]);
  const workspaces = [...all].filter(isWorkspace);
  const direct = workspaces.flatMap((each) =>
    requiredBy(ENTRIES[each] as Entry).map((name) => locate(name, each)),
  );
  const libraries = [...all.difference(new Set(workspaces))].sort().map((each) => {
    const { name: realName, version } = ENTRIES[each] as Entry;
    return {
      name: each.replace(/^.*node_modules\//, ""),
      folder: each,
      pin: realName ? `npm:${realName}@${version}` : version,
      isOptional: !required.has(each),
      isDirect: direct.includes(each),
    };
  });
  return { workspaces, libraries };
}

/**
 * npm reads no lockfile inside a tarball, so a package.json names the libraries' own libraries too, and npm then
 * shares those with them. Of a library that is locked at several versions, it can name only one.
 */
export function pinsFor(libraries: Library[]): Record<"dependencies" | "optionalDependencies", Ranges> {
  const pins = { dependencies: {} as Ranges, optionalDependencies: {} as Ranges };
  for (const [name, copies] of Map.groupBy(libraries, (library) => library.name)) {
    const direct = copies.filter(({ isDirect }) => isDirect);
    if (new Set(direct.map(({ pin }) => pin)).size > 1) {
      throw new Error(`The workspaces use several versions of ${name}. A package can depend on only one.`);
    }
    const outermost = copies.find(({ folder }) => folder === `node_modules/${name}`);
    const { pin, isOptional } = (direct[0] ?? outermost ?? copies[0]) as Library;
    pins[isOptional ? "optionalDependencies" : "dependencies"][name] = pin;
  }
  return pins;
}
