import { createPolicy, layersOf } from "@nightjar/policy";
import type { Mode } from "@nightjar/protocol";
import { InvalidFieldError, type Store } from "@nightjar/store";

/** A lock in the repo's files is known only to the worker, which then runs the task in `acceptEdits`. */
export async function requireModeAllowed(
  store: Store,
  mode: Mode | undefined,
  repoId: string,
): Promise<void> {
  if (mode !== "bypassPermissions" && mode !== "auto") return;
  const server = await store.policy.get();
  if (mode === "bypassPermissions" && !server.allowBypass) {
    throw new InvalidFieldError(
      "mode",
      "is bypassPermissions, which an admin must first allow on the Policy page",
    );
  }
  const repo = await store.repos.named(repoId);
  if (repo.needsOtherApprover) {
    throw new InvalidFieldError(
      "mode",
      `is ${mode}, which would skip the approvals that this repo needs from another person`,
    );
  }
  const policy = await createPolicy(layersOf({ server, repo }));
  if (policy.modeInForce(mode) !== mode) {
    throw new InvalidFieldError("mode", `is ${mode}, which the server's or the repo's settings switch off`);
  }
}
