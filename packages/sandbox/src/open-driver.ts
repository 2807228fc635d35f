import { WORKSPACE_DIR } from "@nightjar/protocol";
import { createBubblewrapDriver } from "./bubblewrap/driver.ts";
import { isBeingChecked, newCheckDiskId } from "./check-disks.ts";
import type { DriverOptions, SandboxDriver, SandboxLimits } from "./contract.ts";
import { messageOf } from "./deadline.ts";
import { createEgress } from "./egress.ts";
import { guestBundlePath } from "./guest-bundle.ts";

const CHECK_LIMITS = { memoryMb: 1024, cpus: 1, processes: 256 };
const CHECK_COMMAND = "git --version && rg --version && find . -maxdepth 0 -printf '' && touch written";
const CHECK_TIMEOUT_MS = 120_000;

type DriverName = SandboxDriver["name"];

export type Attempt = { driver: SandboxDriver } | { cause: string; fix: string | null };

const CREATE: Record<DriverName, (options: DriverOptions) => Promise<SandboxDriver>> = {
  bubblewrap: createBubblewrapDriver,
  // Loaded when needed: dockerode brings gRPC and SSH with it.
  docker: async (options) => (await import("./docker/driver.ts")).createDockerDriver(options),
  microvm: async (options) => (await import("./microvm/driver.ts")).createMicrovmDriver(options),
};

/** The first that matches a driver's failure is the advice given. */
const FIXES: Record<DriverName, [RegExp, string][]> = {
  docker: [
    [
      /^Building the sandbox image/,
      "Let the engine download packages, or name an image in NIGHTJAR_SANDBOX_IMAGE.",
    ],
    [
      /^Pulling/,
      "Check NIGHTJAR_SANDBOX_IMAGE. If the image needs a login, fetch it with `docker pull` first.",
    ],
    [
      /^Adding the guest/,
      "NIGHTJAR_SANDBOX_IMAGE must name a Linux image with glibc, bash, git, and GNU's core utilities, find, grep and sed.",
    ],
    [
      /has no runtime/,
      "For gVisor, install runsc, run `sudo runsc install`, and restart Docker. Kata also needs /dev/kvm.",
    ],
    [
      /runtime \S+ did not run a container/,
      "The engine's log says more. Mend the runtime, or name another in NIGHTJAR_DOCKER_RUNTIME.",
    ],
    [/connect EACCES/, "Add this user to the docker group, or set DOCKER_HOST to an engine that it may use."],
    [
      /connect E[A-Z]+|ENOTFOUND|answer from the Docker engine/,
      "Start Docker, or set DOCKER_HOST to a running engine: `docker context ls` shows their addresses.",
    ],
  ],
  bubblewrap: [
    [/spawn bwrap ENOENT/, "Install it, for example with `sudo apt-get install bubblewrap`."],
    [/execvp (setpriv|prlimit)/, "Install util-linux, which has setpriv and prlimit."],
    [
      /bwrap:.*(permission|not permitted|namespace)/i,
      "This system does not let bubblewrap make namespaces. On Ubuntu 24.04 and later, load an AppArmor profile " +
        "that grants bwrap `userns`, or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`. " +
        "Elsewhere, `sysctl user.max_user_namespaces` must be above 0, and a container must be privileged.",
    ],
    [/git: command not found/, "Install git."],
  ],
  microvm: [
    [/needs Linux on x86-64/, "Use Docker, with gVisor or Kata as NIGHTJAR_DOCKER_RUNTIME."],
    [
      /^KVM does not work/,
      "Or set NIGHTJAR_MICROVM_ACCEL=tcg, which emulates the processor and is much slower.",
    ],
    [/qemu\S+ is not installed/, "Install QEMU, for example with `sudo apt-get install qemu-system-x86`."],
    [/mke2fs is not installed/, "Install e2fsprogs."],
    [/spawn setpriv ENOENT/, "Install util-linux, which has setpriv."],
    [/microVM image/, "Run `nightjar build-microvm`, or name an image's folder in NIGHTJAR_MICROVM_IMAGE."],
    [/bad option: --disable-sigusr1/, "Build the image again from a root filesystem with Node 24 or newer."],
    [/cannot set up guest memory/, "Free some memory, or lower NIGHTJAR_SANDBOX_MEMORY_MB."],
  ],
};

/** Resolves with a driver that has just run a command in a real sandbox. */
export async function openDriver(options: DriverOptions): Promise<SandboxDriver> {
  // Without the guest no driver can work, and no driver's advice would apply.
  guestBundlePath();
  const failures: { name: DriverName; cause: string; fix: string | null }[] = [];
  for (const name of driversFor(options)) {
    const attempt = await tryDriver(name, options);
    if ("driver" in attempt) {
      // Nothing needs mending, so the advice is left to `nightjar doctor`.
      const why = failures.map(
        (other) => `, as ${other.name} is not available (${other.cause.slice(0, -1)})`,
      );
      options.onProgress?.(`Sandboxes run on ${name}${why.join("")}.`);
      return attempt.driver;
    }
    failures.push({ name, ...attempt });
  }
  const lines = failures.map(({ name, cause, fix }) => `Cannot use ${name}: ${cause} ${fix ?? ""}`.trim());
  throw new Error(["Nightjar runs nothing outside a sandbox, and could not start one.", ...lines].join("\n"));
}

/** In the order to try them. */
export function driversFor({ choice, dockerRuntime }: DriverOptions): DriverName[] {
  if (choice !== "auto") return [choice];
  // Whoever names a runtime wants its wall, and not a weaker one in its place.
  return dockerRuntime ? ["docker"] : ["docker", "bubblewrap"];
}

export async function tryDriver(
  name: DriverName,
  options: DriverOptions,
  limits: SandboxLimits = CHECK_LIMITS,
): Promise<Attempt> {
  try {
    const driver = await CREATE[name](options);
    await check(driver, limits);
    return { driver: withoutCheckDisks(driver) };
  } catch (error) {
    const cause = messageOf(error).trim().replace(/\.?$/, ".");
    return { cause, fix: FIXES[name].find(([symptom]) => symptom.test(cause))?.[1] ?? null };
  }
}

async function check(driver: SandboxDriver, limits: SandboxLimits): Promise<void> {
  const diskId = newCheckDiskId();
  const egress = createEgress({
    rule: () => ({ allowed: false, reason: "The start-up check has no network." }),
    onDecision: () => {},
  });
  try {
    const sandbox = await driver.start({ diskId, limits, egress });
    const { exitCode, output } = await sandbox
      .shell({ command: CHECK_COMMAND, cwd: WORKSPACE_DIR, timeoutMs: CHECK_TIMEOUT_MS })
      .finally(() => sandbox.stop());
    if (exitCode !== 0) throw new Error(`A first command failed in the sandbox: ${output}`);
  } finally {
    await driver.removeDisk(diskId);
  }
}

/** Another worker's housekeeping would take a check's disk for an orphan, and remove it in mid-check. */
function withoutCheckDisks(driver: SandboxDriver): SandboxDriver {
  return {
    name: driver.name,
    confines: driver.confines,
    caveats: driver.caveats,
    hasImages: driver.hasImages,
    prepareImage: (source, report) => driver.prepareImage(source, report),
    start: (spec) => driver.start(spec),
    saveSnapshot: (diskId, sandbox, snapshotId) => driver.saveSnapshot(diskId, sandbox, snapshotId),
    listSnapshots: () => driver.listSnapshots(),
    removeSnapshot: (snapshotId) => driver.removeSnapshot(snapshotId),
    listDisks: async () => (await driver.listDisks()).filter((diskId) => !isBeingChecked(diskId)),
    removeDisk: (diskId) => driver.removeDisk(diskId),
  };
}
