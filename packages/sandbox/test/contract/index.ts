import type { Subject } from "../support.ts";
import { describeConfinement } from "./confinement.ts";
import { describeFilesAndPrograms } from "./files.ts";
import { describeLifecycle } from "./lifecycle.ts";
import { describeLinkUnderLoad } from "./load.ts";
import { describeProxy } from "./proxy.ts";
import { describeShell } from "./shell.ts";
import { describeSnapshots } from "./snapshots.ts";

/** What every driver must do. */
export function describeContract(subject: Subject, { underLoad = true } = {}): void {
  describeShell(subject);
  describeFilesAndPrograms(subject);
  describeProxy(subject);
  describeLifecycle(subject);
  describeConfinement(subject);
  describeSnapshots(subject);
  if (underLoad) describeLinkUnderLoad(subject);
}
