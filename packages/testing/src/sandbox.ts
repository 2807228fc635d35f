import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createEgress, type Egress, openDriver, type Sandbox, type SandboxLimits } from "@nightjar/sandbox";

export const TEST_LIMITS: SandboxLimits = { memoryMb: 2048, cpus: 1, processes: 512 };

export const NO_EGRESS: Egress = createEgress({
  rule: () => ({ allowed: false, reason: "This test allows no host." }),
  onDecision: () => {},
});

export type TestSandbox = Sandbox & { dispose(): Promise<void> };

/** A real bubblewrap sandbox with an empty workspace, in a data folder of its own that `dispose` removes. */
export async function startTestSandbox(options: { egress?: Egress } = {}): Promise<TestSandbox> {
  const dataDir = await mkdtemp(join(tmpdir(), "nightjar-sandbox-"));
  const removeDataDir = (): Promise<void> => rm(dataDir, { recursive: true, force: true });
  try {
    const driver = await openDriver({
      choice: "bubblewrap",
      dataDir,
      installationId: "test",
      image: null,
      hiddenFolders: [],
    });
    const diskId = crypto.randomUUID();
    const sandbox = await driver.start({ diskId, limits: TEST_LIMITS, egress: options.egress ?? NO_EGRESS });
    const dispose = async (): Promise<void> => {
      await sandbox.stop();
      await driver.removeDisk(diskId);
      await removeDataDir();
    };
    return Object.assign(sandbox, { dispose });
  } catch (error) {
    await removeDataDir();
    throw error;
  }
}
