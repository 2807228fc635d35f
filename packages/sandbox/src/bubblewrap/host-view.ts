import { existsSync, readdirSync, realpathSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { HOME_DIR, STATE_DIR, WORKSPACE_DIR } from "@nightjar/protocol";
import { isWithin } from "../confinement.ts";

const SYSTEM_FOLDERS = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/opt", "/nix/store"];
const SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin"];
/** Only what toolchains need of /etc. The rest may hold secrets that the service's own user can read. */
const ETC_ENTRY =
  /^(alternatives|ca-certificates|chromium.*|crypto-policies|debian_version|fonts|java.*|ld\.so\..*|localtime|magic|maven|mime\.types|mono|npmrc|os-release|perl|php.*|pip\.conf|protocols|python.*|R|services|terminfo|timezone)$/;
const ETC_CERTIFICATES = ["ssl/certs", "ssl/openssl.cnf", "pki/ca-trust", "pki/java", "pki/tls/certs"];
/** All that is shown of a prefix that may also hold tokens or data, such as ~/.cargo or ~/.local. */
const CODE_FOLDERS = [
  "bin",
  "lib",
  "lib64",
  "libexec",
  "include",
  "plugins",
  "shims",
  "version",
  "versions",
  "installs",
];
/** Where a toolchain appears when the sandbox needs its usual place, as for a user named "agent". */
const RELOCATED_ROOT = "/run/host";

export interface Host {
  home: string;
  nodePath: string;
  env: NodeJS.ProcessEnv;
  hiddenFolders: string[];
}

/** A read-only view of `source`, or an empty folder when that is null. */
export interface Mount {
  source: string | null;
  target: string;
}

export interface HostView {
  /** Parents come before their children. */
  mounts: Mount[];
  variables: Record<string, string>;
  /** Where the prefix of the worker's Node appears. */
  nodePrefix: string;
  /** On the machine: the folders of the sandbox's `PATH`, and rustup's. */
  programFolders: string[];
  rustupHome: string | undefined;
}

/** What a bubblewrap sandbox sees of the machine. */
export function planHostView(host: Host): HostView {
  const home = realPaths([host.home])[0] ?? host.home;
  const hidden = realPaths(host.hiddenFolders);
  const isShowable = (path: string): boolean =>
    !isWithin(home, path) && !hidden.some((h) => isWithin(path, h));

  const nodeFolder = dirname(realpathSync(host.nodePath));
  const pathFolders = realPaths((host.env.PATH ?? "").split(delimiter).filter(isAbsolute))
    // npm adds the first kind for Nightjar's own scripts, and a folder such as /tmp is no toolchain.
    .filter((folder) => !folder.includes("/node_modules/") && dirname(folder) !== "/" && isShowable(folder));
  const [rustupHome] = realPaths([host.env.RUSTUP_HOME ?? join(home, ".rustup")]).filter(isShowable);
  const toolchains = [
    // The guest runs on this Node, wherever it is.
    ...toolchainOf(nodeFolder, home, hidden),
    ...pathFolders.flatMap((folder) => toolchainOf(folder, home, hidden)).filter(isShowable),
    ...(rustupHome === undefined ? [] : [rustupHome]),
  ];

  // Some system accounts have /bin for a home.
  const privateHome = realPaths([home]).filter((folder) => !realPaths(SYSTEM_FOLDERS).includes(folder));
  const mounts = arrange(systemMounts(), toolchains, [...hidden, ...privateHome]);
  const path = [nodeFolder, ...pathFolders].map(placeOf).concat(SYSTEM_PATH);
  const variables: Record<string, string> = { PATH: [...new Set(path)].join(delimiter) };
  if (rustupHome !== undefined) variables.RUSTUP_HOME = placeOf(rustupHome);
  // npm would look for it under its prefix, which a sandbox moves.
  const npmrc = join(dirname(nodeFolder), "etc/npmrc");
  if (existsSync(npmrc) && isShown(mounts, npmrc)) variables.NPM_CONFIG_GLOBALCONFIG = placeOf(npmrc);
  const [javaHome] = realPaths([host.env.JAVA_HOME ?? ""]);
  if (javaHome !== undefined && isShown(mounts, javaHome)) variables.JAVA_HOME = placeOf(javaHome);
  const programFolders = [...new Set([nodeFolder, ...pathFolders, ...realPaths(SYSTEM_PATH)])];
  return { mounts, variables, nodePrefix: placeOf(dirname(nodeFolder)), programFolders, rustupHome };
}

function systemMounts(): Mount[] {
  const etc = [...readdirSync("/etc").filter((name) => ETC_ENTRY.test(name)), ...ETC_CERTIFICATES];
  return [...SYSTEM_FOLDERS, ...etc.map((name) => join("/etc", name))]
    .filter(existsSync)
    .map((target) => ({ source: realpathSync(target), target }));
}

/** A folder of programs, and what those programs need from beside it. */
function toolchainOf(folder: string, home: string, hidden: string[]): string[] {
  const prefix = dirname(folder);
  const isInstallation = ["bin", "sbin", "shims"].includes(basename(folder));
  if (!isInstallation || isWithin(home, prefix)) return [folder];
  const isShared =
    [home, "/"].includes(dirname(prefix)) || hidden.includes(prefix) || existsSync(join(prefix, ".git"));
  if (!isShared) return [prefix];
  // A link could lead anywhere in the home folder.
  const code = realPaths(CODE_FOLDERS.map((name) => join(prefix, name))).filter((p) => dirname(p) === prefix);
  return [folder, ...code];
}

/** Going down the tree, mounts only what changes the view: the deepest rule for a path decides. */
function arrange(system: Mount[], shown: string[], hidden: string[]): Mount[] {
  const rules = [
    ...hidden.map((path) => ({ path, show: false })),
    ...shown.map((path) => ({ path, show: true })),
  ];
  const mounts = [...system];
  for (const { path, show } of rules.sort((a, b) => a.path.length - b.path.length)) {
    if (show && !isShown(mounts, path)) mounts.push({ source: path, target: placeOf(path) });
    if (show || path === "/") continue;
    // Also under each other name that it has, as /usr/lib has in /lib.
    for (const { source, target } of [...mounts]) {
      if (source === null || !isWithin(path, source)) continue;
      const place = target + path.slice(source.length);
      if (isVisible(mounts, place)) mounts.push({ source: null, target: place });
    }
  }
  return mounts;
}

function isShown(mounts: Mount[], hostPath: string): boolean {
  return isVisible(mounts, placeOf(hostPath));
}

function isVisible(mounts: Mount[], place: string): boolean {
  return Boolean(mounts.findLast(({ target }) => isWithin(place, target))?.source);
}

function placeOf(path: string): string {
  const isTaken = [WORKSPACE_DIR, HOME_DIR, STATE_DIR].some((own) => isWithin(path, own));
  return isTaken ? join(RELOCATED_ROOT, path) : path;
}

function realPaths(paths: string[]): string[] {
  return paths.filter(existsSync).map((path) => realpathSync(path));
}
