import { hostEntry, requestRule } from "@nightjar/policy";
import type { Approval, Decision, DecisionRequest, DecisionResult, Question } from "@nightjar/protocol";
import {
  ConflictError,
  type Grants,
  InvalidFieldError,
  maskFields,
  NotFoundError,
  type Store,
} from "@nightjar/store";
import { actorOf, type Caller, requireAdmin } from "./auth/caller.ts";
import { Ownership } from "./auth/ownership.ts";
import { requireModeAllowed } from "./modes.ts";
import { requireOtherThanAsker } from "./other-approver.ts";
import { type FieldError, invalidFields, ProblemError } from "./problem.ts";

const QUOTED_CHARS = 200;

type Outcome = Omit<DecisionResult, "approvalId">;

function answerErrors(questions: Question[], { decision, answers = {} }: DecisionRequest): FieldError[] {
  const asked = new Set(questions.map(({ question }) => question));
  const given = new Map(Object.entries(answers));
  const unanswered = [...asked].filter((question) => decision === "allow" && !given.get(question)?.trim());
  const unasked = [...given.keys()].filter((question) => !asked.has(question));
  return [
    ...unanswered.map((question) => ({
      field: "answers",
      message: `has no answer to ${JSON.stringify(question)}`,
    })),
    ...unasked.map((question) => ({
      field: "answers",
      message: `answers ${JSON.stringify(question.slice(0, QUOTED_CHARS))}, which was not asked`,
    })),
  ];
}

function faultOfMode({ kind }: Approval, { decision, mode }: DecisionRequest): string | null {
  if (kind !== "plan") return "is only for a plan";
  if (decision === "deny")
    return "is only for a plan that is allowed: after a denial the task stays in plan mode";
  return mode === "plan" ? "cannot be plan, in which the plan could not be carried out" : null;
}

function decisionErrors(approval: Approval, request: DecisionRequest): FieldError[] {
  const errors: FieldError[] = [];
  if (request.decision === "deny" && (request.scope ?? "once") !== "once") {
    const message = "must be once for a denial. Add a deny rule to the repo to refuse for good";
    errors.push({ field: "scope", message });
  }
  const modeFault = request.mode && faultOfMode(approval, request);
  if (modeFault) errors.push({ field: "mode", message: modeFault });
  if (approval.kind === "question") return [...errors, ...answerErrors(approval.questions, request)];
  if (request.answers) errors.push({ field: "answers", message: "is only for a question" });
  return errors;
}

function grantsOf(approval: Approval): Grants {
  if (approval.kind !== "host")
    return { rules: approval.kind === "tool" ? approval.rules : [], hostEntries: [] };
  return {
    rules: approval.hosts.flatMap(({ host, port, request }) =>
      request ? requestRule(host, port, request) : [],
    ),
    hostEntries: approval.hosts.filter(({ request }) => !request).map(hostEntry),
  };
}

/** The decision records how long it really lasts, which is not always what was asked for. */
function scopeInForce(approval: Approval, { decision, scope = "once" }: DecisionRequest): Decision["scope"] {
  // The command that needed a host has already failed, and has to reach it when it is run again.
  if (approval.kind === "host") return decision === "allow" && scope === "once" ? "task" : scope;
  return approval.kind === "tool" && approval.rules.length > 0 ? scope : "once";
}

/** Checks a request against the approval's kind and the caller's rights. */
function toDecision(
  approval: Approval,
  request: DecisionRequest,
  caller: Caller,
): { decision: Decision; repoGrants?: Grants } {
  const errors = decisionErrors(approval, request);
  if (errors.length > 0) throw invalidFields(422, errors);
  const { decision, note, answers, mode } = request;
  if (request.scope === "repo") requireAdmin(caller, "allow something for the whole repo");
  const scope = scopeInForce(approval, request);
  if (decision === "allow" && approval.kind === "host" && approval.hosts.some((host) => host.private)) {
    requireAdmin(caller, "allow a host with a private address");
  }
  return {
    decision: { decision, scope, note, answers, mode, expired: false, by: actorOf(caller) },
    repoGrants: scope === "repo" ? grantsOf(approval) : undefined,
  };
}

/** Every check of a decision: the approval's kind, the caller's rights, the repo's rules. Its text is masked. */
export async function acceptDecision(
  store: Store,
  approval: Approval,
  request: DecisionRequest,
  caller: Caller,
): Promise<{ decision: Decision; repoGrants?: Grants }> {
  const { decision, repoGrants } = toDecision(approval, request, caller);
  if (decision.decision === "allow" && approval.kind !== "question")
    await requireOtherThanAsker(store, caller, approval.taskId, "allow this");
  const { repoId } = await store.tasks.get(approval.taskId);
  await requireModeAllowed(store, decision.mode, repoId);
  return { decision: maskFields(decision, await store.repoSecrets.masker(repoId)), repoGrants };
}

function settledAs({ status, decision }: Approval): Outcome {
  const said = status === "void" ? "It was withdrawn." : "It has expired.";
  const message = decision && !decision.expired ? `${decision.by.name} had already ${status} it.` : said;
  return { outcome: "settled", message };
}

/** For a caller whom no guard has checked against this approval. A refusal is a result, and not thrown. */
export async function decideOne(
  store: Store,
  id: string,
  request: DecisionRequest,
  caller: Caller,
): Promise<Outcome> {
  try {
    await new Ownership(store).checkPath(caller, "approve", "approval", id);
    const approval = await store.approvals.get(id);
    if (approval.status !== "pending") return settledAs(approval);
    const { decision, repoGrants } = await acceptDecision(store, approval, request, caller);
    await store.approvals.decide(id, decision, repoGrants);
    return { outcome: "decided", message: null };
  } catch (error) {
    if (error instanceof NotFoundError) return { outcome: "settled", message: "Its task is gone." };
    if (error instanceof ProblemError) return { outcome: "refused", message: error.message };
    if (error instanceof InvalidFieldError)
      return { outcome: "refused", message: `${error.field}: ${error.message}.` };
    if (!(error instanceof ConflictError)) throw error;
    const approval = await store.approvals.get(id);
    return approval.status === "pending"
      ? { outcome: "refused", message: error.message }
      : settledAs(approval);
  }
}
