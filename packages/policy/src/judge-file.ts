import { posix } from "node:path";
import type { Mode } from "@nightjar/protocol";
import {
  allow,
  ask,
  byRule,
  deniedBy,
  describeAccess,
  refuseInPlan,
  review,
  runsFreely,
} from "./judgements.ts";
import { specifierOf } from "./path-pattern.ts";
import { isProtected, isTemporary } from "./places.ts";
import type { Action, Judgement } from "./policy.ts";
import type { Rulebook } from "./rulebook.ts";

/** Of a link and its target, either is enough to restrict, and both are needed to allow. */
export function judgeFile(action: Action & { kind: "read" | "edit" }, mode: Mode, book: Rulebook): Judgement {
  const { kind } = action;
  const paths = [...new Set([action.path, action.realPath].map((path) => posix.resolve("/", path)))];
  const what = describeAccess(kind, action.path);
  const denying = paths.map((path) => book.denying(kind, path)).find(Boolean);
  if (denying) return deniedBy(denying, what);
  if (kind === "edit" && mode === "plan") return refuseInPlan(`${what} is refused.`);
  const asking =
    book.forCall("ask", action) ?? paths.map((path) => book.forPath("ask", kind, path)).find(Boolean);
  if (asking) return byRule(asking, what, mode);
  if (kind === "read") return allow("Reading files in the sandbox needs no approval.");
  if (mode !== "bypassPermissions" && paths.some(isProtected)) {
    return review(mode, `${what} needs approval, since the path is protected.`);
  }

  const allowing = paths.map((path) => book.forCall("allow", action) ?? book.forPath("allow", kind, path));
  const uncovered = paths.filter((path, index) => !allowing[index] && !isTemporary(path));
  if (uncovered.length === 0) {
    const rule = allowing.find(Boolean);
    return rule ? byRule(rule, what, mode) : allow("Files under /tmp may be changed freely.");
  }
  if (runsFreely(mode)) return allow("Edits run without approval in this mode.");
  return ask(mode, `${what} needs approval.`, uncovered.map(editRule));
}

export function editRule(path: string): string {
  return `Edit(${specifierOf(path)})`;
}
