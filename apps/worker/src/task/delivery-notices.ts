import type { Policy } from "@nightjar/policy";
import { type NewEvent, WORKSPACE_DIR } from "@nightjar/protocol";
import { type Delivery, listPaths } from "@nightjar/workspace";
import type { RunContext } from "./context.ts";
import { policyOf } from "./task-policy.ts";

/** Such files do not hold a delivery up, so people must hear of them. What setup made is no part of the work. */
function onLeftOut({ journal }: RunContext, policy: Policy, delivery: Delivery): string[] {
  const { baseline, checkpoint } = journal.work;
  const bySetup = new Set(baseline?.leftOut.map(({ path }) => path));
  const written = (checkpoint?.leftOut ?? [])
    .map(({ path }) => path)
    .filter((path) => !bySetup.has(path) && policy.denying("read", `${WORKSPACE_DIR}/${path}`));
  const paths = [...new Set([...written, ...(delivery.leftOut ?? [])])];
  const message = `The agent's changes to these paths were not delivered, because a Read rule denies them: ${listPaths(paths)}.`;
  return delivery.leftOut || (paths.length > 0 && !journal.hasSaid(message)) ? [message] : [];
}

/** A script changes a protected path, or one under an ask rule, without anybody being asked. */
function onGuarded({ journal }: RunContext, policy: Policy, { files }: Delivery): string[] {
  const mode = journal.state.options.mode === "bypassPermissions" ? "bypassPermissions" : "acceptEdits";
  const wentUnasked = (name: string): boolean => {
    const path = `${WORKSPACE_DIR}/${name}`;
    if (journal.work.editedPaths.has(path)) return false;
    return policy.judge({ kind: "edit", tool: "Edit", path, realPath: path }, mode).decision === "ask";
  };
  const paths = files.flatMap(({ path, oldPath }) => (oldPath ? [oldPath, path] : path)).filter(wentUnasked);
  if (paths.length === 0) return [];
  return [
    `Commands changed paths that an edit needs approval for, so review them before you merge: ${listPaths(paths)}.`,
  ];
}

export async function deliveryNotices(run: RunContext, delivery: Delivery): Promise<NewEvent[]> {
  const policy = await policyOf(run);
  const messages = [...onLeftOut(run, policy, delivery), ...onGuarded(run, policy, delivery)];
  return messages.map((message) => ({ type: "notice", data: { level: "warning", message } }));
}
