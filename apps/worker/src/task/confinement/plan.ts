import type { Policy } from "@nightjar/policy";
import { HOME_DIR, WORKSPACE_DIR } from "@nightjar/protocol";
import type { Confinement } from "@nightjar/sandbox";
import { canConfine, countThatFit, isWithin, parentsOf } from "@nightjar/sandbox/confinement";
import type { StartedDisk } from "../../disks.ts";
import { outermostDenied } from "./denied-paths.ts";
import { findPrograms, listFiles } from "./survey.ts";

/** They can do nothing without privileges, so they are not worth a restart. */
const HARMLESS_PROGRAMS = new Set("shutdown reboot halt poweroff init telinit sudo su doas".split(" "));
/** What the guest, the file tools and checkpoints run. */
const NEEDED_PROGRAMS = `
  bash cat chmod comm cp cut dirname du env find git grep head ls mkdir mkfifo mv node prlimit readlink rg rm rmdir
  sed setpriv sh sort stat tail tee tr xargs`
  .trim()
  .split(/\s+/);

type Place = Pick<StartedDisk, "sandbox" | "confinement" | "variables">;

export interface Plan {
  confinement: Confinement;
  /** Denied programs that scripts can still run. */
  sparedPrograms: string[];
  /** Denied paths that get no mount: there are too many, or their names are not UTF-8. */
  sparedPaths: string[];
  /** There were too many files to look at them all. */
  isCut: boolean;
}

/**
 * The mounts that make the policy hold for scripts, for the files that are in the sandbox now. Those that it
 * has go first, or the agent could be rid of one by making more files than a limit allows.
 */
export async function planConfinement(place: Place, policy: Policy): Promise<Plan> {
  const { sandbox, confinement: held } = place;
  const [{ entries, isCut }, programs] = await Promise.all([
    listFiles(sandbox, [WORKSPACE_DIR, ...policy.deniedRoots]),
    planPrograms(place, policy),
  ]);
  const denied = async (access: "read" | "edit"): Promise<string[]> =>
    (await outermostDenied(entries, (path) => policy.denying(access, path))).map(({ realPath }) => realPath);
  const unseen = isCut ? held : { readOnly: [], masked: [] };
  const uneditable = [...(await denied("edit")), ...unseen.readOnly];
  const masked = new Set([...programs.masked, ...(await denied("read")), ...unseen.masked].sort());
  const readOnly = [...new Set(uneditable)]
    .filter((path) => [WORKSPACE_DIR, HOME_DIR].some((folder) => isWithin(path, folder)))
    .filter((path) => ![path, ...parentsOf(path)].some((each) => masked.has(each)))
    .sort();

  const all = [...masked, ...readOnly];
  const heldPaths = new Set([...held.masked, ...held.readOnly]);
  const named = all
    .filter((path) => !path.includes("\uFFFD"))
    .sort((a, b) => Number(heldPaths.has(b)) - Number(heldPaths.has(a)));
  const kept = new Set(named.slice(0, countThatFit(named)));
  return {
    confinement: {
      readOnly: readOnly.filter((path) => kept.has(path)),
      masked: [...masked].filter((path) => kept.has(path)),
    },
    sparedPrograms: programs.spared,
    sparedPaths: all.filter((path) => !kept.has(path)),
    isCut,
  };
}

async function planPrograms(
  { sandbox, confinement: held, variables }: Place,
  policy: Policy,
): Promise<{ masked: string[]; spared: string[] }> {
  const names = policy.deniedPrograms.filter((name) => !HARMLESS_PROGRAMS.has(name));
  if (names.length === 0) return { masked: [], spared: [] };
  const found = await findPrograms(sandbox, [...new Set([...names, ...NEEDED_PROGRAMS])], variables?.PATH);
  const filesOf = (name: string): string[] => found.get(name) ?? [];
  // By file, since many names can lead to one program. The agent can add such a name for one that is masked.
  const needed = new Set(NEEDED_PROGRAMS.flatMap(filesOf)).difference(new Set(held.masked));
  // To git, a masked script of the repo's would look deleted.
  const canMask = (file: string): boolean =>
    !needed.has(file) && !isWithin(file, WORKSPACE_DIR) && canConfine(file);
  return {
    masked: names.flatMap(filesOf).filter(canMask),
    spared: names.filter((name) => !filesOf(name).every(canMask)),
  };
}
