import { posix } from "node:path";
import { HOME_DIR, type RuleSource, WORKSPACE_DIR } from "@nightjar/protocol";
import { DATA_FOLDERS, holdsToolchain, isScratch, isSystemToolchain, isWithin } from "./places.ts";
import { type Access, isReadDeny, type LayerRule, type Rulebook, sourceOf } from "./rulebook.ts";

/** What is denied to every program, as against the agent's own calls. Toolchains must go on working. */
export function kernelDeny(access: Access, given: string, book: Rulebook): RuleSource | null {
  const path = posix.resolve("/", given);
  const isOutside = !isWithin(WORKSPACE_DIR, path);
  if (isOutside && access === "read" && (isSystemToolchain(path) || holdsToolchain(path))) return null;
  const rule =
    isOutside && isScratch(path)
      ? book.onPaths("deny", access).find((each) => !hidesScratch(each, book) && book.covers(each, path))
      : book.denying(access, path);
  return rule ? sourceOf(rule) : null;
}

export function deniedRoots(book: Rulebook): string[] {
  const bases = book
    .onPaths("deny", "edit")
    .flatMap(({ path }) => (path?.base === "/" ? DATA_FOLDERS : (path?.base ?? [])))
    .filter((base) => !isWithin(WORKSPACE_DIR, base) && !isSystemToolchain(base));
  const roots = [...new Set(bases)];
  return roots.filter((root) => !roots.some((other) => other !== root && isWithin(other, root)));
}

/** As a deny of `/home` or `/tmp` would, where one of `~/.aws` does not. */
function hidesScratch(rule: LayerRule, book: Rulebook): boolean {
  return (
    isReadDeny(rule) &&
    [`${HOME_DIR}/.any`, "/tmp/any", "/var/tmp/any"].some((path) => book.covers(rule, path))
  );
}
