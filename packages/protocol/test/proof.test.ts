import { proofFinished } from "@nightjar/testing/proof-fixtures";
import { expect, test } from "vitest";
import {
  advance,
  DEFAULT_TASK_LIMITS,
  initialProgress,
  type NewEvent,
  proofOf,
  type Task,
  type TaskEvent,
} from "../src/index.ts";

const by = { id: null, name: "Admin" };
const [A, B, THEIRS] = [..."abc"].map((digit) => digit.repeat(40));

const proved = (commit: string) => proofFinished({ commit, agentSummary: `Made ${commit[0]}.` });
const pushed = (commit: string): NewEvent[] => [
  proved(commit),
  { type: "delivery.finished", data: { branch: "nightjar/a", commit, tree: commit, files: [] } },
];

function after(...log: NewEvent[]) {
  const at = new Date().toISOString();
  const events = log.map((event, index) => ({ ...event, seq: index + 1, at, turn: 1 }) as TaskEvent);
  const options = {
    mode: "default",
    model: "a",
    limits: DEFAULT_TASK_LIMITS,
    approvalTimeoutMinutes: 1,
  } as const;
  const task = events.reduce(
    advance,
    initialProgress({ at, data: { ...options, baseBranch: null, by } }),
  ) as Task;
  return { task, latest: proofOf(task, events), onBranch: proofOf(task, events, "pushed") };
}

test("held work does not displace the branch's proof, and a push makes both stale", () => {
  const log = [...pushed(A), proved(B)];
  expect(after(...log).latest).toMatchObject({ commit: B, pushed: false, movedTo: null });
  const { latest, onBranch } = after(...log, { type: "branch.moved", data: { commit: THEIRS } });
  expect(latest).toMatchObject({ commit: B, movedTo: THEIRS });
  expect(onBranch).toMatchObject({ commit: A, pushed: true, movedTo: THEIRS, agentSummary: "Made a." });
});

test("a rewind voids the task's proof, and not that of its branch", () => {
  const { task, latest, onBranch } = after(...pushed(A), {
    type: "task.rewound",
    data: { toSeq: 0, irreversible: [], by },
  });
  expect([task.provedVerdict, latest.commit, onBranch.commit]).toEqual([null, null, A]);
});

test("earlier accounts, a release and the verdict outlast later turns", () => {
  const answered: NewEvent = { type: "turn.finished", data: { summary: "Yes.", verdict: "noChange" } };
  const { task, latest } = after(
    ...pushed(A),
    { type: "delivery.requested", data: { by } },
    ...pushed(B),
    answered,
  );
  expect(task).toMatchObject({ verdict: "noChange", provedVerdict: "verified" });
  expect(latest).toMatchObject({
    agentSummary: "Made b.",
    earlierSummaries: ["Made a."],
    approvals: [{ kind: "push", decision: "allow", by }],
  });
});
