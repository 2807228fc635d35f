import { createHmac } from "node:crypto";
import { setupInputs } from "@nightjar/environment";
import type { RunContext } from "../context.ts";
import { layersFor } from "../task-policy.ts";
import type { Recipe } from "./recipe.ts";

export interface Made {
  imageId: string;
  submodules: string | null;
}

export interface Keys {
  /** For what this task builds. */
  own: string;
  usable: string[];
}

/** A snapshot's git objects hold all that its builder could read, and it lacks what its builder could not fetch. */
function denies(run: RunContext): unknown[] {
  return layersFor(run)
    .flatMap(({ name, mayLoosen, settings: { permissions, sandbox } }) =>
      [
        permissions?.deny,
        permissions?.readExceptions,
        permissions?.fileAccess,
        permissions?.network?.deny,
        sandbox?.filesystem?.denyRead,
        sandbox?.network?.deniedDomains,
        sandbox?.network?.strictAllowlist,
      ].map((rules, place) => rules && { name, mayLoosen, place, rules }),
    )
    .filter(Boolean);
}

/**
 * Setup runs code of the base, so what another branch builds is for that branch alone. Otherwise a task that
 * starts from an agent's branch could plant something for all later ones.
 */
export async function keysOf(
  run: RunContext,
  { files, setup, sudo, variables }: Recipe,
  made: Made,
): Promise<Keys> {
  const { repo, settings, secrets, journal, disks } = run;
  const { base } = journal.work;
  const inputs = await setupInputs(files, { setup: setup.join("\n"), patterns: repo.setupInputs });
  const shared = [repo.id, repo.url, disks.driver.name, made, setup, sudo, variables, inputs, denies(run)];
  // Keyed, since it covers secrets and is stored in the clear.
  const keyFor = (branch: string | null): string =>
    createHmac("sha256", settings.secretKey)
      .update(JSON.stringify([branch, shared, secrets]))
      .digest("hex");
  const own = keyFor(base?.baseCommit === base?.settingsCommit ? null : (base?.baseBranch ?? ""));
  return { own, usable: [own, keyFor(null)] };
}
