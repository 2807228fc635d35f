import { realpath } from "node:fs/promises";
import { isAbsolute, join, posix, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { asInWorkspace, WORKSPACE_DIR } from "@nightjar/protocol";

/** The top of the checkout as the editor spells it. Git has resolved the links in `gitRoot`. */
export async function rootFor(cwd: string, gitRoot: string | undefined): Promise<string> {
  if (gitRoot === undefined) return cwd;
  const spelled = join(cwd, relative(await realpath(cwd), gitRoot));
  return (await realpath(spelled)) === gitRoot ? spelled : gitRoot;
}

/** From the top of the repo. Null for the sandbox's other files, which are not the ones at that path here. */
export function pathInRepo(sandboxPath: string): string | null {
  const path = posix.resolve(WORKSPACE_DIR, asInWorkspace(sandboxPath));
  return path.startsWith(`${WORKSPACE_DIR}/`) ? posix.relative(WORKSPACE_DIR, path) : null;
}

/** The editor's copy of a file in the sandbox. */
export function localPath(root: string, sandboxPath: string): string | null {
  const path = pathInRepo(sandboxPath);
  return path && join(root, path);
}

/** What the agent calls a file that the editor names, with its lines if the address has them. */
export function nameForAgent(root: string, uri: string): string {
  const url = URL.parse(uri);
  if (url?.protocol !== "file:" || url.host !== "") return uri;
  const path = relative(root, fileURLToPath(url));
  if (path.split(sep)[0] === ".." || isAbsolute(path)) return uri;
  return posix.join(WORKSPACE_DIR, ...path.split(sep)) + url.hash;
}
