import { posix } from "node:path";
import { REPORTS_VARIABLE } from "@nightjar/protocol";
import { HOME_DIR } from "@nightjar/sandbox/contract";
import { quote } from "shlex";
import { at, entriesAt, folderOf, inFolder, textAt, textsAt } from "../files.ts";
import { isBelow } from "../project-folders.ts";
import { isWatching, type Reporting, reportingOf } from "./node-tests.ts";
import { MAX_FILES_OF_A_KIND, type Project, type Survey } from "./survey.ts";

const LOCKFILES = new Map([
  ["pnpm-lock.yaml", "pnpm"],
  ["yarn.lock", "yarn"],
  ["package-lock.json", "npm"],
  ["npm-shrinkwrap.json", "npm"],
]);
/** In order: tests often need the build. Of each list, the first that a package has is taken. */
const CHECK_SCRIPTS = [["build"], ["typecheck", "type-check", "check-types"], ["lint"]];
const TEST_SCRIPTS = ["test", "test:ci", "test:run", "test:unit"];
/** A script that only runs the `test` script of every member. */
const TESTS_MEMBERS =
  /^(pnpm|npm)(?=.* (-r|--recursive|--workspaces|-ws)\b)( (-r|--recursive|--workspaces|-ws|--if-present|--parallel|--stream|run|test))+$/;
/** For a package manager that must win over the sandbox's own. */
const PINNED_PREFIX = `${HOME_DIR}/.local/pinned`;

interface Package {
  folder: string;
  manifest: unknown;
  tool: string;
  lockfile: string | undefined;
  /** The patterns of its workspace's members. */
  members: string[];
}

export async function nodeProjects(survey: Survey): Promise<Project[]> {
  const roots: Package[] = [];
  for (const folder of survey.folders(/^package\.json$/)) {
    const lockfile = [...LOCKFILES.keys()].find((name) => survey.has(folder, name));
    const above = roots.filter((root) => isBelow(folder, root.folder));
    if (!lockfile && above.some((root) => root.members.length > 0)) continue;
    if (above.some((root) => isMember(root, folder))) continue;
    const found = await readPackage(survey, folder, lockfile);
    const hasTests = scriptOf(found.manifest, TEST_SCRIPTS) !== undefined;
    const hasWork = dependenciesOf(found.manifest).length > 0 || found.members.length > 0;
    if (lockfile || hasTests || (hasWork && above.length === 0)) roots.push(found);
  }
  const projects: Project[] = [];
  for (const root of roots) {
    const { tools = [], ...installing } = await installation(survey, root);
    const members = await memberManifests(survey, root);
    const tests = testCheck(survey, root, members);
    projects.push({
      ...installing,
      tool: root.tool,
      path: inFolder(root.folder, root.lockfile ?? "package.json"),
      tools: [...tools, ...(tests?.tools ?? [])],
      checks: [...otherChecks(root, members), ...(tests ? [tests.command] : [])],
    });
  }
  return projects;
}

async function readPackage(survey: Survey, folder: string, lockfile: string | undefined): Promise<Package> {
  const manifest = await survey.data(inFolder(folder, "package.json"));
  const declared = textAt(manifest, "packageManager")?.match(/^(npm|pnpm|yarn)@/)?.[1];
  const workspace = await survey.data(inFolder(folder, "pnpm-workspace.yaml"));
  const tool = declared ?? LOCKFILES.get(lockfile ?? "") ?? (workspace ? "pnpm" : "npm");
  if (!lockfile && (survey.has(folder, "bun.lock") || survey.has(folder, "bun.lockb")))
    survey.notes.add(
      "Nothing is proposed for Bun, so npm stands in for it. To use Bun, pin it in .tool-versions.",
    );
  return {
    ...{ folder, manifest, tool },
    lockfile: [...LOCKFILES].find(([name, owner]) => owner === tool && survey.has(folder, name))?.[0],
    members: [
      ...textsAt(workspace, "packages"),
      ...textsAt(manifest, "workspaces"),
      ...textsAt(manifest, "workspaces", "packages"),
    ],
  };
}

function isMember({ folder: root, members }: Package, folder: string): boolean {
  const matches = (pattern: string): boolean => posix.matchesGlob(folder, inFolder(root, pattern));
  const excluded = members.some((pattern) => pattern.startsWith("!") && matches(pattern.slice(1)));
  return isBelow(folder, root) && !excluded && members.some(matches);
}

async function memberManifests(survey: Survey, root: Package): Promise<unknown[]> {
  const manifests: unknown[] = [];
  for (const path of root.members.length > 0 ? survey.files.ids.keys() : []) {
    if (!path.endsWith("/package.json") || !isMember(root, folderOf(path))) continue;
    if (manifests.push(await survey.data(path)) >= MAX_FILES_OF_A_KIND) break;
  }
  return manifests;
}

async function installation(
  survey: Survey,
  { folder, manifest, tool, lockfile }: Package,
): Promise<Pick<Project, "tools" | "setup" | "programs">> {
  if (tool === "npm") return { setup: [lockfile ? "npm ci" : "npm install --no-package-lock"] };
  const version = textAt(manifest, "packageManager")?.match(/@(\d+\.\d+\.\d+(-[\w.]+)?)/)?.[1];
  const ifMissing = (fallback: string): Pick<Project, "tools"> => ({
    tools: [`command -v ${tool} >/dev/null || npm install --global --prefix ~/.local ${tool}@${fallback}`],
  });
  const pinned = (name: string): Pick<Project, "tools" | "programs"> => ({
    tools: [`npm install --global --prefix ${PINNED_PREFIX} ${name}`],
    programs: [`${PINNED_PREFIX}/bin`],
  });
  const lock = lockfile && !version ? await survey.head(inFolder(folder, lockfile)) : "";
  if (tool === "pnpm") {
    const setup = [`pnpm install ${lockfile ? "--frozen-lockfile" : "--no-frozen-lockfile"}`];
    const format = lock.match(/^lockfileVersion: ['"]?([56])\./m)?.[1];
    // A newer pnpm refuses these formats, but it does switch to the version that `packageManager` names.
    return { setup, ...(format ? pinned(`pnpm@${format === "5" ? 7 : 8}`) : ifMissing(version ?? "10")) };
  }
  const isBerry = version
    ? !version.startsWith("1.")
    : lock.includes("__metadata:") || survey.has(folder, ".yarnrc.yml");
  if (!isBerry)
    return { setup: [`yarn install ${lockfile ? "--frozen-lockfile" : "--no-lockfile"}`], ...ifMissing("1") };
  const setup = [`yarn install ${lockfile ? "--immutable" : "--no-immutable"}`];
  // Yarn 1 hands over to a release that is kept in the repo.
  const isKept = at(await survey.data(inFolder(folder, ".yarnrc.yml")), "yarnPath");
  return { setup, ...(isKept ? ifMissing("1") : pinned(`@yarnpkg/cli-dist@${version ?? "4"}`)) };
}

function dependenciesOf(manifest: unknown): string[] {
  return ["dependencies", "devDependencies"].flatMap((key) => entriesAt(manifest, key).map(([name]) => name));
}

function scriptOf(manifest: unknown, names: string[]): { name: string; text: string } | undefined {
  return names
    .map((name) => ({ name, text: textAt(manifest, "scripts", name)?.trim() ?? "" }))
    .find(({ text }) => text !== "" && !isWatching(text) && !/no test specified|--(fix|write)\b/.test(text));
}

function inEveryMember({ tool, manifest }: Package, script: string): string | null {
  if (tool === "pnpm") return `pnpm --recursive run ${script}`;
  if (tool === "npm") return `npm run ${script} --workspaces --if-present`;
  // Yarn 1 fails on a member that lacks the script.
  const isBerry = /^yarn@[2-9]/.test(textAt(manifest, "packageManager") ?? "");
  return isBerry ? `yarn workspaces foreach --all --topological run ${script}` : null;
}

/** The members' scripts of this name, unless one of them is unfit for a check. */
function memberScripts(members: unknown[], name: string): { manifest: unknown; text: string }[] {
  const owners = members.filter((manifest) => textAt(manifest, "scripts", name));
  const scripts = owners.map((manifest) => ({ manifest, text: scriptOf(manifest, [name])?.text ?? "" }));
  return scripts.every(({ text }) => text !== "") ? scripts : [];
}

function otherChecks(root: Package, members: unknown[]): string[] {
  return CHECK_SCRIPTS.flatMap((names) => {
    const own = scriptOf(root.manifest, names);
    if (own) return [`${root.tool} run ${own.name}`];
    const shared = names.find((name) => memberScripts(members, name).length > 0);
    return (shared && inEveryMember(root, shared)) ?? [];
  });
}

function testCheck(
  survey: Survey,
  root: Package,
  members: unknown[],
): { command: string; tools: string[] } | null {
  const { tool, manifest } = root;
  const path = inFolder(root.folder, "package.json");
  const run = (script: string, { variables, flags }: Reporting): string =>
    [...variables, tool, "run", script, ...(tool === "npm" && flags.length > 0 ? ["--"] : []), ...flags].join(
      " ",
    );
  const own = scriptOf(manifest, TEST_SCRIPTS);
  const reporting = own && reportingOf(own.text, dependenciesOf(manifest), survey.report(tool));
  if (reporting) return { command: run(own.name, reporting), tools: reporting.tools };

  const scripts = !own || TESTS_MEMBERS.test(own.text) ? memberScripts(members, "test") : [];
  const [first, ...others] = scripts.map((script) =>
    reportingOf(
      script.text,
      [manifest, script.manifest].flatMap(dependenciesOf),
      `$${REPORTS_VARIABLE}/$$.xml`,
    ),
  );
  const isAlike = (other: Reporting | null): boolean =>
    other?.runner === first?.runner && `${other?.flags}` === `${first?.flags}`;
  if (first && tool !== "yarn" && others.every(isAlike)) {
    // A shell in each member, whose process id names that member's report.
    const each = tool === "pnpm" ? "pnpm --recursive --no-bail exec sh -c" : "npm exec --workspaces --call";
    return { command: `${each} ${quote(run("--if-present test", first))}`, tools: first.tools };
  }

  const command = own ? `${tool} run ${own.name}` : scripts.length > 0 ? inEveryMember(root, "test") : null;
  if (!command) {
    survey.notes.add(
      `${path} has no test script that runs once and ends, so its tests are not among the checks.`,
    );
    return null;
  }
  const hint = /\bjest\b/.test(own?.text ?? "") ? " With Jest, add jest-junit and propose again." : "";
  survey.notes.add(
    `The tests of ${path} are judged by their exit code. For a result per test, have them write JUnit XML into $${REPORTS_VARIABLE}.${hint}`,
  );
  // Runners that would otherwise watch go by this variable.
  return { command: `CI=true ${command}`, tools: [] };
}
