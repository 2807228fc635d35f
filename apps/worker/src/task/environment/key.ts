import { createHmac } from "node:crypto";
import { setupInputs } from "@nightjar/environment";
import type { RunContext } from "../context.ts";
import { secretVariables } from "../secret-variables.ts";
import { layersFor } from "../task-policy.ts";
import type { Recipe } from "./recipe.ts";

export interface Keys {
  /** For what this task builds. */
  own: string;
  usable: string[];
}

/** A snapshot's git objects hold all that its builder could read, in history too. */
function readRules(run: RunContext): unknown[] {
  return layersFor(run)
    .flatMap(({ name, mayLoosen, settings: { permissions, sandbox } }) =>
      [
        permissions?.deny,
        permissions?.readExceptions,
        permissions?.fileAccess,
        sandbox?.filesystem?.denyRead,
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
  made: { imageId: string; submodules: string | null },
): Promise<Keys> {
  const { repo, settings, secrets, journal, disks } = run;
  const { base } = journal.work;
  const inputs = await setupInputs(files, { setup: setup.join("\n"), patterns: repo.setupInputs });
  const given = secretVariables(secrets, "setup", "agent");
  const shared = [repo.id, repo.url, disks.driver.name, made, setup, sudo, variables, inputs, readRules(run)];
  // Keyed, since it covers secrets and is stored in the clear.
  const keyFor = (branch: string | null): string =>
    createHmac("sha256", settings.secretKey)
      .update(JSON.stringify([branch, shared, given, secrets.map(({ name, kind }) => [name, kind])]))
      .digest("hex");
  const own = keyFor(base?.baseCommit === base?.settingsCommit ? null : (base?.baseBranch ?? ""));
  return { own, usable: [own, keyFor(null)] };
}
