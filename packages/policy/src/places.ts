import { posix } from "node:path";
import { WORKSPACE_DIR } from "@nightjar/protocol";

export const HOME_DIR = "/home/agent";
const STATE_DIR = "/var/nightjar";
const TEMPORARY_DIR = "/tmp";

const PROTECTED_FOLDERS =
  ".git .config/git .vscode .idea .husky .cargo .devcontainer .yarn .mvn .claude".split(" ");
const PROTECTED_FILES = new Set(
  `.gitconfig .gitmodules .bashrc .bash_profile .bash_login .bash_aliases .bash_logout .zshrc .zprofile
  .zshenv .zlogin .zlogout .profile .envrc .npmrc .yarnrc .yarnrc.yml .pnp.cjs .pnp.loader.mjs .pnpmfile.cjs
  bunfig.toml .bunfig.toml .bazelrc .bazelversion .bazeliskrc .pre-commit-config.yaml lefthook.yml
  lefthook.yaml .lefthook.yml .lefthook.yaml gradle-wrapper.properties maven-wrapper.properties
  .devcontainer.json .ripgreprc pyrightconfig.json .mcp.json .claude.json`.split(/\s+/),
);
export const PROTECTED_NAMES: readonly string[] = [...PROTECTED_FOLDERS, ...PROTECTED_FILES];

export function isWithin(folder: string, path: string): boolean {
  return folder === "/" || path === folder || path.startsWith(`${folder}/`);
}

export function isTemporary(path: string): boolean {
  return path.startsWith(`${TEMPORARY_DIR}/`);
}

/** Writing to these changes no file. */
export function isStream(path: string): boolean {
  return /^\/dev\/(null|zero|stdin|stdout|stderr|tty|fd\/\d+)$/.test(path);
}

/** Configuration that makes other programs run code. No allow rule covers a write to it. */
export function isProtected(path: string): boolean {
  if (isTemporary(path)) return false;
  if (isWithin(STATE_DIR, path)) return true;
  // A teammate's checkout may ignore case.
  const folded = path.toLowerCase();
  const folders = `${folded}/`.replace("/.claude/worktrees/", "/");
  return (
    PROTECTED_FILES.has(posix.basename(folded)) ||
    PROTECTED_FOLDERS.some((name) => folders.includes(`/${name}/`))
  );
}

/** The root, its children, home, and the working folders with their ancestors. */
export function isCritical(path: string, cwd: string): boolean {
  if (isTemporary(path)) return false;
  return posix.dirname(path) === "/" || [HOME_DIR, WORKSPACE_DIR, cwd].some((kept) => isWithin(path, kept));
}
