import {
  ImageError,
  type ImageSource,
  type Sandbox,
  type SandboxSpec,
  SnapshotMissingError,
} from "./contract.ts";
import { checkDiskId } from "./disk-id.ts";

export function checkSnapshotId(snapshotId: string): string {
  return checkDiskId(snapshotId, "snapshot");
}

export function snapshotIdOf(origin: SandboxSpec["origin"]): string | null {
  return origin && "snapshotId" in origin ? checkSnapshotId(origin.snapshotId) : null;
}

export function missingSnapshot(snapshotId: string): Error {
  return new SnapshotMissingError(`There is no snapshot ${snapshotId} on this worker.`);
}

/** A sandbox that was lost may have died in the middle of a write. */
export async function stopForSnapshot(sandbox: Sandbox): Promise<void> {
  const wasRunning = await sandbox.stopProcesses().then(
    () => true,
    () => false,
  );
  await sandbox.stop();
  if (!wasRunning || !sandbox.stoppedCleanly) throw uncleanStop();
}

export function uncleanStop(): Error {
  return new Error("No snapshot was saved, because the sandbox did not stop cleanly.");
}

/** For a driver without images. */
export function refuseImage(source: ImageSource | null, driverName: string): void {
  if (source === null) return;
  throw new ImageError(`A repo's own image needs Docker, and this worker's sandboxes run on ${driverName}.`);
}
