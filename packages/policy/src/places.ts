import { posix } from "node:path";
import { HOME_DIR, STATE_DIR, WORKSPACE_DIR } from "@nightjar/protocol";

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

/** What compilers, runtimes and package managers read of the system. A name may end in a star. */
const TOOLCHAIN_PATHS = [
  ..."/usr /bin /sbin /lib /lib32 /lib64 /libx32 /opt /nix /proc /sys /dev".split(" "),
  STATE_DIR,
  ...`ssl pki ca-certificates* crypto-policies alternatives ld.so.* passwd group nsswitch.conf hosts host.conf
  resolv.conf gai.conf services protocols localtime timezone locale.* os-release debian_version mime.types
  terminfo fonts profile* bash.bashrc inputrc gitconfig npmrc pip.conf java* maven gradle python* perl php
  ruby* mtab`
    .split(/\s+/)
    .map((name) => `/etc/${name}`),
];
/** Where to look, in place of the whole system, for what a pattern from the root names. */
export const DATA_FOLDERS = ["/etc", "/home", "/media", "/mnt", "/root", "/srv", TEMPORARY_DIR, "/var"];

export function isWithin(folder: string, path: string): boolean {
  return folder === "/" || path === folder || path.startsWith(`${folder}/`);
}

export function isTemporary(path: string): boolean {
  return path.startsWith(`${TEMPORARY_DIR}/`);
}

export function isSystemToolchain(path: string): boolean {
  return TOOLCHAIN_PATHS.some((kept) =>
    kept.endsWith("*") ? path.startsWith(kept.slice(0, -1)) : isWithin(kept, path),
  );
}

/** A folder that cannot be hidden whole, since part of a toolchain lies below it. */
export function holdsToolchain(path: string): boolean {
  return TOOLCHAIN_PATHS.some((kept) => isWithin(path, kept));
}

/** The system's, or one that a package manager installed in the workspace. */
export function isToolchain(path: string): boolean {
  return isWithin(WORKSPACE_DIR, path)
    ? /\/(node_modules|\.?venv)(\/|$)/.test(path)
    : isSystemToolchain(path);
}

/** What programs must be able to write whatever their work: temporary files, caches in home, and git's store. */
export function isScratch(path: string): boolean {
  const folders = [TEMPORARY_DIR, "/var/tmp", "/dev", STATE_DIR, `${HOME_DIR}/go`, `${WORKSPACE_DIR}/.git`];
  return (
    path.startsWith(`${HOME_DIR}/.`) || folders.some((kept) => isWithin(kept, path) || isWithin(path, kept))
  );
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

const MANIFESTS = new Set(
  `.gitignore .gitattributes package.json package-lock.json pnpm-lock.yaml pnpm-workspace.yaml yarn.lock bun.lock
  tsconfig.json pyproject.toml setup.py setup.cfg requirements.txt uv.lock poetry.lock go.mod go.sum Cargo.toml
  Cargo.lock pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts Gemfile Gemfile.lock
  Makefile CMakeLists.txt`.split(/\s+/),
);

/** A file at the top of the workspace without which git or the project's toolchain cannot work. */
export function isManifest(path: string): boolean {
  return posix.dirname(path) === WORKSPACE_DIR && MANIFESTS.has(posix.basename(path));
}
