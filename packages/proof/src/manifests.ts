import { isDeepStrictEqual } from "node:util";
import { at, entriesAt, nameOf, type RepoFiles, textsAt, tryData } from "@nightjar/environment";
import { stringify as toToml } from "smol-toml";

type Table = Record<string, unknown>;
type Keys = (data: unknown) => string[][];

interface Sections {
  checks: Keys;
  /** Lists of the packages that get checked. Only taking one out is a change to the checks. */
  members?: Keys;
  dependencies: Keys;
}

function keys(text: string): Keys {
  const paths = text.split(/\s+/).map((path) => path.split("."));
  return () => paths;
}

const PYTHON_PACKAGERS = /^(poetry|uv|pdm|setuptools(_scm)?|hatch|flit|maturin|pixi)$/;

/** Files that hold the checks' configuration beside what the change may need. */
const MANIFESTS = new Map<string, Sections>(
  Object.entries({
    "package.json": {
      checks: keys(`scripts config wireit jest jest-junit mocha ava tap c8 nyc tsd xo standard eslintConfig
        eslintIgnore prettier`),
      members: keys("workspaces workspaces.packages"),
      dependencies: keys(`dependencies devDependencies peerDependencies optionalDependencies overrides
        resolutions pnpm`),
    },
    "deno.json": {
      checks: keys("tasks test lint fmt exclude compilerOptions"),
      dependencies: keys("imports"),
    },
    "composer.json": { checks: keys("scripts"), dependencies: keys("require require-dev repositories") },
    "pyproject.toml": {
      checks: (data: unknown) => [
        ...keys("tool.pdm.scripts tool.hatch.envs tool.pixi.tasks project.entry-points.pytest11")(data),
        ...entriesAt(data, "tool").flatMap(([name]) => (PYTHON_PACKAGERS.test(name) ? [] : [["tool", name]])),
      ],
      dependencies:
        keys(`project.dependencies project.optional-dependencies dependency-groups build-system tool.uv
        tool.poetry.dependencies tool.poetry.dev-dependencies tool.poetry.group tool.pdm.dev-dependencies`),
    },
    "Cargo.toml": {
      checks: keys(`test lints profile.test package.autotests lib.test lib.doctest lib.harness workspace.lints
        workspace.default-members workspace.exclude`),
      members: keys("workspace.members"),
      dependencies: keys(
        "dependencies dev-dependencies build-dependencies target patch workspace.dependencies",
      ),
    },
  }),
);

export interface ManifestChange {
  changesDependencies: boolean;
  /** The changed file with the base's check configuration. Null when that is the same. */
  withBaseChecks: string | null;
}

function put(table: Table, [key = "", ...rest]: string[], value: unknown): void {
  if (rest.length > 0) {
    table[key] = Object.fromEntries(entriesAt(table, key));
    put(table[key] as Table, rest, value);
  } else if (value === undefined) delete table[key];
  else table[key] = value;
}

export function isManifest(path: string): boolean {
  return MANIFESTS.has(nameOf(path));
}

/** Null for another kind of file, and for one that is broken. A file that is not there counts as empty. */
export async function compareManifest(
  path: string,
  base: RepoFiles,
  change: RepoFiles,
): Promise<ManifestChange | null> {
  const sections = MANIFESTS.get(nameOf(path));
  if (!sections) return null;
  const [before, after] = await Promise.all(
    [base, change].map((files) => (files.ids.has(path) ? tryData(files, path) : {})),
  );
  if (before === undefined || after === undefined) return null;
  const differing = (of: Keys): string[][] =>
    [...of(before), ...of(after)].filter((key) => !isDeepStrictEqual(at(before, ...key), at(after, ...key)));
  const losesMember = (key: string[]): boolean => {
    const [had, has] = [new Set(textsAt(before, ...key)), new Set(textsAt(after, ...key))];
    return (
      !had.isSubsetOf(has) ||
      has
        .difference(had)
        .values()
        .some((entry) => entry.startsWith("!"))
    );
  };
  const restored = [...differing(sections.checks), ...(sections.members?.(before).filter(losesMember) ?? [])];
  const mixed = Object.fromEntries(entriesAt(after));
  for (const key of restored) put(mixed, key, at(before, ...key));
  const write = (): string =>
    path.endsWith(".toml") ? toToml(mixed) : `${JSON.stringify(mixed, null, 2)}\n`;
  return {
    changesDependencies: differing(sections.dependencies).length > 0,
    withBaseChecks: restored.length > 0 ? write() : null,
  };
}
