import { HOME_DIR } from "@nightjar/protocol";
import semver from "semver";
import { at, folderOf, inFolder, textAt, textsAt } from "../files.ts";
import { isBelow, isMember } from "../project-folders.ts";
import type { Pin } from "../toolchains/pins.ts";
import { dependenciesOf, hasTests, nodeChecks } from "./node-checks.ts";
import { MAX_FILES_OF_A_KIND, type Project, type Survey } from "./survey.ts";

const LOCKFILES = new Map([
  ["pnpm-lock.yaml", "pnpm"],
  ["yarn.lock", "yarn"],
  ["package-lock.json", "npm"],
  ["npm-shrinkwrap.json", "npm"],
]);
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

export async function nodeProjects(survey: Survey, pins: Pin[]): Promise<Project[]> {
  const roots: Package[] = [];
  for (const folder of survey.folders(/^package\.json$/)) {
    const lockfile = [...LOCKFILES.keys()].find((name) => survey.has(folder, name));
    const above = roots.filter((root) => isBelow(folder, root.folder));
    if (!lockfile && above.some((root) => root.members.length > 0)) continue;
    if (above.some((root) => isMember(folder, root.folder, root.members))) continue;
    const found = await readPackage(survey, folder, lockfile);
    const hasWork = dependenciesOf(found.manifest).length > 0 || found.members.length > 0;
    if (lockfile || hasTests(found.manifest) || (hasWork && above.length === 0)) roots.push(found);
  }
  const isOldNode = pins.some(
    ({ tool, range }) => tool === "node" && range && !semver.intersects(range, ">=20.8"),
  );
  const projects: Project[] = [];
  for (const root of roots) {
    const { tool, folder, manifest, lockfile } = root;
    const { tools = [], isBerry = false, ...installing } = await installation(survey, root);
    const members = await memberManifests(survey, root);
    const path = inFolder(folder, "package.json");
    const checking = nodeChecks(survey, { tool, path, manifest, members, isBerry, isOldNode });
    projects.push({
      ...{ ...installing, tool, checks: checking.checks },
      path: lockfile ? inFolder(folder, lockfile) : path,
      tools: [...tools, ...checking.tools],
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

async function memberManifests(survey: Survey, root: Package): Promise<unknown[]> {
  const manifests: unknown[] = [];
  for (const path of root.members.length > 0 ? survey.files.ids.keys() : []) {
    if (!path.endsWith("/package.json") || !isMember(folderOf(path), root.folder, root.members)) continue;
    if (manifests.push(await survey.data(path)) >= MAX_FILES_OF_A_KIND) break;
  }
  return manifests;
}

async function installation(
  survey: Survey,
  { folder, manifest, tool, lockfile }: Package,
): Promise<Pick<Project, "tools" | "setup" | "programs"> & { isBerry?: boolean }> {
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
  // Yarn 1 hands over to a release that is kept in the repo. Corepack would fetch either from a further host.
  const isKept = at(await survey.data(inFolder(folder, ".yarnrc.yml")), "yarnPath");
  return { setup, isBerry, ...pinned(isKept ? "yarn@1" : `@yarnpkg/cli-dist@${version ?? "4"}`) };
}
