import { posix } from "node:path";
import {
  createPolicy,
  hostEntry,
  type Judgement,
  layersOf,
  type Policy,
  parseHostPattern,
} from "@nightjar/policy";
import {
  HOME_DIR,
  type Mode,
  type PolicyTest,
  type PolicyTestRequest,
  WORKSPACE_DIR,
} from "@nightjar/protocol";
import { InvalidFieldError, type Store } from "@nightjar/store";

const ON_UNLISTED: Partial<Record<Mode, Judgement["decision"]>> = { dontAsk: "deny", auto: "classify" };

function destinationOf(subject: string): { host: string; port: number } {
  const url = /^https?:\/\//i.test(subject) ? URL.parse(subject) : null;
  const parsed = parseHostPattern(url?.host ?? subject, "leading");
  if (typeof parsed === "string") throw new InvalidFieldError("subject", parsed);
  if (parsed.host.includes("*")) throw new InvalidFieldError("subject", "must be one host, without a star");
  return { host: parsed.host, port: parsed.port ?? (url?.protocol === "http:" ? 80 : 443) };
}

function judgeHost(policy: Policy, subject: string, mode: Mode): Judgement {
  const { host, port } = destinationOf(subject);
  const { decision, reason, rule } = policy.judgeHost(host, port);
  if (decision !== "unlisted") return { decision, reason, rule, rules: [] };
  const onUnlisted = ON_UNLISTED[policy.modeInForce(mode)] ?? "ask";
  const rules = onUnlisted === "deny" ? [] : [hostEntry({ host, port, private: false })];
  return { decision: onUnlisted, reason, rule, rules };
}

function judge(
  policy: Policy,
  { kind = "command", subject, mode = "acceptEdits" }: PolicyTestRequest,
): Judgement {
  if (kind === "host") return judgeHost(policy, subject.trim(), mode);
  if (kind === "command") {
    const command = subject.replaceAll("\r\n", "\n");
    return policy.judge(
      { kind: "shell", tool: "Bash", command, cwd: WORKSPACE_DIR, input: { command } },
      mode,
    );
  }
  const path = posix.resolve(WORKSPACE_DIR, subject.trim().replace(/^~(?=\/|$)/, HOME_DIR));
  return policy.judge({ kind, tool: kind === "read" ? "Read" : "Edit", path, realPath: path }, mode);
}

/** Judges as a new task would, and runs nothing. */
export async function testPolicy(store: Store, request: PolicyTestRequest): Promise<PolicyTest> {
  const repo = request.repoId === undefined ? undefined : await store.repos.named(request.repoId);
  const base = repo && (await store.tasks.latestBase(repo.id));
  const layers = layersOf({ server: await store.policy.get(), repo, files: base?.fileSettings });
  const { decision, reason, rule = null, rules } = judge(await createPolicy(layers), request);
  return { decision, reason, rule, rules, filesCommit: base?.settingsCommit ?? null };
}
