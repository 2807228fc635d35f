import { createHash } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { HostView } from "./host-view.ts";

/** Changes when a program that sandboxes see is added, removed or replaced. It reads no file's content. */
export function fingerprintOf({ variables, programFolders, rustupHome }: HostView): string {
  const paths = programFolders.flatMap((folder) => [
    ...entriesOf(folder),
    // A version manager's shims stay the same when what they run changes.
    ...(basename(folder) === "shims" ? ["version", "versions", "installs"] : []).map((name) =>
      join(folder, "..", name),
    ),
  ]);
  if (rustupHome !== undefined) {
    const compilers = entriesOf(join(rustupHome, "toolchains")).map((folder) => join(folder, "bin/rustc"));
    paths.push(join(rustupHome, "settings.toml"), ...compilers);
  }
  const hash = createHash("sha256").update(JSON.stringify([process.arch, variables]));
  for (const path of paths) hash.update(`${path}\0${versionOf(path)}\0`);
  return `host-${hash.digest("hex").slice(0, 32)}`;
}

function entriesOf(folder: string): string[] {
  try {
    const names = readdirSync(folder).filter((name) => !name.startsWith("."));
    return names.sort().map((name) => join(folder, name));
  } catch {
    return [];
  }
}

/** Of a link's target, so that a switch of alternatives counts. */
function versionOf(path: string): string {
  try {
    const { size, mtimeMs } = statSync(path);
    return `${size} ${mtimeMs}`;
  } catch {
    return "";
  }
}
