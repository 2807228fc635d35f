import type { Mode, RepoSettings } from "@nightjar/protocol";

export interface PolicyLayer {
  name: "server" | "repo" | "task" | "files";
  settings: RepoSettings;
  /** False for the files of a repo that is not trusted: its allow rules and hosts are then ignored. */
  mayLoosen: boolean;
}

/** What a tool call is about to do. Paths are absolute; `realPath` has its links resolved. */
export type Action = (
  | { kind: "read" | "edit"; tool: string; path: string; realPath: string }
  | { kind: "shell"; tool: string; command: string; cwd: string }
  | { kind: "fetch"; tool: string; host: string; port: number }
  /** `subject` is what a rule's specifier names, such as a subagent's type. */
  | { kind: "other"; tool: string; subject?: string }
) & {
  /** The call's parsed input, for rules such as `Bash(run_in_background:true)`. */
  input?: Readonly<Record<string, unknown>>;
};

export interface Judgement {
  decision: "allow" | "ask" | "deny";
  /** A sentence for both the model and a person. It names the rule and its layer, when one decided. */
  reason: string;
  /** For `ask`: the narrowest allow rules that would cover this action. Empty when none could. */
  rules: string[];
}

export interface HostJudgement {
  /** Only an `unlisted` host can be approved. */
  decision: "allow" | "deny" | "unlisted";
  /** True when the server or repo layer names the host with its port. */
  allowPrivate: boolean;
  reason: string;
}

export interface Policy {
  /** A `fetch` is judged by its rules alone: whether the host is listed is for `judgeHost` to say. */
  judge(action: Action, mode: Mode): Judgement;
  judgeHost(host: string, port: number): HostJudgement;
  /** False under a deny or ask rule for reading. Searches leave such files out. */
  mayRead(path: string): boolean;
  /** False for a tool that a bare deny rule hides from the model. */
  offers(tool: string): boolean;
}
