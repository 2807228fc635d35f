import type { GuardedRequest, LayerName, Mode, RepoSettings, RuleSource } from "@nightjar/protocol";

export interface PolicyLayer {
  name: LayerName;
  settings: RepoSettings;
  /** False for the files of a repo that is not trusted: its allow rules and hosts are then ignored. */
  mayLoosen: boolean;
}

/** What a tool call is about to do. Paths are absolute; `realPath` has its links resolved. */
export type Action = (
  | { kind: "read" | "edit"; tool: string; path: string; realPath: string }
  | { kind: "shell"; tool: string; command: string; cwd: string }
  | { kind: "fetch"; tool: string; host: string; port: number }
  /**
   * `subject` is what a rule's specifier names, such as a subagent's type. An MCP tool whose server runs
   * `inSandbox` can do what a command can, and is judged like one.
   */
  | { kind: "other"; tool: string; subject?: string; inSandbox?: boolean }
) & {
  /** The call's parsed input, for rules such as `Bash(run_in_background:true)`. */
  input?: Readonly<Record<string, unknown>>;
};

export interface Judgement {
  /** `classify` comes only in `auto`. A person is asked when the classifier does not decide. */
  decision: "allow" | "ask" | "classify" | "deny";
  /** A sentence for both the model and a person. It names the rule and its layer, when one decided. */
  reason: string;
  rule?: RuleSource;
  /** For `ask` and `classify`: the narrowest allow rules that would cover this action. Empty when none could. */
  rules: string[];
}

export interface HostJudgement {
  /** Only an `unlisted` host can be approved. */
  decision: "allow" | "deny" | "unlisted";
  /** True when the server or repo layer names the host with its port. */
  allowPrivate: boolean;
  reason: string;
  rule?: RuleSource;
}

export interface Policy {
  /** A `fetch` is judged by its rules alone: whether the host is listed is for `judgeHost` to say. */
  judge(action: Action, mode: Mode): Judgement;
  judgeHost(host: string, port: number): HostJudgement;
  /** A request that would carry a secret, by `Http(POST host/path)` rules. It is the same in every mode. */
  judgeRequest(host: string, port: number, request: GuardedRequest): Omit<HostJudgement, "allowPrivate">;
  /** A mode that a layer has switched off counts as `acceptEdits`. */
  modeInForce(mode: Mode): Mode;
  /** The deny that keeps every program from reading or changing an absolute path. It spares what toolchains need. */
  denying(access: "read" | "edit", path: string): RuleSource | null;
  /** Programs that are denied whatever their arguments, by the name or path in the rule. */
  readonly deniedPrograms: string[];
  /** Outside the workspace: where to look for what Read and Edit denies name. Ask `denying` about each path there. */
  readonly deniedRoots: string[];
  /** The shortest that any layer sets. */
  readonly timeouts: { bashMs?: number; mcpMs?: number; fileIoMs?: number };
  /** False under a deny or ask rule for reading. Searches leave such files out. */
  mayRead(path: string): boolean;
  /** False for a tool that a bare deny rule hides from the model. */
  offers(tool: string): boolean;
}
