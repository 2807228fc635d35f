import { dirname, join } from "node:path";
import { HOME_DIR } from "@nightjar/protocol";
import { type Confinement, type SandboxLimits, SHARED_MEMORY_BYTES } from "../contract.ts";
import type { SandboxUser } from "../sandbox-user.ts";
import { confiningOptions } from "./confinement.ts";
import { DISK_ETC_FILES, DISK_FOLDERS } from "./disk.ts";
import type { HostView, Mount } from "./host-view.ts";
import { GUEST_COMMAND, RUNTIME_DIR, RUNTIME_PATH } from "./runtime.ts";

/** bubblewrap's init keeps descriptors 0 to 2 open where commands could reach them, so the link is not there. */
export const LINK_FD = 3;
export const INFO_FD = 4;
/** As arguments, the options would show the machine's paths to every `ps` in the sandbox. */
export const OPTIONS_FD = 5;
export const FILTER_FD = 6;
/** bubblewrap waits on it until the ids of its user namespace are mapped. */
export const MAPPED_FD = 7;

/** Neither Node nor bubblewrap closes what the worker itself inherited, which could be any file of the host. */
const CLOSE_INHERITED = `for path in /proc/self/fd/*; do fd=\${path##*/}; ((fd > ${LINK_FD})) && exec {fd}>&-; done`;

/** Emptying the inheritable set empties the ambient one too. */
const NO_PRIVILEGES = ["--bounding-set=-all", "--inh-caps=-all", "--no-new-privs"];

export interface Launch {
  disk: string;
  /** The disk's folders are to be mounted over a snapshot's. */
  isLayered: boolean;
  runtime: string;
  view: HostView;
  user: SandboxUser;
  limits: SandboxLimits;
  canSizeTmpfs: boolean;
  /** Such a bubblewrap lends no capability to an ordinary user. */
  isSetuid: boolean;
  confinement: Confinement | null;
  filter: Buffer | null;
}

/** Disks on one snapshot share a borrowed user. A namespace with unchanged ids gives each its own count of processes. */
export function sharesUser({ user, isLayered }: Launch): boolean {
  return user.borrowed && isLayered;
}

/** A bubblewrap built against old kernel headers leaves the newer capabilities in the bounding set. */
function dropsOwnBounds({ user, isSetuid }: Launch): boolean {
  return !user.borrowed && !isSetuid;
}

/** `root` leads to the machine's files as bubblewrap will see them. */
export function sandboxOptions(launch: Launch, root: string): string[] {
  const { view, user } = launch;
  const variables = {
    ...view.variables,
    // The machine's toolchains are read-only, so what npm and pip install globally goes into the home folder.
    NPM_CONFIG_PREFIX: `${HOME_DIR}/.local`,
    PIP_BREAK_SYSTEM_PACKAGES: "1",
    PATH: `${view.variables.PATH}:${RUNTIME_PATH}:${HOME_DIR}/.local/bin`,
  };
  return [
    ["--unshare-ipc", "--unshare-pid", "--unshare-net", "--unshare-uts", "--unshare-cgroup-try"],
    ["--die-with-parent", "--new-session", "--hostname", "sandbox", "--info-fd", `${INFO_FD}`],
    ["--cap-drop", "ALL"],
    launch.filter ? ["--seccomp", `${FILTER_FD}`] : [],
    user.borrowed
      ? ["SETUID", "SETGID", "SETPCAP"].flatMap((name) => ["--cap-add", `CAP_${name}`])
      : ["--unshare-user", "--uid", `${user.uid}`, "--gid", `${user.gid}`],
    dropsOwnBounds(launch) ? ["--cap-add", "CAP_SETPCAP"] : [],
    sharesUser(launch) ? ["--unshare-user", "--userns-block-fd", `${MAPPED_FD}`] : [],
    fileSystem(launch, root),
    ["--chdir", "/", "--clearenv"],
    Object.entries(variables).flatMap(([name, value]) => ["--setenv", name, value]),
  ].flat();
}

export function sandboxCommand(launch: Launch): string[] {
  const { user, limits } = launch;
  return [
    user.borrowed ? becomeUser(user) : [],
    dropsOwnBounds(launch) ? ["setpriv", ...NO_PRIVILEGES, "--"] : [],
    // Set inside, where the count of processes is the sandbox's own.
    ["prlimit", `--nproc=${limits.processes}`, "--core=0", "--"],
    ["bash", "--norc", "-c", `${CLOSE_INHERITED}; exec "$@"`, "bash"],
    [...GUEST_COMMAND, `${LINK_FD}`],
  ].flat();
}

/** Mapping root to another id in a user namespace would leave commands the owners of all of root's files. */
function becomeUser({ uid, gid }: SandboxUser): string[] {
  return ["setpriv", `--reuid=${uid}`, `--regid=${gid}`, "--clear-groups", ...NO_PRIVILEGES, "--"];
}

function fileSystem({ disk, runtime, view, canSizeTmpfs, confinement }: Launch, root: string): string[] {
  const made = new Set(["/"]);
  // Left to itself, bubblewrap makes some parents with mode 0700, which a borrowed user cannot pass.
  const parentsOf = (target: string): string[] => {
    const parent = dirname(target);
    const missing = made.has(parent) ? [] : [...parentsOf(parent), "--dir", parent];
    made.add(target);
    return missing;
  };
  const readOnly: Mount[] = [
    ...view.mounts,
    ...DISK_ETC_FILES.map((name) => ({ source: join(disk, name), target: join("/etc", name) })),
    { source: runtime, target: RUNTIME_DIR },
  ];
  const masks = view.mounts.filter(({ source }) => source === null);
  const writable = Object.entries(DISK_FOLDERS).map(([name, target]) => ({
    source: join(disk, name),
    target,
  }));
  const confining = confiningOptions(
    confinement ?? { readOnly: [], masked: [] },
    { writable, readOnly },
    root,
  );
  return [
    ["--proc", "/proc", "--dev", "/dev"],
    canSizeTmpfs ? ["--size", `${SHARED_MEMORY_BYTES}`] : [],
    ["--perms", "1777", "--tmpfs", "/dev/shm"],
    ...writable.map(({ source, target }) => [...parentsOf(target), "--bind", source, target]),
    confining.beforeHostView,
    ...readOnly.map(({ source, target }) => [
      ...parentsOf(target),
      ...(source === null ? ["--tmpfs", target] : ["--ro-bind", source, target]),
    ]),
    // A toolchain may lie under it.
    made.has("/var/tmp") ? [] : ["--symlink", "/tmp", "/var/tmp"],
    ...masks.map(({ target }) => ["--remount-ro", target]),
    confining.afterHostView,
    // Files in either would be held in memory, where no limit counts them.
    ["--remount-ro", "/dev", "--remount-ro", "/"],
  ].flat();
}
