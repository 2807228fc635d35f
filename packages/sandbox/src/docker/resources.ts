import type Docker from "dockerode";
import type { SandboxLimits } from "../contract.ts";
import type { EngineInfo } from "./engine.ts";
import type { Runtime } from "./runtime.ts";

/**
 * The engine's limits count gVisor's own kernel too, which dies when it meets one. So the task's limits are
 * kept inside, by the guest and by a resource limit, and the engine's lie this far behind them.
 * Its ptrace platform was seen to take eight of the machine's threads for each process.
 */
export const GVISOR_MARGIN = { memoryMb: 512, threads: 256, threadsPerProcess: 12 };

/** An engine refuses a container whose CPU limit it cannot enforce, and only warns of the others. */
export function resourcesFor(
  { memoryMb, cpus, processes }: SandboxLimits,
  engine: EngineInfo,
  { isGvisor }: Runtime,
): Docker.HostConfig {
  const memoryBytes = (memoryMb + (isGvisor ? GVISOR_MARGIN.memoryMb : 0)) * 1024 * 1024;
  return {
    Memory: memoryBytes,
    MemorySwap: memoryBytes,
    NanoCpus: engine.CpuCfsQuota ? Math.round(Math.min(cpus, engine.NCPU) * 1e9) : 0,
    PidsLimit: isGvisor ? GVISOR_MARGIN.threads + GVISOR_MARGIN.threadsPerProcess * processes : processes,
    // The machine's kernel would count this one by user, across all sandboxes.
    Ulimits: isGvisor ? [{ Name: "nproc", Soft: processes, Hard: processes }] : [],
  };
}
