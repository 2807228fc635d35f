import { WORKSPACE_DIR } from "@nightjar/protocol";
import ignore from "ignore";
import type { RepoFiles } from "./contract.ts";
import { entriesAt, folderOf, inFolder, nameOf, readText, submodulePaths, tryData } from "./files.ts";

const NAMES = new Set(
  `package.json package-lock.json npm-shrinkwrap.json .npmrc pnpm-lock.yaml pnpm-workspace.yaml .pnpmfile.cjs
  .pnpmfile.mjs yarn.lock .yarnrc .yarnrc.yml bun.lock bun.lockb bunfig.toml deno.json deno.jsonc deno.lock
  .nvmrc .node-version schema.prisma
  pyproject.toml setup.py setup.cfg uv.lock uv.toml poetry.lock poetry.toml pdm.lock Pipfile Pipfile.lock
  pylock.toml pip.conf tox.ini environment.yml environment.yaml pixi.toml pixi.lock .python-version
  go.mod go.sum go.work go.work.sum .go-version
  Cargo.toml Cargo.lock rust-toolchain rust-toolchain.toml
  pom.xml mvnw gradlew build.gradle build.gradle.kts settings.gradle settings.gradle.kts gradle.properties
  gradle.lockfile gradle-wrapper.properties libs.versions.toml build.sbt .java-version .sdkmanrc
  Gemfile Gemfile.lock .ruby-version composer.json composer.lock mix.exs mix.lock pubspec.yaml pubspec.lock
  Package.swift Package.resolved global.json nuget.config NuGet.Config packages.lock.json
  Directory.Packages.props conanfile.txt conanfile.py vcpkg.json
  .tool-versions mise.toml .mise.toml mise.lock .gitmodules .lfsconfig .devcontainer.json`.split(/\s+/),
);
const PATHS = [
  /(requirements|constraints)[^/]{0,100}\.(txt|in)$/,
  /(^|\/)requirements\/[^/]+\.(txt|in)$/,
  /(^|\/)(patches|\.mvn|\.devcontainer|\.yarn\/(patches|plugins|releases))\//,
  /(^|\/)(\.cargo\/config(\.toml)?|\.?mise\/config\.toml|\.bundle\/config)$/,
  /\.(gemspec|csproj|fsproj)$/,
];
const RECIPE_FILES = new Map([
  ["make", ["GNUmakefile", "makefile", "Makefile"]],
  ["just", ["justfile", "Justfile", ".justfile"]],
  ["task", ["Taskfile.yml", "Taskfile.yaml"]],
]);
const RECIPES = /(makefile|justfile|\.mk)$/i;
/** Shell scripts and lists of requirements, which name further files. */
const SCRIPTS = /^[^.]+$|\.(sh|bash|txt|in|pip)$/;
const INSTALL_SCRIPTS = ["preinstall", "install", "postinstall", "prepare"];
const MAX_FOLLOWED_FILES = 100;
const MAX_FILES_PER_SCRIPT = 200;
const MAX_FOLDERS_PER_SCRIPT = 50;

const BUILDS =
  /\b(npm|pnpm|yarn|bun|turbo)\b[^\n;&|]*\s(build|compile)\b(?!-)|\btsc\b|\bsetup\.py (install|build)|\bmake install\b|\bcargo install --path|\bgo install \./;
/** As `.` or `./api[test]`, with no `-e` before it. */
const PIP_INSTALLS_A_COPY =
  /\bpip3? install\b[^\n;&|]*(?<!-e|--editable|-r|-c|--python)\s['"]?\.(\/[\w/-]*)?(\[[^\]]*\])?['"]?(?=\s|$|[;&|)])/;

/** Whether setup leaves a build or a copy of the repo's own source, which tests may use in its place. */
export function buildsTheProject(setup: string): boolean {
  return BUILDS.test(setup) || PIP_INSTALLS_A_COPY.test(setup);
}

/** The files whose change calls for setup to run again, sorted. One too many costs only time. */
export async function setupInputs(
  files: RepoFiles,
  options: { setup: string; patterns: string[] },
): Promise<[path: string, id: string][]> {
  const named = new Set([...(await submodulePaths(files)), ...(await namedFiles(files, options.setup))]);
  const patterns = ignore({ ignorecase: false, allowRelativePaths: true }).add(options.patterns);
  const isInput = (path: string): boolean =>
    named.has(path) ||
    NAMES.has(nameOf(path)) ||
    PATHS.some((pattern) => pattern.test(path)) ||
    (options.patterns.length > 0 && patterns.ignores(path));
  return [...files.ids].filter(([path]) => isInput(path)).sort(([a], [b]) => (a < b ? -1 : 1));
}

/** The files that a script names, itself or through other scripts. */
export async function namedFiles(files: RepoFiles, setup: string): Promise<Set<string>> {
  if (setup === "") return new Set();
  const folders = new Set([...files.ids.keys()].map(folderOf));
  const names = new Set([...files.ids.keys()].map(nameOf));
  const packageScripts = new Map(entriesAt(await tryData(files, "package.json"), "scripts"));
  const named = new Set<string>();

  function scan(text: string, home: string, counts: (path: string) => boolean = () => true): void {
    const words = wordsOf(text);
    // Any folder that the text names may be one that it changes to.
    const entered = words.map((word) => inFolder("", word)).filter((word) => folders.has(word));
    const bases = [...new Set([home, "", ...entered])].slice(0, MAX_FOLDERS_PER_SCRIPT);
    const meant = words.flatMap((word) => [word, ...(RECIPE_FILES.get(word) ?? [])]);
    for (const word of meant.filter((other) => names.has(nameOf(other))).slice(0, MAX_FILES_PER_SCRIPT)) {
      for (const path of bases.map((base) => inFolder(base, word)))
        if (files.ids.has(path) && counts(path)) named.add(path);
    }
    if (!words.some((word) => /^(npm|pnpm|yarn|bun)$/.test(word))) return;
    for (const name of [...INSTALL_SCRIPTS, ...words]) {
      const script = packageScripts.get(name);
      if (packageScripts.delete(name) && typeof script === "string") scan(script, "", counts);
    }
  }

  scan(setup, "");
  let followed = 0;
  // The set grows while it is walked.
  for (const path of named) {
    if (!isFollowed(path)) continue;
    if (++followed > MAX_FOLLOWED_FILES) break;
    // A Makefile names sources too, for targets that setup never makes.
    scan((await readText(files, path)) ?? "", folderOf(path), RECIPES.test(path) ? isFollowed : undefined);
  }
  return named;
}

function isFollowed(path: string): boolean {
  return RECIPES.test(path) || SCRIPTS.test(nameOf(path));
}

/** Looser than a shell's words: it also looks inside quotes, and drops what stands for a path's folder. */
function wordsOf(text: string): string[] {
  const code = text.replace(/^[ \t]*#.*$/gm, "");
  const quoted = [...code.matchAll(/'([^'\n]*)'|"([^"\n]*)"/g)].map((match) => match[1] ?? match[2] ?? "");
  const words = [...code.split(/[\s'"`;&|<>(){}=,]+/), ...quoted].map((word) =>
    word.replace(`${WORKSPACE_DIR}/`, "").replace(/^(\$\w+\/|\/|@|-[rcf](?=.))/, ""),
  );
  return [...new Set(words)].filter((word) => word !== "");
}
