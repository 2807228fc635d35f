import { DEFAULT_SETTINGS, type Mode, type RepoSettings } from "@nightjar/protocol";
import { type Action, createPolicy, type Judgement, layersOf, type Policy } from "../src/index.ts";

export type Permissions = NonNullable<RepoSettings["permissions"]>;

export function policyOf(permissions: Permissions = {}): Promise<Policy> {
  return createPolicy([{ name: "repo", settings: { permissions }, mayLoosen: true }]);
}

interface Layers {
  server?: RepoSettings;
  repo?: RepoSettings;
  task?: RepoSettings;
  files?: RepoSettings;
  trusted?: boolean;
}

/** The server's layer is the defaults, unless it is given. */
export function layered({
  server = DEFAULT_SETTINGS,
  repo = {},
  task = {},
  files = {},
  trusted = false,
}: Layers = {}): Promise<Policy> {
  return createPolicy(
    layersOf({
      server: { settings: server, allowBypass: true, classifierModel: null },
      repo: { settings: repo, trusted },
      task: [task],
      files: [files],
    }),
  );
}

export function shell(command: string, cwd = "/workspace"): Action {
  return { kind: "shell", tool: "Bash", command, cwd };
}

export function file(tool: string, path: string, realPath = path): Action {
  const absolute = (name: string): string => (name.startsWith("/") ? name : `/workspace/${name}`);
  const kind = tool === "Edit" || tool === "Write" ? "edit" : "read";
  return { kind, tool, path: absolute(path), realPath: absolute(realPath) };
}

export async function judge(command: string, mode: Mode, permissions?: Permissions): Promise<Judgement> {
  return (await policyOf(permissions)).judge(shell(command), mode);
}

export async function decide(command: string, mode: Mode, permissions?: Permissions): Promise<string> {
  return (await judge(command, mode, permissions)).decision;
}
