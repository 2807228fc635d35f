import type { DriverOptions, SandboxDriver, SandboxLimits } from "./contract.ts";
import { guestBundlePath } from "./guest-bundle.ts";
import { type Attempt, driversFor, tryDriver } from "./open-driver.ts";

const STRONG_RUNTIME = /runsc|gvisor|kata/i;

export type Finding = Attempt & {
  title: string;
  /** A worker with these settings would run its sandboxes this way. True for one finding at most. */
  isChosen: boolean;
};

/** Starts a real sandbox in each way that this machine might offer, one after another. */
export async function* examineDrivers(
  options: DriverOptions,
  limits: SandboxLimits,
): AsyncGenerator<Finding> {
  guestBundlePath();
  let candidates = driversFor(options);
  const { dockerRuntime: configured = null } = options;
  const examine = async (name: SandboxDriver["name"], dockerRuntime = configured): Promise<Finding> => {
    const attempt = await tryDriver(name, { ...options, dockerRuntime }, limits);
    const isChosen = "driver" in attempt && dockerRuntime === configured && candidates.includes(name);
    if (isChosen) candidates = [];
    const title = name === "docker" && dockerRuntime !== null ? `docker with ${dockerRuntime}` : name;
    return { ...attempt, title, isChosen };
  };
  yield examine("docker");
  for (const runtime of await otherStrongRuntimes(configured)) yield examine("docker", runtime);
  yield examine("bubblewrap");
  yield examine("microvm");
}

/** None where the engine does not answer, which Docker's own finding explains. */
async function otherStrongRuntimes(configured: string | null): Promise<string[]> {
  try {
    const { default: Docker } = await import("dockerode");
    const { describeEngine } = await import("./docker/engine.ts");
    const { Runtimes, DefaultRuntime } = await describeEngine(new Docker());
    return Object.keys(Runtimes).filter(
      (name) => STRONG_RUNTIME.test(name) && name !== (configured ?? DefaultRuntime),
    );
  } catch {
    return [];
  }
}
