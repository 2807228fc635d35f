import { aborted } from "node:util";
import { examineDrivers, type Finding } from "@nightjar/sandbox/doctor";
import { makeDataFolder } from "./data-folder.ts";
import type { Settings } from "./settings.ts";
import { printable, tell } from "./terminal.ts";

/** Rejects when a worker with these settings could not start a sandbox. */
export async function doctor(settings: Settings, signal: AbortSignal): Promise<void> {
  await makeDataFolder(settings.dataDir);
  const stopped = aborted(signal, settings).then(() => Promise.reject(new Error("Stopped.")));
  await Promise.race([examine(settings), stopped]);
}

async function examine(settings: Settings): Promise<void> {
  const { dataDir, sandbox: choice, dockerRuntime, microvmImage, microvmAccel } = settings;
  const findings = examineDrivers(
    {
      choice,
      dataDir,
      installationId: "doctor",
      image: settings.sandboxImage,
      dockerRuntime,
      microvmImage,
      microvmAccel,
      hiddenFolders: [dataDir],
      onProgress: tell,
    },
    { memoryMb: settings.sandboxMemoryMb, cpus: settings.sandboxCpus, processes: settings.sandboxProcesses },
  );
  tell("Starting a sandbox on each driver.");
  let chosen: string | undefined;
  for await (const finding of findings) {
    if (finding.isChosen) chosen = finding.title;
    process.stdout.write(printable(`\n${describe(finding).join("\n  ")}\n`));
  }
  if (chosen === undefined) throw new Error(`\nWith NIGHTJAR_SANDBOX=${choice}, no task can run here.`);
  process.stdout.write(printable(`\nWith NIGHTJAR_SANDBOX=${choice}, tasks run on ${chosen}.\n`));
}

function describe(finding: Finding): string[] {
  if ("driver" in finding)
    return [`${finding.title}: works`, ...finding.driver.caveats.map((caveat) => `Note: ${caveat}`)];
  const { title, cause, fix } = finding;
  return [`${title}: does not work`, `Cause: ${cause}`, ...(fix === null ? [] : [`Fix: ${fix}`])];
}
