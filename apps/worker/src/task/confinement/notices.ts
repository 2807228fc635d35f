import { type EventData, WORKSPACE_DIR } from "@nightjar/protocol";
import type { Confinement, SandboxDriver } from "@nightjar/sandbox";
import { MAX_CONFINED_PATHS } from "@nightjar/sandbox/confinement";
import { listPaths } from "@nightjar/workspace";
import type { Plan } from "./plan.ts";
import { MAX_DEPTH, MAX_LISTING_MB } from "./survey.ts";

type Notice = EventData<"notice">;

const STILL_JUDGED = "Tool calls are still judged, and changes to denied paths are not delivered.";

/** What holds for scripts, and what does not. */
export function noticesOf(plan: Plan, driver: Pick<SandboxDriver, "name" | "confines">): Notice[] {
  const { confinement, sparedPrograms, sparedPaths, isCut } = plan;
  const { readOnly, masked } = confinement;
  const mounts = [
    ...(readOnly.length > 0 ? [`Read-only: ${listPaths(readOnly)}.`] : []),
    ...(masked.length > 0 ? [`Masked: ${listPaths(masked)}.`] : []),
  ];
  const gaps = [
    !driver.confines &&
      mounts.length > 0 &&
      `The ${driver.name} sandbox here cannot keep scripts from the files and programs that rules deny.`,
    sparedPrograms.length > 0 &&
      `Scripts can still run ${listPaths(sparedPrograms)}: a program that Nightjar needs, or that lies in the workspace, cannot be masked.`,
    driver.confines &&
      sparedPaths.length > 0 &&
      `Scripts can still reach ${listPaths(sparedPaths)}: a sandbox confines up to ${MAX_CONFINED_PATHS} paths, with names in UTF-8. Rules for whole folders need fewer.`,
    isCut &&
      `Scripts may reach denied files: the search for them stops after ${MAX_LISTING_MB} MB of names, a million files or five minutes, and leaves out paths that are very long or over ${MAX_DEPTH} deep.`,
  ];
  const warnings = gaps.flatMap((gap): Notice[] =>
    gap ? [{ level: "warning", message: `${gap} ${STILL_JUDGED}` }] : [],
  );
  if (!driver.confines || mounts.length === 0) return warnings;
  const restarted =
    "The sandbox was started again so that rules hold for scripts, which ends what setup left running or in /tmp.";
  const remedy = masked.some((path) => path.startsWith(`${WORKSPACE_DIR}/`))
    ? ["If the project needs a masked file, an admin can add it to the repo's read exceptions."]
    : [];
  return [{ level: "info", message: [restarted, ...mounts, ...remedy].join(" ") }, ...warnings];
}

/** Without it, the model would take a mount for a fault of the project's, and try to mend that. */
export function noteOnMounts({ readOnly, masked }: Confinement): string {
  const quoted = (paths: string[]): string => listPaths(paths.map((path) => JSON.stringify(path)));
  return [
    "Deny rules hold for your scripts too. Nothing that setup started is still running, so start what you need.",
    ...(readOnly.length > 0 ? [`These cannot be changed: ${quoted(readOnly)}.`] : []),
    ...(masked.length > 0 ? [`These can be neither read nor run: ${quoted(masked)}.`] : []),
    "If the task needs one, say so: an admin can change the rule.",
  ].join(" ");
}
